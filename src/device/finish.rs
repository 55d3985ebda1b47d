//! The last stage of frames that travel as bytes, in candle operations, so that it runs on any device.

use candle_core::{DType, Tensor};

use crate::error::Result;

/// Turns levels into a sample's values. Both tensors broadcast against it.
#[derive(Clone)]
pub(crate) struct Finish {
    pub scale: Tensor,
    pub offset: Tensor,
    pub dtype: DType,
}

impl Finish {
    /// One for a batch, from one for each of its samples.
    pub fn stack(all: &[&Self]) -> Result<Self> {
        let stack = |part: fn(&Self) -> &Tensor| {
            Tensor::stack(&all.iter().map(|own| part(own)).collect::<Vec<_>>(), 0)
        };
        Ok(Self { scale: stack(|own| &own.scale)?, offset: stack(|own| &own.offset)?, dtype: all[0].dtype })
    }

    pub fn apply(&self, levels: &Tensor) -> Result<Tensor> {
        let (scale, offset) =
            (self.scale.to_device(levels.device())?, self.offset.to_device(levels.device())?);
        Ok(levels
            .to_dtype(DType::F32)?
            .broadcast_mul(&scale)?
            .broadcast_add(&offset)?
            .to_dtype(self.dtype)?)
    }
}
