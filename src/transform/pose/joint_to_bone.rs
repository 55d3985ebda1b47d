use crate::sample::Field;
use crate::skeleton::JointLayout;
use crate::transform::prelude::*;

step! {
    /// Turns each joint into the vector from its parent.
    ///
    /// A score becomes the mean of the two joints' scores, unless a pickle keeps it apart as
    /// `keypoint_score`. Missing joints get no special treatment.
    JointToBone() {
        /// The joint layout.
        #[serde(alias = "layout")]
        dataset: JointLayout = JointLayout::NTU,
    }
}

impl Step for JointToBone {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        outline.keypoints()?.joints = Some(self.dataset.joints());
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        if let Field::DeviceSkeletons(skeletons) = sample.fields.focused_mut()? {
            return skeletons.make_bones(&self.dataset);
        }
        let skeletons = sample.skeletons_mut()?;
        skeletons.expect_third_channel(self.dataset.third_channel());
        let keeps_scores = skeletons.pose.has_scores_apart;
        skeletons.keypoints_mut()?.make_bones(&self.dataset, keeps_scores)
    }
}
