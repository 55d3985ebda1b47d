//! The kernel's input: a borrowed frame.

use std::ops::Range;

use super::colour::{ColourMatrix, ToneMap};

/// One frame as it lies in memory.
#[derive(Clone, Copy)]
pub(crate) enum Picture<'a> {
    Bytes(Grid<'a, u8>),
    Floats(Grid<'a, f32>),
    Planes8(Planes<'a, u8>),
    Planes16(Planes<'a, u16>),
}

/// Values that need no conversion.
#[derive(Clone, Copy)]
pub(crate) struct Grid<'a, T> {
    pub values: &'a [T],
    pub row_stride: usize,
    pub channels: usize,
    /// The distance between channel planes, or `None` when each pixel's channels lie together.
    pub plane_stride: Option<usize>,
    /// How many values before the first were never decoded, because no tap reads them.
    pub missing: usize,
}

/// A decoder's three planes. Chroma is replicated, not interpolated.
#[derive(Clone, Copy)]
pub(crate) struct Planes<'a, T> {
    /// Each plane's values and row stride.
    pub planes: [(&'a [T], usize); 3],
    pub half_width_chroma: bool,
    pub chroma_row_shift: u32,
    pub matrix: ColourMatrix,
    pub tone_map: Option<ToneMap>,
}

/// How the wanted columns lie in one of the picture's rows.
#[derive(Clone, Copy)]
pub(super) struct RowLayout {
    pub first_column: usize,
    pub channels: usize,
    /// One run of values with the channels interleaved, or one run for each channel.
    pub runs: usize,
    /// The values that matter in each run.
    pub run_len: usize,
}

impl RowLayout {
    pub fn new(picture: &Picture, columns: Range<usize>) -> Self {
        let channels = picture.channels();
        // An even start keeps each chroma sample with its two pixels.
        let first_column = columns.start & !1;
        let runs = if picture.is_interleaved() {
            1
        } else {
            channels
        };
        let run_len = (columns.end - first_column).max(1) * channels / runs;
        Self {
            first_column,
            channels,
            runs,
            run_len,
        }
    }
}

impl Picture<'_> {
    fn channels(&self) -> usize {
        match self {
            Self::Bytes(grid) => grid.channels,
            Self::Floats(grid) => grid.channels,
            Self::Planes8(_) | Self::Planes16(_) => 3,
        }
    }

    /// Whether the values are known to be finite.
    pub(super) fn is_finite(&self) -> bool {
        !matches!(self, Self::Floats(_))
    }

    fn is_interleaved(&self) -> bool {
        match self {
            Self::Bytes(grid) => grid.plane_stride.is_none(),
            Self::Floats(grid) => grid.plane_stride.is_none(),
            Self::Planes8(_) | Self::Planes16(_) => false,
        }
    }
}
