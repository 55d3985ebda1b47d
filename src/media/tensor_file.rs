//! Writing tensors to files that NumPy and PyTorch read.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use candle_core::{DType, Tensor, WithDType};
use npyz::WriterBuilder;

use crate::error::{Error, Result, bail};

/// Writes a file that appears whole or not at all.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    let attempt = || {
        let mut builder = tempfile::Builder::new();
        builder.prefix(".clipwick-");
        // Temporary files are private by default. Leave it to the umask, as for any other file.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let file = builder
            .tempfile_in(path.parent().unwrap_or(Path::new("")))
            .map_err(|error| unwritable(error.kind().into()))?;
        let mut writer = BufWriter::with_capacity(1 << 20, file.as_file());
        write(&mut writer)?;
        writer.flush().map_err(unwritable)?;
        drop(writer);
        file.persist(path).map(drop).map_err(|failure| unwritable(failure.error))
    };
    attempt().map_err(|error| error.at(path.display()))
}

pub(crate) fn unwritable(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound => Error::system("cannot write the file: its folder does not exist"),
        _ => Error::system(format_args!("cannot write the file: {error}")),
    }
}

/// Saves named tensors, atomically. The path's extension picks the format: `.npz` and
/// `.safetensors` hold them all, and `.npy` holds the first.
pub fn save_tensors(path: impl AsRef<Path>, tensors: &[(String, Tensor)]) -> Result<()> {
    let path = path.as_ref();
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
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
            archive.finish().map(drop).map_err(|error| unwritable(error.into()))
        }
        ("safetensors", _) => {
            let bytes = safetensors::serialize(tensors.iter().map(|(name, tensor)| (name, tensor)), None);
            file.write_all(&bytes.map_err(Error::system)?).map_err(unwritable)
        }
        ("npy", []) => bail!(config, "there is no tensor to save"),
        _ => bail!(config, "the output's name must end in .npy, .npz or .safetensors"),
    })
}

fn write_npy(file: &mut impl Write, tensor: &Tensor) -> Result<()> {
    fn write<T: WithDType + npyz::AutoSerialize>(file: &mut impl Write, tensor: &Tensor) -> Result<()> {
        let shape: Vec<u64> = tensor.dims().iter().map(|&len| len as u64).collect();
        let options = npyz::WriteOptions::<T>::new().default_dtype().shape(&shape);
        let mut writer =
            options.writer(BufWriter::with_capacity(1 << 16, file)).begin_nd().map_err(unwritable)?;
        writer.extend(tensor.flatten_all()?.to_vec1::<T>()?).map_err(unwritable)?;
        writer.finish().map_err(unwritable)
    }
    match tensor.dtype() {
        DType::U8 => write::<u8>(file, tensor),
        DType::U32 => write::<u32>(file, tensor),
        DType::I64 => write::<i64>(file, tensor),
        DType::F16 => write::<half::f16>(file, tensor),
        DType::F32 => write::<f32>(file, tensor),
        DType::F64 => write::<f64>(file, tensor),
        other => bail!(config, "NumPy has no {} type; save as .safetensors", other.as_str()),
    }
}
