use candle_core::Device;

use crate::error::{Error, Result, bail};

/// The device that `name` stands for: `cpu`, `cuda`, `cuda:1` or `metal`. It is never another one.
pub fn open_device(name: &str) -> Result<Device> {
    let (kind, number) = name.split_once(':').unwrap_or((name, "0"));
    let (device, is_built_in): (fn(usize) -> _, _) = match (
        kind.to_lowercase().as_str(),
        number.parse::<usize>().is_ok(),
    ) {
        ("cpu", true) => return Ok(Device::Cpu),
        ("cuda", true) => (Device::new_cuda, cfg!(feature = "cuda")),
        ("metal", true) => (Device::new_metal, cfg!(feature = "metal")),
        _ => bail!(
            config,
            "unknown device `{name}`; the choices are cpu, cuda:N and metal:N"
        ),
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
