//! Steps that crop, pad, flip and resize. Any chain of them is rendered in one pass.

mod convention;
mod cropping;

pub use convention::{Convention, Interpolation};

/// [`Resize`], under scepter's name.
pub type ResizeVideo = Resize;

super::prelude::steps! {
    resize::{Resize} or "ResizeVideo";
    random_rescale::{RandomRescale};
    center_crop::{CenterCrop} or "CenterCropVideo";
    random_crop::{RandomCrop, Padding};
    auto_resized_crop::{AutoResizedCrop, CropMode} or "AutoResizedCropVideo";
    random_resized_crop::{RandomResizedCrop} or "RandomResizedCropVideo";
    random_resized_box_crop::{RandomResizedBoxCrop};
    multi_scale_crop::{MultiScaleCrop};
    three_crop::{ThreeCrop};
    ten_crop::{TenCrop};
    flip::{Flip, FlipDirection} or "RandomHorizontalFlip", "RandomHorizontalFlipVideo";
}
