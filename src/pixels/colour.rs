//! From a video's three planes to RGB levels.

use fearless_simd::prelude::*;

use super::lanes::{Floats, exp2, pow};

/// What a picture's three planes hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Encoding {
    /// Y'CbCr, with the shares of red and blue in luma.
    YCbCr {
        red: f32,
        blue: f32,
    },
    YCgCo,
    /// Green, blue and red, in FFmpeg's order.
    Gbr,
    /// Luma alone. The other planes are ignored.
    Grey,
}

impl Encoding {
    pub const BT601: Self = Self::YCbCr {
        red: 0.299,
        blue: 0.114,
    };
    pub const BT709: Self = Self::YCbCr {
        red: 0.2126,
        blue: 0.0722,
    };
    pub const BT2020: Self = Self::YCbCr {
        red: 0.2627,
        blue: 0.0593,
    };
}

/// The code values that a plane uses.
#[derive(Clone, Copy)]
struct CodeRange {
    /// Black in luma, and no colour in chroma.
    zero: f32,
    span: f32,
}

/// For each of R, G and B on the scale of 0 to 255: a weight for each plane, and then an offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ColourMatrix(pub [[f32; 4]; 3]);

impl ColourMatrix {
    /// The other way: turns three planes of RGB levels into those that this matrix reads.
    #[cfg(all(feature = "video", feature = "image"))]
    pub fn encode(self, planes: &mut [u8]) {
        let entry = |row: usize, column: usize| self.0[row % 3][column % 3];
        let cofactor = |row: usize, column: usize| {
            entry(row + 1, column + 1) * entry(row + 2, column + 2)
                - entry(row + 1, column + 2) * entry(row + 2, column + 1)
        };
        let determinant: f32 = (0..3)
            .map(|column| entry(0, column) * cofactor(0, column))
            .sum();
        let inverse =
            [0, 1, 2].map(|row| [0, 1, 2].map(|column| cofactor(column, row) / determinant));
        let area = planes.len() / 3;
        for at in 0..area {
            let rgb = [0, 1, 2]
                .map(|channel| f32::from(planes[channel * area + at]) - self.0[channel][3]);
            for (plane, [a, b, c]) in inverse.into_iter().enumerate() {
                planes[plane * area + at] = (a * rgb[0] + b * rgb[1] + c * rgb[2] + 0.5) as u8;
            }
        }
    }

    pub fn new(encoding: Encoding, bits: u32, full_range: bool) -> Self {
        let step = (1u32 << bits) as f32 / 256.0;
        let peak = ((1u32 << bits) - 1) as f32;
        let luma = if full_range {
            CodeRange {
                zero: 0.0,
                span: peak,
            }
        } else {
            CodeRange {
                zero: 16.0 * step,
                span: 219.0 * step,
            }
        };
        let chroma = CodeRange {
            zero: 128.0 * step,
            span: if full_range { peak } else { 224.0 * step },
        };
        let planes = if encoding == Encoding::Gbr {
            [luma; 3]
        } else {
            [luma, chroma, chroma]
        };
        let weights = match encoding {
            Encoding::YCbCr { red, blue } => {
                let from_cr = 2.0 * (1.0 - red);
                let from_cb = 2.0 * (1.0 - blue);
                let green = 1.0 - red - blue;
                [
                    [1.0, 0.0, from_cr],
                    [1.0, -from_cb * blue / green, -from_cr * red / green],
                    [1.0, from_cb, 0.0],
                ]
            }
            Encoding::YCgCo => [[1.0, -1.0, 1.0], [1.0, 1.0, 0.0], [1.0, -1.0, -1.0]],
            Encoding::Gbr => [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
            Encoding::Grey => [[1.0, 0.0, 0.0]; 3],
        };
        Self(weights.map(|row| {
            let [a, b, c] = std::array::from_fn(|plane| row[plane] * 255.0 / planes[plane].span);
            [
                a,
                b,
                c,
                -(a * planes[0].zero + b * planes[1].zero + c * planes[2].zero),
            ]
        }))
    }
}

/// The transfer functions of ITU-R BT.2100.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum HdrTransfer {
    Pq,
    Hlg,
}

/// HDR to SDR BT.709 by Reinhard's curve, x / (1 + x), on the brightest channel, scaled so that
/// 1,000 cd/m² is white. HDR's reference white then lands at 88% of the SDR signal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ToneMap {
    pub transfer: HdrTransfer,
    /// Whether the primaries are BT.2020's, not already BT.709's.
    pub wide_gamut: bool,
}

/// White, in units of SDR's 100 cd/m².
const PEAK: f32 = 10.0;

/// ITU-R BT.2407, section 2.2.
const BT2020_TO_BT709: [[f32; 3]; 3] = [
    [1.6605, -0.5876, -0.0728],
    [-0.1246, 1.1329, -0.0083],
    [-0.0182, -0.1006, 1.1187],
];

impl ToneMap {
    /// Maps HDR signals to SDR signals, both on the scale of 0 to 255.
    #[inline(always)]
    pub fn apply<S: Simd>(self, simd: S, mut rgb: [Floats<S>; 3]) -> [Floats<S>; 3] {
        for channel in &mut rgb {
            let signal = (*channel * (1.0 / 255.0)).max(0.0).min(1.0);
            *channel = match self.transfer {
                HdrTransfer::Pq => pq_light(simd, signal),
                HdrTransfer::Hlg => hlg_scene_light(simd, signal),
            };
        }
        if self.transfer == HdrTransfer::Hlg {
            let gain = pow(simd, dot::<S>(rgb, [0.2627, 0.678, 0.0593]), 0.2) * PEAK;
            rgb = [rgb[0] * gain, rgb[1] * gain, rgb[2] * gain];
        }
        if self.wide_gamut {
            let [red, green, blue] = BT2020_TO_BT709;
            rgb = [
                dot::<S>(rgb, red),
                dot::<S>(rgb, green),
                dot::<S>(rgb, blue),
            ];
        }
        let brightest = rgb[0].max(rgb[1]).max(rgb[2]).max(0.0);
        let gain = (brightest + 1.0).recip() * ((PEAK + 1.0) / PEAK);
        for channel in &mut rgb {
            // The inverse of BT.1886's display gamma.
            *channel = pow(simd, *channel * gain, 1.0 / 2.4) * 255.0;
        }
        rgb
    }
}

#[inline(always)]
fn dot<S: Simd>(rgb: [Floats<S>; 3], weights: [f32; 3]) -> Floats<S> {
    rgb[0].mul_add(weights[0], rgb[1].mul_add(weights[1], rgb[2] * weights[2]))
}

/// Display light in units of 100 cd/m².
#[inline(always)]
fn pq_light<S: Simd>(simd: S, signal: Floats<S>) -> Floats<S> {
    let root = pow(simd, signal, 32.0 / 2523.0);
    let ratio = (root - 107.0 / 128.0) / root.mul_add(-2392.0 / 128.0, 2413.0 / 128.0);
    pow(simd, ratio.max(1e-3), 8192.0 / 1305.0) * 100.0
}

/// Scene light from 0 to 1.
#[inline(always)]
fn hlg_scene_light<S: Simd>(simd: S, signal: Floats<S>) -> Floats<S> {
    // The constants have the names that BT.2100 gives them.
    const A: f32 = 0.178_832_77;
    const B: f32 = 0.284_668_92;
    const C: f32 = 0.559_910_7;
    let bright = (exp2(simd, (signal - C) * (std::f32::consts::LOG2_E / A)) + B) * (1.0 / 12.0);
    signal
        .simd_le(0.5)
        .select(signal * signal * (1.0 / 3.0), bright)
}
