//! The horizontal half of the kernel, and the value map. See "Note: strips".

use std::convert::identity;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::bands::{Bands, weighted_sums};
use super::lanes::{Floats, MAX_LANES, isolated, vector};
use super::value_map::{ChannelMap, ValueMap};
use crate::geometry::Taps;

/// Blends the columns of a strip into lines: a vector for each output column and channel.
pub(super) struct ColumnBlender<'a> {
    pub taps: &'a Taps,
    pub bands: &'a Bands,
    pub picture_channels: usize,
    pub values: &'a ValueMap,
    /// Whether values round to levels before the map.
    pub rounds: bool,
    /// The share of each of the strip's rows that is not fill, if there is a fill.
    pub row_coverage: Option<[f32; MAX_LANES]>,
}

impl ColumnBlender<'_> {
    /// `spare` holds a vector for each of the outputs and of the picture's channels.
    #[inline(always)]
    pub fn blend<S: Simd>(
        &self,
        simd: S,
        columns: &[f32],
        outputs: Range<usize>,
        lines: &mut [f32],
        spare: &mut [f32],
    ) {
        let Self {
            taps,
            bands,
            rounds,
            ..
        } = *self;
        match self.rgb_maps() {
            Some(maps) if !rounds && maps.iter().all(ChannelMap::is_identity) => {
                self.sum(simd, columns, outputs, lines)
            }
            Some(maps) => isolated(
                simd,
                #[inline(always)]
                || {
                    bands.blend(
                        simd,
                        taps,
                        outputs,
                        columns,
                        lines,
                        #[inline(always)]
                        move |sums| apply_each::<S>(maps, sums, rounds),
                    )
                },
            ),
            None => {
                self.sum(simd, columns, outputs.clone(), spare);
                self.fill_and_map(simd, spare, outputs, lines);
            }
        }
    }

    /// The maps, if there is no fill and three channels stay in their order.
    fn rgb_maps(&self) -> Option<[ChannelMap; 3]> {
        let maps = <[ChannelMap; 3]>::try_from(&self.values.channels[..]).ok()?;
        let keeps_order =
            self.picture_channels == 3 && maps.iter().enumerate().all(|(at, map)| map.source == at);
        (keeps_order && self.row_coverage.is_none()).then_some(maps)
    }

    /// Blends each of the picture's channels.
    fn sum<S: Simd>(&self, simd: S, columns: &[f32], outputs: Range<usize>, sums: &mut [f32]) {
        let Self { taps, bands, .. } = *self;
        match self.picture_channels {
            1 => isolated(
                simd,
                #[inline(always)]
                || bands.blend::<S, 1>(simd, taps, outputs, columns, sums, identity),
            ),
            3 => isolated(
                simd,
                #[inline(always)]
                || bands.blend::<S, 3>(simd, taps, outputs, columns, sums, identity),
            ),
            _ => isolated(
                simd,
                #[inline(always)]
                || self.sum_each_channel(simd, columns, outputs, sums),
            ),
        }
    }

    #[inline(always)]
    fn sum_each_channel<S: Simd>(
        &self,
        simd: S,
        columns: &[f32],
        outputs: Range<usize>,
        sums: &mut [f32],
    ) {
        let lanes = Floats::<S>::LEN;
        let step = self.picture_channels * lanes;
        for (x, sums) in outputs.zip(sums.chunks_exact_mut(step)) {
            let weights = self.taps.band(x).weights;
            let columns = &columns[self.bands.starts[x] as usize..];
            for (channel, out) in sums.chunks_exact_mut(lanes).enumerate() {
                let [sum] = weighted_sums::<S, 1>(simd, &columns[channel * lanes..], step, weights);
                sum.store_slice(out);
            }
        }
    }

    #[inline(always)]
    fn fill_and_map<S: Simd>(
        &self,
        simd: S,
        sums: &[f32],
        outputs: Range<usize>,
        lines: &mut [f32],
    ) {
        let lanes = Floats::<S>::LEN;
        let maps = &self.values.channels;
        let pixels = sums
            .chunks_exact(self.picture_channels * lanes)
            .zip(lines.chunks_exact_mut(maps.len() * lanes));
        for (x, (sums, lines)) in outputs.zip(pixels) {
            let mut uncovered = None;
            if let Some(row_coverage) = &self.row_coverage {
                uncovered =
                    Some(vector(simd, row_coverage, 0).mul_add(-self.taps.coverage(x), 1.0));
            }
            for (map, line) in maps.iter().zip(lines.chunks_exact_mut(lanes)) {
                let mut sum = vector(simd, sums, map.source * lanes);
                if let Some(uncovered) = uncovered {
                    sum = uncovered.mul_add(map.fill, sum);
                }
                map.apply::<S>(sum, self.rounds).store_slice(line);
            }
        }
    }
}

#[inline(always)]
fn apply_each<S: Simd>(
    maps: [ChannelMap; 3],
    mut sums: [Floats<S>; 3],
    rounds: bool,
) -> [Floats<S>; 3] {
    for (sum, map) in sums.iter_mut().zip(maps) {
        *sum = map.apply::<S>(*sum, rounds);
    }
    sums
}
