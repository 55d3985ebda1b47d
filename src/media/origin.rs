use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Error, Result, ensure};
use crate::place::Place;

/// Where a file's bytes are. Paths and byte vectors convert to it.
#[derive(Clone)]
#[non_exhaustive]
pub enum Origin {
    /// A local file. It is never taken for a URL, whatever characters it holds.
    Path(PathBuf),
    /// A whole file in memory.
    Bytes(Arc<[u8]>),
}

pub(crate) trait ReadSeek: Read + Seek + Send {}

impl<T: Read + Seek + Send> ReadSeek for T {}

impl Origin {
    /// A reader at the first byte, and the length.
    pub(crate) fn open(&self) -> Result<(Box<dyn ReadSeek>, u64)> {
        let (reader, len): (Box<dyn ReadSeek>, u64) = match self {
            Self::Bytes(bytes) => (Box::new(Cursor::new(bytes.clone())), bytes.len() as u64),
            Self::Path(path) => {
                // Ask first: opening a named pipe would wait for a writer.
                let metadata = path.metadata().map_err(unreadable)?;
                ensure!(!metadata.is_dir(), bad_sample, "this is a folder, not a file");
                ensure!(metadata.is_file(), bad_sample, "this is not a regular file");
                (Box::new(File::open(path).map_err(unreadable)?), metadata.len())
            }
        };
        ensure!(len > 0, bad_sample, "the file is empty");
        Ok((reader, len))
    }

    /// Up to `len` bytes from the start.
    pub(crate) fn head(&self, len: u64) -> Result<Vec<u8>> {
        let mut head = Vec::with_capacity(len as usize);
        self.open()?.0.take(len).read_to_end(&mut head).map_err(unreadable)?;
        Ok(head)
    }

    /// The whole file, if it has at most `limit` bytes.
    pub(crate) fn read(&self, limit: u64) -> Result<Vec<u8>> {
        let (mut reader, len) = self.open()?;
        ensure!(len <= limit, bad_sample, "the file has {len} bytes, which is past the limit of {limit}");
        let mut bytes = crate::device::zeroed(len as usize)?;
        reader.read_exact(&mut bytes).map_err(unreadable)?;
        Ok(bytes)
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) => Some(path),
            Self::Bytes(_) => None,
        }
    }
}

/// What is at the path, if anything that could be read. The machine's faults are not taken for absence.
pub(crate) fn if_present(path: &Path) -> Result<Option<std::fs::Metadata>> {
    match path.metadata().map_err(unreadable) {
        Err(error) if error.is_system() => Err(error.at(path.display())),
        found => Ok(found.ok()),
    }
}

/// Blames the file only for what is its own fault. Anything else, such as an I/O error or too many open
/// files, would strike a good file too.
pub(crate) fn unreadable(error: io::Error) -> Error {
    use io::ErrorKind::*;
    let message = format!("cannot read the file: {error}");
    let blamed = match error.kind() {
        NotFound => Error::bad_sample("no such file"),
        NotADirectory | IsADirectory | PermissionDenied | InvalidFilename | InvalidInput | InvalidData
        | UnexpectedEof => Error::bad_sample(message),
        _ if error.raw_os_error() == Some(libc::ELOOP) => Error::bad_sample(message),
        _ => Error::system(message),
    };
    blamed.caused_by(error)
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.display().fmt(f),
            Self::Bytes(bytes) => write!(f, "{} bytes in memory", bytes.len()),
        }
    }
}

impl From<&Origin> for Place {
    fn from(origin: &Origin) -> Self {
        origin.path().map_or_else(|| origin.to_string().into(), Self::from)
    }
}

impl From<Origin> for Place {
    fn from(origin: Origin) -> Self {
        Self::from(&origin)
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<Vec<u8>> for Origin {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes.into())
    }
}

macro_rules! from_paths {
    ($($path:ty),+) => {$(
        impl From<$path> for Origin {
            fn from(path: $path) -> Self {
                Self::Path(path.into())
            }
        }
    )+};
}

from_paths!(PathBuf, &PathBuf, &Path, String, &String, &str);
