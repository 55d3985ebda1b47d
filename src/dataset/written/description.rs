//! The small file beside a written list that says how to read it.
//!
//! The list itself stays plain, so that other tools read it. What a plain list cannot say is here: what its
//! numbers mean, and the names of the classes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::dataset::label_map::Numbering;
use crate::dataset::{AvaOptions, LabelMap, ListFormat, ListOptions};
use crate::error::{Error, Result, ensure};
use crate::limits::MAX_LIST_BYTES;
use crate::media::read_text;
use crate::storage::exists;

pub(super) const VERSION: u32 = 1;
pub(super) const EXTENSION: &str = "clipwick";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Description {
    #[serde(rename = "clipwick_list")]
    pub(super) version: u32,
    /// Of the list's text, to tell whether someone has edited it.
    pub(super) checksum: String,
    /// A hash of the path of the list that it was made from.
    pub made_from: Option<String>,
    pub(in crate::dataset) format: ListFormat,
    /// The part of that list which it holds.
    pub part: Option<String>,
    pub(super) multi_label_classes: Option<usize>,
    pub(super) path_column: Option<String>,
    pub(super) label_column: Option<String>,
    /// AVA's rows hold ids, so the place of its videos is kept here.
    pub(super) root: Option<PathBuf>,
    pub(super) default_extension: Option<String>,
    pub(super) ava: Option<AvaOptions>,
    /// A table beside the list with the same samples and all of their columns.
    pub(super) table: Option<TableBeside>,
    pub(super) classes: BTreeMap<u32, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct TableBeside {
    pub checksum: String,
}

pub(super) fn checksum(bytes: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes))
}

pub(super) fn table_beside(list: &Path) -> PathBuf {
    list.with_extension("csv")
}

fn has_checksum(file: &Path, expected: &str) -> Result<bool> {
    Ok(exists(file)? && checksum(read_text(file, MAX_LIST_BYTES)?.as_bytes()) == expected)
}

impl Description {
    pub fn path_for(list: &Path) -> PathBuf {
        list.with_added_extension(EXTENSION)
    }

    pub fn beside(list: &Path) -> Result<Option<Self>> {
        let path = Self::path_for(list);
        if path == list || !exists(&path)? {
            return Ok(None);
        }
        let description: Self = serde_json::from_str(&read_text(&path, MAX_LIST_BYTES)?)
            .map_err(|error| Error::config(error).at(path.display()))?;
        ensure!(
            description.version == VERSION,
            config,
            "{}: this is of version {}, which needs a newer clipwick",
            path.display(),
            description.version
        );
        Ok(Some(description))
    }

    /// Whether the list is still what clipwick wrote.
    pub fn is_of(&self, list: &Path) -> Result<bool> {
        has_checksum(list, &self.checksum)
    }

    /// The file to read for `list`, and how. The options that people give are often those of the list that
    /// it was made from, so they yield, unless the list has been edited and may now be of another form.
    pub(in crate::dataset) fn reading(
        &self,
        list: &Path,
        given: &ListOptions,
    ) -> Result<(PathBuf, ListOptions)> {
        let is_unedited = self.is_of(list)?;
        let asks_for_another_form = given.format.is_some_and(|format| format != self.format)
            || given.delimiter.is_some()
            || given.path_column.is_some()
            || given.label_column.is_some();
        if !is_unedited && asks_for_another_form {
            return Ok((list.to_owned(), given.clone()));
        }
        if let Some(TableBeside { checksum }) = self.table.as_ref().filter(|_| is_unedited) {
            let table = table_beside(list);
            if has_checksum(&table, checksum)?
                && let Some(description) = Self::beside(&table)?
            {
                return Ok((table, description.options(given)));
            }
        }
        Ok((list.to_owned(), self.options(given)))
    }

    fn options(&self, given: &ListOptions) -> ListOptions {
        let is_table = self.format == ListFormat::Table;
        let is_ava = self.format == ListFormat::Ava;
        ListOptions {
            format: Some(self.format),
            root: given.root.clone().or(self.root.clone()),
            part: given
                .part
                .clone()
                .filter(|part| Some(part) != self.part.as_ref()),
            class_count: given.class_count.or(self.multi_label_classes),
            multi_label: !is_table
                && !is_ava
                && (given.multi_label || self.multi_label_classes.is_some()),
            path_column: self.path_column.clone(),
            label_column: self.label_column.clone(),
            whole_videos: is_table,
            delimiter: None,
            default_extension: self.default_extension.clone(),
            ava: self
                .ava
                .clone()
                .filter(|_| given.ava == AvaOptions::default())
                .unwrap_or(given.ava.clone()),
            ..given.clone()
        }
    }

    pub(in crate::dataset) fn label_map(&self, list: &Path) -> Result<Option<LabelMap>> {
        let path = Self::path_for(list);
        let mut map = LabelMap::empty(Numbering::stated_in(&path));
        for (&class, name) in &self.classes {
            map.insert(class, name.clone())
                .map_err(|error| error.at(path.display()))?;
        }
        Ok(Some(map).filter(|_| !self.classes.is_empty()))
    }
}
