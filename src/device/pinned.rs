//! Uploads through page-locked memory, which the GPU's copy engine reads while its cores compute.

use std::sync::{Mutex, PoisonError};

use candle_core::cuda::cudarc::driver::{DeviceRepr, PinnedHostSlice};
use candle_core::cuda::{CudaDType, CudaDevice, CudaStorage};
use candle_core::op::BackpropOp;
use candle_core::{CpuStorage, Storage, Tensor};

use crate::error::{Error, Result};

/// Each chunk is copied into its buffer while the one before it crosses the bus.
const CHUNK_BYTES: usize = 8 << 20;
/// Below this, the driver's own staging is as fast.
const MIN_BYTES: usize = 256 << 10;

/// Spare pairs of buffers. Locking pages is slow, so they are kept: one pair for each worker at most.
#[derive(Default)]
pub(super) struct Staging(Mutex<Vec<[PinnedHostSlice<u8>; 2]>>);

fn failed(error: impl std::fmt::Display) -> Error {
    Error::system(format_args!("cannot copy a batch to the GPU: {error}"))
}

impl Staging {
    /// The tensor on the device, unless it is small, strided or of a type that frames never have.
    pub fn upload(&self, tensor: &Tensor, device: &CudaDevice) -> Result<Option<Tensor>> {
        let (storage, layout) = tensor.storage_and_layout();
        let is_large = tensor.elem_count() * tensor.dtype().size_in_bytes() >= MIN_BYTES;
        let (Storage::Cpu(storage), Some((start, end)), true) =
            (&*storage, layout.contiguous_offsets(), is_large)
        else {
            return Ok(None);
        };
        let uploaded = match storage {
            CpuStorage::U8(values) => self.copy(&values[start..end], device),
            CpuStorage::F16(values) => self.copy(&values[start..end], device),
            CpuStorage::BF16(values) => self.copy(&values[start..end], device),
            CpuStorage::F32(values) => self.copy(&values[start..end], device),
            _ => return Ok(None),
        }?;
        Ok(Some(Tensor::from_storage(Storage::Cuda(uploaded), tensor.shape(), BackpropOp::none(), false)))
    }

    fn copy<T: CudaDType + DeviceRepr + bytemuck::Pod>(
        &self,
        values: &[T],
        device: &CudaDevice,
    ) -> Result<CudaStorage> {
        let (stream, spares) =
            (device.cuda_stream(), || self.0.lock().unwrap_or_else(PoisonError::into_inner));
        // SAFETY: any bytes are valid in these buffers, and only bytes that were written are read.
        let lock_pages = || unsafe { stream.context().alloc_pinned::<u8>(CHUNK_BYTES) }.map_err(failed);
        let spare = spares().pop();
        let mut buffers = spare.map_or_else(|| Ok::<_, Error>([lock_pages()?, lock_pages()?]), Ok)?;
        // SAFETY: the copies below write all of it.
        let mut target = unsafe { stream.alloc::<T>(values.len()) }.map_err(failed)?;

        let chunk_len = CHUNK_BYTES / size_of::<T>();
        let copied = values.chunks(chunk_len).enumerate().try_for_each(|(number, chunk)| {
            let staged: &mut [T] =
                &mut bytemuck::cast_slice_mut(buffers[number % 2].as_mut_slice()?)[..chunk.len()];
            staged.copy_from_slice(chunk);
            // The chunk before this one must have left the other buffer before the next overwrites it.
            stream.synchronize()?;
            stream.memcpy_htod(
                &*staged,
                &mut target.slice_mut(number * chunk_len..number * chunk_len + chunk.len()),
            )
        });
        let finished = stream.synchronize();
        copied.and(finished).map_err(failed)?;
        spares().push(buffers);
        Ok(CudaStorage::wrap_cuda_slice(target, device.clone()))
    }
}
