//! What the `cuda` feature adds to candle: page-locked uploads, and a kernel that finishes frames.
//!
//! # Note: streams
//!
//! candle's default CUDA device gives each thread a stream of its own, so a worker's copies and
//! kernels overlap with the trainer's. Nothing orders them before the trainer's use of a batch, so
//! the worker waits for its stream before it hands one over. cudarc frees a tensor on the stream of
//! the thread that drops it, and so after that thread's own use of it.

mod finish;
mod pinned;
mod pool;

use std::sync::{Mutex, OnceLock};

use candle_core::cuda::cudarc::driver::sys::CUevent_flags;
use candle_core::cuda::cudarc::driver::{CudaSlice, DeviceRepr, DriverError, PinnedHostSlice};
use candle_core::cuda::{CudaDType, CudaDevice, CudaStorage};
use candle_core::op::BackpropOp;
use candle_core::{Storage, Tensor};
pub(super) use pinned::Pinned;
use pool::Pool;

use crate::error::{Error, Result};

/// A GPU, and the memory that is kept for sending batches to it.
pub(super) struct Gpu {
    device: CudaDevice,
    /// `None` on a GPU that has no memory pools.
    pool: OnceLock<Option<Pool>>,
    /// Locking pages is slow, so they are kept: a buffer for each batch that was ever under way at once.
    spares: Mutex<Vec<PinnedHostSlice<u8>>>,
}

fn failed(error: DriverError) -> Error {
    Error::system(format_args!("cannot send a batch to the GPU: {error}"))
}

impl Gpu {
    pub fn new(device: &CudaDevice) -> Self {
        Self { device: device.clone(), pool: OnceLock::new(), spares: Mutex::default() }
    }

    /// Sleeps until this thread's work on the GPU is done. A stream's own wait would spin on a core.
    pub fn wait(&self) -> Result<()> {
        let event = self.device.cuda_stream().record_event(Some(CUevent_flags::CU_EVENT_BLOCKING_SYNC));
        event.and_then(|event| event.synchronize()).map_err(failed)
    }

    /// # Safety
    /// The values are arbitrary, so all must be written before any is read.
    unsafe fn allocate<T: DeviceRepr>(&self, len: usize) -> Result<CudaSlice<T>> {
        let stream = self.device.cuda_stream();
        // SAFETY: the caller's promise.
        unsafe {
            match self.pool.get_or_init(|| Pool::new(stream.context()).ok()) {
                Some(pool) => pool.allocate(&stream, len),
                None => stream.alloc(len),
            }
        }
        .map_err(failed)
    }

    fn tensor<T: CudaDType>(&self, values: CudaSlice<T>, shape: &[usize]) -> Tensor {
        let storage = Storage::Cuda(CudaStorage::wrap_cuda_slice(values, self.device.clone()));
        Tensor::from_storage(storage, shape, BackpropOp::none(), false)
    }
}
