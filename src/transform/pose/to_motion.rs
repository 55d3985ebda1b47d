use crate::skeleton::JointLayout;
use crate::transform::prelude::*;

step! {
    /// Turns each frame into its difference to the next. The last frame becomes zeros, and scores are
    /// treated as in JointToBone.
    ToMotion() {
        /// The joint layout, which says whether the third channel of a bare array is a score.
        #[serde(alias = "layout")]
        dataset: JointLayout = JointLayout::NTU,
    }
}

impl Step for ToMotion {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        outline.require_keypoints()
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let skeletons = sample.skeletons_mut()?;
        if skeletons.pose.keypoints.joints != self.dataset.joints() {
            // The layout is only a default here, and says nothing of another skeleton's axes.
            skeletons.pose.check_axes()?;
        }
        skeletons.expect_third_channel(self.dataset.third_channel());
        let keeps_scores = skeletons.pose.has_scores_apart;
        skeletons.keypoints_mut()?.make_motion(keeps_scores);
        Ok(())
    }
}
