//! Host buffers, and their way to tensors on a device.

#[allow(unsafe_code)]
mod buffer;
mod finish;
#[cfg(feature = "cuda")]
#[allow(unsafe_code)]
mod pinned;
#[allow(unsafe_code)]
mod recycler;
mod upload;

pub(crate) use buffer::{BatchBuffer, HostBuffer, zeroed};
pub(crate) use finish::Finish;
pub use recycler::Recycler;
pub(crate) use upload::Uploader;
pub use upload::open_device;
