use crate::geometry::Filter;
use crate::transform::prelude::*;

/// Whose rules a step follows where libraries differ: rounding, antialiasing and random draws.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Convention {
    /// torchvision on tensors.
    Torchvision,
    /// torchvision on Pillow images.
    Pillow,
    /// ModelScope on OpenCV arrays.
    Cv2,
    /// MMAction2 and PYSKL.
    Mmaction2,
}

/// How a resize finds values between pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Interpolation {
    /// One input pixel.
    Nearest,
    /// Linear along each axis.
    Bilinear,
    /// Cubic along each axis.
    Bicubic,
    /// The mean of the covered pixels.
    Area,
    /// A windowed sinc of eight taps.
    Lanczos,
}

impl Convention {
    pub(super) fn uses_opencv(self) -> bool {
        matches!(self, Self::Cv2 | Self::Mmaction2)
    }

    pub(super) fn filter(self, interpolation: Interpolation, antialias: Option<bool>) -> Filter {
        match (interpolation, antialias.unwrap_or(!self.uses_opencv())) {
            (Interpolation::Nearest, _) if self.uses_opencv() => Filter::NearestOpenCv,
            (Interpolation::Nearest, _) if self == Self::Pillow => Filter::NearestPillow,
            (Interpolation::Nearest, _) => Filter::Nearest,
            (Interpolation::Bilinear, true) => Filter::BilinearAntialiased,
            (Interpolation::Bilinear, false) => Filter::Bilinear,
            (Interpolation::Bicubic, true) => Filter::BicubicAntialiased,
            (Interpolation::Bicubic, false) => Filter::Bicubic,
            (Interpolation::Area, _) => Filter::Area,
            (Interpolation::Lanczos, _) => Filter::Lanczos,
        }
    }

    /// The size with the same shape as `frame` and the given short side.
    pub(super) fn with_short_side(self, frame: Size, side: usize) -> Size {
        if self == Self::Mmaction2 {
            return frame.scaled(side as f64 / frame.short_side() as f64);
        }
        let long = (side as f64 * frame.long_side() as f64 / frame.short_side() as f64) as usize;
        if frame.width <= frame.height {
            Size::new(long, side)
        } else {
            Size::new(side, long)
        }
    }
}
