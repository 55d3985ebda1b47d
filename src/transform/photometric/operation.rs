//! The operations that RandAugment and PBA share.

use crate::pixels::{Affine, Sampling};
use crate::sample::Operation;
use crate::transform::prelude::*;

/// The ways in which a frame can be warped.
#[derive(Clone, Copy)]
pub(super) enum Distortion {
    ShearX(f64),
    ShearY(f64),
    /// In pixels.
    Shift(f64, f64),
    /// Degrees anticlockwise, about a point that is this far past the centre along both axes.
    Turn(f64, f64),
}

impl Distortion {
    pub fn operation(self, sampling: Sampling, size: Size, fill: [u8; 3]) -> Operation {
        let affine: Affine = match self {
            Self::ShearX(shear) => [[1.0, shear, 0.0], [0.0, 1.0, 0.0]],
            Self::ShearY(shear) => [[1.0, 0.0, 0.0], [shear, 1.0, 0.0]],
            Self::Shift(across, down) => [[1.0, 0.0, across], [0.0, 1.0, down]],
            Self::Turn(degrees, past_centre) => {
                let (sin, cos) = degrees.to_radians().sin_cos();
                let [x, y] = [size.width, size.height].map(|side| side as f64 / 2.0 + past_centre);
                [
                    [cos, -sin, x - cos * x + sin * y],
                    [sin, cos, y - sin * x - cos * y],
                ]
            }
        };
        Operation::Warp {
            affine,
            sampling,
            fill,
        }
    }
}

pub(super) fn random_sign(generator: &mut Generator) -> f64 {
    if chance(generator, 0.5) { -1.0 } else { 1.0 }
}

/// The operations of a PBA policy.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs, reason = "the names say it")]
pub enum PbaOperation {
    ShearX,
    ShearY,
    TranslateX,
    TranslateY,
    Rotate,
    Color,
    Contrast,
    Brightness,
    Sharpness,
    Posterize,
    Solarize,
    Cutout,
    AutoContrast,
    Equalize,
    Invert,
    FlipLR,
    FlipUD,
}
