//! From annotation files to records.

mod ava;
mod class_folders;
mod combined;
mod hmdb51;
mod label_map;
mod list;
mod listed;
mod options;
mod poses;
mod rows;
mod something_something;
mod table;
mod writing;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use label_map::LabelMap;
pub use options::{AvaOptions, ListFormat, ListOptions};
pub use writing::write_list;

use crate::error::{Error, Result, bail, ensure};
use crate::limits::MAX_LIST_BYTES;
use crate::media::{Origin, PoseFile, read_text};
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
pub struct Dataset {
    records: Arc<dyn Records>,
    classes: Option<Arc<LabelMap>>,
}

impl Dataset {
    /// A data set from a `Vec<Record>`, or from a source of your own.
    pub fn new(records: impl Records) -> Self {
        Self { records: Arc::new(records), classes: None }
    }

    fn with_classes(self, classes: Option<LabelMap>) -> Self {
        Self { classes: classes.map(Arc::new), ..self }
    }

    /// The names of the classes, if the annotations or a label map give them.
    pub fn classes(&self) -> Option<&LabelMap> {
        self.classes.as_deref()
    }

    /// Reads a list with a path and at most one label, from 0, on each line. Paths are relative to
    /// the list's folder. Every other [`ListFormat`] that cannot be mistaken is read too.
    pub fn from_list(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_list_with(path, &ListOptions::default())
    }

    /// Like [`from_list`](Self::from_list), with options.
    pub fn from_list_with(path: impl AsRef<Path>, options: &ListOptions) -> Result<Self> {
        let path = path.as_ref();
        let format = options.format.map_or_else(|| recognise(path), |format| Ok(Some(format)))?;
        let text = || read_text(path, MAX_LIST_BYTES);
        let has_parts =
            matches!(format, None | Some(ListFormat::Poses | ListFormat::Hmdb51 | ListFormat::Table));
        let no_parts = || Error::config("this kind of list has no parts to choose from").at(path.display());
        match format {
            _ if options.part.is_some() && !has_parts => Err(no_parts()),
            Some(ListFormat::Poses) => poses::read(path, options),
            Some(ListFormat::ClassFolders) => class_folders::read(path, options),
            Some(ListFormat::Hmdb51) => hmdb51::read(path, options),
            Some(ListFormat::SomethingSomething) => something_something::read(path, &text()?, options),
            Some(ListFormat::Ava) => ava::read(path, &text()?, options),
            Some(ListFormat::Table) => table::read(path, &text()?, options),
            Some(format) => list::read(path, text()?, format, options),
            None => match text()? {
                text if options.delimiter.is_none() && table::Header::find(&text).is_some() => {
                    table::read(path, &text, options)
                }
                _ if options.part.is_some() => Err(no_parts()),
                text => list::read(path, text, ListFormat::Label, options),
            },
        }
    }

    /// Opens a [`PoseFile`](crate::PoseFile) of any kind, or a folder with one for each clip. NTU RGB+D's
    /// file names give labels, and the parts `xsub_train`, `xview_val` and so on.
    pub fn from_poses(path: impl AsRef<Path>, options: &ListOptions) -> Result<Self> {
        poses::read(path.as_ref(), options)
    }

    /// How many records there are.
    pub fn len(&self) -> usize {
        self.records.count()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The record at `index`.
    pub fn record(&self, index: usize) -> Result<Record> {
        self.check_index(index)?;
        self.unlocated_record(index).map_err(|error| self.locate(index, error))
    }

    pub(crate) fn unlocated_record(&self, index: usize) -> Result<Record> {
        self.records.record(index)
    }

    fn check_index(&self, index: usize) -> Result<()> {
        ensure!(
            index < self.len(),
            config,
            "there is no record {index}: there are {}, numbered from 0",
            self.len()
        );
        Ok(())
    }

    /// Where the record at `index` is written down: `train.txt line 212`.
    pub fn place(&self, index: usize) -> Option<String> {
        self.records.place(index)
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

/// The format of anything but a text list or table. A number's meaning is never guessed.
fn recognise(path: &Path) -> Result<Option<ListFormat>> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_hmdb51 = |path: &Path| hmdb51::split_name(path).is_some();
    if is_hmdb51(path) || (path.is_dir() && files_in(path)?.iter().any(|file| is_hmdb51(file))) {
        bail!(
            config,
            "{}: this is named like an HMDB51 split, whose numbers are parts and not labels; pass `--list-format hmdb51`, or `--list-format label`",
            path.display()
        );
    }
    if name.trim_end_matches(|c: char| c.is_ascii_digit()).len() < name.len()
        && (name.contains("trainlist0") || name.contains("testlist0"))
    {
        bail!(
            config,
            "{}: this is named like a UCF101 split, whose labels count from 1; pass `--list-format ucf101`, or `--list-format label`",
            path.display()
        );
    }
    let has_folders = || files_in(path).is_ok_and(|files| files.iter().any(|file| file.is_dir()));
    Ok(match PoseFile::is_likely(path)? {
        _ if path.is_dir() && has_folders() => Some(ListFormat::ClassFolders),
        true if Origin::from(path)
            .head(1024)
            .is_ok_and(|head| something_something::is_likely(&String::from_utf8_lossy(&head))) =>
        {
            Some(ListFormat::SomethingSomething)
        }
        true => Some(ListFormat::Poses),
        false => path.is_dir().then_some(ListFormat::ClassFolders),
    })
}

/// Where a path that a list gives leads.
fn resolve(root: &Path, written: &str, default_extension: Option<&str>) -> PathBuf {
    let mut path = root.join(written);
    // A list from Windows.
    if written.contains('\\') && !path.exists() {
        path = root.join(written.replace('\\', "/"));
    }
    if let Some(extension) = default_extension.filter(|_| path.extension().is_none() && !path.is_dir()) {
        path.as_mut_os_string().push(format!(".{extension}"));
    }
    path
}
