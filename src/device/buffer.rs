//! The memory that pixels are rendered into, and that tensors then take over without a copy.

use candle_core::{DType, Device, Tensor};
use half::{bf16, f16};

use crate::error::{Error, Result, bail};
use crate::limits::{MAX_TENSOR_BYTES, product_within};
use crate::pixels::Values;

/// Memory for one tensor. It may hold old values, so all of it must be written.
pub(crate) struct HostBuffer {
    pub(super) shape: Vec<usize>,
    storage: Storage,
}

enum Storage {
    U8(Vec<u8>),
    F16(Vec<f16>),
    Bf16(Vec<bf16>),
    F32(Vec<f32>),
    #[cfg(feature = "cuda")]
    Pinned(super::cuda::Pinned),
}

impl HostBuffer {
    pub fn new(shape: &[usize], dtype: DType) -> Result<Self> {
        let len = checked_len(shape, dtype)?;
        let storage = match dtype {
            DType::U8 => Storage::U8(to_overwrite(len)?),
            DType::F16 => Storage::F16(to_overwrite(len)?),
            DType::BF16 => Storage::Bf16(to_overwrite(len)?),
            DType::F32 => Storage::F32(to_overwrite(len)?),
            other => bail!(
                config,
                "frames are u8, f16, bf16 or f32, not {}",
                other.as_str()
            ),
        };
        Ok(Self {
            shape: shape.to_vec(),
            storage,
        })
    }

    /// A buffer whose tensor will be on the GPU. `dtype` is one that [`new`](Self::new) takes.
    #[cfg(feature = "cuda")]
    pub(super) fn pinned(
        gpu: &std::sync::Arc<super::cuda::Gpu>,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Self> {
        let pinned = super::cuda::Pinned::new(gpu, checked_len(shape, dtype)?, dtype)?;
        Ok(Self {
            shape: shape.to_vec(),
            storage: Storage::Pinned(pinned),
        })
    }

    pub fn values(&mut self) -> Values<'_> {
        match &mut self.storage {
            Storage::U8(values) => Values::U8(values),
            Storage::F16(values) => Values::F16(values),
            Storage::Bf16(values) => Values::Bf16(values),
            Storage::F32(values) => Values::F32(values),
            #[cfg(feature = "cuda")]
            Storage::Pinned(pinned) => pinned.values(),
        }
    }

    pub fn into_tensor(self) -> Result<Tensor> {
        Ok(match self.storage {
            Storage::U8(values) => Tensor::from_vec(values, self.shape, &Device::Cpu),
            Storage::F16(values) => Tensor::from_vec(values, self.shape, &Device::Cpu),
            Storage::Bf16(values) => Tensor::from_vec(values, self.shape, &Device::Cpu),
            Storage::F32(values) => Tensor::from_vec(values, self.shape, &Device::Cpu),
            #[cfg(feature = "cuda")]
            Storage::Pinned(pinned) => return pinned.upload(&self.shape),
        }?)
    }
}

impl<'a> Values<'a> {
    /// `None` if the bytes are not aligned for the type, or frames cannot have it.
    pub fn from_bytes(bytes: &'a mut [u8], dtype: DType) -> Option<Self> {
        match dtype {
            DType::U8 => Some(Self::U8(bytes)),
            DType::F16 => bytemuck::try_cast_slice_mut(bytes).ok().map(Self::F16),
            DType::BF16 => bytemuck::try_cast_slice_mut(bytes).ok().map(Self::Bf16),
            DType::F32 => bytemuck::try_cast_slice_mut(bytes).ok().map(Self::F32),
            _ => None,
        }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::U8(values) => values,
            Self::F16(values) => bytemuck::cast_slice_mut(values),
            Self::Bf16(values) => bytemuck::cast_slice_mut(values),
            Self::F32(values) => bytemuck::cast_slice_mut(values),
        }
    }
}

fn checked_len(shape: &[usize], dtype: DType) -> Result<usize> {
    let factors = [shape, &[dtype.size_in_bytes()]].concat();
    Ok(product_within(&factors, MAX_TENSOR_BYTES, "bytes in one tensor")? / dtype.size_in_bytes())
}

/// A recycled buffer is faulted in only once, so it gets no huge pages: in a virtual machine, cold
/// ones made short runs a fifth slower.
fn to_overwrite<T: bytemuck::Pod>(len: usize) -> Result<Vec<T>> {
    super::recycler::borrow(len).map_or_else(|| zeroed(len), Ok)
}

/// Like `vec![0; len]`, but running out of memory is an error.
pub(crate) fn zeroed<T: bytemuck::Pod>(len: usize) -> Result<Vec<T>> {
    let mut values = bytemuck::try_zeroed_vec(len).map_err(|()| {
        Error::system(format_args!(
            "out of memory for {} bytes",
            len.saturating_mul(size_of::<T>())
        ))
    })?;
    prefer_huge_pages(bytemuck::cast_slice_mut(&mut values));
    Ok(values)
}

/// Faulting in fresh pages of 4 KiB costs more than rendering into them.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(bytes: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = bytes.as_ptr().align_offset(HUGE_PAGE).min(bytes.len());
    let pages = &mut bytes[skipped..];
    if pages.len() >= HUGE_PAGE {
        // SAFETY: the range is page-aligned and ours, and this advice never changes its contents.
        unsafe {
            libc::madvise(
                pages.as_mut_ptr().cast(),
                pages.len() / HUGE_PAGE * HUGE_PAGE,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: &mut [u8]) {}
