use candle_core::{Device, Tensor};

use crate::error::{Error, Result, bail};

/// The device that `name` stands for: `cpu`, `cuda`, `cuda:1` or `metal`. It is never another one.
pub fn open_device(name: &str) -> Result<Device> {
    let (kind, number) = name.split_once(':').unwrap_or((name, "0"));
    let (device, is_built_in): (fn(usize) -> _, _) =
        match (kind.to_lowercase().as_str(), number.parse::<usize>().is_ok()) {
            ("cpu", true) => return Ok(Device::Cpu),
            ("cuda", true) => (Device::new_cuda, cfg!(feature = "cuda")),
            ("metal", true) => (Device::new_metal, cfg!(feature = "metal")),
            _ => bail!(config, "unknown device `{name}`; the choices are cpu, cuda:N and metal:N"),
        };
    if !is_built_in {
        bail!(
            config,
            "this build has no support for `{name}`; build clipwick with `--features {}`",
            kind.to_lowercase()
        );
    }
    device(number.parse().unwrap_or(0)).map_err(|error| {
        Error::system(format_args!(
            "cannot use `{name}`: {}; check that this GPU exists and that its driver is loaded",
            Error::from(error)
        ))
    })
}

/// Moves tensors to one device.
pub(crate) struct Uploader {
    pub device: Device,
    #[cfg(feature = "cuda")]
    staging: super::pinned::Staging,
}

impl Uploader {
    pub fn new(device: &Device) -> Self {
        Self {
            device: device.clone(),
            #[cfg(feature = "cuda")]
            staging: Default::default(),
        }
    }

    /// The copy is ordered before this thread's later work on the device. Other threads must wait
    /// for [`publish`](Self::publish).
    pub fn upload(&self, tensor: &Tensor) -> Result<Tensor> {
        #[cfg(feature = "cuda")]
        if let Device::Cuda(device) = &self.device
            && let Some(uploaded) = self.staging.upload(tensor, device)?
        {
            return Ok(uploaded);
        }
        Ok(tensor.to_device(&self.device)?)
    }

    /// Waits for this thread's work on the device, so that any thread may use its results.
    ///
    /// candle's CUDA device gives each thread a stream of its own, so this does not wait for the
    /// trainer. cudarc frees a tensor on the stream of the thread that drops it, after that thread's
    /// own use of it.
    pub fn publish(&self) -> Result<()> {
        Ok(self.device.synchronize()?)
    }
}
