//! Steps that change values linearly, or change their type. They cost nothing of their own.

mod cast;
mod image_to_tensor;
mod normalize;
mod video_to_tensor;

pub use cast::{Cast, NumberType};
pub use image_to_tensor::ImageToTensor;
pub use normalize::Normalize;
pub use video_to_tensor::VideoToTensor;

super::prelude::steps! {
    VideoToTensor;
    ImageToTensor;
    Normalize or "NormalizeVideo";
    Cast;
}
