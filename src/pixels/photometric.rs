//! Operations on the values of one u8 frame, held as planes.

use fearless_simd::{Level, dispatch, prelude::*};

use super::vectorised;
use crate::geometry::{Rect, Size};

/// One frame, `[C, H, W]`.
pub(crate) struct Canvas<'a> {
    pub values: &'a mut [u8],
    pub size: Size,
}

/// What an enhancement blends a frame with: a factor of 0 gives this, and 1 the frame.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Baseline {
    /// For brightness.
    Black,
    /// For contrast.
    MeanGrey(Grey),
    /// For saturation.
    Grey(Grey),
    /// For sharpness.
    Smoothed,
}

/// Whose formula for grey.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Grey {
    Pillow,
    Torchvision,
}

impl Grey {
    #[inline(always)]
    fn of(self, [red, green, blue]: [u8; 3]) -> u8 {
        // In 16.16 fixed point. Pillow rounds, and torchvision truncates weights that sum to 0.9999.
        let [a, b, c, rounding] =
            if self == Self::Pillow { [19595, 38470, 7471, 32768] } else { [19589, 38470, 7471, 0] };
        ((a * u32::from(red) + b * u32::from(green) + c * u32::from(blue) + rounding) >> 16) as u8
    }
}

/// Clamps and truncates. Unlike `as u8`, this vectorises.
#[inline(always)]
pub(super) fn truncated(value: f32) -> u8 {
    let value = if value > 0.0 { value } else { 0.0 };
    ((if value < 255.0 { value } else { 255.0 }).floor() + 8_388_608.0).to_bits() as u8
}

#[inline(always)]
fn blend(value: u8, baseline: f32, factor: f32) -> u8 {
    truncated(baseline + factor * (f32::from(value) - baseline))
}

#[inline(always)]
fn map_all(values: &mut [u8], map: impl Fn(u8) -> u8) {
    vectorised(
        #[inline(always)]
        || {
            values.iter_mut().for_each(
                #[inline(always)]
                |value| *value = map(*value),
            )
        },
    );
}

impl Canvas<'_> {
    pub(super) fn planes(&mut self) -> impl Iterator<Item = &mut [u8]> {
        self.values.chunks_exact_mut(self.size.area())
    }

    /// `scratch` is any vector, kept between calls.
    pub fn enhance(&mut self, baseline: Baseline, factor: f32, scratch: &mut Vec<u8>) {
        let level = match baseline {
            Baseline::Black => 0.0,
            Baseline::MeanGrey(grey) => {
                self.grey(grey, scratch);
                let sum: u64 = vectorised(
                    #[inline(always)]
                    || scratch.iter().map(|&level| u64::from(level)).sum(),
                );
                let mean = sum as f64 / scratch.len() as f64;
                (if grey == Grey::Pillow { mean.round() } else { mean }) as f32
            }
            Baseline::Grey(grey) => {
                self.grey(grey, scratch);
                return self.planes().for_each(|plane| blend_planes(plane, scratch, factor));
            }
            Baseline::Smoothed => {
                let width = self.size.width;
                return self.planes().for_each(|plane| {
                    smooth(plane, width, scratch);
                    blend_planes(plane, scratch, factor);
                });
            }
        };
        map_all(
            self.values,
            #[inline(always)]
            |value| blend(value, level, factor),
        );
    }

    /// A frame that is not RGB is grey in its first plane.
    fn grey(&self, grey: Grey, out: &mut Vec<u8>) {
        let area = self.size.area();
        out.clear();
        out.extend_from_slice(&self.values[..area]);
        if self.values.len() == 3 * area {
            let (green, blue) = self.values[area..].split_at(area);
            vectorised(
                #[inline(always)]
                || {
                    for ((level, &green), &blue) in out.iter_mut().zip(green).zip(blue) {
                        *level = grey.of([*level, green, blue]);
                    }
                },
            );
        }
    }

    /// Keeps the top bits of each value.
    pub fn posterize(&mut self, bits: u32) {
        let mask = (0xFF00u32 >> bits.min(8)) as u8;
        map_all(
            self.values,
            #[inline(always)]
            |value| value & mask,
        );
    }

    /// Inverts the values from `threshold` up.
    pub fn solarize(&mut self, threshold: u32) {
        if let Ok(threshold) = u8::try_from(threshold) {
            map_all(
                self.values,
                #[inline(always)]
                |value| if value >= threshold { !value } else { value },
            );
        }
    }

    /// Stretches each channel to the full range.
    pub fn auto_contrast(&mut self) {
        for plane in self.planes() {
            let (low, high) = vectorised(
                #[inline(always)]
                || plane.iter().fold((255, 0), |(low, high), &value| (value.min(low), value.max(high))),
            );
            if low < high {
                let scale = 255.0 / f32::from(high - low);
                // The nudge keeps whole results whole, and is smaller than any true fraction.
                map_all(
                    plane,
                    #[inline(always)]
                    |value| truncated(f32::from(value.wrapping_sub(low)) * scale + 1e-3),
                );
            }
        }
    }

    /// Flattens each channel's histogram.
    pub fn equalize(&mut self) {
        for plane in self.planes() {
            // Neighbours are often equal, and one counter would wait on itself.
            let mut counters = [[0u32; 256]; 4];
            let (fours, rest) = plane.as_chunks::<4>();
            fours
                .iter()
                .for_each(|four| (0..4).for_each(|lane| counters[lane][usize::from(four[lane])] += 1));
            rest.iter().for_each(|&value| counters[0][usize::from(value)] += 1);
            let counts: [u32; 256] =
                std::array::from_fn(|level| counters.iter().map(|counter| counter[level]).sum());
            let step = (plane.len() as u32 - counts.iter().rfind(|&&count| count > 0).unwrap_or(&0)) / 255;
            if step > 0 {
                let mut below = step / 2;
                let table = counts.map(|count| {
                    below += count;
                    ((below - count) / step).min(255) as u8
                });
                dispatch!(Level::new(), simd => look_up(simd, plane, &table));
            }
        }
    }

    pub fn mirror(&mut self, horizontally: bool) {
        let width = self.size.width;
        for plane in self.planes() {
            vectorised(
                #[inline(always)]
                || {
                    if horizontally {
                        plane.chunks_exact_mut(width).for_each(
                            #[inline(always)]
                            |row| row.reverse(),
                        );
                    } else {
                        let (upper, lower) = plane.split_at_mut(plane.len() / width / 2 * width);
                        upper.chunks_exact_mut(width).zip(lower.rchunks_exact_mut(width)).for_each(
                            #[inline(always)]
                            |(upper, lower)| upper.swap_with_slice(lower),
                        );
                    }
                },
            );
        }
    }

    /// Calls `paint` with each row of each channel within `rect`, which lies inside the frame.
    pub fn paint(&mut self, rect: Rect, mut paint: impl FnMut(usize, &mut [u8])) {
        let width = self.size.width;
        for (channel, plane) in self.planes().enumerate() {
            let rows = plane.chunks_exact_mut(width).skip(rect.top as usize).take(rect.size.height);
            rows.for_each(|row| paint(channel, &mut row[rect.left as usize..][..rect.size.width]));
        }
    }
}

/// Replaces each value by its entry, shuffling through the table a vector at a time.
#[inline(always)]
fn look_up<S: Simd>(simd: S, values: &mut [u8], table: &[u8; 256]) {
    let lanes = S::u8s::LEN;
    let mut vectors = values.chunks_exact_mut(lanes);
    for values in &mut vectors {
        let (mut indices, mut found) = (S::u8s::from_slice(simd, values), S::u8s::splat(simd, 0));
        for part in table.chunks_exact(lanes) {
            found |= S::u8s::from_slice(simd, part).swizzle_dyn_precise(indices);
            indices -= lanes as u8;
        }
        found.store_slice(values);
    }
    vectors.into_remainder().iter_mut().for_each(|value| *value = table[usize::from(*value)]);
}

fn blend_planes(plane: &mut [u8], baseline: &[u8], factor: f32) {
    vectorised(
        #[inline(always)]
        || {
            for (value, &baseline) in plane.iter_mut().zip(baseline) {
                *value = blend(*value, baseline.into(), factor);
            }
        },
    );
}

/// The rounded mean of each 3×3 square, with its centre counted five times. The border is kept.
fn smooth(plane: &[u8], width: usize, out: &mut Vec<u8>) {
    out.clear();
    out.extend_from_slice(plane);
    let Some(len) = plane.len().checked_sub(2 * width + 2) else { return };
    let around = [0, 1, 2, width, width + 1, width + 2, 2 * width, 2 * width + 1, 2 * width + 2]
        .map(|start| &plane[start..][..len]);
    let inner = &mut out[width + 1..][..len];
    vectorised(
        #[inline(always)]
        || {
            let [a, b, c, d, e, f, g, h, i] = around;
            let [a, b, c, d, e, f, g, h, i] = [
                &a[..len],
                &b[..len],
                &c[..len],
                &d[..len],
                &e[..len],
                &f[..len],
                &g[..len],
                &h[..len],
                &i[..len],
            ];
            for (at, out) in inner[..len].iter_mut().enumerate() {
                let value = |values: &[u8]| u16::from(values[at]);
                *out = ((value(a)
                    + value(b)
                    + value(c)
                    + value(d)
                    + 5 * value(e)
                    + value(f)
                    + value(g)
                    + value(h)
                    + value(i)
                    + 6)
                    / 13) as u8;
            }
        },
    );
    for (out, row) in out.chunks_exact_mut(width).zip(plane.chunks_exact(width)) {
        (out[0], out[width - 1]) = (row[0], row[width - 1]);
    }
}
