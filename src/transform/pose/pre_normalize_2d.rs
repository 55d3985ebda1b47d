use crate::transform::prelude::*;

step! {
    /// Maps 2-D keypoints from pixels to the range -1 to 1.
    PreNormalize2D() {
        /// The picture's `[height, width]`, for samples that do not give their own.
        img_shape: Size = Size::new(1080, 1920),
        /// Follow PYSKL: joints with this score or less end at zero. If unset, missing joints end at
        /// (-1, -1), as in MMAction2.
        threshold: Option<f32> = None,
        /// What spans -1 to 1.
        mode: NormalizedArea = NormalizedArea::Fix,
    }
}

/// What PreNormalize2D maps to -1 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NormalizedArea {
    /// The picture.
    Fix,
    /// The joints above the threshold, if they span more than 10 pixels each way.
    Auto,
}

impl Step for PreNormalize2D {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        self.img_shape.checked()?;
        outline.require_keypoints()
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let skeletons = sample.skeletons_mut()?;
        let (size, is_centred) =
            (skeletons.pose.frame_size.unwrap_or(self.img_shape), skeletons.pose.is_centred);
        let keypoints = skeletons.flat_mut()?;
        let is_sure = |joint: &[f32]| {
            joint.get(2).zip(self.threshold).is_none_or(|(&score, threshold)| score > threshold)
        };
        let ranges = match self.mode {
            NormalizedArea::Auto => {
                Some([0, 1].map(|axis| keypoints.range(axis, is_sure))).filter(|ranges| {
                    ranges.iter().all(|[low, high]| high - low > if is_centred { 0.01 } else { 10.0 })
                })
            }
            NormalizedArea::Fix if is_centred => Some([[-0.5, 0.5]; 2]),
            NormalizedArea::Fix => Some([size.width, size.height].map(|side| [0.0, side as f32])),
        };
        let maps =
            ranges.unwrap_or([[-1.0, 1.0]; 2]).map(|[low, high]| ((low + high) / 2.0, (high - low) / 2.0));
        for joint in keypoints.joints_mut() {
            let is_sure = is_sure(joint);
            joint.iter_mut().zip(maps).for_each(|(value, (middle, half))| {
                *value = if is_sure { (*value - middle) / half } else { 0.0 }
            });
        }
        skeletons.pose.is_centred = true;
        skeletons.pose.has_scores_apart &= self.threshold.is_none();
        Ok(())
    }
}
