use crate::skeleton::Channels;
use crate::transform::Numbers;
use crate::transform::prelude::*;

step! {
    /// Multiplies each coordinate axis by a random factor of its own. Scores stay as they are.
    RandomScale() {
        /// How far from 1 a factor may be: one number, or one for each axis.
        scale: Numbers = Numbers::One(0.2),
    }
}

impl Step for RandomScale {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        ensure!(
            self.scale.as_slice().iter().all(|scale| scale.is_finite()),
            config,
            "`scale` must hold finite numbers"
        );
        outline.draws_if(self.scale.as_slice().iter().any(|&scale| scale != 0.0));
        outline.require_keypoints()
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let keypoints = sample.keypoints_mut()?;
        let scales = self.scale.as_slice();
        let axes = if keypoints.channels == Channels::XyScore {
            2
        } else {
            keypoints.channels.count()
        };
        ensure!(
            scales.len() == 1 || scales.len() == axes,
            bad_sample,
            "there are {} scales for {axes} axes",
            scales.len()
        );
        let factors: Vec<f32> = scales
            .iter()
            .cycle()
            .take(axes)
            .map(|scale| 1.0 + scale * uniform(context.generator(), [-1.0, 1.0]) as f32)
            .collect();
        for joint in keypoints.joints_mut() {
            for (value, factor) in joint.iter_mut().zip(&factors) {
                *value *= factor;
            }
        }
        Ok(())
    }
}
