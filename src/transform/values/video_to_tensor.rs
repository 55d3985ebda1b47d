use candle_core::DType;

use crate::sample::ValueScale;
use crate::sample::layout::{Axis, Layout};
use crate::transform::prelude::*;

/// Turns u8 `[T, H, W, C]` into f32 `[C, T, H, W]`, from 0 to 1.
///
/// ```
/// use clipwick::candle::{DType, Device, Tensor};
/// use clipwick::{Clip, transform::VideoToTensor};
///
/// let white = Tensor::full(255u8, (8, 24, 32, 3), &Device::Cpu)?;
/// let clip = Clip::thwc(&white)?.apply(&VideoToTensor)?.to_tensor()?;
/// assert_eq!((clip.dims(), clip.dtype()), (&[3, 8, 24, 32][..], DType::F32));
/// assert_eq!(clip.min_all()?.to_scalar::<f32>()?, 1.0);
/// # Ok::<(), clipwick::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct VideoToTensor;

impl Step for VideoToTensor {
    describe!(for Video);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        let frames = outline.unformatted_frames()?;
        ensure!(
            frames.layout.has(Axis::Time),
            config,
            "needs a video, but gets an image; use ImageToTensor"
        );
        ensure!(
            frames.dtype == DType::U8,
            config,
            "needs u8 values but gets {}",
            frames.dtype.as_str()
        );
        frames.dtype = DType::F32;
        frames.scale = ValueScale::Unit;
        frames.layout = Layout::cthw();
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let frames = sample.frames_mut()?;
        frames.layout = Layout::cthw();
        frames.cast(DType::F32)?;
        frames.map_values(&[1.0 / 255.0], &[0.0])
    }
}
