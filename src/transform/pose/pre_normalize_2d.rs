use crate::media::Units;
use crate::transform::prelude::*;

step! {
    /// Maps 2-D keypoints from pixels, or from shares of the picture, to the range -1 to 1.
    PreNormalize2D() {
        /// The picture's `[height, width]`, for samples that do not give their own. MMAction2's and
        /// PYSKL's configs have 1080 by 1920.
        img_shape: Option<Size> = None,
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

const UNCHANGED: [[f32; 2]; 2] = [[-1.0, 1.0]; 2];

impl Step for PreNormalize2D {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        if let Some(size) = self.img_shape {
            size.checked()?;
        }
        outline.require_keypoints()
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let skeletons = sample.skeletons_mut()?;
        skeletons.flat_mut()?;
        skeletons.pose.frame_size = skeletons.pose.frame_size.or(self.img_shape);
        let units = skeletons.pose.settle_units()?;
        let keypoints = &skeletons.pose.keypoints;
        let is_sure = |joint: &[f32]| {
            joint
                .get(2)
                .zip(self.threshold)
                .is_none_or(|(&score, threshold)| score > threshold)
        };
        let ranges = match (self.mode, units) {
            (NormalizedArea::Auto, _) => {
                let least_span = if units == Units::Pixels { 10.0 } else { 0.01 };
                let ranges = [0, 1].map(|axis| keypoints.range(axis, is_sure));
                if ranges.iter().all(|[low, high]| high - low > least_span) {
                    ranges
                } else {
                    UNCHANGED
                }
            }
            (NormalizedArea::Fix, Units::Centred) => [[-0.5, 0.5]; 2],
            (NormalizedArea::Fix, Units::Shares) => [[0.0, 1.0]; 2],
            // A clip with nobody in it comes out the same at any size.
            (NormalizedArea::Fix, Units::Pixels) if keypoints.is_blank() => [[0.0, 1.0]; 2],
            (NormalizedArea::Fix, Units::Pixels) => {
                let size = skeletons.size()?;
                [size.width, size.height].map(|side| [0.0, side as f32])
            }
        };
        for joint in skeletons.pose.keypoints.joints_mut() {
            let is_sure = is_sure(joint);
            for (value, [low, high]) in joint.iter_mut().zip(ranges) {
                *value = if is_sure {
                    (*value - (low + high) / 2.0) / ((high - low) / 2.0)
                } else {
                    0.0
                };
            }
        }
        skeletons.pose.units = Some(Units::Centred);
        skeletons.pose.has_scores_apart &= self.threshold.is_none();
        Ok(())
    }
}
