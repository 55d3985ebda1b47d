//! The vertical half of the kernel. See "Note: strips".

use fearless_simd::prelude::*;

use super::lanes::{Floats, store, vector};
use super::picture::{Picture, RowLayout};
use crate::geometry::Band;

/// A row of the ring, and its share in an output row.
#[derive(Clone, Copy)]
pub(super) struct WeightedRow {
    start: usize,
    weight: f32,
}

/// Blends picture rows, converting each once however many output rows read it.
pub(super) struct RowBlender<'a> {
    pub picture: &'a Picture<'a>,
    pub layout: RowLayout,
    pub stride: usize,
    pub ring: &'a mut [f32],
    /// The picture row in each slot of the ring.
    pub held: &'a mut [usize],
    pub terms: &'a mut Vec<WeightedRow>,
}

impl RowBlender<'_> {
    #[inline(always)]
    pub fn blend<S: Simd>(&mut self, simd: S, band: Band, out: &mut [f32]) {
        if band.weights == [1.0] {
            return self.picture.read_row(simd, band.first, &self.layout, out);
        }
        if let Picture::Bytes(grid) = self.picture
            && band.weights.len() > 4
        {
            return grid.blend_rows(simd, band, &self.layout, out);
        }
        self.terms.clear();
        for (y, &weight) in (band.first..).zip(band.weights) {
            let slot = y & (self.held.len() - 1);
            if self.held[slot] != y {
                self.held[slot] = y;
                self.picture.read_row(simd, y, &self.layout, &mut self.ring[slot * self.stride..]);
            }
            self.terms.push(WeightedRow { start: slot * self.stride, weight });
        }
        blend_rows(simd, self.ring, self.terms, &mut out[..self.layout.len()]);
    }
}

#[inline(always)]
fn blend_rows<S: Simd>(simd: S, ring: &[f32], terms: &[WeightedRow], out: &mut [f32]) {
    for (pass, terms) in terms.chunks(4).enumerate() {
        match (pass, terms) {
            (0, &[a, b]) => add_rows::<S, 2, false>(simd, ring, [a, b], out),
            (0, &[a, b, c]) => add_rows::<S, 3, false>(simd, ring, [a, b, c], out),
            (0, &[a, b, c, d]) => add_rows::<S, 4, false>(simd, ring, [a, b, c, d], out),
            (0, _) => add_rows::<S, 1, false>(simd, ring, [terms[0]], out),
            (_, &[a, b]) => add_rows::<S, 2, true>(simd, ring, [a, b], out),
            (_, &[a, b, c]) => add_rows::<S, 3, true>(simd, ring, [a, b, c], out),
            (_, &[a, b, c, d]) => add_rows::<S, 4, true>(simd, ring, [a, b, c, d], out),
            (_, _) => add_rows::<S, 1, true>(simd, ring, [terms[0]], out),
        }
    }
    if terms.is_empty() {
        out.fill(0.0);
    }
}

/// With a fixed number of rows, the loop has no inner loop to mispredict.
#[inline(always)]
fn add_rows<S: Simd, const N: usize, const KEEPS: bool>(
    simd: S,
    ring: &[f32],
    terms: [WeightedRow; N],
    out: &mut [f32],
) {
    let lanes = Floats::<S>::LEN;
    let len = out.len();
    let mut rows = [&ring[..len]; N];
    for (row, term) in rows.iter_mut().zip(terms) {
        *row = &ring[term.start..][..len];
    }
    for x in (0..len / lanes).map(|index| index * lanes) {
        let mut sum = if KEEPS { vector(simd, out, x) } else { Floats::<S>::splat(simd, 0.0) };
        for (row, term) in rows.iter().zip(terms) {
            sum = vector(simd, row, x).mul_add(term.weight, sum);
        }
        store::<S>(sum, out, x);
    }
}
