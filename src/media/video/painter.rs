use super::ColourTags;
use super::ffmpeg::{Canvas, PixelFormat};
use crate::error::Result;
use crate::geometry::{Filter, Size, TapTables};
use crate::pixels::{
    ColourMatrix, Encoding, FrameTaps, Grid, Picture, Placement, Planes, Resampler, StoredFrame,
    ValueMap, Values,
};

/// Makes the encoder's frames.
pub(super) struct Painter {
    pub format: PixelFormat,
    matrix: ColourMatrix,
    pub tags: Vec<(&'static str, String)>,
    upright: Size,
    size: Size,
    resampler: Resampler,
}

impl Painter {
    /// For frames of the `upright` size, which become `size`.
    pub fn new(
        first: &Picture,
        colour: Option<&ColourTags>,
        upright: Size,
        size: Size,
        is_lossless: bool,
    ) -> Self {
        // Ordinary video keeps its own values and tags. Everything else passes through RGB.
        let own = match (first, colour) {
            (Picture::Planes8(planes), Some(tags))
                if !tags.hdr && tags.pixel_format.starts_with("yuv") =>
            {
                Some((planes, tags))
            }
            _ => None,
        };
        let format =
            match own.map(|(planes, _)| (planes.half_width_chroma, planes.chroma_row_shift)) {
                _ if !is_lossless => PixelFormat::Yuv420,
                Some((true, 1)) => PixelFormat::Yuv420,
                Some((true, 0)) => PixelFormat::Yuv422,
                Some((false, 0)) => PixelFormat::Yuv444,
                _ => PixelFormat::Rgb,
            };
        let (matrix, values) = match own {
            _ if format == PixelFormat::Rgb => (
                ColourMatrix::new(Encoding::Gbr, 8, true),
                ["unknown", "unknown", "unknown", "pc"],
            ),
            Some((planes, tags)) => (
                planes.matrix,
                [
                    &*tags.matrix,
                    &tags.transfer,
                    &tags.primaries,
                    if tags.full_range { "pc" } else { "tv" },
                ],
            ),
            None if colour.is_some_and(|tags| tags.hdr) => (
                ColourMatrix::new(Encoding::BT709, 8, false),
                ["bt709", "bt709", "bt709", "tv"],
            ),
            None => (
                ColourMatrix::new(Encoding::BT601, 8, false),
                ["smpte170m", "unknown", "unknown", "tv"],
            ),
        };
        let tags = ["colorspace", "color_trc", "color_primaries", "color_range"]
            .into_iter()
            .zip(values.map(str::to_owned));
        let tags = tags
            .filter(|(_, value)| !["unknown", "reserved", "gbr"].contains(&&**value))
            .collect();
        Self {
            format,
            matrix,
            tags,
            upright,
            size,
            resampler: Resampler::default(),
        }
    }

    pub fn paint(&mut self, source: &StoredFrame) -> Result<Canvas> {
        let mut canvas = Canvas::new(self.format, self.size)?;
        if self.format == PixelFormat::Rgb {
            let row_stride = canvas.row_stride(0);
            self.resize(
                source,
                self.upright,
                self.size,
                3,
                canvas.values(0),
                Placement {
                    offset: 0,
                    channel_stride: 1,
                    row_stride,
                    column_stride: 3,
                },
            );
            return Ok(canvas);
        }
        let converted;
        let (source, planes) = match source.picture {
            Picture::Planes8(planes)
                if planes.matrix == self.matrix && planes.tone_map.is_none() =>
            {
                (*source, planes)
            }
            _ => {
                let area = self.size.area();
                let width = self.size.width;
                let mut levels = vec![0; 3 * area];
                self.resize(
                    source,
                    self.upright,
                    self.size,
                    3,
                    &mut levels,
                    Placement {
                        offset: 0,
                        channel_stride: area,
                        row_stride: width,
                        column_stride: 1,
                    },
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
                (
                    StoredFrame {
                        size: self.size,
                        orientation: Default::default(),
                        ..*source
                    },
                    planes,
                )
            }
        };
        for (plane, (values, row_stride)) in planes.planes.into_iter().enumerate() {
            let shifts = if plane == 0 {
                [0, 0]
            } else {
                [planes.chroma_row_shift, planes.half_width_chroma.into()]
            };
            let size = Size::new(
                source.size.height.div_ceil(1 << shifts[0]),
                source.size.width.div_ceil(1 << shifts[1]),
            );
            let picture = Picture::Bytes(Grid {
                values,
                row_stride,
                channels: 1,
                plane_stride: Some(0),
                missing: 0,
            });
            let to = canvas.size(plane);
            let place = Placement {
                offset: 0,
                channel_stride: 0,
                row_stride: canvas.row_stride(plane),
                column_stride: 1,
            };
            self.resize(
                &StoredFrame {
                    picture,
                    size,
                    ..source
                },
                source.orientation.upright(size),
                to,
                1,
                canvas.values(plane),
                place,
            );
        }
        Ok(canvas)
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
