use std::path::{Path, PathBuf};

use super::files::Root;
use super::{Dataset, LabelMap, ListOptions, Records};
use crate::error::Result;
use crate::place::Place;
use crate::sample::{Label, Record};
use crate::storage::exists;

/// Files with at most one class each, from any annotation file that has been read whole.
pub(super) struct Listed {
    pub files: Vec<PathBuf>,
    pub entries: Vec<Entry>,
    pub root: Root,
    /// Where else downloads of the data set keep a file, given its usual path.
    pub other_places: fn(&str) -> Vec<String>,
}

pub(super) struct Entry {
    pub path: Box<str>,
    pub class: Option<u32>,
    /// Which of the annotation files lists it, and on which line if that is known.
    pub file: u32,
    pub line: Option<u32>,
}

impl Listed {
    pub fn new(file: &Path, entries: Vec<Entry>, root: Root) -> Self {
        Self {
            files: vec![file.to_owned()],
            entries,
            root,
            other_places: |_| Vec::new(),
        }
    }

    /// The data set, once every class is known to be in range.
    pub fn into_dataset(self, classes: Option<LabelMap>, options: &ListOptions) -> Result<Dataset> {
        let count = options
            .class_count
            .or(classes.as_ref().map(LabelMap::class_count));
        for (index, entry) in self.entries.iter().enumerate() {
            super::check_classes(entry.class.as_slice(), count)
                .map_err(|error| error.at(self.place_of(index)))?;
        }
        let files = self.files.clone();
        let mut dataset = Dataset::new(self).with_classes(classes);
        dataset.provenance_mut().files = files;
        Ok(dataset)
    }

    fn place_of(&self, index: usize) -> Place {
        let entry = &self.entries[index];
        let file = &self.files[entry.file as usize];
        match entry.line {
            Some(line) => Place::line(file, line as usize),
            None => format!("{} entry {index}", file.display()).into(),
        }
    }

    fn find(&self, written: &str) -> Result<PathBuf> {
        let usual = self.root.resolve(written)?;
        let others = (self.other_places)(written);
        if others.is_empty() || exists(&usual)? {
            return Ok(usual);
        }
        for other in others {
            let path = self.root.resolve(&other)?;
            if exists(&path)? {
                return Ok(path);
            }
        }
        Ok(usual)
    }
}

impl Records for Listed {
    fn count(&self) -> usize {
        self.entries.len()
    }

    fn record(&self, index: usize) -> Result<Record> {
        let entry = &self.entries[index];
        Ok(Record {
            label: entry.class.map(Label::Class),
            ..self.find(&entry.path)?.into()
        })
    }

    fn place(&self, index: usize) -> Option<Place> {
        Some(self.place_of(index))
    }
}
