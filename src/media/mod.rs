//! Reading and writing the formats of videos, images, poses and tensors.

mod array;
mod frame_source;
#[cfg(feature = "image")]
mod image;
mod image_options;
pub(crate) mod open;
#[cfg(feature = "video")]
#[cfg_attr(not(feature = "image"), allow(dead_code))]
mod pack_record;
mod pickle;
mod pose;
mod tensor_file;
mod text;
#[cfg(feature = "video")]
mod video;
mod video_options;
mod whole;

pub(crate) use frame_source::{
    DecodeHint, FrameSource, SourceInfo, Visitor, check_indices, visit_in_any_order,
};
#[cfg(feature = "image")]
pub use image::Image;
#[cfg(feature = "image")]
pub(crate) use image::encode_png;
pub use image_options::ImageOptions;
#[cfg(not(feature = "video"))]
pub(crate) use open::IndexStore;
pub(crate) use pickle::Pickle;
pub use pose::{Coordinates, Pose, PoseFile, PoseOptions};
pub(crate) use pose::{Detections, LabelKind, NtuName, Units, is_openpose_frame};
pub use tensor_file::save_tensors;
pub(crate) use text::read_text;
#[cfg(feature = "video")]
pub(crate) use video::IndexStore;
#[cfg(feature = "video")]
pub use video::{ColourTags, Video, VideoInfo, forward_ffmpeg_log};
pub use video_options::VideoOptions;
#[cfg(all(feature = "video", feature = "image"))]
pub(crate) use {
    image::{FrameFolder, encode_jpeg},
    pack_record::{PackRecord, PackSource},
    video::writer::{Output as VideoOutput, write_evenly},
};
