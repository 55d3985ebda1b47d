use crate::sample::FieldType;
use crate::transform::prelude::*;

/// Says that the input is audio features: a `.npy` file or a tensor of `[time, frequency]`.
///
/// Samplers draw from the sample's `total_frames`, the length of its video, or else from the rows.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LoadAudioFeature;

impl Step for LoadAudioFeature {
    describe!(for Audio);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        ensure!(
            matches!(outline.fields.target_mut()?, FieldType::Audio(_)),
            config,
            "needs audio features"
        );
        Ok(())
    }

    fn apply(&self, _: &mut Sample, _: &mut StepContext) -> Result<()> {
        Ok(())
    }
}
