use super::cropping::{FIXED_PLACES, at_fixed_place, at_random_place, check_fits};
use crate::transform::prelude::*;

step! {
    /// Cuts out a rectangle whose sides are drawn from a list of scales, as TSN does. It does not resize.
    MultiScaleCrop(
        /// The size that a later resize gives. A side within 2 pixels of it becomes exactly it.
        input_size: Size,
    ) {
        /// The possible sides, as shares of the frame's short side.
        scales: Vec<f64> = vec![1.0],
        /// How far apart in that list the height and the width may be.
        max_wh_scale_gap: usize = 1,
        /// Crop anywhere, not only at fixed places.
        random_crop: bool = false,
        /// How many fixed places: 5 or 13.
        num_fixed_crops: usize = 5,
    }
}

impl Step for MultiScaleCrop {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        ensure!(
            matches!(self.num_fixed_crops, 5 | 13),
            config,
            "`num_fixed_crops` must be 5 or 13"
        );
        let are_shares = (1..=1000).contains(&self.scales.len())
            && self.scales.iter().all(|&scale| 0.0 < scale && scale <= 1.0);
        ensure!(
            are_shares,
            config,
            "`scales` must list from 1 to 1000 shares above 0 and up to 1"
        );
        outline.draws_if(true);
        outline.set_size(None)
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let frame = sample.size()?;
        let count = self.scales.len();
        let generator = context.generator();
        let pairs = (0..count).flat_map(|down| (0..count).map(move |across| (down, across)));
        let pairs: Vec<_> = pairs
            .filter(|(down, across)| down.abs_diff(*across) <= self.max_wh_scale_gap)
            .collect();
        let (down, across) = pairs[below(generator, pairs.len())];
        let side = |scale: usize, input: usize, limit: usize| {
            let side = (frame.short_side() as f64 * self.scales[scale]) as usize;
            if side.abs_diff(input) < 3 && input <= limit {
                input
            } else {
                side
            }
        };
        let crop = Size::new(
            side(down, self.input_size.height, frame.height),
            side(across, self.input_size.width, frame.width),
        );
        check_fits(crop, frame)?;
        sample.crop(match self.random_crop {
            true => at_random_place(crop, frame, generator),
            false => at_fixed_place(
                crop,
                frame,
                FIXED_PLACES[below(generator, self.num_fixed_crops)],
            ),
        })
    }
}
