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
