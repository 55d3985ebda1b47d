//! Writing frames from any source as H.264 in an MP4, upright and resized.

use std::fs::File;

use ffmpeg_next::{Rational, Rescale, ffi};

use super::ffmpeg::{Demuxer, Encoder, EncoderSettings, Sound};
use super::painter::Painter;
use super::rate::SourceRate;
use super::{ColourTags, Video};
use crate::error::Result;
use crate::geometry::Size;
use crate::media::{DecodeHint, FrameSource};

/// How to encode.
pub(crate) struct Output<'a> {
    pub size: Size,
    /// x264's preset, and its parameters as `key=value:key=value`.
    pub x264: (&'a str, &'a str),
    /// Keep the source's chroma subsampling, or else exact RGB, instead of 4:2:0.
    pub is_lossless: bool,
    pub comment: &'a str,
}

/// What a source knows besides its pixels.
struct Timing {
    unit: Rational,
    rate: f64,
    /// When each frame appears, and when the last one ends.
    times: Vec<i64>,
    pixel_aspect: Option<f64>,
    colour: Option<ColourTags>,
    sound: Option<Sound>,
}

impl Video {
    /// Writes every frame with its own time, and the sound if that is asked for and there is any.
    pub(crate) fn write_copy(&mut self, file: File, output: &Output, with_sound: bool) -> Result<()> {
        let (unit, rate) = (self.reader.track.demuxer.time_base(), self.rate());
        let usual = (1.0 / rate / f64::from(unit)).round().max(1.0) as i64;
        let stamps =
            (0..self.frame_count()).map(|frame| self.reader.timestamp(frame)).collect::<Result<Vec<_>>>()?;
        let mut times = vec![0];
        for pair in stamps.windows(2).chain([&[None, None][..]]) {
            // A gap that is missing or runs backwards, as at a splice, becomes a usual one.
            let gap = pair[0]
                .zip(pair[1])
                .map(|(from, to)| to.saturating_sub(from))
                .filter(|gap| (1..i32::MAX.into()).contains(gap));
            times.push(times[times.len() - 1] + gap.unwrap_or(usual));
        }
        let start = stamps[0].unwrap_or(0).rescale(unit, ffi::AV_TIME_BASE_Q);
        let sound = if with_sound {
            Demuxer::open_sound(&self.origin)?.map(|demuxer| Sound { demuxer, start })
        } else {
            None
        };
        let (colour, track) = (Some(self.colour()?), &self.reader.track);
        let pixel_aspect = track.demuxer.pixel_aspect().or(track.decoder.picture_shape().1);
        let pixel_aspect =
            pixel_aspect.map(|aspect| if self.orientation.transposed { aspect.recip() } else { aspect });
        write(self, Timing { unit, rate, times, pixel_aspect, colour, sound }, file, output)
    }
}

/// Writes frames that have no times of their own, at a whole number of frames a second.
pub(crate) fn write_evenly(
    source: &mut dyn FrameSource,
    rate: u16,
    file: File,
    output: &Output,
) -> Result<()> {
    let (unit, times) = (Rational(1, rate.into()), (0..=source.frame_count() as i64).collect());
    write(
        source,
        Timing { unit, rate: rate.into(), times, pixel_aspect: None, colour: None, sound: None },
        file,
        output,
    )
}

fn write(source: &mut dyn FrameSource, mut timing: Timing, file: File, output: &Output) -> Result<()> {
    let seconds = timing.times[source.frame_count() - 1] as f64 * f64::from(timing.unit);
    let description = SourceRate::to_json(source.rate(), source.frame_count(), seconds);
    let (upright, mut file, mut started) = (source.size(), Some(file), None::<(Encoder, Painter)>);
    source.visit(
        &Vec::from_iter(0..source.frame_count()),
        DecodeHint::whole(upright),
        &mut |index, frame| {
            if let Some(file) = file.take() {
                let painter = Painter::new(&frame.picture, timing.colour.as_ref(), upright, output);
                let mut options =
                    vec![("preset", output.x264.0), ("x264-params", output.x264.1), ("threads", "1")];
                options.extend(painter.tags.iter().map(|(key, value)| (*key, value.as_str())));
                let Timing { unit: time_base, rate, pixel_aspect, .. } = timing;
                let settings = EncoderSettings {
                    size: output.size,
                    format: painter.format,
                    time_base,
                    rate,
                    pixel_aspect,
                    options,
                    comment: output.comment,
                    description: &description,
                };
                started = Some((Encoder::new(file, &settings, timing.sound.take())?, painter));
            }
            let (time, next) = (timing.times[index], timing.times[index + 1]);
            started.as_mut().map_or(Ok(()), |(encoder, painter)| {
                encoder.push(&mut painter.paint(frame)?, time, next - time)
            })
        },
    )?;
    started.map_or(Ok(()), |(encoder, _)| encoder.finish())
}
