use std::sync::Arc;

use candle_core::cuda::cudarc::driver::result::mem_pool;
use candle_core::cuda::cudarc::driver::{CudaContext, CudaSlice, CudaStream, DriverError, sys};

/// Device memory that stays mapped between batches. CUDA's default pool gives back what is free at
/// every wait, so each batch would map its memory again.
pub(super) struct Pool {
    raw: sys::CUmemoryPool,
    context: Arc<CudaContext>,
}

// SAFETY: the driver's pool functions may be called from any thread.
unsafe impl Send for Pool {}
// SAFETY: as above.
unsafe impl Sync for Pool {}

impl Pool {
    pub fn new(context: &Arc<CudaContext>) -> Result<Self, DriverError> {
        context.bind_to_thread()?;
        let location = [sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE as i32, context.ordinal() as i32];
        let mut keep_everything = u64::MAX;
        // SAFETY: zero is the default of every property. A location is its type and then its number
        // in every CUDA, though the fields' names vary. The threshold is a `cuuint64_t`.
        unsafe {
            let properties = sys::CUmemPoolProps {
                allocType: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
                location: std::mem::transmute::<[i32; 2], sys::CUmemLocation>(location),
                ..std::mem::zeroed()
            };
            let pool = Self { raw: mem_pool::create(&properties)?, context: context.clone() };
            let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
            mem_pool::set_attribute(pool.raw, threshold, (&raw mut keep_everything).cast())?;
            Ok(pool)
        }
    }

    /// # Safety
    /// The values are arbitrary, so all must be written before any is read.
    pub unsafe fn allocate<T>(
        &self,
        stream: &Arc<CudaStream>,
        len: usize,
    ) -> Result<CudaSlice<T>, DriverError> {
        self.context.bind_to_thread()?;
        // SAFETY: the pool and the stream are live. A slice is freed with `cuMemFreeAsync`, which
        // gives its memory back to the pool that it came from.
        unsafe {
            let address = mem_pool::alloc_async(self.raw, len * size_of::<T>(), stream.cu_stream())?;
            Ok(stream.upgrade_device_ptr(address, len))
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: the pool is ours. The driver keeps it until the last tensor from it is freed.
        _ = self.context.bind_to_thread().and_then(|()| unsafe { mem_pool::destroy(self.raw) });
    }
}
