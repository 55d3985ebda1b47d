//! The folder's list. It holds the labels of files whose originals may be gone, so it is replaced only by a
//! list that loses nothing, or by a new state of the list that it was made from.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::folder::{OutputFolder, was_packed};
use super::naming::Plan;
use crate::dataset::Dataset;
use crate::dataset::written::{Description, Names, WrittenList, entries};
use crate::error::{Result, bail, ensure};
use crate::limits::MAX_LIST_BYTES;
use crate::media::read_text;
use crate::sample::Record;
use crate::storage::if_present;

pub(super) const LIST_NAME: &str = "list.txt";

/// The list that the folder has now.
#[derive(Default)]
pub(super) struct OldList {
    /// The numbers on each line, by file.
    pub entries: HashMap<PathBuf, Vec<Vec<f64>>>,
    /// Set only if the list is as pack wrote it.
    description: Option<Description>,
}

impl OldList {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(LIST_NAME);
        let mut old = Self::default();
        if !path.is_symlink() && if_present(&path)?.is_none_or(|found| found.len == 0) {
            return Ok(old);
        }
        if path.is_symlink() || !was_packed(folder)? {
            return refuse_foreign(&path);
        }
        for (name, numbers) in entries(&read_text(&path, MAX_LIST_BYTES)?) {
            old.entries.entry(name).or_default().push(numbers);
        }
        old.description = own_description(&path)?;
        Ok(old)
    }
}

fn own_description(list: &Path) -> Result<Option<Description>> {
    match Description::beside(list)? {
        Some(description) if description.is_of(list)? => Ok(Some(description)),
        _ => Ok(None),
    }
}

fn refuse_foreign<T>(path: &Path) -> Result<T> {
    bail!(
        config,
        "{} exists, and is not as pack wrote it; choose another output folder, or remove it",
        path.display()
    )
}

/// The list for a plan, and the table beside it if the data set came from one.
pub(super) struct NewList {
    lines: WrittenList,
    table: Option<WrittenList>,
}

impl NewList {
    /// A job that failed is left out, unless the old list names an earlier copy, which may be the only one.
    pub fn new(
        dataset: &Dataset,
        plan: &Plan,
        folder: &Path,
        failed: &HashSet<usize>,
        old: &OldList,
    ) -> Result<Self> {
        let mut indices = Vec::new();
        let mut files = Vec::new();
        for (index, job) in plan.job_of_record.iter().enumerate() {
            let name = &plan.jobs[*job].name;
            let file = folder.join(name);
            if !failed.contains(job)
                || (old.entries.contains_key(name) && if_present(&file)?.is_some())
            {
                indices.push(index);
                files.push(file);
            }
        }
        let packed = dataset.subset(indices)?.map_records(move |index, record| {
            Ok(Record {
                label: record.label,
                boxes: record.boxes,
                ..Record::from(&files[index])
            })
        });
        let path = folder.join(LIST_NAME);
        let names = Names::new(&path, None)?;
        let mut lines = WrittenList::as_lines(&path, &packed, &names)?;
        let table = lines.add_table(&packed, &names)?;
        Ok(Self { lines, table })
    }

    /// Refuses to take the place of another list, or of a file of the user's.
    pub fn check_against(&self, old: &OldList, dataset: &Dataset, plan: &Plan) -> Result<()> {
        for list in self.table.iter().chain([&self.lines]) {
            dataset.check_output(&list.path)?;
        }
        if let Some(table) = &self.table
            && if_present(&table.path)?.is_some()
            && own_description(&table.path)?.is_none()
        {
            return refuse_foreign(&table.path);
        }

        let mut new: HashMap<PathBuf, Vec<Vec<f64>>> = HashMap::new();
        for (name, numbers) in entries(&self.lines.text) {
            new.entry(name).or_default().push(numbers);
        }
        let own = &self.lines.description;
        let is_same_list = old.description.as_ref().is_some_and(|old| {
            old.made_from.is_some() && old.made_from == own.made_from && old.part == own.part
        });
        // Lines leave a list when someone edits it, but files also leave class folders to free their space.
        let was_edited = is_same_list
            && dataset.annotation_files().next().is_some_and(Path::is_file)
            && plan.jobs.iter().all(|job| job.identity.is_some())
            && old.entries.keys().any(|name| new.contains_key(name));
        let is_lost = |name: &&PathBuf| match new.get(*name) {
            None => !was_edited,
            Some(lines) => {
                !is_same_list && !old.entries[*name].iter().all(|line| lines.contains(line))
            }
        };
        let lost = old.entries.keys().filter(is_lost).min();
        ensure!(
            lost.is_none(),
            config,
            "{} is of another list: this one lacks {}, or labels it otherwise; choose another output folder, or remove that list",
            self.lines.path.display(),
            lost.map_or(Path::new(""), PathBuf::as_path).display()
        );
        Ok(())
    }

    pub fn write(self, folder: &OutputFolder) -> Result<PathBuf> {
        let path = self.lines.path.clone();
        for list in self.table.into_iter().chain([self.lines]) {
            for (file, text) in list.files()? {
                folder.write_text(Path::new(file.file_name().unwrap_or_default()), &text)?;
            }
        }
        Ok(path)
    }
}
