//! The kernel's input: a borrowed frame, read a row at a time as f32.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::colour::{ColourMatrix, ToneMap};
use super::lanes::{Floats, MAX_LANES, Stored, load, store, to_levels};
use crate::geometry::Band;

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

/// How the wanted columns of one picture row lie in a scratch row.
#[derive(Clone, Copy)]
pub(super) struct RowLayout {
    pub first_column: usize,
    pub channels: usize,
    /// One run of values with the channels interleaved, or one run for each channel.
    pub runs: usize,
    /// The values that matter in each run.
    pub run_len: usize,
    /// The distance between runs: whole pairs of vectors.
    pub run_stride: usize,
}

impl RowLayout {
    pub fn new(picture: &Picture, columns: Range<usize>) -> Self {
        let channels = picture.channels();
        // An even start keeps each chroma sample with its two pixels.
        let first_column = columns.start & !1;
        let runs = if picture.is_interleaved() { 1 } else { channels };
        let run_len = (columns.end - first_column).max(1) * channels / runs;
        Self { first_column, channels, runs, run_len, run_stride: run_len.next_multiple_of(2 * MAX_LANES) }
    }

    /// The length of a scratch row.
    pub fn len(&self) -> usize {
        self.runs * self.run_stride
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

    fn is_interleaved(&self) -> bool {
        match self {
            Self::Bytes(grid) => grid.plane_stride.is_none(),
            Self::Floats(grid) => grid.plane_stride.is_none(),
            Self::Planes8(_) | Self::Planes16(_) => false,
        }
    }

    /// Converts the wanted columns of row `y`.
    pub(super) fn read_row<S: Simd>(&self, simd: S, y: usize, layout: &RowLayout, row: &mut [f32]) {
        simd.vectorize(
            #[inline(always)]
            || match self {
                Self::Bytes(grid) => grid.read_row(simd, y, layout, row),
                Self::Floats(grid) => grid.read_row(simd, y, layout, row),
                Self::Planes8(planes) => planes.read_row(simd, y, layout, row),
                Self::Planes16(planes) => planes.read_row(simd, y, layout, row),
            },
        );
    }
}

impl<T: Stored> Grid<'_, T> {
    /// The values from the start of a run of row `y` on.
    #[inline(always)]
    fn run(&self, y: usize, run: usize, layout: &RowLayout) -> &[T] {
        let start = y * self.row_stride + layout.first_column * layout.channels / layout.runs - self.missing;
        &self.values[start + run * self.plane_stride.unwrap_or(0)..]
    }

    /// Blends rows as they are read. For many rows that is faster than keeping them as floats.
    #[inline(always)]
    pub(super) fn blend_rows<S: Simd>(&self, simd: S, band: Band, layout: &RowLayout, row: &mut [f32]) {
        let lanes = Floats::<S>::LEN;
        for run in 0..layout.runs {
            let values = self.run(band.first, run, layout);
            for (pair, out) in
                row[run * layout.run_stride..][..layout.run_stride].chunks_exact_mut(2 * lanes).enumerate()
            {
                let mut sums = [Floats::<S>::splat(simd, 0.0); 2];
                let mut at = pair * 2 * lanes;
                for &weight in band.weights {
                    sums = [
                        load(simd, values, at).mul_add(weight, sums[0]),
                        load(simd, values, at + lanes).mul_add(weight, sums[1]),
                    ];
                    at += self.row_stride;
                }
                store::<S>(sums[0], out, 0);
                store::<S>(sums[1], out, lanes);
            }
        }
    }

    #[inline(always)]
    fn read_row<S: Simd>(&self, simd: S, y: usize, layout: &RowLayout, row: &mut [f32]) {
        for run in 0..layout.runs {
            let values = self.run(y, run, layout);
            let out = &mut row[run * layout.run_stride..][..layout.run_len.next_multiple_of(MAX_LANES)];
            for (index, out) in out.chunks_exact_mut(Floats::<S>::LEN).enumerate() {
                load(simd, values, index * Floats::<S>::LEN).store_slice(out);
            }
        }
    }
}

impl<T: Stored> Planes<'_, T> {
    #[inline(always)]
    fn values_from(&self, plane: usize, y: usize, x: usize) -> &[T] {
        let (values, row_stride) = self.planes[plane];
        &values[y * row_stride + x..]
    }

    #[inline(always)]
    fn read_row<S: Simd>(&self, simd: S, y: usize, layout: &RowLayout, row: &mut [f32]) {
        let lanes = Floats::<S>::LEN;
        let chroma_y = y >> self.chroma_row_shift;
        let chroma_x = layout.first_column >> u32::from(self.half_width_chroma);
        let planes = [
            self.values_from(0, y, layout.first_column),
            self.values_from(1, chroma_y, chroma_x),
            self.values_from(2, chroma_y, chroma_x),
        ];
        let stride = layout.run_stride;
        match (self.half_width_chroma, self.tone_map.is_none()) {
            (true, true) => convert::<S, T, true, true>(simd, planes, self.matrix, row, stride),
            (true, false) => convert::<S, T, true, false>(simd, planes, self.matrix, row, stride),
            (false, true) => convert::<S, T, false, true>(simd, planes, self.matrix, row, stride),
            (false, false) => convert::<S, T, false, false>(simd, planes, self.matrix, row, stride),
        }
        if let Some(tone_map) = self.tone_map {
            for x in (0..layout.run_len).step_by(lanes) {
                let rgb = [load(simd, row, x), load(simd, row, stride + x), load(simd, row, 2 * stride + x)];
                for (channel, value) in tone_map.apply(simd, rgb).into_iter().enumerate() {
                    store::<S>(to_levels::<S>(value), row, channel * stride + x);
                }
            }
        }
    }
}

/// Fills three runs of `len` values with red, green and blue.
#[inline(always)]
fn convert<S: Simd, T: Stored, const HALF_WIDTH: bool, const ROUNDS: bool>(
    simd: S,
    [luma, blue, red]: [&[T]; 3],
    ColourMatrix(matrix): ColourMatrix,
    row: &mut [f32],
    len: usize,
) {
    let lanes = Floats::<S>::LEN;
    let (reds, rest) = row.split_at_mut(len);
    let (greens, blues) = rest.split_at_mut(len);
    let outs = reds
        .chunks_exact_mut(2 * lanes)
        .zip(greens.chunks_exact_mut(2 * lanes))
        .zip(blues.chunks_exact_mut(2 * lanes));
    for (pair, ((reds, greens), blues)) in outs.enumerate() {
        let x = pair * 2 * lanes;
        let luma = [load(simd, luma, x), load(simd, luma, x + lanes)];
        let blue = load_chroma::<S, T, HALF_WIDTH>(simd, blue, x);
        let red = load_chroma::<S, T, HALF_WIDTH>(simd, red, x);
        for (out, [from_luma, from_blue, from_red, offset]) in [reds, greens, blues].into_iter().zip(matrix) {
            let left = blue[0].mul_add(from_blue, red[0].mul_add(from_red, offset));
            let right = blue[1].mul_add(from_blue, red[1].mul_add(from_red, offset));
            let chroma = if HALF_WIDTH { left.interleave(left).into() } else { [left, right] };
            for side in 0..2 {
                let values = luma[side].mul_add(from_luma, chroma[side]);
                store::<S>(if ROUNDS { to_levels::<S>(values) } else { values }, out, side * lanes);
            }
        }
    }
}

/// The chroma of two vectors of pixels from `x` on. At half width it is one vector, given twice.
#[inline(always)]
fn load_chroma<S: Simd, T: Stored, const HALF_WIDTH: bool>(
    simd: S,
    values: &[T],
    x: usize,
) -> [Floats<S>; 2] {
    if HALF_WIDTH {
        [load(simd, values, x / 2); 2]
    } else {
        [load(simd, values, x), load(simd, values, x + Floats::<S>::LEN)]
    }
}
