use candle_core::{DType, Device, Tensor};

use super::{DeviceNormalize, HostBuffer};
use crate::error::Result;

/// Delivers tensors on one device. Without one, it leaves each tensor where it is.
#[derive(Clone, Default)]
pub(crate) struct Uploader {
    device: Option<Device>,
    #[cfg(feature = "cuda")]
    gpu: Option<std::sync::Arc<super::cuda::Gpu>>,
}

impl Uploader {
    pub fn to(device: &Device) -> Self {
        Self {
            device: Some(device.clone()),
            #[cfg(feature = "cuda")]
            gpu: device
                .as_cuda_device()
                .ok()
                .map(|device| super::cuda::Gpu::new(device).into()),
        }
    }

    /// Whether tensors have a bus to cross.
    pub fn is_remote(&self) -> bool {
        self.device.as_ref().is_some_and(|device| !device.is_cpu())
    }

    /// The memory from which a batch reaches the device soonest.
    pub(super) fn buffer(&self, shape: &[usize], dtype: DType) -> Result<HostBuffer> {
        #[cfg(feature = "cuda")]
        if let Some(gpu) = &self.gpu {
            return HostBuffer::pinned(gpu, shape, dtype);
        }
        HostBuffer::new(shape, dtype)
    }

    /// The copy is ordered before this thread's later work on the device. Other threads must wait
    /// for [`publish`](super::publish).
    pub fn upload(&self, tensor: &Tensor) -> Result<Tensor> {
        Ok(tensor.to_device(self.device.as_ref().unwrap_or(tensor.device()))?)
    }

    /// The values of uploaded levels.
    pub fn normalize(&self, normalize: &DeviceNormalize, levels: &Tensor) -> Result<Tensor> {
        #[cfg(feature = "cuda")]
        if let Some(gpu) = &self.gpu
            && let Some(values) = gpu.normalize(normalize, levels)?
        {
            return Ok(values);
        }
        normalize.apply(levels)
    }

    /// Waits for whatever this thread has queued on the device.
    pub fn wait(&self) -> Result<()> {
        self.device
            .iter()
            .try_for_each(super::streams::wait_for_this_thread)
    }
}
