use crate::sample::{Field, FieldType};
use crate::transform::prelude::*;

step! {
    /// Adds a channel to clips of audio features: `[clips, T, F]` becomes `[clips, 1, T, F]`.
    FormatAudioShape() {
        /// The dimensions.
        input_format: AudioLayout = AudioLayout::Nctf,
    }
}

/// The dimensions of a sample of audio features.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum AudioLayout {
    /// `[clips, 1, time, frequency]`.
    Nctf,
}

impl Step for FormatAudioShape {
    describe!(for Audio);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        match outline.fields.target_mut()? {
            FieldType::Tensor(Some(shape)) if shape.len() == 3 => shape.insert(1, Some(1)),
            _ => bail!(
                config,
                "needs clips of audio features; put AudioFeatureSelector before it"
            ),
        }
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        if let Field::Tensor { tensor, .. } = sample.fields.target_mut()? {
            *tensor = tensor.unsqueeze(1)?;
        }
        Ok(())
    }
}
