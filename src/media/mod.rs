//! Files in and out.

mod array;
mod frame_source;
mod origin;
mod pickle;
mod pose;
mod tensor_file;
mod text;
#[cfg(feature = "video")]
mod video;
mod video_options;

pub(crate) use frame_source::{FrameSource, Visitor, check_indices, visit_in_any_order};
pub use origin::Origin;
pub(crate) use pose::{Detections, NtuName, is_openpose_frame};
pub use pose::{Pose, PoseFile, PoseOptions};
pub use tensor_file::{save_tensors, write_atomically};
pub(crate) use text::read_text;
#[cfg(feature = "video")]
pub use video::{ColourTags, Video, VideoInfo};
pub use video_options::VideoOptions;
