//! What the `cuda` feature adds to candle: page-locked uploads, and a kernel that finishes frames.

mod normalize;
mod pinned;

use std::sync::Mutex;

use candle_core::cuda::cudarc::driver::result::mem_pool;
use candle_core::cuda::cudarc::driver::sys::{
    CUevent_flags, CUmemPool_attribute, cuDeviceGetMemPool,
};
use candle_core::cuda::cudarc::driver::{
    CudaContext, CudaSlice, DeviceRepr, DriverError, PinnedHostSlice,
};
use candle_core::cuda::{CudaDType, CudaDevice, CudaStorage};
use candle_core::op::BackpropOp;
use candle_core::{Storage, Tensor};
pub(super) use pinned::Pinned;

use crate::error::{Error, Result};

/// A GPU, and the memory that is kept for sending batches to it.
pub(super) struct Gpu {
    device: CudaDevice,
    /// Locking pages is slow, so they are kept: a buffer for each batch that was ever under way at once.
    spares: Mutex<Vec<PinnedHostSlice<u8>>>,
    /// If they cannot be loaded, that fails only the batches that need them.
    kernels: Result<normalize::Kernels>,
}

fn failed(error: DriverError) -> Error {
    Error::system(format_args!("cannot send a batch to the GPU: {error}")).caused_by(error)
}

/// Sleeps until this thread's work on the GPU is done. A stream's own wait would spin on a core.
pub(super) fn wait_for_this_thread(device: &CudaDevice) -> Result<()> {
    let event = device
        .cuda_stream()
        .record_event(Some(CUevent_flags::CU_EVENT_BLOCKING_SYNC));
    event.and_then(|event| event.synchronize()).map_err(failed)
}

/// This also makes the device's context this thread's.
pub(super) fn wait_for_all_threads(device: &CudaDevice) -> Result<()> {
    device.cuda_stream().context().synchronize().map_err(failed)
}

pub(super) fn enter_context(device: &CudaDevice) -> Result<()> {
    device
        .cuda_stream()
        .context()
        .bind_to_thread()
        .map_err(failed)
}

/// By default the process's pool gives back what is free at every wait, so each batch would map its
/// memory again. Now it keeps its peak, as PyTorch's allocator does.
fn keep_freed_memory(context: &CudaContext) -> Result<(), DriverError> {
    context.bind_to_thread()?;
    let mut pool = std::ptr::null_mut();
    let mut everything = u64::MAX;
    let threshold = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
    // SAFETY: the device is live, its pool is the driver's own, and the threshold is a `cuuint64_t`.
    unsafe {
        cuDeviceGetMemPool(&mut pool, context.cu_device()).result()?;
        mem_pool::set_attribute(pool, threshold, (&raw mut everything).cast())
    }
}

impl Gpu {
    pub fn new(device: &CudaDevice) -> Self {
        // A GPU with no memory pools is only slower.
        _ = keep_freed_memory(device.cuda_stream().context());
        Self {
            device: device.clone(),
            spares: Mutex::default(),
            kernels: normalize::Kernels::load(device),
        }
    }

    /// # Safety
    /// The values are arbitrary, so all must be written before any is read.
    unsafe fn allocate<T: DeviceRepr>(&self, len: usize) -> Result<CudaSlice<T>> {
        // SAFETY: the caller's promise.
        unsafe { self.device.cuda_stream().alloc(len) }.map_err(failed)
    }

    fn tensor<T: CudaDType>(&self, values: CudaSlice<T>, shape: &[usize]) -> Tensor {
        let storage = Storage::Cuda(CudaStorage::wrap_cuda_slice(values, self.device.clone()));
        Tensor::from_storage(storage, shape, BackpropOp::none(), false)
    }
}
