//! Writing frames from any source as H.264 in an MP4, upright and resized.

use std::fs::File;

use ffmpeg_next::format::Pixel;
use ffmpeg_next::{Rational, Rescale, ffi, frame};

use super::ffmpeg::{Demuxer, Encoder, EncoderSettings, Sound};
use super::{ColourTags, Video};
use crate::error::Result;
use crate::geometry::{Filter, Size, View};
use crate::media::{FrameSource, Need};
use crate::pixels::{
    ColourMatrix, Encoding, FrameView, Grid, Picture, Placement, Planes, Resampler, StoredFrame, ValueMap,
    Values,
};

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
    let (upright, mut file, mut started) = (source.size(), Some(file), None::<(Encoder, Painter)>);
    source.visit(&Vec::from_iter(0..source.frame_count()), Need::whole(upright), &mut |index, frame| {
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
            };
            started = Some((Encoder::new(file, &settings, timing.sound.take())?, painter));
        }
        let (time, next) = (timing.times[index], timing.times[index + 1]);
        started
            .as_mut()
            .map_or(Ok(()), |(encoder, painter)| encoder.push(&mut painter.paint(frame), time, next - time))
    })?;
    started.map_or(Ok(()), |(encoder, _)| encoder.finish())
}

/// Makes the encoder's frames.
struct Painter {
    format: Pixel,
    matrix: ColourMatrix,
    tags: Vec<(&'static str, String)>,
    upright: Size,
    size: Size,
    resampler: Resampler,
}

impl Painter {
    fn new(first: &Picture, colour: Option<&ColourTags>, upright: Size, output: &Output) -> Self {
        // Ordinary video keeps its own values and tags. Everything else passes through RGB.
        let own = match (first, colour) {
            (Picture::Planes8(planes), Some(tags)) if !tags.hdr && tags.pixel_format.starts_with("yuv") => {
                Some((planes, tags))
            }
            _ => None,
        };
        let format = match own.map(|(planes, _)| (planes.half_width_chroma, planes.chroma_row_shift)) {
            _ if !output.is_lossless => Pixel::YUV420P,
            Some((true, 1)) => Pixel::YUV420P,
            Some((true, 0)) => Pixel::YUV422P,
            Some((false, 0)) => Pixel::YUV444P,
            _ => Pixel::RGB24,
        };
        let (matrix, values) = match own {
            _ if format == Pixel::RGB24 => {
                (ColourMatrix::new(Encoding::Gbr, 8, true), ["unknown", "unknown", "unknown", "pc"])
            }
            Some((planes, tags)) => (
                planes.matrix,
                [&*tags.matrix, &tags.transfer, &tags.primaries, if tags.full_range { "pc" } else { "tv" }],
            ),
            None if colour.is_some_and(|tags| tags.hdr) => {
                (ColourMatrix::new(Encoding::BT709, 8, false), ["bt709", "bt709", "bt709", "tv"])
            }
            None => (ColourMatrix::new(Encoding::BT601, 8, false), ["smpte170m", "unknown", "unknown", "tv"]),
        };
        let tags = ["colorspace", "color_trc", "color_primaries", "color_range"]
            .into_iter()
            .zip(values.map(str::to_owned));
        let tags = tags.filter(|(_, value)| !["unknown", "reserved", "gbr"].contains(&&**value)).collect();
        Self { format, matrix, tags, upright, size: output.size, resampler: Resampler::default() }
    }

    fn paint(&mut self, source: &StoredFrame) -> frame::Video {
        let mut frame = frame::Video::new(self.format, self.size.width as u32, self.size.height as u32);
        if self.format == Pixel::RGB24 {
            let row_stride = frame.stride(0);
            self.resize(
                source,
                self.upright,
                self.size,
                3,
                frame.data_mut(0),
                Placement { offset: 0, channel_stride: 1, row_stride, column_stride: 3 },
            );
            return frame;
        }
        let converted;
        let (source, planes) = match source.picture {
            Picture::Planes8(planes) if planes.matrix == self.matrix && planes.tone_map.is_none() => {
                (*source, planes)
            }
            _ => {
                let (area, width) = (self.size.area(), self.size.width);
                let mut levels = vec![0; 3 * area];
                self.resize(
                    source,
                    self.upright,
                    self.size,
                    3,
                    &mut levels,
                    Placement { offset: 0, channel_stride: area, row_stride: width, column_stride: 1 },
                );
                self.matrix.encode(&mut levels);
                converted = levels;
                let planes = [0, 1, 2].map(|plane| (&converted[plane * area..], width));
                let planes = Planes {
                    planes,
                    half_width_chroma: false,
                    chroma_row_shift: 0,
                    matrix: self.matrix,
                    tone_map: None,
                };
                (StoredFrame { size: self.size, orientation: Default::default(), ..*source }, planes)
            }
        };
        for (plane, (values, row_stride)) in planes.planes.into_iter().enumerate() {
            let shifts =
                if plane == 0 { [0, 0] } else { [planes.chroma_row_shift, planes.half_width_chroma.into()] };
            let size = Size::new(
                source.size.height.div_ceil(1 << shifts[0]),
                source.size.width.div_ceil(1 << shifts[1]),
            );
            let picture =
                Picture::Bytes(Grid { values, row_stride, channels: 1, plane_stride: Some(0), missing: 0 });
            let to = Size::new(frame.plane_height(plane) as usize, frame.plane_width(plane) as usize);
            let place =
                Placement { offset: 0, channel_stride: 0, row_stride: frame.stride(plane), column_stride: 1 };
            self.resize(
                &StoredFrame { picture, size, ..source },
                source.orientation.upright(size),
                to,
                1,
                frame.data_mut(plane),
                place,
            );
        }
        frame
    }

    fn resize(
        &mut self,
        source: &StoredFrame,
        from: Size,
        to: Size,
        channels: usize,
        out: &mut [u8],
        place: Placement,
    ) {
        let view = View::resize(from, to, Filter::BicubicAntialiased);
        self.resampler.render_frame(
            source,
            &mut FrameView::new(&view, from),
            &ValueMap::identity(channels),
            &mut Values::U8(out),
            place,
        );
    }
}
