//! Data sets of keypoints: one file of many clips, or a folder with a file for each.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Dataset, ListOptions, Records, files_in};
use crate::error::{Result, bail, ensure, suggest};
use crate::limits::MAX_LIST_BYTES;
use crate::media::{NtuName, PoseFile, is_openpose_frame, read_text};
use crate::sample::{Input, Label, Record};

struct Clips {
    file: Arc<PoseFile>,
    indices: Vec<usize>,
}

impl Records for Clips {
    fn count(&self) -> usize {
        self.indices.len()
    }

    fn record(&self, index: usize) -> Result<Record> {
        let label = self.file.label(self.indices[index])?.map(Label::Class);
        Ok(Record { label, ..Record::new(Input::Pose(Arc::clone(&self.file), self.indices[index])) })
    }

    fn place(&self, _: usize) -> Option<String> {
        None
    }
}

pub(super) fn read(path: &Path, options: &ListOptions) -> Result<Dataset> {
    let excluded =
        options.exclude.as_ref().map(|path| read_text(path, MAX_LIST_BYTES)).transpose()?.unwrap_or_default();
    let excluded: HashSet<&str> = excluded.lines().map(str::trim).filter(|name| !name.is_empty()).collect();
    if path.is_dir() {
        let mut files = Vec::new();
        for file in files_in(path)? {
            if PoseFile::is_likely(&file)? {
                files.push(file);
            }
        }
        if !files.iter().any(|file| is_openpose_frame(file)) {
            return from_files(files, &excluded, options).map_err(|error| error.at(path.display()));
        }
    }
    let mut file = PoseFile::open_with(path, &options.pose)?;
    file.root = options.root.clone().unwrap_or(file.root);
    let mut indices = options
        .part
        .as_ref()
        .map_or_else(|| Ok((0..file.clip_count()).collect()), |part| file.split(part))?;
    indices.retain(|&index| {
        let is_excluded =
            !excluded.is_empty() && file.entry(index).is_ok_and(|entry| excluded.contains(&*entry.name));
        !is_excluded && file.valid_share(index).is_none_or(|share| share >= options.min_valid_share)
    });
    Ok(Dataset::new(Clips { file: Arc::new(file), indices }))
}

fn from_files(files: Vec<PathBuf>, excluded: &HashSet<&str>, options: &ListOptions) -> Result<Dataset> {
    ensure!(!files.is_empty(), config, "the folder holds no pose files");
    if let Some(part) = options.part.as_deref().filter(|part| !NtuName::SPLITS.contains(part)) {
        bail!(config, "there is no split `{part}`; {}", suggest(part, NtuName::SPLITS));
    }
    let mut records = Vec::new();
    for file in files {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let name = NtuName::parse(&stem);
        let is_in_part = match (&options.part, &name) {
            (None, _) => true,
            (Some(part), Some(name)) => name.is_in(part),
            (Some(_), None) => bail!(
                config,
                "splits need NTU RGB+D names, such as S001C002P003R001A050, and `{stem}` is not one"
            ),
        };
        if is_in_part && !excluded.contains(&*stem) {
            records.push(Record { label: name.map(|name| Label::Class(name.class)), ..Record::from(&file) });
        }
    }
    Ok(Dataset::new(records))
}
