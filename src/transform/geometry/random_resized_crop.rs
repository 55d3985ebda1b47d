use super::cropping::at_random_place;
use super::{Convention, Interpolation};
use crate::transform::prelude::*;

step! {
    /// Cuts out a rectangle of random area, shape and place, and resizes it.
    RandomResizedCrop(
        /// The size after resizing: a side, or `[height, width]`. Without it, the step only crops.
        size: Option<Size>,
    ) {
        /// Bounds on the area, as a share of the frame's.
        scale: [f64; 2] = [0.08, 1.0],
        /// Bounds on the width over the height.
        ratio: [f64; 2] = [3.0 / 4.0, 4.0 / 3.0],
        /// How values between pixels are found.
        interpolation: Interpolation = Interpolation::Bilinear,
        /// As in Resize.
        antialias: Option<bool> = None,
        /// After ten draws that do not fit, `cv2` and `mmaction2` take the middle square and the others
        /// the largest middle crop within `ratio`. `cv2` draws the ratio evenly, not its logarithm.
        convention: Convention = Convention::Torchvision,
    }
}

impl RandomResizedCrop {
    pub(super) fn draw(&self, frame: Size, generator: &mut Generator) -> Rect {
        let whole = |side: f64| side.round_ties_even() as usize;
        for _ in 0..10 {
            let area = frame.area() as f64 * uniform(generator, self.scale);
            let ratio = match self.convention {
                Convention::Cv2 => {
                    uniform(generator, self.ratio).powi(if chance(generator, 0.5) { -1 } else { 1 })
                }
                _ => uniform(generator, self.ratio.map(f64::ln)).exp(),
            };
            let crop = Size::new(whole((area / ratio).sqrt()), whole((area * ratio).sqrt()));
            if crop.area() > 0 && frame.holds(crop) {
                return at_random_place(crop, frame, generator);
            }
        }
        let [low, high] = self.ratio;
        let height = frame.height as f64;
        let width = frame.width as f64;
        let crop = match width / height {
            _ if self.convention.uses_opencv() => frame.short_side().into(),
            ratio if ratio < low => Size::new(whole(width / low), frame.width),
            ratio if ratio > high => Size::new(frame.height, whole(height * high)),
            _ => frame,
        };
        Rect::centred(crop, frame)
    }
}

impl Step for RandomResizedCrop {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        check_positive_bounds("scale", self.scale)?;
        check_positive_bounds("ratio", self.ratio)?;
        outline.draws_if(true);
        match self.size {
            Some(size) => outline.set_size(Some(size)),
            None => outline.set_size(None),
        }
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        sample.crop(self.draw(sample.size()?, context.generator()))?;
        self.size.map_or(Ok(()), |size| {
            sample.resize(
                size,
                self.convention.filter(self.interpolation, self.antialias),
            )
        })
    }
}
