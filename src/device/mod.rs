//! Host buffers, and their way to tensors on a device.

#[allow(unsafe_code)]
mod buffer;
#[allow(unsafe_code)]
mod recycler;

pub(crate) use buffer::{BatchBuffer, HostBuffer, zeroed};
pub use recycler::Recycler;
