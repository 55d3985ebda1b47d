//! Writing tensors to files that NumPy and PyTorch read.

use std::io::Write;
use std::path::Path;

use candle_core::{DType, Tensor};

use crate::error::{Error, Result, bail};
use crate::storage::{unwritable, write_atomically};

/// Saves named tensors, atomically. The path's extension picks the format: `.npz` and
/// `.safetensors` hold them all, and `.npy` holds the first.
pub fn save_tensors(path: impl AsRef<Path>, tensors: &[(String, Tensor)]) -> Result<()> {
    let path = path.as_ref();
    let extension = path
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    write_atomically(path, |file| match (extension.as_str(), tensors) {
        ("npy", [(_, first), ..]) => write_npy(file, first),
        ("npz", _) => {
            let mut archive = zip::ZipWriter::new(file);
            let options = zip::write::SimpleFileOptions::default().large_file(true);
            for (name, tensor) in tensors {
                archive
                    .start_file(format!("{name}.npy"), options)
                    .map_err(|error| unwritable(error.into()))?;
                write_npy(&mut archive, tensor)?;
            }
            archive
                .finish()
                .map(drop)
                .map_err(|error| unwritable(error.into()))
        }
        ("safetensors", _) => {
            let bytes =
                safetensors::serialize(tensors.iter().map(|(name, tensor)| (name, tensor)), None);
            file.write_all(&bytes.map_err(Error::system)?)
                .map_err(unwritable)
        }
        ("npy", []) => bail!(config, "there is no tensor to save"),
        _ => bail!(
            config,
            "the output's name must end in .npy, .npz or .safetensors"
        ),
    })
}

/// Written here because candle's writer is unbuffered, and candle cannot read what `npyz` writes.
fn write_npy(file: &mut impl Write, tensor: &Tensor) -> Result<()> {
    let number = match tensor.dtype() {
        DType::U8 => "|u1",
        DType::U32 => "<u4",
        DType::I64 => "<i8",
        DType::F16 => "<f2",
        DType::F32 => "<f4",
        DType::F64 => "<f8",
        other => bail!(
            config,
            "NumPy has no {} type; save as .safetensors",
            other.as_str()
        ),
    };
    let shape: String = tensor.dims().iter().map(|len| format!("{len},")).collect();
    let header = format!("{{'descr': '{number}', 'fortran_order': False, 'shape': ({shape}), }}");
    // With the ten bytes before it, the header and its line end fill a multiple of 64.
    let len = (10 + header.len() + 1).next_multiple_of(64) - 10;
    let header = format!("{header:width$}\n", width = len - 1);
    let parts = [
        b"\x93NUMPY\x01\x00",
        &(len as u16).to_le_bytes()[..],
        header.as_bytes(),
        &safetensors::View::data(&tensor),
    ];
    parts
        .into_iter()
        .try_for_each(|part| file.write_all(part))
        .map_err(unwritable)
}
