//! The operations that RandAugment and PBA share.

use crate::pixels::{Affine, Baseline, Sampling, Warp};
use crate::transform::prelude::*;

pub(super) enum Operation {
    Enhance(Baseline, f64),
    AutoContrast,
    Equalize,
    Posterize(u32),
    Solarize(u32),
    Warp(Warp),
    Fill(Vec<Rect>, [u8; 3]),
    Mirror { horizontally: bool },
}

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
                let ((sin, cos), [x, y]) = (
                    degrees.to_radians().sin_cos(),
                    [size.width, size.height].map(|side| side as f64 / 2.0 + past_centre),
                );
                [[cos, -sin, x - cos * x + sin * y], [sin, cos, y - sin * x - cos * y]]
            }
        };
        Operation::Warp(Warp::new(affine, sampling, size, fill))
    }
}

pub(super) fn random_sign(generator: &mut Generator) -> f64 {
    if chance(generator, 0.5) { -1.0 } else { 1.0 }
}

/// Takes each frame through all of the operations while it is in the cache.
pub(super) fn apply_all(mut operations: Vec<Operation>, sample: &mut Sample) -> Result<()> {
    if operations.is_empty() {
        return Ok(());
    }
    let mut scratch = Vec::new();
    sample.frames_mut()?.edit_levels(|canvas| {
        for operation in &mut operations {
            match operation {
                Operation::Enhance(baseline, factor) => {
                    canvas.enhance(*baseline, *factor as f32, &mut scratch)
                }
                Operation::AutoContrast => canvas.auto_contrast(),
                Operation::Equalize => canvas.equalize(),
                Operation::Posterize(bits) => canvas.posterize(*bits),
                Operation::Solarize(threshold) => canvas.solarize(*threshold),
                Operation::Warp(warp) => warp.apply(canvas),
                Operation::Fill(rects, colour) => rects
                    .iter()
                    .for_each(|&rect| canvas.paint(rect, |channel, row| row.fill(colour[channel % 3]))),
                Operation::Mirror { horizontally } => canvas.mirror(*horizontally),
            }
        }
    })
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
