//! The weighted sums that both halves of the kernel are made of. See "Note: strips".

use std::ops::Range;

use fearless_simd::prelude::*;

use super::lanes::{Floats, vector};
use crate::geometry::Taps;

/// The widest band that has a loop of its own. A padded band reads this far past its start.
pub(super) const MAX_PADDED: usize = 5;

/// A tap table, laid out for inputs that are a few vectors each.
///
/// Narrow bands are padded with zeros until all are equally wide, which leaves no inner loop.
#[derive(Default)]
pub(super) struct Bands {
    /// Where each output's first input lies, in floats.
    pub starts: Vec<u32>,
    /// The width of the padded bands, or zero if they are not padded.
    width: usize,
    padded_weights: Vec<f32>,
}

impl Bands {
    /// Takes the weights of `taps`. Only finite inputs allow padding: zero times infinity would spoil a neighbour.
    pub fn set_weights(&mut self, taps: &Taps, inputs_are_finite: bool) {
        let widest = taps.widest_band();
        self.width = if inputs_are_finite && widest <= MAX_PADDED {
            widest
        } else {
            0
        };
        self.padded_weights.clear();
        if self.width == 0 {
            return;
        }
        self.padded_weights.resize(taps.len() * widest, 0.0);
        for (output, padded) in self.padded_weights.chunks_exact_mut(widest).enumerate() {
            let weights = taps.band(output).weights;
            for (tap, padded) in padded.iter_mut().enumerate() {
                *padded = weights.get(tap).copied().unwrap_or(0.0);
            }
        }
    }

    /// Writes `N` vectors to `out` for each of `outputs`: the sums over inputs of `N` vectors, after `finish`.
    #[inline(always)]
    pub fn blend<S: Simd, const N: usize>(
        &self,
        simd: S,
        taps: &Taps,
        outputs: Range<usize>,
        inputs: &[f32],
        out: &mut [f32],
        finish: impl Fn([Floats<S>; N]) -> [Floats<S>; N],
    ) {
        match self.width {
            1 => self.blend_padded::<S, N, 1>(simd, outputs, inputs, out, finish),
            2 => self.blend_padded::<S, N, 2>(simd, outputs, inputs, out, finish),
            3 => self.blend_padded::<S, N, 3>(simd, outputs, inputs, out, finish),
            4 => self.blend_padded::<S, N, 4>(simd, outputs, inputs, out, finish),
            5 => self.blend_padded::<S, N, 5>(simd, outputs, inputs, out, finish),
            _ => {
                let step = N * Floats::<S>::LEN;
                for (output, out) in outputs.zip(out.chunks_exact_mut(step)) {
                    let inputs = &inputs[self.starts[output] as usize..];
                    store_all::<S, N>(
                        finish(weighted_sums(simd, inputs, step, taps.band(output).weights)),
                        out,
                    );
                }
            }
        }
    }

    #[inline(always)]
    fn blend_padded<S: Simd, const N: usize, const WIDTH: usize>(
        &self,
        simd: S,
        outputs: Range<usize>,
        inputs: &[f32],
        out: &mut [f32],
        finish: impl Fn([Floats<S>; N]) -> [Floats<S>; N],
    ) {
        let step = N * Floats::<S>::LEN;
        let (weights, _) = self.padded_weights.as_chunks::<WIDTH>();
        let bands = self.starts[outputs.clone()].iter().zip(&weights[outputs]);
        for ((&start, weights), out) in bands.zip(out.chunks_exact_mut(step)) {
            let inputs = &inputs[start as usize..start as usize + WIDTH * step];
            store_all::<S, N>(finish(weighted_sums(simd, inputs, step, weights)), out);
        }
    }
}

/// The sums of the first `N` vectors of inputs that are `step` apart.
#[inline(always)]
pub(super) fn weighted_sums<S: Simd, const N: usize>(
    simd: S,
    inputs: &[f32],
    step: usize,
    weights: &[f32],
) -> [Floats<S>; N] {
    let mut sums = [Floats::<S>::splat(simd, 0.0); N];
    for (input, &weight) in inputs.chunks_exact(step).zip(weights) {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = vector(simd, input, index * Floats::<S>::LEN).mul_add(weight, *sum);
        }
    }
    sums
}

#[inline(always)]
fn store_all<S: Simd, const N: usize>(vectors: [Floats<S>; N], out: &mut [f32]) {
    for (vector, out) in vectors.iter().zip(out.chunks_exact_mut(Floats::<S>::LEN)) {
        vector.store_slice(out);
    }
}
