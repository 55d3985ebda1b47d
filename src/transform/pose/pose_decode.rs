use crate::transform::prelude::*;

/// Says that the input is keypoints. It changes nothing, since samplers gather keypoints themselves.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PoseDecode;

impl Step for PoseDecode {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        outline.require_keypoints()
    }

    fn apply(&self, _: &mut Sample, _: &mut StepContext) -> Result<()> {
        Ok(())
    }
}
