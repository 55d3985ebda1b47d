use super::merge_ske_feat::dimension;
use crate::skeleton::{JointLayout, Keypoints};
use crate::transform::prelude::*;

step! {
    /// Makes any of the four streams, side by side. Scores go along as a third channel.
    ///
    /// Put it before the sampler, so that motion is between neighbouring frames of the source.
    GenSkeFeat() {
        /// The joint layout.
        #[serde(alias = "layout")]
        dataset: JointLayout = JointLayout::NTU,
        /// The streams, in order.
        feats: Vec<SkeletonStream> = vec![SkeletonStream::Joint],
        /// The dimension of `[M, T, V, C]` to join them along. Negative numbers count from the end.
        axis: isize = -1,
    }
}

/// One way to describe a skeleton.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum SkeletonStream {
    /// The joints.
    #[serde(rename = "j")]
    Joint,
    /// The bones.
    #[serde(rename = "b")]
    Bone,
    /// The joints' motion.
    #[serde(rename = "jm")]
    JointMotion,
    /// The bones' motion.
    #[serde(rename = "bm")]
    BoneMotion,
}

impl GenSkeFeat {
    fn make(&self, stream: SkeletonStream, joints: &mut Keypoints) -> Result<()> {
        if matches!(stream, SkeletonStream::Bone | SkeletonStream::BoneMotion) {
            joints.make_bones(&self.dataset, false)?;
        }
        if matches!(
            stream,
            SkeletonStream::JointMotion | SkeletonStream::BoneMotion
        ) {
            joints.make_motion(false);
        }
        Ok(())
    }
}

impl Step for GenSkeFeat {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        ensure!(
            (1..=64).contains(&self.feats.len()),
            config,
            "`feats` must list from 1 to 64 streams"
        );
        let keypoints = outline.keypoints()?;
        keypoints.joints = Some(self.dataset.joints());
        keypoints.multiply(dimension(self.axis)?, self.feats.len());
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let skeletons = sample.skeletons_mut()?;
        skeletons.pose.has_scores_apart = false;
        skeletons.expect_third_channel(self.dataset.third_channel());
        let joints = skeletons.keypoints_mut()?;
        joints.expect_joints(self.dataset.joints(), &self.dataset)?;
        if let [only] = self.feats[..] {
            return self.make(only, joints);
        }
        let mut streams = vec![joints.clone(); self.feats.len()];
        self.feats
            .iter()
            .zip(&mut streams)
            .try_for_each(|(&stream, joints)| self.make(stream, joints))?;
        *joints = Keypoints::concatenate(streams, dimension(self.axis)?)?;
        Ok(())
    }
}
