//! Steps that crop, pad, flip and resize. Any chain of them is rendered in one pass.

mod auto_resized_crop;
mod center_crop;
mod convention;
mod cropping;
mod flip;
mod multi_scale_crop;
mod random_crop;
mod random_rescale;
mod random_resized_box_crop;
mod random_resized_crop;
mod resize;
mod ten_crop;
mod three_crop;

pub use auto_resized_crop::{AutoResizedCrop, CropMode};
pub use center_crop::CenterCrop;
pub use convention::{Convention, Interpolation};
pub use flip::{Flip, FlipDirection};
pub use multi_scale_crop::MultiScaleCrop;
pub use random_crop::{Padding, RandomCrop};
pub use random_rescale::RandomRescale;
pub use random_resized_box_crop::RandomResizedBoxCrop;
pub use random_resized_crop::RandomResizedCrop;
pub use resize::Resize;
pub use ten_crop::TenCrop;
pub use three_crop::ThreeCrop;

/// [`Resize`], under scepter's name.
///
/// ```
/// use clipwick::candle::{DType, Device, Tensor};
/// use clipwick::{Clip, transform::ResizeVideo};
///
/// let clip = Clip::thwc(&Tensor::zeros((8, 120, 160, 3), DType::U8, &Device::Cpu)?)?;
/// assert_eq!(clip.clone().apply(&ResizeVideo::short_side(60))?.to_tensor()?.dims(), [8, 60, 80, 3]);
/// assert_eq!(clip.apply(&ResizeVideo::exact(32, 48))?.to_tensor()?.dims(), [8, 32, 48, 3]);
/// # Ok::<(), clipwick::Error>(())
/// ```
pub type ResizeVideo = Resize;

super::prelude::steps! {
    Resize or "ResizeVideo";
    RandomRescale;
    CenterCrop or "CenterCropVideo";
    RandomCrop;
    AutoResizedCrop or "AutoResizedCropVideo";
    RandomResizedCrop or "RandomResizedCropVideo";
    RandomResizedBoxCrop;
    MultiScaleCrop;
    ThreeCrop;
    TenCrop;
    Flip or "RandomHorizontalFlip", "RandomHorizontalFlipVideo";
}
