//! Host buffers, and their way to tensors on a device.

#[allow(unsafe_code)]
mod batch_buffer;
#[allow(unsafe_code)]
mod buffer;
#[cfg(feature = "cuda")]
#[allow(unsafe_code)]
mod cuda;
mod normalize;
mod open;
#[allow(unsafe_code)]
mod recycler;
mod streams;
mod upload;

pub(crate) use batch_buffer::BatchBuffer;
pub(crate) use buffer::{HostBuffer, zeroed};
pub(crate) use normalize::DeviceNormalize;
pub use open::open_device;
pub use recycler::Recycler;
pub(crate) use streams::{Users, publish, wait_for_all_threads};
pub(crate) use upload::Uploader;
