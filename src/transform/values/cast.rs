use candle_core::DType;

use crate::transform::prelude::*;

step! {
    /// Changes the type of the values, without scaling them. A cast to u8 rounds and saturates.
    Cast(
        /// The new type.
        dtype: NumberType,
    ) {}
}

/// The types that frames can have.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NumberType {
    /// A byte.
    #[serde(alias = "uint8")]
    U8,
    /// IEEE half precision.
    #[serde(alias = "float16")]
    F16,
    /// Brain floating point.
    #[serde(alias = "bfloat16")]
    Bf16,
    /// IEEE single precision.
    #[serde(alias = "float32")]
    F32,
}

impl From<NumberType> for DType {
    fn from(number: NumberType) -> Self {
        match number {
            NumberType::U8 => Self::U8,
            NumberType::F16 => Self::F16,
            NumberType::Bf16 => Self::BF16,
            NumberType::F32 => Self::F32,
        }
    }
}

impl Step for Cast {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        let frames = outline.frames()?;
        if self.dtype == NumberType::U8 && frames.dtype.is_float() {
            let is_unit = frames.scale == crate::sample::ValueScale::Unit;
            ensure!(
                !is_unit,
                config,
                "values from 0 to 1 would become only 0 and 1 as u8; leave out the step that divides by 255"
            );
        }
        frames.dtype = self.dtype.into();
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        sample.frames_mut()?.cast(self.dtype.into())
    }
}
