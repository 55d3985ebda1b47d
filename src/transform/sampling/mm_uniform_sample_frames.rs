use std::sync::Arc;

use super::UniformSampleFrames;
use crate::sample::{KEYPOINT, Picks};
use crate::transform::Keyed;
use crate::transform::prelude::*;

step! {
    /// Samples a clip's video and its keypoints, each as UniformSampleFrames does and each at its own length.
    MMUniformSampleFrames(
        /// Frames in each clip: `{RGB: 8, Pose: 32}`. Without `Pose`, the keypoints keep all their frames.
        clip_len: ClipLens,
    ) {
        /// How many clips.
        num_clips: usize = 1,
        /// As in UniformSampleFrames.
        test_mode: Option<bool> = None,
        /// As in UniformSampleFrames.
        seed: u32 = 255,
        /// As in UniformSampleFrames.
        p_interval: Option<[f64; 2]> = None,
    }
}

/// The length of a clip in each modality.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClipLens {
    /// Video frames.
    #[serde(rename = "RGB")]
    pub rgb: usize,
    /// Frames of keypoints.
    #[serde(rename = "Pose")]
    pub pose: Option<usize>,
}

impl MMUniformSampleFrames {
    fn sampler(&self, clip_len: usize) -> UniformSampleFrames {
        UniformSampleFrames::new(clip_len)
            .num_clips(self.num_clips)
            .test_mode(self.test_mode)
            .seed(self.seed)
            .p_interval(self.p_interval)
    }

    fn pose_sampler(&self) -> Option<Keyed> {
        self.clip_len.pose.map(|len| {
            Keyed::new(
                Arc::new(self.sampler(len)),
                Some(KEYPOINT.into()),
                Some(KEYPOINT.into()),
            )
        })
    }
}

impl Step for MMUniformSampleFrames {
    describe!(for VideoAndPose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        outline.require(KEYPOINT)?;
        self.sampler(self.clip_len.rgb).check_parameters(outline)?;
        outline.sample_focused(Some(1), self.num_clips, self.clip_len.rgb)?;
        self.pose_sampler()
            .map_or(Ok(()), |sampler| sampler.check(outline))
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        // The keypoints say how long the clip is.
        let indices = self
            .sampler(self.clip_len.rgb)
            .indices(sample.keypoints_mut()?.frames, context);
        sample.drawn.extend(&indices);
        sample
            .frames_mut()?
            .select(&Picks::clips(indices, self.clip_len.rgb))?;
        self.pose_sampler()
            .map_or(Ok(()), |sampler| sampler.apply(sample, context))
    }
}
