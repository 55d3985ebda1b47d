use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::local::LocalFile;
use super::{ByteSource, OpenFile};
use crate::error::{Result, ensure};
use crate::place::Place;

/// Where a file's bytes are. Paths and byte vectors convert to it.
#[derive(Clone)]
#[non_exhaustive]
pub enum Origin {
    /// A local file. It is never taken for a URL, whatever characters it holds.
    Path(PathBuf),
    /// A whole file in memory.
    Bytes(Arc<[u8]>),
    /// Storage of the program's own, and the name that messages give it.
    Custom(Arc<str>, Arc<dyn ByteSource>),
}

impl Origin {
    /// Bytes from storage of your own, under a name for messages.
    pub fn custom(name: &str, source: impl ByteSource) -> Self {
        Self::Custom(name.into(), Arc::new(source))
    }

    /// The one place where a name becomes bytes.
    pub(crate) fn open(&self) -> Result<OpenFile> {
        let source: Arc<dyn ByteSource> = match self {
            Self::Path(path) => Arc::new(LocalFile::open(path)?),
            Self::Bytes(bytes) => Arc::new(bytes.clone()),
            Self::Custom(_, source) => source.clone(),
        };
        ensure!(source.byte_len() > 0, bad_sample, "the file is empty");
        Ok(OpenFile::new(source))
    }

    /// Up to `len` bytes from the start.
    pub(crate) fn head(&self, len: u64) -> Result<Vec<u8>> {
        let file = self.open()?;
        file.read_range(0..len.min(file.len()))
    }

    /// The whole file, if it has at most `limit` bytes.
    pub(crate) fn read(&self, limit: u64) -> Result<Vec<u8>> {
        let file = self.open()?;
        let len = file.len();
        ensure!(
            len <= limit,
            bad_sample,
            "the file has {len} bytes, which is past the limit of {limit}"
        );
        file.read_range(0..len)
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) => Some(path),
            Self::Bytes(_) | Self::Custom(..) => None,
        }
    }

    /// The path, if it is that of a folder.
    pub(crate) fn folder(&self) -> Result<Option<&Path>> {
        match self.path() {
            Some(path) if super::is_folder(path)? => Ok(Some(path)),
            _ => Ok(None),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.display().fmt(f),
            Self::Bytes(bytes) => write!(f, "{} bytes in memory", bytes.len()),
            Self::Custom(name, _) => f.write_str(name),
        }
    }
}

impl From<&Origin> for Place {
    fn from(origin: &Origin) -> Self {
        origin
            .path()
            .map_or_else(|| origin.to_string().into(), Self::from)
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
