use crate::limits::MAX_SAMPLE_FRAMES;
use crate::transform::prelude::*;

step! {
    /// Lengthens keypoints to a fixed number of frames.
    PadTo(
        /// The number of frames.
        length: usize,
    ) {
        /// What the new frames hold.
        mode: Filling = Filling::Loop,
        /// Cut a longer sample, instead of failing.
        truncate: bool = false,
    }
}

/// What fills the places that a sample has no data for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Filling {
    /// The data again.
    Loop,
    /// Zeros.
    Zero,
}

impl Step for PadTo {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        ensure!(
            (1..=MAX_SAMPLE_FRAMES).contains(&self.length),
            config,
            "`length` must be from 1 to {MAX_SAMPLE_FRAMES}"
        );
        let keypoints = outline.keypoints()?;
        ensure!(
            keypoints.clips.is_none_or(|clips| clips == 1),
            config,
            "cannot pad several clips"
        );
        keypoints.frames = Some(self.length);
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let keypoints = sample.keypoints_mut()?;
        let count = keypoints.frames;
        ensure!(
            count <= self.length || self.truncate,
            bad_sample,
            "the sample has {count} frames, which is more than `length`, {}",
            self.length
        );
        let frames: Vec<usize> = (0..self.length)
            .map(|at| {
                if self.mode == Filling::Loop {
                    at % count
                } else {
                    at
                }
            })
            .collect();
        *keypoints = keypoints.select_frames(&frames)?;
        Ok(())
    }
}
