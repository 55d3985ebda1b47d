//! The tap tables of each library's resize.

use super::taps::{Taps, Term};

/// How a resize weighs its input pixels. Each variant reproduces the library that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filter {
    /// torchvision's nearest: the pixel under the output pixel's corner, found in f32.
    Nearest,
    /// OpenCV's nearest: the same, found in f64.
    NearestOpenCv,
    /// Pillow's nearest: the pixel under the output pixel's centre.
    NearestPillow,
    /// Two taps at any scale: OpenCV, and torchvision without antialiasing.
    Bilinear,
    /// A triangle that widens when shrinking: Pillow, and torchvision with antialiasing.
    BilinearAntialiased,
    /// Four taps of Keys' cubic with a = -0.75: OpenCV, and torchvision without antialiasing.
    Bicubic,
    /// Keys' cubic with a = -0.5, widened when shrinking: Pillow, and torchvision with antialiasing.
    BicubicAntialiased,
    /// OpenCV's area: each input pixel counts by how much of it is covered.
    Area,
    /// OpenCV's eight-tap Lanczos.
    Lanczos,
}

impl Filter {
    /// Whether an output pixel can be a mixture of input pixels.
    pub(crate) fn blends(self) -> bool {
        !matches!(
            self,
            Self::Nearest | Self::NearestOpenCv | Self::NearestPillow
        )
    }

    /// Whether negative weights can take values outside the input's range.
    pub(crate) fn overshoots(self) -> bool {
        matches!(
            self,
            Self::Bicubic | Self::BicubicAntialiased | Self::Lanczos
        )
    }

    /// The table that resizes `inputs` pixels to `outputs`.
    pub(crate) fn taps(self, inputs: usize, outputs: usize) -> Taps {
        let scale = inputs as f64 / outputs as f64;
        let last = inputs - 1;
        match self {
            _ if inputs == outputs => Taps::identity(inputs),
            Self::Nearest => {
                let scale = inputs as f32 / outputs as f32;
                Taps::pick(outputs, |output| {
                    Some(last.min((output as f32 * scale) as usize))
                })
            }
            Self::NearestOpenCv => {
                let scale = 1.0 / (outputs as f64 / inputs as f64);
                Taps::pick(outputs, |output| {
                    Some(last.min((output as f64 * scale) as usize))
                })
            }
            Self::NearestPillow => {
                // Pillow adds the scale up, and where a centre falls on an edge its rounding decides.
                let mut centres =
                    std::iter::successors(Some(scale / 2.0), |centre| Some(centre + scale));
                Taps::pick(outputs, |_| {
                    centres.next().map(|centre| last.min(centre as usize))
                })
            }
            Self::Bilinear => fixed_width(inputs, outputs, 1, triangle),
            Self::Bicubic => fixed_width(inputs, outputs, 2, |x| keys(x, -0.75)),
            Self::Lanczos => fixed_width(inputs, outputs, 4, |x| sinc(x) * sinc(x / 4.0)),
            Self::BilinearAntialiased => widened(inputs, outputs, 1.0, triangle),
            Self::BicubicAntialiased => widened(inputs, outputs, 2.0, |x| keys(x, -0.5)),
            Self::Area => Taps::normalised(outputs, |output| {
                let from = output as f64 * scale;
                let to = (output + 1) as f64 * scale;
                let covered = move |x: usize| to.min(x as f64 + 1.0) - from.max(x as f64);
                let touched = from as usize..inputs.min(to.ceil() as usize);
                touched.map(move |input| Term {
                    input,
                    weight: covered(input),
                })
            }),
        }
    }
}

/// A kernel of `2 * radius` taps. Those past the border read the border pixel.
fn fixed_width(inputs: usize, outputs: usize, radius: isize, kernel: fn(f64) -> f64) -> Taps {
    Taps::normalised(outputs, |output| {
        let centre = (output as f64 + 0.5) * inputs as f64 / outputs as f64 - 0.5;
        let before = centre.floor() as isize;
        (before + 1 - radius..=before + radius).map(move |x| Term {
            input: x.clamp(0, inputs as isize - 1) as usize,
            weight: kernel(x as f64 - centre),
        })
    })
}

/// A kernel stretched by the shrinking factor. Taps past the border are left out.
fn widened(inputs: usize, outputs: usize, support: f64, kernel: fn(f64) -> f64) -> Taps {
    let scale = inputs as f64 / outputs as f64;
    let stretch = scale.max(1.0);
    let reach = stretch * support;
    Taps::normalised(outputs, |output| {
        let centre = (output as f64 + 0.5) * scale;
        let start = (centre - reach + 0.5) as usize;
        let end = inputs.min((centre + reach + 0.5) as usize);
        (start..end).map(move |input| Term {
            input,
            weight: kernel((input as f64 - centre + 0.5) / stretch),
        })
    })
}

fn triangle(x: f64) -> f64 {
    (1.0 - x.abs()).max(0.0)
}

fn keys(x: f64, a: f64) -> f64 {
    match x.abs() {
        x if x < 1.0 => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
        x if x < 2.0 => a * (((x - 5.0) * x + 8.0) * x - 4.0),
        _ => 0.0,
    }
}

fn sinc(x: f64) -> f64 {
    let angle = x * std::f64::consts::PI;
    if angle == 0.0 {
        1.0
    } else {
        angle.sin() / angle
    }
}
