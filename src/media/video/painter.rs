use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame;

use super::ColourTags;
use super::ffmpeg::blank_frame;
use super::writer::Output;
use crate::error::Result;
use crate::geometry::{Filter, Size, TapTables};
use crate::pixels::{
    ColourMatrix, Encoding, FrameTaps, Grid, Picture, Placement, Planes, Resampler, StoredFrame, ValueMap,
    Values,
};

/// Makes the encoder's frames.
pub(super) struct Painter {
    pub format: Pixel,
    matrix: ColourMatrix,
    pub tags: Vec<(&'static str, String)>,
    upright: Size,
    size: Size,
    resampler: Resampler,
}

impl Painter {
    pub fn new(first: &Picture, colour: Option<&ColourTags>, upright: Size, output: &Output) -> Self {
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

    pub fn paint(&mut self, source: &StoredFrame) -> Result<frame::Video> {
        let mut frame = blank_frame(self.format, self.size)?;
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
            return Ok(frame);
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
        Ok(frame)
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
        let view = TapTables::resize(from, to, Filter::BicubicAntialiased);
        self.resampler.render_frame(
            source,
            &mut FrameTaps::new(&view, from),
            &ValueMap::identity(channels),
            &mut Values::U8(out),
            place,
        );
    }
}
