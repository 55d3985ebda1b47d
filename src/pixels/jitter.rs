//! MMAction2's colour jitter, which works in floats and clamps only for hue and at the end.

use super::photometric::truncated;
use super::{Canvas, vectorised};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Jitter {
    Brightness(f32),
    Contrast(f32),
    Saturation(f32),
    /// In OpenCV's 180 steps to a turn.
    Hue(i32),
}

#[inline(always)]
fn grey([red, green, blue]: [f32; 3]) -> f32 {
    0.2989 * red + 0.587 * green + 0.114 * blue
}

#[inline(always)]
fn map_pixels(values: &mut [f32], map: impl Fn([f32; 3]) -> [f32; 3]) {
    let (reds, rest) = values.split_at_mut(values.len() / 3);
    let (greens, blues) = rest.split_at_mut(reds.len());
    for ((red, green), blue) in reds.iter_mut().zip(greens).zip(blues) {
        [*red, *green, *blue] = map([*red, *green, *blue]);
    }
}

#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn smaller(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// Through OpenCV's 8-bit HSV and back.
#[inline(always)]
fn shift_hue([red, green, blue]: [f32; 3], shift: f32) -> [f32; 3] {
    let level = |value: f32| smaller(larger(value, 0.0), 255.0).floor();
    let [red, green, blue] = [level(red), level(green), level(blue)];
    let value = larger(red, larger(green, blue));
    let spread = value - smaller(red, smaller(green, blue));
    let sixths = if value == red {
        green - blue
    } else if value == green {
        blue - red + 2.0 * spread
    } else {
        red - green + 4.0 * spread
    };
    // OpenCV divides by multiplying with a table of 12-bit reciprocals.
    let divide = |top: f32, scale: f32, bottom: f32| {
        (top * (scale * 4096.0 / larger(bottom, 1.0)).round_ties_even() / 4096.0 + 0.5).floor()
    };
    let hue = divide(sixths, 30.0, spread) + shift;
    let saturation = divide(spread, 255.0, value) * (1.0 / 255.0);
    let channel = |start: f32| {
        let sector = start + hue * (1.0 / 30.0);
        let sector = sector - 6.0 * (sector * (1.0 / 6.0)).floor();
        let depth = larger(smaller(smaller(sector, 4.0 - sector), 1.0), 0.0);
        (value - value * saturation * depth).round_ties_even()
    };
    [channel(5.0), channel(3.0), channel(1.0)]
}

impl Canvas<'_> {
    /// For RGB frames. `scratch` is any vector, kept between calls.
    pub fn jitter(&mut self, jitters: &[Jitter], scratch: &mut Vec<f32>) {
        scratch.resize(self.values.len(), 0.0);
        let area = self.size.area();
        vectorised(
            #[inline(always)]
            || {
                for (float, &level) in scratch.iter_mut().zip(&*self.values) {
                    *float = level.into();
                }
                for jitter in jitters {
                    let towards = |[red, green, blue]: [f32; 3], grey: f32, factor: f32| {
                        let rest = (1.0 - factor) * grey;
                        [
                            factor * red + rest,
                            factor * green + rest,
                            factor * blue + rest,
                        ]
                    };
                    match *jitter {
                        Jitter::Brightness(factor) => map_pixels(
                            scratch,
                            #[inline(always)]
                            |pixel| towards(pixel, 0.0, factor),
                        ),
                        Jitter::Saturation(factor) => map_pixels(
                            scratch,
                            #[inline(always)]
                            |pixel| towards(pixel, grey(pixel), factor),
                        ),
                        Jitter::Hue(shift) => map_pixels(
                            scratch,
                            #[inline(always)]
                            |pixel| shift_hue(pixel, shift as f32),
                        ),
                        Jitter::Contrast(factor) => {
                            let mean = grey([
                                mean(&scratch[..area]),
                                mean(&scratch[area..2 * area]),
                                mean(&scratch[2 * area..]),
                            ]);
                            map_pixels(
                                scratch,
                                #[inline(always)]
                                |pixel| towards(pixel, mean, factor),
                            );
                        }
                    }
                }
                for (level, &float) in self.values.iter_mut().zip(&*scratch) {
                    *level = truncated(float);
                }
            },
        );
    }
}

/// The order of additions is fixed, so the result does not depend on the CPU.
#[inline(always)]
fn mean(values: &[f32]) -> f32 {
    let (groups, rest) = values.as_chunks::<32>();
    let mut sums = [0f64; 32];
    for group in groups {
        for (sum, &value) in sums.iter_mut().zip(group) {
            *sum += f64::from(value);
        }
    }
    let total = sums.iter().sum::<f64>() + f64::from(rest.iter().sum::<f32>());
    (total / values.len() as f64) as f32
}
