use std::path::{Path, PathBuf};

use super::{Records, resolve};
use crate::error::Result;
use crate::sample::{Label, Record};

/// Files with at most one class each, from any annotation file that has been read whole.
pub(super) struct Listed {
    pub files: Vec<PathBuf>,
    pub entries: Vec<Entry>,
    pub root: PathBuf,
    pub default_extension: Option<String>,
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
    pub fn new(file: &Path, entries: Vec<Entry>, root: PathBuf) -> Self {
        Self {
            files: vec![file.to_owned()],
            entries,
            root,
            default_extension: None,
            other_places: |_| Vec::new(),
        }
    }
}

impl Records for Listed {
    fn count(&self) -> usize {
        self.entries.len()
    }

    fn record(&self, index: usize) -> Result<Record> {
        let (entry, locate) =
            (&self.entries[index], |path: &str| resolve(&self.root, path, self.default_extension.as_deref()));
        let (usual, others) = (locate(&entry.path), (self.other_places)(&entry.path));
        let found = (!others.is_empty() && !usual.exists())
            .then(|| others.iter().map(|path| locate(path)).find(|path| path.exists()));
        Ok(Record { label: entry.class.map(Label::Class), ..found.flatten().unwrap_or(usual).into() })
    }

    fn place(&self, index: usize) -> Option<String> {
        let entry = &self.entries[index];
        let file = self.files[entry.file as usize].display();
        Some(entry.line.map_or_else(|| format!("{file} entry {index}"), |line| format!("{file} line {line}")))
    }
}
