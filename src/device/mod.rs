//! Host buffers, and their way to tensors on a device.

#[allow(unsafe_code)]
mod batch_buffer;
#[allow(unsafe_code)]
mod buffer;
#[cfg(feature = "cuda")]
#[allow(unsafe_code)]
mod cuda;
mod finish;
mod open;
#[allow(unsafe_code)]
mod recycler;
mod upload;

pub(crate) use batch_buffer::BatchBuffer;
pub(crate) use buffer::{HostBuffer, zeroed};
pub(crate) use finish::Finish;
pub use open::open_device;
pub use recycler::Recycler;
pub(crate) use upload::Uploader;
