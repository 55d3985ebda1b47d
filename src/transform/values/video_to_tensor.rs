use candle_core::DType;

use crate::sample::ValueScale;
use crate::sample::layout::{Axis, Layout};
use crate::transform::prelude::*;

/// Turns u8 `[T, H, W, C]` into f32 `[C, T, H, W]`, from 0 to 1.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct VideoToTensor;

impl Step for VideoToTensor {
    describe!(for Video);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        let frames = outline.unformatted_frames()?;
        ensure!(frames.layout.has(Axis::Time), config, "needs a video, but gets an image; use ImageToTensor");
        ensure!(frames.dtype == DType::U8, config, "needs u8 values but gets {}", frames.dtype.as_str());
        (frames.dtype, frames.scale, frames.layout) = (DType::F32, ValueScale::Unit, Layout::cthw());
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let frames = sample.frames_mut()?;
        frames.layout = Layout::cthw();
        frames.cast(DType::F32)?;
        frames.map_values(&[1.0 / 255.0], &[0.0])
    }
}
