use super::Convention;
use super::cropping::check_fits;
use crate::transform::prelude::*;

step! {
    /// Cuts out the middle of the frames.
    CenterCrop(
        /// A side, or `[height, width]`.
        #[serde(alias = "crop_size")]
        size: Size,
    ) {
        /// `mmaction2` rounds an odd margin down and refuses a crop larger than the frame. The others
        /// round half to even, and pad with zeros.
        convention: Convention = Convention::Torchvision,
    }
}

impl CenterCrop {
    fn rect(&self, frame: Size) -> Result<Rect> {
        if self.convention == Convention::Mmaction2 {
            return check_fits(self.size, frame).map(|()| Rect::centred(self.size, frame));
        }
        let start = |frame: usize, crop: usize| match frame as isize - crop as isize {
            margin @ ..0 => margin / 2,
            margin => (margin as f64 / 2.0).round_ties_even() as isize,
        };
        Ok(Rect {
            top: start(frame.height, self.size.height),
            left: start(frame.width, self.size.width),
            size: self.size,
        })
    }
}

impl Step for CenterCrop {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        self.size.checked()?;
        if let Some(frame) = outline.size()? {
            self.rect(frame)?;
        }
        outline.set_size(Some(self.size))
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        sample.crop(self.rect(sample.size()?)?)
    }
}
