//! From annotation files to records.

mod list;
mod poses;
mod rows;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use list::ListOptions;

use crate::error::{Error, Result};
use crate::sample::Record;

/// Numbered records. Implement it for a source of your own, and pass that to [`Dataset::new`].
pub trait Records: Send + Sync + 'static {
    /// How many records there are.
    fn count(&self) -> usize;

    /// The record at `index`, which is below the count. Workers call this at the same time.
    fn record(&self, index: usize) -> Result<Record>;

    /// Where the record is written down, for messages: `train.txt line 212`.
    fn place(&self, index: usize) -> Option<String> {
        Some(format!("record {index}"))
    }
}

impl Records for Vec<Record> {
    fn count(&self) -> usize {
        self.len()
    }

    fn record(&self, index: usize) -> Result<Record> {
        Ok(self[index].clone())
    }
}

/// The records to load. Cloning is cheap, and all workers share one copy.
#[derive(Clone)]
pub struct Dataset(Arc<dyn Records>);

impl Dataset {
    /// A data set from a `Vec<Record>`, or from a source of your own.
    pub fn new(records: impl Records) -> Self {
        Self(Arc::new(records))
    }

    /// Reads a list with a path and at most one label, from 0, on each line. Paths are relative to
    /// the list's folder.
    pub fn from_list(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_list_with(path, &ListOptions::default())
    }

    /// Like [`from_list`](Self::from_list), with options.
    pub fn from_list_with(path: impl AsRef<Path>, options: &ListOptions) -> Result<Self> {
        let path = path.as_ref();
        if crate::PoseFile::is_likely(path) {
            poses::read(path, options)
        } else {
            list::List::read(path, options).map(Self::new)
        }
    }

    /// Opens a [`PoseFile`](crate::PoseFile) of any kind, or a folder with one for each clip. NTU RGB+D's
    /// file names give labels, and the parts `xsub_train`, `xview_val` and so on.
    pub fn from_poses(path: impl AsRef<Path>, options: &ListOptions) -> Result<Self> {
        poses::read(path.as_ref(), options)
    }

    /// How many records there are.
    pub fn len(&self) -> usize {
        self.0.count()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The record at `index`.
    pub fn record(&self, index: usize) -> Result<Record> {
        let count = self.len();
        crate::error::ensure!(
            index < count,
            config,
            "there is no record {index}: there are {count}, numbered from 0"
        );
        self.0.record(index).map_err(|error| self.locate(index, error))
    }

    /// Where the record at `index` is written down: `train.txt line 212`.
    pub fn place(&self, index: usize) -> Option<String> {
        self.0.place(index)
    }

    pub(crate) fn locate(&self, index: usize, error: Error) -> Error {
        self.place(index).into_iter().fold(error, Error::at)
    }
}

impl std::fmt::Debug for Dataset {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Dataset({} records)", self.len())
    }
}

/// What a folder holds, sorted by name, without hidden files.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let files = folder
        .read_dir()
        .and_then(|files| files.map(|file| Ok(file?.path())).collect::<std::io::Result<Vec<_>>>());
    let mut files = files.map_err(|error| {
        Error::config(format_args!("cannot read the folder: {error}")).at(folder.display())
    })?;
    files.retain(|file| !file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")));
    files.sort();
    Ok(files)
}
