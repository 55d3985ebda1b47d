//! The one kernel behind every crop, pad, flip, resize, normalisation, cast and layout.
//!
//! # Note: strips
//!
//! Blending rows is easy in SIMD and blending columns is not, so the kernel only ever blends rows.
//! It works on a strip of as many output rows as a vector has lanes: blend the picture's rows into
//! the strip, transpose it so that each column is one vector, blend those, and transpose back. Any
//! tap table then runs at full width, and interleaving channels or turning the frame is only a
//! choice of which vector goes where.

use fearless_simd::{Level, dispatch, prelude::*};

use super::copy;
use super::lanes::{Floats, MAX_LANES, load, pack_bytes, starts, store, transpose, vector};
use super::picture::{Picture, RowLayout};
use super::rows::{RowBlender, WeightedRow};
use super::target::{Placement, Values};
use super::value_map::{ChannelMap, ValueMap};
use crate::geometry::{Band, Taps};

/// The tables and value map of one output frame, along the picture's stored axes.
#[derive(Clone, Copy)]
pub(crate) struct Recipe<'a> {
    pub rows: &'a Taps,
    pub columns: &'a Taps,
    pub values: &'a ValueMap,
}

/// Owns the kernel's scratch memory. Reuse one for many frames.
pub(crate) struct Resampler {
    level: Level,
    scratch: Vec<f32>,
    held_rows: Vec<usize>,
    terms: Vec<WeightedRow>,
}

impl Default for Resampler {
    fn default() -> Self {
        Self::with_level(Level::new())
    }
}

impl Resampler {
    pub fn with_level(level: Level) -> Self {
        Self { level, scratch: Vec::new(), held_rows: Vec::new(), terms: Vec::new() }
    }

    /// Renders `picture` by `recipe` into its place in `out`.
    pub fn render(&mut self, picture: &Picture, recipe: Recipe, out: &mut Values, place: Placement) {
        let is_copied = match (picture, &mut *out) {
            (Picture::Bytes(grid), Values::U8(out)) => {
                copy::crop(grid, recipe, out, place) || copy::rearrange(self.level, grid, recipe, out, place)
            }
            (Picture::Floats(grid), Values::F32(out)) => copy::crop(grid, recipe, out, place),
            _ => false,
        };
        if is_copied {
            return;
        }
        let layout = RowLayout::new(picture, recipe.columns.reach());
        // The extra vector keeps a strip's rows out of each other's cache sets.
        let stride = layout.len() + MAX_LANES;
        let width = recipe.columns.len().next_multiple_of(MAX_LANES);
        let lines_len = (width * recipe.values.channels.len() + MAX_LANES) * MAX_LANES;
        self.held_rows.clear();
        self.held_rows.resize(recipe.rows.widest_band().next_power_of_two(), usize::MAX);

        let lens =
            [self.held_rows.len() * stride, MAX_LANES * stride, MAX_LANES * stride, lines_len, lines_len];
        let needed = lens.iter().sum::<usize>() + MAX_LANES;
        self.scratch.resize(needed.max(self.scratch.len()), 0.0);
        let misalignment = self.scratch.as_ptr().align_offset(size_of::<[f32; MAX_LANES]>());
        let mut free = &mut self.scratch[misalignment..];
        let [ring, strip, columns, lines, finished] =
            lens.map(|len| free.split_off_mut(..len).unwrap_or_default());

        let rows =
            RowBlender { picture, layout, stride, ring, held: &mut self.held_rows, terms: &mut self.terms };
        let output_rounds =
            matches!(out, Values::U8(_)) && recipe.values.channels.iter().all(ChannelMap::is_identity);
        let rounds = recipe.values.rounds && !output_rounds;
        let mut pass = Pass { recipe, place, rounds, rows, strip, columns, lines, finished };
        dispatch!(self.level, simd => pass.run(simd, out));
    }
}

#[inline(always)]
fn accumulate<S: Simd, const N: usize>(simd: S, sums: &mut [Floats<S>; N], values: &[f32], weight: f32) {
    let lanes = Floats::<S>::LEN;
    for (index, sum) in sums.iter_mut().enumerate() {
        *sum = Floats::<S>::from_slice(simd, &values[index * lanes..][..lanes]).mul_add(weight, *sum);
    }
}

#[inline(always)]
fn accumulate_all<S: Simd, const N: usize, const TAPS: usize>(
    simd: S,
    sums: &mut [Floats<S>; N],
    values: &[f32],
    weights: [f32; TAPS],
) {
    let pixel = N * Floats::<S>::LEN;
    for (column, weight) in values[..TAPS * pixel].chunks_exact(pixel).zip(weights) {
        accumulate(simd, sums, column, weight);
    }
}

/// One frame's way through the kernel. See "Note: strips".
struct Pass<'a> {
    recipe: Recipe<'a>,
    place: Placement,
    /// Whether values round to levels before the map, where the output's own rounding is not enough.
    rounds: bool,
    rows: RowBlender<'a>,
    /// Blended rows, at the picture's width.
    strip: &'a mut [f32],
    /// The strip transposed: a vector for each picture column and channel.
    columns: &'a mut [f32],
    /// A vector for each output column and channel, with the value map applied.
    lines: &'a mut [f32],
    /// The lines transposed back into rows.
    finished: &'a mut [f32],
}

impl Pass<'_> {
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, out: &mut Values) {
        let Recipe { rows, columns, values } = self.recipe;
        let layout = self.rows.layout;
        if layout.runs == layout.channels
            && self.place.column_stride == 1
            && columns.is_crop()
            && !values.has_fill()
        {
            return self.run_without_transposing(simd, out);
        }
        for top in (0..rows.len()).step_by(Floats::<S>::LEN) {
            let height = Floats::<S>::LEN.min(rows.len() - top);
            for y in 0..height {
                self.rows.blend(simd, rows.band(top + y), &mut self.strip[y * self.rows.stride..]);
            }
            self.transpose_strip(simd);
            match (layout.channels, values.channels.as_slice()) {
                (3, &[a, b, c]) if [a.source, b.source, c.source] == [0, 1, 2] => {
                    self.blend_columns(simd, top, 3, [a, b, c], 0);
                }
                (channels, maps) => {
                    for (channel, &map) in maps.iter().enumerate() {
                        self.blend_columns(simd, top, channels, [map], channel);
                    }
                }
            }
            self.write_strip(simd, top, height, out);
        }
    }

    #[inline(always)]
    fn run_without_transposing<S: Simd>(&mut self, simd: S, out: &mut Values) {
        let Recipe { rows, columns, values } = self.recipe;
        let layout = self.rows.layout;
        let place = self.place;
        let width = columns.len();
        let skipped = columns.band(0).first - layout.first_column;
        for y in 0..rows.len() {
            self.rows.blend(simd, rows.band(y), self.strip);
            for (channel, map) in values.channels.iter().enumerate() {
                let mut run = &self.strip[map.source * layout.run_stride + skipped..];
                if !map.is_identity() || self.rounds {
                    for x in (0..width).step_by(Floats::<S>::LEN) {
                        store::<S>(map.apply::<S>(load(simd, run, x), self.rounds), self.finished, x);
                    }
                    run = self.finished;
                }
                let at = place.offset + channel * place.channel_stride + y * place.row_stride;
                out.write(simd, run, width, at, 1);
            }
        }
    }

    #[inline(always)]
    fn transpose_strip<S: Simd>(&mut self, simd: S) {
        let lanes = Floats::<S>::LEN;
        let layout = self.rows.layout;
        let stride = self.rows.stride;
        let step = layout.runs * lanes;
        for x in (0..layout.run_len).step_by(lanes) {
            for run in 0..layout.runs {
                let from = &self.strip[run * layout.run_stride + x..];
                let to = &mut self.columns[(x * layout.runs + run) * lanes..];
                transpose(
                    simd,
                    #[inline(always)]
                    |y| vector(simd, from, y * stride),
                    #[inline(always)]
                    |x, column| store::<S>(column, to, x * step),
                );
            }
        }
    }

    /// Makes the lines of `N` neighbouring output channels, which read neighbouring picture channels.
    #[inline(always)]
    fn blend_columns<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        top: usize,
        picture_channels: usize,
        maps: [ChannelMap; N],
        first_channel: usize,
    ) {
        let Recipe { rows, columns, values } = self.recipe;
        let lanes = Floats::<S>::LEN;
        let pixel = picture_channels * lanes;
        let skipped = if N == 1 { maps[0].source * lanes } else { 0 };
        let rounds = self.rounds;
        let first_column = self.rows.layout.first_column;
        let row_coverage = values.has_fill().then(|| {
            std::array::from_fn::<_, MAX_LANES, _>(|y| rows.coverage((top + y).min(rows.len() - 1)))
        });
        let lines = self.lines.chunks_exact_mut(values.channels.len() * lanes);
        for (x, lines) in lines.take(columns.len()).enumerate() {
            let Band { first, weights } = columns.band(x);
            let band = &self.columns[first.saturating_sub(first_column) * pixel..];
            let mut sums = [Floats::<S>::splat(simd, 0.0); N];
            match *weights {
                [a, b] if N > 1 => accumulate_all(simd, &mut sums, band, [a, b]),
                [a, b, c] if N > 1 => accumulate_all(simd, &mut sums, band, [a, b, c]),
                [a, b, c, d] if N > 1 => accumulate_all(simd, &mut sums, band, [a, b, c, d]),
                _ => {
                    for (column, &weight) in band.chunks_exact(pixel).zip(weights) {
                        accumulate(simd, &mut sums, &column[skipped..], weight);
                    }
                }
            }
            if let Some(row_coverage) = &row_coverage {
                let uncovered = load(simd, row_coverage, 0).mul_add(-columns.coverage(x), 1.0);
                for (sum, map) in sums.iter_mut().zip(&maps) {
                    *sum = uncovered.mul_add(map.fill, *sum);
                }
            }
            let lines = &mut lines[first_channel * lanes..][..N * lanes];
            for (index, (sum, map)) in sums.into_iter().zip(&maps).enumerate() {
                store::<S>(map.apply::<S>(sum, rounds), lines, index * lanes);
            }
        }
    }

    #[inline(always)]
    fn write_strip<S: Simd>(&mut self, simd: S, top: usize, height: usize, out: &mut Values) {
        let lanes = Floats::<S>::LEN;
        let place = self.place;
        let width = self.recipe.columns.len();
        let channels = self.recipe.values.channels.len();
        let start = place.offset + top * place.row_stride;
        if place.row_stride < place.column_stride {
            // The frame is turned, so the lines already run along the output's rows.
            for (line, values) in self.lines.chunks_exact(lanes).take(width * channels).enumerate() {
                let at =
                    start + line / channels * place.column_stride + line % channels * place.channel_stride;
                out.write(simd, values, height, at, place.row_stride);
            }
            return;
        }
        let interleaved = place.channel_stride == 1 && place.column_stride == channels;
        let runs = if interleaved { 1 } else { channels };
        let step = if interleaved { 1 } else { place.column_stride };
        let run_len = width * channels / runs;
        for run in 0..runs {
            let lines = Lines { values: &self.lines[run * lanes..], step: runs * lanes, count: run_len };
            let at = start + run * place.channel_stride;
            match out {
                Values::U8(out) if step == 1 && run_len >= 4 * lanes => {
                    lines.write_bytes(simd, &mut out[at..], place.row_stride, height)
                }
                _ => {
                    let stride = run_len.next_multiple_of(lanes) + lanes;
                    lines.write_floats(simd, self.finished, stride);
                    for y in 0..height {
                        out.write(
                            simd,
                            &self.finished[y * stride..],
                            run_len,
                            at + y * place.row_stride,
                            step,
                        );
                    }
                }
            }
        }
    }
}

/// The lines that make up one run of each row in a strip.
struct Lines<'a> {
    values: &'a [f32],
    step: usize,
    count: usize,
}

impl Lines<'_> {
    #[inline(always)]
    fn write_floats<S: Simd>(&self, simd: S, out: &mut [f32], stride: usize) {
        for x in (0..self.count).step_by(Floats::<S>::LEN) {
            let from = &self.values[x * self.step..];
            let to = &mut out[x..];
            transpose(
                simd,
                #[inline(always)]
                |x| vector(simd, from, x * self.step),
                #[inline(always)]
                |y, row| store::<S>(row, to, y * stride),
            );
        }
    }

    /// Packs four lines into each vector first, which leaves a quarter as much to transpose.
    #[inline(always)]
    fn write_bytes<S: Simd>(&self, simd: S, out: &mut [u8], stride: usize, height: usize) {
        let width = 4 * Floats::<S>::LEN;
        for x in starts(self.count, width) {
            let from = &self.values[x * self.step..];
            let to = &mut out[x..];
            transpose(
                simd,
                #[inline(always)]
                |group| {
                    let from = &from[4 * group * self.step..];
                    pack_bytes::<S>([
                        vector(simd, from, 0),
                        vector(simd, from, self.step),
                        vector(simd, from, 2 * self.step),
                        vector(simd, from, 3 * self.step),
                    ])
                },
                #[inline(always)]
                |y, row| {
                    if y < height {
                        row.to_bytes().store_slice(&mut to[y * stride..][..width]);
                    }
                },
            );
        }
    }
}
