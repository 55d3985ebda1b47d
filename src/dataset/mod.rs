//! From annotation files to records.

mod ava;
mod class_folders;
mod combined;
mod exclude;
mod files;
mod hmdb51;
mod label_file;
mod label_map;
mod list;
mod listed;
mod numbering;
mod options;
mod poses;
mod reading;
mod rows;
mod sheet;
mod something_something;
mod splits;
mod table;
mod title;
pub(crate) mod written;

use std::path::{Path, PathBuf};
use std::sync::Arc;

#[cfg(all(feature = "video", feature = "image"))]
pub(crate) use files::FileKind;
use files::files_in;
pub use label_map::{LabelMap, Numbering};
pub(crate) use numbering::{ListSource, shared_by};
pub use options::{AvaOptions, ListFormat, ListOptions};
use sheet::SourceRow;
pub use written::{check_writable, write_list};

use crate::error::{Error, Result, bail, ensure};
use crate::place::Place;
use crate::sample::Record;
use crate::storage::{check_output, if_present};

/// Numbered records. Implement it for a source of your own, and pass that to [`Dataset::new`]. Records
/// are made on demand, so a database or a formula needs no list in memory.
///
/// ```
/// use clipwick::{Dataset, Label, Record, Records, Result};
///
/// /// Ten takes of each of three actions.
/// struct Takes;
///
/// impl Records for Takes {
///     fn count(&self) -> usize {
///         30
///     }
///
///     fn record(&self, index: usize) -> Result<Record> {
///         let action = index as u32 / 10;
///         Ok(Record::from(format!("action{action}/take{}.mp4", index % 10)).label(action))
///     }
/// }
///
/// let record = Dataset::new(Takes).record(21)?;
/// assert_eq!(record.input.to_string(), "action2/take1.mp4");
/// assert_eq!(record.label, Some(Label::Class(2)));
/// # Ok::<(), clipwick::Error>(())
/// ```
pub trait Records: Send + Sync + 'static {
    /// How many records there are.
    fn count(&self) -> usize;

    /// The record at `index`, which is below the count. Workers call this at the same time.
    fn record(&self, index: usize) -> Result<Record>;

    /// Where the record is written down, for messages: `train.txt line 212`.
    fn place(&self, index: usize) -> Option<Place> {
        Some(format!("record {index}").into())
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
    provenance: Arc<Provenance>,
    /// For a table, each record's rows with all of their columns.
    source_rows: Option<Arc<SourceRows>>,
}

type SourceRows = dyn Fn(usize) -> Vec<SourceRow> + Send + Sync;

/// What a data set was read from, and how.
#[derive(Clone, Default)]
struct Provenance {
    /// The list that was named, and then the other annotation files.
    files: Vec<PathBuf>,
    /// With the format and a table's columns as they were found.
    options: ListOptions,
    passed_over: usize,
}

impl Provenance {
    fn of_all(parts: &[Dataset]) -> Self {
        let mut all = Self::default();
        if let Some(first) = parts.first() {
            all.options = first.provenance.options.clone();
        }
        for part in parts.iter().map(|part| &part.provenance) {
            all.files.extend_from_slice(&part.files);
            all.passed_over += part.passed_over;
            if part.options.format != all.options.format {
                all.options.format = None;
            }
            all.options.root = all.options.root.or(part.options.root.clone());
        }
        all
    }
}

impl Dataset {
    /// A data set from a `Vec<Record>`, or from a source of your own.
    pub fn new(records: impl Records) -> Self {
        Self {
            records: Arc::new(records),
            classes: None,
            provenance: Arc::default(),
            source_rows: None,
        }
    }

    fn with_classes(self, classes: Option<LabelMap>) -> Self {
        Self {
            classes: classes.map(Arc::new),
            ..self
        }
    }

    /// The names of the classes, if the annotations or a label map give them.
    pub fn classes(&self) -> Option<&LabelMap> {
        self.classes.as_deref()
    }

    fn provenance_mut(&mut self) -> &mut Provenance {
        Arc::make_mut(&mut self.provenance)
    }

    fn with_source_rows(
        self,
        rows: impl Fn(usize) -> Vec<SourceRow> + Send + Sync + 'static,
    ) -> Self {
        Self {
            source_rows: Some(Arc::new(rows)),
            ..self
        }
    }

    fn source_rows(&self, index: usize) -> Vec<SourceRow> {
        self.source_rows
            .as_ref()
            .map_or_else(Vec::new, |rows| rows(index))
    }

    /// The lists, label maps and other annotation files that it was read from, the list first.
    pub fn annotation_files(&self) -> impl Iterator<Item = &Path> {
        let label_maps = self
            .classes
            .iter()
            .flat_map(|classes| classes.numbering().files());
        self.provenance
            .files
            .iter()
            .chain(label_maps)
            .map(PathBuf::as_path)
    }

    /// Refuses an output that would replace one of its annotation files or samples.
    pub fn check_output(&self, output: &Path) -> Result<()> {
        check_output(output, self.annotation_files())?;
        if if_present(output)?.is_none() {
            return Ok(());
        }
        // A record that cannot be made has no file to lose.
        let records = (0..self.len()).filter_map(|index| self.unlocated_record(index).ok());
        check_output(
            output,
            records.filter_map(|record| record.input.path().map(Path::to_owned)),
        )
    }

    /// How many files in class folders were taken for thumbnails, subtitles and the like.
    pub fn passed_over(&self) -> usize {
        self.provenance.passed_over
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
        self.unlocated_record(index)
            .map_err(|error| self.locate(index, error))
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
    pub fn place(&self, index: usize) -> Option<Place> {
        self.records.place(index)
    }

    pub(crate) fn locate(&self, index: usize, error: Error) -> Error {
        match self.place(index) {
            Some(place) => error.at(place),
            None => error,
        }
    }
}

impl std::fmt::Debug for Dataset {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Dataset({} records)", self.len())
    }
}

/// Refuses a class beyond the number of classes, where that is known.
fn check_classes(classes: &[u32], count: Option<usize>) -> Result<()> {
    if let (Some(&class), Some(count)) = (classes.iter().max(), count)
        && class as usize >= count
    {
        bail!(
            config,
            "class {class} is out of range: there are {count}, numbered from 0"
        );
    }
    Ok(())
}
