//! A part of a decoded frame, kept as the decoder gave it. Turning or converting it first would
//! change how the kernel rounds.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::geometry::{Orientation, Rect, Size};
use crate::pixels::{ColourMatrix, Grid, HdrTransfer, Picture, Planes, StoredFrame, ToneMap};

/// All but the values of a part of one frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct FrameRegion {
    pub index: usize,
    size: Size,
    /// Whether it is transposed, and whether its rows and its columns are mirrored.
    orientation: [bool; 3],
    /// `None` for packed RGB.
    planar: Option<PlanarFormat>,
    rows: Range<usize>,
    columns: Range<usize>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct PlanarFormat {
    bytes_per_value: usize,
    half_width_chroma: bool,
    chroma_row_shift: u32,
    /// As bits, which JSON keeps exactly.
    matrix: [[u32; 4]; 3],
    tone_map: Option<StoredToneMap>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct StoredToneMap {
    is_hlg: bool,
    wide_gamut: bool,
}

/// One plane of a whole frame, and the part of it that is kept. Widths are in bytes.
struct PlanePart {
    height: usize,
    width: usize,
    rows: Range<usize>,
    columns: Range<usize>,
}

/// A decoder's plane as bytes.
struct PlaneBytes<'a> {
    bytes: &'a [u8],
    stride: usize,
}

impl FrameRegion {
    /// The part of `frame` that shows `region` of an upright frame of the size `upright`. `None` for a
    /// kind of picture that videos do not have.
    pub fn of(index: usize, frame: &StoredFrame, region: Rect, upright: Size) -> Option<Self> {
        let planar = match &frame.picture {
            Picture::Planes8(planes) => Some(PlanarFormat::of(planes)),
            Picture::Planes16(planes) => Some(PlanarFormat::of(planes)),
            Picture::Bytes(Grid {
                channels: 3,
                plane_stride: None,
                missing: 0,
                ..
            }) => None,
            _ => return None,
        };
        let orientation = frame.orientation;
        // A frame of another size is resized to the first's, so any part of it may be read.
        let stored = if orientation.upright(frame.size) == upright {
            orientation.stored(region, upright)
        } else {
            Rect::new(0, 0, frame.size)
        };
        let top = stored.top as usize;
        let left = stored.left as usize;
        Some(Self {
            index,
            size: frame.size,
            orientation: [
                orientation.transposed,
                orientation.mirror_rows,
                orientation.mirror_columns,
            ],
            planar,
            rows: top..top + stored.size.height,
            columns: left..left + stored.size.width,
        })
    }

    fn plane_parts(&self) -> Vec<PlanePart> {
        let part = |row_shift: u32, column_shift: u32, bytes_per_value: usize| {
            let row_end = |row: usize| row.div_ceil(1 << row_shift);
            let column_end = |column: usize| column.div_ceil(1 << column_shift) * bytes_per_value;
            PlanePart {
                height: row_end(self.size.height),
                width: column_end(self.size.width),
                rows: self.rows.start >> row_shift..row_end(self.rows.end),
                columns: (self.columns.start >> column_shift) * bytes_per_value
                    ..column_end(self.columns.end),
            }
        };
        let Some(format) = self.planar else {
            return vec![part(0, 0, 3)];
        };
        let chroma = || {
            part(
                format.chroma_row_shift,
                format.half_width_chroma.into(),
                format.bytes_per_value,
            )
        };
        vec![part(0, 0, format.bytes_per_value), chroma(), chroma()]
    }

    /// How many bytes [`cut`](Self::cut) gives.
    pub fn len(&self) -> usize {
        self.plane_parts()
            .iter()
            .map(|part| part.rows.len() * part.columns.len())
            .sum()
    }

    /// Appends this part of the frame that it was made from.
    pub fn cut(&self, frame: &StoredFrame, out: &mut Vec<u8>) {
        let planes = match &frame.picture {
            Picture::Planes8(planes) => bytes_of(planes),
            Picture::Planes16(planes) => bytes_of(planes),
            Picture::Bytes(grid) => vec![PlaneBytes {
                bytes: grid.values,
                stride: grid.row_stride,
            }],
            Picture::Floats(_) => Vec::new(),
        };
        for (plane, part) in planes.iter().zip(self.plane_parts()) {
            for row in part.rows {
                out.extend_from_slice(&plane.bytes[row * plane.stride..][part.columns.clone()]);
            }
        }
    }

    /// Puts what was cut back in its place in a whole frame. The rest of that is arbitrary.
    pub fn paste<'a>(&self, mut cut: &[u8], scratch: &'a mut Vec<u16>) -> StoredFrame<'a> {
        let parts = self.plane_parts();
        let len: usize = parts.iter().map(|part| part.height * part.width).sum();
        scratch.resize(len.div_ceil(2), 0);
        let mut rest: &mut [u8] = bytemuck::cast_slice_mut(scratch);
        let mut planes = Vec::new();
        for part in parts {
            let (plane, after) = rest.split_at_mut(part.height * part.width);
            rest = after;
            for row in part.rows {
                let (values, after) = cut.split_at(part.columns.len());
                cut = after;
                plane[row * part.width..][part.columns.clone()].copy_from_slice(values);
            }
            planes.push(PlaneBytes {
                bytes: plane,
                stride: part.width,
            });
        }
        let picture = match self.planar {
            Some(format) if format.bytes_per_value == 1 => {
                Picture::Planes8(format.with_values(&planes))
            }
            Some(format) => Picture::Planes16(format.with_values(&planes)),
            None => Picture::Bytes(Grid {
                values: planes[0].bytes,
                row_stride: planes[0].stride,
                channels: 3,
                plane_stride: None,
                missing: 0,
            }),
        };
        let [transposed, mirror_rows, mirror_columns] = self.orientation;
        StoredFrame {
            picture,
            size: self.size,
            orientation: Orientation {
                transposed,
                mirror_rows,
                mirror_columns,
            },
        }
    }
}

fn bytes_of<'a, T: bytemuck::Pod>(planes: &Planes<'a, T>) -> Vec<PlaneBytes<'a>> {
    let to_bytes = |(values, stride): (&'a [T], usize)| PlaneBytes {
        bytes: bytemuck::cast_slice(values),
        stride: stride * size_of::<T>(),
    };
    planes.planes.map(to_bytes).into()
}

impl PlanarFormat {
    fn of<T>(planes: &Planes<T>) -> Self {
        let store = |map: ToneMap| StoredToneMap {
            is_hlg: map.transfer == HdrTransfer::Hlg,
            wide_gamut: map.wide_gamut,
        };
        Self {
            bytes_per_value: size_of::<T>(),
            half_width_chroma: planes.half_width_chroma,
            chroma_row_shift: planes.chroma_row_shift,
            matrix: planes.matrix.0.map(|row| row.map(f32::to_bits)),
            tone_map: planes.tone_map.map(store),
        }
    }

    fn with_values<'a, T: bytemuck::Pod>(self, planes: &[PlaneBytes<'a>]) -> Planes<'a, T> {
        let restore = |map: StoredToneMap| ToneMap {
            transfer: if map.is_hlg {
                HdrTransfer::Hlg
            } else {
                HdrTransfer::Pq
            },
            wide_gamut: map.wide_gamut,
        };
        Planes {
            planes: [0, 1, 2].map(|at| {
                (
                    bytemuck::cast_slice(planes[at].bytes),
                    planes[at].stride / size_of::<T>(),
                )
            }),
            half_width_chroma: self.half_width_chroma,
            chroma_row_shift: self.chroma_row_shift,
            matrix: ColourMatrix(self.matrix.map(|row| row.map(f32::from_bits))),
            tone_map: self.tone_map.map(restore),
        }
    }
}
