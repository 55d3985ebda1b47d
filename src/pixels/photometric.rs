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
        let [a, b, c, rounding] = if self == Self::Pillow {
            [19595, 38470, 7471, 32768]
        } else {
            [19589, 38470, 7471, 0]
        };
        ((a * u32::from(red) + b * u32::from(green) + c * u32::from(blue) + rounding) >> 16) as u8
    }
}

/// Clamps and truncates. Unlike `as u8`, this vectorises.
#[inline(always)]
pub(super) fn truncated(value: f32) -> u8 {
    let value = if value > 0.0 { value } else { 0.0 };
    let value = if value < 255.0 { value } else { 255.0 };
    // Adding 2^23 leaves a whole number in the lowest bits.
    (value.floor() + 8_388_608.0).to_bits() as u8
}

#[inline(always)]
fn blend(value: u8, baseline: f32, factor: f32) -> u8 {
    truncated(baseline + factor * (f32::from(value) - baseline))
}

#[inline(always)]
fn map_all(values: &mut [u8], map: impl Fn(u8) -> u8) {
    vectorised(
        #[inline(always)]
        || map_each(values, map),
    );
}

/// As an argument, `values` is known not to overlap what `map` reads, so the loop vectorises.
#[inline(always)]
fn map_each(values: &mut [u8], map: impl Fn(u8) -> u8) {
    for value in values {
        *value = map(*value);
    }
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
                (if grey == Grey::Pillow {
                    mean.round()
                } else {
                    mean
                }) as f32
            }
            Baseline::Grey(grey) => {
                self.grey(grey, scratch);
                for plane in self.planes() {
                    blend_planes(plane, scratch, factor);
                }
                return;
            }
            Baseline::Smoothed => {
                let width = self.size.width;
                for plane in self.planes() {
                    smooth(plane, width, scratch);
                    blend_planes(plane, scratch, factor);
                }
                return;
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
            let [low, high] = vectorised(
                #[inline(always)]
                || extremes(plane),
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
            let counts = histogram(plane);
            let brightest_count = counts.iter().rfind(|&&count| count > 0).unwrap_or(&0);
            let step = (plane.len() as u32 - brightest_count) / 255;
            if step == 0 {
                continue;
            }
            let mut table = [0; 256];
            let mut darker = step / 2;
            for (entry, count) in table.iter_mut().zip(counts) {
                *entry = (darker / step).min(255) as u8;
                darker += count;
            }
            dispatch!(Level::new(), simd => look_up(simd, plane, &table));
        }
    }

    pub fn mirror(&mut self, horizontally: bool) {
        let width = self.size.width;
        for plane in self.planes() {
            vectorised(
                #[inline(always)]
                || {
                    if horizontally {
                        for row in plane.chunks_exact_mut(width) {
                            row.reverse();
                        }
                    } else {
                        let (upper, lower) = plane.split_at_mut(plane.len() / width / 2 * width);
                        for (upper, lower) in upper
                            .chunks_exact_mut(width)
                            .zip(lower.rchunks_exact_mut(width))
                        {
                            upper.swap_with_slice(lower);
                        }
                    }
                },
            );
        }
    }

    /// Calls `paint` with each row of each channel within `rect`, which lies inside the frame.
    pub fn paint(&mut self, rect: Rect, mut paint: impl FnMut(usize, &mut [u8])) {
        let width = self.size.width;
        for (channel, plane) in self.planes().enumerate() {
            let rows = plane
                .chunks_exact_mut(width)
                .skip(rect.top as usize)
                .take(rect.size.height);
            for row in rows {
                paint(channel, &mut row[rect.left as usize..][..rect.size.width]);
            }
        }
    }
}

/// The least and the greatest value.
#[inline(always)]
fn extremes(values: &[u8]) -> [u8; 2] {
    let mut low = u8::MAX;
    let mut high = u8::MIN;
    for &value in values {
        low = low.min(value);
        high = high.max(value);
    }
    [low, high]
}

fn histogram(values: &[u8]) -> [u32; 256] {
    // Neighbours are often equal, and one counter would wait on itself.
    let mut counters = [[0u32; 256]; 4];
    let (fours, rest) = values.as_chunks::<4>();
    for four in fours {
        for (counter, &value) in counters.iter_mut().zip(four) {
            counter[usize::from(value)] += 1;
        }
    }
    for &value in rest {
        counters[0][usize::from(value)] += 1;
    }
    std::array::from_fn(|level| counters.iter().map(|counter| counter[level]).sum())
}

/// Replaces each value by its entry, shuffling through the table a vector at a time.
#[inline(always)]
fn look_up<S: Simd>(simd: S, values: &mut [u8], table: &[u8; 256]) {
    let lanes = S::u8s::LEN;
    let mut vectors = values.chunks_exact_mut(lanes);
    for values in &mut vectors {
        let mut indices = S::u8s::from_slice(simd, values);
        let mut found = S::u8s::splat(simd, 0);
        for part in table.chunks_exact(lanes) {
            found |= S::u8s::from_slice(simd, part).swizzle_dyn_precise(indices);
            indices -= lanes as u8;
        }
        found.store_slice(values);
    }
    for value in vectors.into_remainder() {
        *value = table[usize::from(*value)];
    }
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
    let Some(len) = plane.len().checked_sub(2 * width + 2) else {
        return;
    };
    let inner = &mut out[width + 1..][..len];
    vectorised(
        #[inline(always)]
        || {
            // Slices of one length let the loop run without bounds checks.
            let row = |start: usize| {
                [
                    &plane[start..][..len],
                    &plane[start + 1..][..len],
                    &plane[start + 2..][..len],
                ]
            };
            let above = row(0);
            let middle = row(width);
            let below = row(2 * width);
            for (at, out) in inner[..len].iter_mut().enumerate() {
                let sum = |[left, centre, right]: [&[u8]; 3]| {
                    u16::from(left[at]) + u16::from(centre[at]) + u16::from(right[at])
                };
                let total = sum(above) + sum(middle) + sum(below) + 4 * u16::from(middle[1][at]);
                *out = ((total + 6) / 13) as u8;
            }
        },
    );
    for (out, row) in out.chunks_exact_mut(width).zip(plane.chunks_exact(width)) {
        out[0] = row[0];
        out[width - 1] = row[width - 1];
    }
}
