//! From a strip's lines to the output's rows. See "Note: strips".

use fearless_simd::prelude::*;

use super::lanes::{
    Floats, MAX_LANES, block_len, isolated, pack_bytes, prefetch, starts, transpose, vector,
};
use super::target::{Placement, Values};

/// Part of a strip, as a vector for each output column and channel.
pub(super) struct Lines<'a> {
    pub values: &'a [f32],
    pub height: usize,
    pub width: usize,
    pub channels: usize,
}

impl Lines<'_> {
    /// Writes the lines to `place`. `spare` is as long as they are, and a square more.
    #[inline(always)]
    pub fn write<S: Simd>(&self, simd: S, out: &mut Values, place: Placement, spare: &mut [f32]) {
        let Self {
            height,
            width,
            channels,
            ..
        } = *self;
        let lanes = Floats::<S>::LEN;
        if place.row_stride < place.column_stride {
            // The frame is turned, so the lines already run along the output's rows.
            for (x, lines) in self
                .values
                .chunks_exact(channels * lanes)
                .take(width)
                .enumerate()
            {
                for (channel, line) in lines.chunks_exact(lanes).enumerate() {
                    let at =
                        place.offset + x * place.column_stride + channel * place.channel_stride;
                    out.write(simd, line, height, at, place.row_stride);
                }
            }
            return;
        }
        let interleaved = place.is_packed(channels);
        let runs = if interleaved { 1 } else { channels };
        let out_step = if interleaved { 1 } else { place.column_stride };
        let len = width * channels / runs;
        for index in 0..runs {
            let run = Run {
                lines: &self.values[index * lanes..],
                step: runs * lanes,
                len,
            };
            let at = place.offset + index * place.channel_stride;
            let is_direct = out_step == 1 && height == lanes;
            match out {
                Values::U8(out) if is_direct && len >= block_len::<S>() => {
                    run.write_bytes(simd, &mut out[at..], place.row_stride);
                }
                Values::F32(out) if is_direct && len >= lanes => {
                    run.write_floats(simd, &mut out[at..], place.row_stride);
                }
                _ => {
                    let stride = len.max(lanes);
                    Run { len: stride, ..run }.write_floats(simd, spare, stride);
                    for y in 0..height {
                        out.write(
                            simd,
                            &spare[y * stride..],
                            len,
                            at + y * place.row_stride,
                            out_step,
                        );
                    }
                }
            }
        }
    }
}

/// The lines whose values follow each other in the output's rows.
#[derive(Clone, Copy)]
struct Run<'a> {
    lines: &'a [f32],
    /// From one line to the next.
    step: usize,
    len: usize,
}

impl Run<'_> {
    /// Writes a whole strip of rows that are `stride` apart.
    #[inline(always)]
    fn write_floats<S: Simd>(self, simd: S, out: &mut [f32], stride: usize) {
        let lanes = Floats::<S>::LEN;
        // A constant step needs no bounds check for each line.
        match self.step / lanes {
            3 => isolated(
                simd,
                #[inline(always)]
                || {
                    Self {
                        step: 3 * Floats::<S>::LEN,
                        ..self
                    }
                    .transpose_floats(simd, out, stride)
                },
            ),
            _ => isolated(
                simd,
                #[inline(always)]
                || self.transpose_floats(simd, out, stride),
            ),
        }
    }

    #[inline(always)]
    fn write_bytes<S: Simd>(self, simd: S, out: &mut [u8], stride: usize) {
        let lanes = Floats::<S>::LEN;
        match self.step / lanes {
            1 => isolated(
                simd,
                #[inline(always)]
                || {
                    Self {
                        step: Floats::<S>::LEN,
                        ..self
                    }
                    .transpose_bytes(simd, out, stride)
                },
            ),
            3 => isolated(
                simd,
                #[inline(always)]
                || {
                    Self {
                        step: 3 * Floats::<S>::LEN,
                        ..self
                    }
                    .transpose_bytes(simd, out, stride)
                },
            ),
            _ => isolated(
                simd,
                #[inline(always)]
                || self.transpose_bytes(simd, out, stride),
            ),
        }
    }

    #[inline(always)]
    fn transpose_floats<S: Simd>(self, simd: S, out: &mut [f32], stride: usize) {
        let width = Floats::<S>::LEN;
        let mut rows = split_rows::<S, f32>(out, stride, self.len);
        for x in starts(self.len, width) {
            let from = &self.lines[x * self.step..][..width * self.step];
            transpose(
                simd,
                #[inline(always)]
                |x| vector(simd, from, x * self.step),
                #[inline(always)]
                |y, row| store_row(simd, row, &mut rows[y][x..x + width], stride),
            );
        }
    }

    /// Packs four lines into each vector first, which leaves a quarter as much to transpose.
    #[inline(always)]
    fn transpose_bytes<S: Simd>(self, simd: S, out: &mut [u8], stride: usize) {
        let width = block_len::<S>();
        let mut rows = split_rows::<S, u8>(out, stride, self.len);
        for x in starts(self.len, width) {
            let from = &self.lines[x * self.step..][..width * self.step];

            transpose(
                simd,
                #[inline(always)]
                |group| {
                    let from = &from[4 * group * self.step..];
                    pack_bytes(
                        simd,
                        [
                            vector(simd, from, 0),
                            vector(simd, from, self.step),
                            vector(simd, from, 2 * self.step),
                            vector(simd, from, 3 * self.step),
                        ],
                    )
                },
                #[inline(always)]
                |y, row| store_row(simd, row.to_bytes(), &mut rows[y][x..x + width], stride),
            );
        }
    }
}

/// A strip's rows. As they are equally long, one bounds check serves them all.
#[inline(always)]
fn split_rows<S: Simd, T>(mut out: &mut [T], stride: usize, len: usize) -> [&mut [T]; MAX_LANES] {
    let mut rows: [&mut [T]; MAX_LANES] = Default::default();
    for row in &mut rows[..Floats::<S>::LEN] {
        let (first, rest) = out.split_at_mut(stride.min(out.len()));
        *row = &mut first[..len];
        out = rest;
    }
    rows
}

/// Stores part of a row, and asks for the memory of the same part in the next strip.
#[inline(always)]
fn store_row<S: Simd, V: SimdBase<S>>(simd: S, values: V, out: &mut [V::Element], stride: usize) {
    prefetch(simd, out, Floats::<S>::LEN * stride);
    values.store_slice(out);
}
