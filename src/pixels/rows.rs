//! The vertical half of the kernel. See "Note: strips".

use std::ops::Range;

use fearless_simd::prelude::*;

use super::bands::Bands;
use super::convert::{Code, convert_row};
use super::lanes::{
    Floats, MAX_BLOCK, Stored, block_len, padded, prefetch, store, transpose, vector,
};
use super::picture::{Grid, Picture, Planes, RowLayout};
use crate::geometry::Taps;

/// How far ahead in a row to ask for memory, in bytes. The CPU does not follow so many rows at once by itself.
const READ_AHEAD: usize = 192;

/// Finds the picture's rows for each strip. A decoder's rows are converted once, however many strips read them.
#[derive(Default)]
pub(super) struct RowReader {
    /// Converted rows, enough for one strip.
    ring: Vec<u8>,
    /// The picture's row in each slot of the ring.
    held: Vec<Option<usize>>,
    /// The rows that the strip reads: first their numbers, and then where they start.
    rows: Vec<usize>,
    /// Into a tile of those rows.
    bands: Bands,
}

/// A few output rows, with the picture's rows that they are blended from.
pub(super) struct Strip<'a> {
    pub outputs: Range<usize>,
    taps: &'a Taps,
    bands: &'a Bands,
    values: Source<'a>,
    row_starts: &'a [usize],
    run_stride: usize,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Bytes(&'a [u8]),
    Floats(&'a [f32]),
}

impl RowReader {
    /// Gets ready for a new picture.
    pub fn start(&mut self, picture: &Picture, taps: &Taps) {
        self.bands.set_weights(taps, picture.is_finite());
        self.bands.starts.resize(taps.len(), 0);
        self.held.fill(None);
    }

    pub fn strip<'a, S: Simd>(
        &'a mut self,
        simd: S,
        picture: &Picture<'a>,
        layout: &RowLayout,
        taps: &'a Taps,
        outputs: Range<usize>,
    ) -> Strip<'a> {
        let reach = taps.reach_of(outputs.clone());
        self.list_rows(taps, outputs.clone(), reach.clone(), block_len::<S>());
        let run_stride = match picture {
            Picture::Bytes(grid) => self.find_in_grid(grid, layout),
            Picture::Floats(grid) => self.find_in_grid(grid, layout),
            Picture::Planes8(planes) => self.convert(simd, planes, layout, reach.len()),
            Picture::Planes16(planes) => self.convert(simd, planes, layout, reach.len()),
        };
        let values = match picture {
            Picture::Bytes(grid) => Source::Bytes(grid.values),
            Picture::Floats(grid) => Source::Floats(grid.values),
            Picture::Planes8(_) | Picture::Planes16(_) => Source::Bytes(&self.ring),
        };
        Strip {
            outputs,
            taps,
            bands: &self.bands,
            values,
            row_starts: &self.rows,
            run_stride,
        }
    }

    /// Lists the rows in `reach`, or those of each band in turn if that is fewer, and points the bands at them.
    fn list_rows(
        &mut self,
        taps: &Taps,
        outputs: Range<usize>,
        reach: Range<usize>,
        block_len: usize,
    ) {
        self.rows.clear();
        let terms: usize = outputs
            .clone()
            .map(|output| taps.band(output).weights.len())
            .sum();
        if reach.len() <= terms {
            for output in outputs {
                let index = taps.band(output).first.saturating_sub(reach.start);
                self.bands.starts[output] = (index * block_len) as u32;
            }
            self.rows.extend(reach);
        } else {
            for output in outputs {
                self.bands.starts[output] = (self.rows.len() * block_len) as u32;
                self.rows.extend(taps.terms(output).map(|(y, _)| y));
            }
        }
    }

    /// Returns the distance between a row's runs.
    fn find_in_grid<T>(&mut self, grid: &Grid<T>, layout: &RowLayout) -> usize {
        let skipped = layout.first_column * layout.channels / layout.runs;
        for row in &mut self.rows {
            *row = *row * grid.row_stride + skipped - grid.missing;
        }
        grid.plane_stride.unwrap_or(0)
    }

    /// Brings the rows, which lie within `span` of each other, into the ring. Returns the distance between a row's runs.
    fn convert<S: Simd, T: Code>(
        &mut self,
        simd: S,
        planes: &Planes<T>,
        layout: &RowLayout,
        span: usize,
    ) -> usize {
        let run_stride = layout.run_len.next_multiple_of(block_len::<S>());
        let row_len = layout.runs * run_stride;
        if self.held.len() < span {
            self.held.clear();
            self.held.resize(span.next_power_of_two(), None);
        }
        self.ring.resize(self.held.len() * row_len, 0);
        for row in &mut self.rows {
            let slot = *row & (self.held.len() - 1);
            if self.held[slot] != Some(*row) {
                self.held[slot] = Some(*row);
                convert_row(
                    simd,
                    planes,
                    *row,
                    layout,
                    &mut self.ring[slot * row_len..][..row_len],
                );
            }
            *row = slot * row_len;
        }
        run_stride
    }
}

impl Strip<'_> {
    /// Where the rows that an output blends start.
    #[inline(always)]
    fn rows_of<S: Simd>(&self, output: usize) -> &[usize] {
        &self.row_starts[self.bands.starts[output] as usize / block_len::<S>()..]
    }

    /// The bytes from the start of a run on, if the output row is a plain copy of a row of bytes.
    #[inline(always)]
    pub fn copied_bytes<S: Simd>(&self, output: usize, run: usize) -> Option<&[u8]> {
        match self.values {
            Source::Bytes(values) if self.taps.band(output).weights == [1.0] => {
                Some(&values[self.rows_of::<S>(output)[0] + run * self.run_stride..])
            }
            _ => None,
        }
    }

    /// Fills `out`, which is whole blocks, with a run of one output row from value `skipped` on.
    #[inline(always)]
    pub fn blend_run<S: Simd>(
        &self,
        simd: S,
        output: usize,
        run: usize,
        skipped: usize,
        out: &mut [f32],
    ) {
        let rows = self.rows_of::<S>(output);
        let weights = self.taps.band(output).weights;
        let offset = run * self.run_stride + skipped;
        match self.values {
            Source::Bytes(values) => blend_run(simd, rest(values, offset), rows, weights, out),
            Source::Floats(values) => blend_run(simd, rest(values, offset), rows, weights, out),
        }
    }

    /// Blends the strip, and stores a vector in `columns` for each of the picture's columns and channels.
    ///
    /// It goes a block of columns at a time, so that `tile` and `blended` stay in the nearest cache.
    #[inline(always)]
    pub fn blend_transposed<S: Simd>(
        &self,
        simd: S,
        layout: RowLayout,
        tile: &mut [f32],
        blended: &mut [f32],
        columns: &mut [f32],
    ) {
        let lanes = Floats::<S>::LEN;
        for x in (0..layout.run_len).step_by(block_len::<S>()) {
            let squares = (layout.run_len - x).div_ceil(lanes).min(4);
            for run in 0..layout.runs {
                let offset = run * self.run_stride + x;
                match self.values {
                    Source::Bytes(values) => {
                        read_tile(simd, rest(values, offset), self.row_starts, tile)
                    }
                    Source::Floats(values) => {
                        read_tile(simd, rest(values, offset), self.row_starts, tile)
                    }
                }
                self.bands.blend::<S, 4>(
                    simd,
                    self.taps,
                    self.outputs.clone(),
                    tile,
                    blended,
                    std::convert::identity,
                );
                let out = &mut columns[(x * layout.runs + run) * lanes..];
                // A constant step needs no bounds check for each column.
                match layout.runs {
                    1 => store_columns(simd, blended, squares, out, lanes),
                    3 => store_columns(simd, blended, squares, out, 3 * lanes),
                    runs => store_columns(simd, blended, squares, out, runs * lanes),
                }
            }
        }
    }
}

/// A strip of nothing but fill may start past the values.
#[inline(always)]
fn rest<T>(values: &[T], start: usize) -> &[T] {
    values.get(start..).unwrap_or_default()
}

#[inline(always)]
fn blend_run<S: Simd, T: Stored>(
    simd: S,
    values: &[T],
    row_starts: &[usize],
    weights: &[f32],
    out: &mut [f32],
) {
    let lanes = Floats::<S>::LEN;
    // Only a sum that starts at negative zero lets a copied negative zero keep its sign.
    let zero = if weights == [1.0] { -0.0 } else { 0.0 };
    let mut spare = [T::default(); MAX_BLOCK];
    for (block, out) in out.chunks_exact_mut(block_len::<S>()).enumerate() {
        let mut sums = [Floats::<S>::splat(simd, zero); 4];
        for (start, &weight) in row_starts.iter().zip(weights) {
            let values = padded(
                values,
                start + block * block_len::<S>(),
                block_len::<S>(),
                &mut spare,
            );
            for (sum, values) in sums.iter_mut().zip(values.chunks_exact(lanes)) {
                *sum = T::widen(simd, values).mul_add(weight, *sum);
            }
        }
        for (sum, out) in sums.iter().zip(out.chunks_exact_mut(lanes)) {
            sum.store_slice(out);
        }
    }
}

/// Reads a block of each row as floats.
#[inline(always)]
fn read_tile<S: Simd, T: Stored>(simd: S, values: &[T], row_starts: &[usize], tile: &mut [f32]) {
    let lanes = Floats::<S>::LEN;
    let mut spare = [T::default(); MAX_BLOCK];
    for (&start, out) in row_starts
        .iter()
        .zip(tile.chunks_exact_mut(block_len::<S>()))
    {
        let block = padded(values, start, block_len::<S>(), &mut spare);
        prefetch(simd, block, READ_AHEAD / size_of::<T>());
        for (values, out) in block.chunks_exact(lanes).zip(out.chunks_exact_mut(lanes)) {
            T::widen(simd, values).store_slice(out);
        }
    }
}

/// Transposes the first few squares of a block of rows, into columns that are `step` apart.
#[inline(always)]
fn store_columns<S: Simd>(simd: S, blended: &[f32], squares: usize, out: &mut [f32], step: usize) {
    let lanes = Floats::<S>::LEN;
    let blended = &blended[..lanes * block_len::<S>()];
    for square in 0..squares.min(4) {
        let out = &mut out[square * lanes * step..][..lanes * step];
        transpose(
            simd,
            #[inline(always)]
            |y| vector(simd, blended, y * block_len::<S>() + square * lanes),
            #[inline(always)]
            |x, column| store::<S>(column, out, x * step),
        );
    }
}
