//! Writing frames from any source as H.264 in an MP4, upright and resized.

use std::fs::File;

use super::ffmpeg::{Demuxer, Encoder, EncoderSettings, Sound, TimeBase};
use super::painter::Painter;
use super::rate::SourceRate;
use super::{ColourTags, Video};
use crate::error::Result;
use crate::geometry::Size;
use crate::media::{DecodeHint, FrameSource};
use crate::pixels::StoredFrame;

/// x264's output depends on its number of threads, so that follows from the video and not from the machine.
/// A long video gets several, since there may be too few of them to give each core one.
const LONG_VIDEO_FRAMES: usize = 1500;
const LONG_VIDEO_THREADS: &str = "8";

/// How to encode.
pub(crate) struct Output<'a> {
    pub size: Size,
    pub x264_preset: &'a str,
    /// As `key=value:key=value`.
    pub x264_params: &'a str,
    /// Keep the source's chroma subsampling, or else exact RGB, instead of 4:2:0.
    pub is_lossless: bool,
    pub comment: &'a str,
}

/// What a source knows besides its pixels.
struct Timing {
    time_base: TimeBase,
    rate: f64,
    /// When each frame appears, and when the last one ends.
    times: Vec<i64>,
    pixel_aspect: Option<f64>,
    colour: Option<ColourTags>,
    sound: Option<Sound>,
}

impl Video {
    /// Writes every frame with its own time, and the sound if that is asked for and there is any.
    pub(crate) fn write_copy(
        &mut self,
        file: File,
        output: &Output,
        with_sound: bool,
    ) -> Result<()> {
        let time_base = self.reader.track.demuxer.time_base();
        let times = self.times_from_zero()?;
        let mut sound = None;
        if with_sound && let Some(demuxer) = Demuxer::open_sound(self.reader.track.demuxer.file())?
        {
            let start = time_base.microseconds(self.reader.timestamp(0)?.unwrap_or(0));
            sound = Some(Sound { demuxer, start });
        }
        let colour = Some(self.colour()?);
        let mut pixel_aspect = self.reader.pixel_aspect();
        if self.index.orientation.transposed {
            pixel_aspect = pixel_aspect.map(f64::recip);
        }
        let timing = Timing {
            time_base,
            rate: self.rate(),
            times,
            pixel_aspect,
            colour,
            sound,
        };
        write(self, timing, file, output)
    }

    /// When each frame appears, and when the last one ends. A gap that is missing or runs backwards, as at
    /// a splice, becomes a usual one.
    fn times_from_zero(&mut self) -> Result<Vec<i64>> {
        let tick = self
            .reader
            .track
            .demuxer
            .time_base()
            .seconds()
            .unwrap_or(1.0);
        let usual = (1.0 / self.rate() / tick).round().max(1.0) as i64;
        let mut times = vec![0];
        let mut time = 0;
        let mut previous = self.reader.timestamp(0)?;
        for frame in 1..self.frame_count() {
            let own = self.reader.timestamp(frame)?;
            let gap = own
                .zip(previous)
                .map(|(own, previous)| own.saturating_sub(previous));
            time += gap
                .filter(|gap| (1..i32::MAX.into()).contains(gap))
                .unwrap_or(usual);
            times.push(time);
            previous = own;
        }
        times.push(time + usual);
        Ok(times)
    }
}

/// Writes frames that have no times of their own, at a whole number of frames a second.
pub(crate) fn write_evenly(
    source: &mut dyn FrameSource,
    rate: u16,
    file: File,
    output: &Output,
) -> Result<()> {
    let timing = Timing {
        time_base: TimeBase::per_second(rate),
        rate: rate.into(),
        times: (0..=source.frame_count() as i64).collect(),
        pixel_aspect: None,
        colour: None,
        sound: None,
    };
    write(source, timing, file, output)
}

fn write(source: &mut dyn FrameSource, timing: Timing, file: File, output: &Output) -> Result<()> {
    let frames = source.frame_count();
    let seconds = timing.times[frames - 1] as f64 * timing.time_base.seconds().unwrap_or(0.0);
    let mut writer = Writer {
        output,
        timing,
        description: SourceRate::to_json(source.rate(), frames, seconds),
        upright: source.size(),
        file: Some(file),
        started: None,
    };
    let hint = DecodeHint::whole(source.size());
    source.visit(&Vec::from_iter(0..frames), hint, &mut |index, frame| {
        writer.push(index, frame)
    })?;
    writer
        .started
        .map_or(Ok(()), |(encoder, _)| encoder.finish())
}

/// Starts its encoder at the first frame, whose pixels decide the format.
struct Writer<'a> {
    output: &'a Output<'a>,
    timing: Timing,
    description: String,
    upright: Size,
    file: Option<File>,
    started: Option<(Encoder, Painter)>,
}

impl Writer<'_> {
    fn push(&mut self, index: usize, frame: &StoredFrame) -> Result<()> {
        if let Some(file) = self.file.take() {
            self.start(file, frame)?;
        }
        let Some((encoder, painter)) = &mut self.started else {
            return Ok(());
        };
        let time = self.timing.times[index];
        let duration = self.timing.times[index + 1] - time;
        encoder.push(painter.paint(frame)?, time, duration)
    }

    fn start(&mut self, file: File, first: &StoredFrame) -> Result<()> {
        let Output {
            size,
            x264_preset,
            x264_params,
            is_lossless,
            comment,
        } = *self.output;
        let colour = self.timing.colour.as_ref();
        let painter = Painter::new(&first.picture, colour, self.upright, size, is_lossless);
        let is_long = self.timing.times.len() > LONG_VIDEO_FRAMES;
        let threads = if is_long { LONG_VIDEO_THREADS } else { "1" };
        let mut options = vec![
            ("preset", x264_preset),
            ("x264-params", x264_params),
            ("threads", threads),
        ];
        options.extend(
            painter
                .tags
                .iter()
                .map(|(key, value)| (*key, value.as_str())),
        );
        let settings = EncoderSettings {
            size,
            format: painter.format,
            time_base: self.timing.time_base,
            rate: self.timing.rate,
            pixel_aspect: self.timing.pixel_aspect,
            options,
            comment,
            description: &self.description,
        };
        let encoder = Encoder::new(file, &settings, self.timing.sound.take())?;
        self.started = Some((encoder, painter));
        Ok(())
    }
}
