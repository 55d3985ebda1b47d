use candle_core::DType;

use crate::sample::ValueScale;
use crate::transform::prelude::*;

step! {
    /// Turns `[H, W, C]` into `[C, H, W]`, and each frame of a clip likewise.
    ImageToTensor() {
        /// Also give f32, with u8 values divided by 255.
        scale: bool = true,
    }
}

impl Step for ImageToTensor {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        let frames = outline.unformatted_frames()?;
        frames.layout = frames.layout.channels_first();
        if self.scale && std::mem::replace(&mut frames.dtype, DType::F32) == DType::U8 {
            frames.scale = ValueScale::Unit;
        }
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let frames = sample.frames_mut()?;
        frames.layout = frames.layout.channels_first();
        if !self.scale {
            return Ok(());
        }
        let factor = if frames.dtype() == DType::U8 {
            1.0 / 255.0
        } else {
            1.0
        };
        frames.cast(DType::F32)?;
        frames.map_values(&[factor], &[0.0])
    }
}
