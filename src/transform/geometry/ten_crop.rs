use super::cropping::{FIXED_PLACES, at_fixed_place, check_fits, outline_crops, taps_of};
use crate::geometry::TapTables;
use crate::transform::prelude::*;

step! {
    /// Takes the four corners and the centre, each followed by its mirror image.
    TenCrop(
        /// A side, or `[height, width]`.
        #[serde(alias = "crop_size")]
        size: Size,
    ) {}
}

impl Step for TenCrop {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        if let Some(frame) = outline.size()? {
            check_fits(self.size, frame)?;
        }
        outline_crops(outline, 10, self.size)
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let frame = sample.size()?;
        check_fits(self.size, frame)?;
        let mirror = TapTables::mirror(self.size, false, true);
        let crops = FIXED_PLACES[..5]
            .iter()
            .map(|&place| taps_of(at_fixed_place(self.size, frame, place), frame));
        let crops: Vec<TapTables> = crops
            .flat_map(|crop| [crop.clone(), crop.then(&mirror)])
            .collect();
        sample.frames_mut()?.multiply(&crops)
    }
}
