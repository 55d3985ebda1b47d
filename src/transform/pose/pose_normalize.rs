use crate::media::Units;
use crate::skeleton::Channels;
use crate::transform::prelude::*;

step! {
    /// Maps each channel to `(value - mean) / (max_value - min_value)`, missing joints and padding too.
    PoseNormalize() {
        /// For x, y and the third channel.
        mean: [f32; 3] = [960.0, 540.0, 0.5],
        /// For x, y and the third channel.
        min_value: [f32; 3] = [0.0; 3],
        /// For x, y and the third channel.
        max_value: [f32; 3] = [1920.0, 1080.0, 1.0],
    }
}

/// A range this wide is of pixels, in which shares of the picture would all lie at one end.
const LEAST_PIXEL_RANGE: f32 = 16.0;

impl Step for PoseNormalize {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        ensure!(
            (0..3).all(|at| (self.max_value[at] - self.min_value[at]).is_normal()),
            config,
            "`max_value` must differ from `min_value`"
        );
        ensure!(
            self.mean.iter().all(|mean| mean.is_finite()),
            config,
            "`mean` must hold finite numbers"
        );
        outline.any_keypoints().map(drop)
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let skeletons = sample.skeletons_mut()?;
        let is_for_pixels = self.max_value[0] - self.min_value[0] >= LEAST_PIXEL_RANGE;
        let is_flat = matches!(
            skeletons.keypoints()?.channels.or(Channels::XyScore),
            Channels::Xy | Channels::XyScore
        );
        if is_for_pixels && is_flat && matches!(skeletons.pose.settle_units(), Ok(Units::Shares)) {
            skeletons.pixels_mut()?;
        }
        let format = skeletons.format;
        let keypoints = skeletons.keypoints_mut()?;
        ensure!(
            keypoints.channels.count() <= 3,
            bad_sample,
            "needs at most 3 channels, but gets {}",
            keypoints.channels.count()
        );
        if let Some(format) = format {
            *keypoints = keypoints.select(
                &format.sources(keypoints.people),
                &Vec::from_iter(0..keypoints.frames),
            )?;
        }
        for (at, value) in keypoints
            .joints_mut()
            .flat_map(|joint| joint.iter_mut().enumerate())
        {
            *value = (*value - self.mean[at]) / (self.max_value[at] - self.min_value[at]);
        }
        Ok(())
    }
}
