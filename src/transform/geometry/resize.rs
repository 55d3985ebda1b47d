use super::convention::{Convention, Interpolation};
use crate::geometry::Sides;
use crate::transform::prelude::*;

step! {
    /// Resizes frames. Give exactly one of `size`, `within` and `factor`.
    Resize() {
        /// The short side, keeping the shape; or exactly `[height, width]`.
        size: Option<Sides> = None,
        /// Keep the shape, and be as large as fits these two sides in either order.
        within: Option<Size> = None,
        /// Multiply both sides by this.
        factor: Option<f64> = None,
        /// How values between pixels are found.
        interpolation: Interpolation = Interpolation::Bilinear,
        /// Whether to smooth when shrinking. If unset, `cv2` and `mmaction2` do not and the others do.
        antialias: Option<bool> = None,
        /// `mmaction2` rounds the long side to the nearest pixel, and the others round it down.
        convention: Convention = Convention::Torchvision,
    }
}

impl Resize {
    /// Keeps the shape, and makes the short side this long.
    pub fn short_side(side: usize) -> Self {
        Self::new().size(side)
    }

    /// Gives exactly this size.
    pub fn exact(height: usize, width: usize) -> Self {
        Self::new().size((height, width))
    }

    fn target(&self, frame: Size) -> Size {
        match (self.size, self.within) {
            (Some(Sides::Both(height, width)), _) => Size::new(height, width),
            (Some(Sides::One(side) | Sides::Listed([side])), _) => {
                self.convention.with_short_side(frame, side)
            }
            (None, Some(bounds)) => {
                let long = bounds.long_side() as f64 / frame.long_side() as f64;
                frame.scaled(long.min(bounds.short_side() as f64 / frame.short_side() as f64))
            }
            (None, None) => frame.scaled(self.factor.unwrap_or(1.0)),
        }
    }
}

impl Step for Resize {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        let given = [
            self.size.is_some(),
            self.within.is_some(),
            self.factor.is_some(),
        ];
        ensure!(
            given.iter().filter(|&&given| given).count() == 1,
            config,
            "needs exactly one of `size`, `within` and `factor`"
        );
        ensure!(
            self.factor.is_none_or(|factor| factor > 0.0),
            config,
            "`factor` must be above 0"
        );
        if let Some(size) = self.size.map(Size::from).or(self.within) {
            size.checked()?;
        }
        let size = match self.size {
            Some(Sides::Both(height, width)) => Some(Size::new(height, width)),
            _ => outline.size()?.map(|frame| self.target(frame)),
        };
        outline.set_size(size)
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        sample.resize(
            self.target(sample.size()?),
            self.convention.filter(self.interpolation, self.antialias),
        )
    }
}
