use super::convention::{Convention, Interpolation};
use crate::transform::prelude::*;

step! {
    /// Resizes to a random short side, keeping the shape.
    RandomRescale(
        /// The least and the greatest short side, in pixels.
        scale_range: [usize; 2],
    ) {
        /// How values between pixels are found.
        interpolation: Interpolation = Interpolation::Bilinear,
        /// As in Resize.
        antialias: Option<bool> = None,
        /// As in Resize.
        convention: Convention = Convention::Torchvision,
    }
}

impl Step for RandomRescale {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        let [low, high] = self.scale_range;
        check_positive_bounds("scale_range", [low as f64, high as f64])?;
        Size::from(high).checked()?;
        outline.draws_if(low < high);
        outline.set_size(None)
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let [low, high] = self.scale_range;
        let size = self.convention.with_short_side(
            sample.size()?,
            low + below(context.generator(), high - low + 1),
        );
        sample.resize(
            size,
            self.convention.filter(self.interpolation, self.antialias),
        )
    }
}
