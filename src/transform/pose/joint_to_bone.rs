use crate::sample::Field;
use crate::skeleton::JointLayout;
use crate::transform::prelude::*;

step! {
    /// Turns each joint into the vector from its parent.
    ///
    /// A score becomes the mean of the two joints' scores, unless a pickle keeps it apart as
    /// `keypoint_score`. Missing joints get no special treatment.
    ///
    /// ```
    /// use clipwick::candle::{DType, Device, Tensor};
    /// use clipwick::{Channels, Clip, JointLayout, transform::JointToBone};
    ///
    /// // Every joint is at the same point, so every bone is zero.
    /// let joints = Tensor::ones((1, 10, 25, 3), DType::F32, &Device::Cpu)?;
    /// let step = JointToBone::new().dataset(JointLayout::NTU);
    /// let bones = Clip::mtvc(&joints, Channels::Xyz)?.apply(&step)?.to_tensor()?;
    /// assert_eq!(bones.dims(), [1, 10, 25, 3]);
    /// assert_eq!(bones.abs()?.sum_all()?.to_scalar::<f32>()?, 0.0);
    /// # Ok::<(), clipwick::Error>(())
    /// ```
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
        if let Field::DeviceSkeletons(skeletons) = sample.fields.target_mut()? {
            return skeletons.make_bones(&self.dataset);
        }
        let skeletons = sample.skeletons_mut()?;
        skeletons.expect_third_channel(self.dataset.third_channel());
        let keeps_scores = skeletons.pose.has_scores_apart;
        skeletons
            .keypoints_mut()?
            .make_bones(&self.dataset, keeps_scores)
    }
}
