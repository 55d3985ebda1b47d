//! Steps that change values linearly, or change their type. They cost nothing of their own.

super::prelude::steps! {
    video_to_tensor::{VideoToTensor};
    image_to_tensor::{ImageToTensor};
    normalize::{Normalize} or "NormalizeVideo";
    cast::{Cast, NumberType};
}
