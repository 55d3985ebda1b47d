use std::ptr::NonNull;
use std::sync::{Arc, PoisonError};

use candle_core::cuda::CudaDType;
use candle_core::cuda::cudarc::driver::{DeviceRepr, PinnedHostSlice};
use candle_core::{DType, Tensor};

use super::{Gpu, failed, wait_for_this_thread};
use crate::error::Result;
use crate::pixels::Values;

/// Buffers grow in steps of this, so that batches of nearly one size share them.
const GRAIN: usize = 2 << 20;

/// Page-locked memory to render a batch into. The GPU's copy engine reads it while its cores compute.
pub(in crate::device) struct Pinned {
    gpu: Arc<Gpu>,
    /// Present until this is dropped.
    buffer: Option<PinnedHostSlice<u8>>,
    bytes: NonNull<[u8]>,
    dtype: DType,
}

// SAFETY: `bytes` points into `buffer`, and is used only through `&mut self`.
unsafe impl Send for Pinned {}
// SAFETY: as above.
unsafe impl Sync for Pinned {}

impl Pinned {
    /// Room for `len` values of a type that frames can have. It may hold old values.
    pub fn new(gpu: &Arc<Gpu>, len: usize, dtype: DType) -> Result<Self> {
        let needed = len * dtype.size_in_bytes();
        let spare = gpu
            .spares
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .pop();
        let mut buffer = match spare.filter(|spare| spare.len() >= needed) {
            Some(spare) => spare,
            // SAFETY: any bytes are valid numbers. cudarc's default flag, write-combined, would make
            // the kernel's scattered writes slow.
            None => unsafe {
                gpu.device
                    .cuda_stream()
                    .context()
                    .alloc_pinned_with_flags(needed.max(1).next_multiple_of(GRAIN), 0)
            }
            .map_err(failed)?,
        };
        let bytes = NonNull::from(&mut buffer.as_mut_slice().map_err(failed)?[..needed]);
        Ok(Self {
            gpu: Arc::clone(gpu),
            buffer: Some(buffer),
            bytes,
            dtype,
        })
    }

    pub fn values(&mut self) -> Values<'_> {
        // SAFETY: `self` owns the buffer, and no copy from it is under way outside `upload`.
        let bytes = unsafe { self.bytes.as_mut() };
        match self.dtype {
            DType::F16 => Values::F16(bytemuck::cast_slice_mut(bytes)),
            DType::BF16 => Values::Bf16(bytemuck::cast_slice_mut(bytes)),
            DType::F32 => Values::F32(bytemuck::cast_slice_mut(bytes)),
            _ => Values::U8(bytes),
        }
    }

    pub fn upload(mut self, shape: &[usize]) -> Result<Tensor> {
        let gpu = Arc::clone(&self.gpu);
        match self.values() {
            Values::U8(values) => gpu.copy(values, shape),
            Values::F16(values) => gpu.copy(values, shape),
            Values::Bf16(values) => gpu.copy(values, shape),
            Values::F32(values) => gpu.copy(values, shape),
        }
    }
}

impl Gpu {
    /// Returns once the GPU has read all of `values`, so that they may be overwritten.
    fn copy<T: CudaDType + DeviceRepr>(&self, values: &[T], shape: &[usize]) -> Result<Tensor> {
        // SAFETY: the copy writes all of it.
        let mut target = unsafe { self.allocate(values.len()) }?;
        self.device
            .cuda_stream()
            .memcpy_htod(values, &mut target)
            .map_err(failed)?;
        wait_for_this_thread(&self.device)?;
        Ok(self.tensor(target, shape))
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.gpu
            .spares
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(self.buffer.take());
    }
}
