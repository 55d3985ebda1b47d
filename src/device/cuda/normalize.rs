//! [`DeviceNormalize`] as one kernel. In candle operations it is four passes over the batch, three of them in f32.

use std::sync::{LazyLock, Mutex, PoisonError};

use candle_core::cuda::cudarc::driver::{
    CudaFunction, CudaSlice, DeviceRepr, LaunchConfig, PushKernelArg,
};
use candle_core::cuda::cudarc::nvrtc::compile_ptx;
use candle_core::cuda::{CudaDType, CudaDevice};
use candle_core::{DType, Storage, Tensor};

use super::super::DeviceNormalize;
use super::{Gpu, failed};
use crate::error::{Error, Result};

/// `GROUP` in the kernel.
const VALUES_PER_THREAD: usize = 8;

static PTX: LazyLock<Result<String>> = LazyLock::new(|| {
    let ptx = compile_ptx(include_str!("normalize.cu"));
    Ok(ptx
        .map_err(|error| Error::system(format_args!("NVRTC cannot compile a kernel: {error}")))?
        .to_src())
});

/// The kernel, for each type of result.
pub(super) struct Kernels {
    f16: CudaFunction,
    bf16: CudaFunction,
    f32: CudaFunction,
}

impl Kernels {
    /// The device keeps the module, so it is loaded once however many pipelines there are.
    pub fn load(device: &CudaDevice) -> Result<Self> {
        // Two threads that both miss candle's cache each load the module, and the second replaces
        // the first, which is then unloaded while its kernel may be running.
        static LOADING: Mutex<()> = Mutex::new(());
        let _turn = LOADING.lock().unwrap_or_else(PoisonError::into_inner);
        let ptx = PTX.as_ref().map_err(Error::clone)?;
        let load = |name| -> Result<CudaFunction> {
            Ok(device
                .get_or_load_custom_func(name, "clipwick_finish", ptx)?
                .into_cuda_function())
        };
        Ok(Self {
            f16: load("finish_f16")?,
            bf16: load("finish_bf16")?,
            f32: load("finish_f32")?,
        })
    }
}

impl Gpu {
    /// The finished values, unless `levels` is a view that the kernel cannot read.
    pub fn normalize(
        &self,
        normalize: &DeviceNormalize,
        levels: &Tensor,
    ) -> Result<Option<Tensor>> {
        let (storage, layout) = levels.storage_and_layout();
        let (Storage::Cuda(storage), Some((0, _))) = (&*storage, layout.contiguous_offsets())
        else {
            return Ok(None);
        };
        let bytes = storage.as_cuda_slice()?;
        let shape = levels.dims();
        let kernels = self.kernels.as_ref().map_err(Error::clone)?;
        match normalize.dtype {
            DType::F16 => self
                .launch::<half::f16>(&kernels.f16, normalize, bytes, shape)
                .map(Some),
            DType::BF16 => self
                .launch::<half::bf16>(&kernels.bf16, normalize, bytes, shape)
                .map(Some),
            DType::F32 => self
                .launch::<f32>(&kernels.f32, normalize, bytes, shape)
                .map(Some),
            _ => Ok(None),
        }
    }

    fn launch<T: CudaDType + DeviceRepr>(
        &self,
        kernel: &CudaFunction,
        normalize: &DeviceNormalize,
        levels: &CudaSlice<u8>,
        shape: &[usize],
    ) -> Result<Tensor> {
        let len = shape.iter().product();
        let maps = self.device.clone_htod(normalize.maps.as_flattened())?;
        let lens = [
            len,
            normalize.sample_len(len)?,
            normalize.channels,
            normalize.run,
        ]
        .map(|len| len as u64);
        // SAFETY: the kernel writes all of it.
        let mut values = unsafe { self.allocate::<T>(len) }?;

        let stream = self.device.cuda_stream();
        let mut launch = stream.launch_builder(kernel);
        launch.arg(levels).arg(&maps).arg(&mut values);
        for len in lens.iter() {
            launch.arg(len);
        }
        // A tensor is at most 16 GiB, so its threads can be counted in 32 bits.
        let threads = LaunchConfig::for_num_elems(len.div_ceil(VALUES_PER_THREAD) as u32);
        // SAFETY: the arguments are the kernel's, in order. Both slices hold `len` values, and
        // `sample_len` has checked that `maps` has an entry for each.
        unsafe { launch.launch(threads) }.map_err(failed)?;
        Ok(self.tensor(values, shape))
    }
}
