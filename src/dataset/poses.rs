//! Data sets of keypoints: one file of many clips, or a folder with a file for each.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Dataset, LabelMap, ListOptions, Records, files_in};
use crate::error::{Result, bail, ensure, suggest};
use crate::limits::{MAX_CLASSES, MAX_LIST_BYTES};
use crate::media::{LabelKind, NtuName, PoseFile, is_openpose_frame, read_text};
use crate::place::Place;
use crate::sample::{CLASS_COUNT, Input, Label, Record, check_class};
use crate::storage::{if_readable, is_folder};

struct Clips {
    file: Arc<PoseFile>,
    indices: Vec<usize>,
    class_count: Option<usize>,
}

impl Records for Clips {
    fn count(&self) -> usize {
        self.indices.len()
    }

    fn record(&self, index: usize) -> Result<Record> {
        let clip = self.indices[index];
        let label = Label::of_clip(&self.file, clip, self.class_count)
            .map_err(|error| error.at(self.file.describe(clip)))?;
        Ok(Record {
            label,
            ..Record::new(Input::Pose(Arc::clone(&self.file), clip))
        })
    }

    fn place(&self, _: usize) -> Option<Place> {
        None
    }
}

pub(super) fn read(path: &Path, options: &ListOptions) -> Result<Dataset> {
    let classes = options.label_map(path, &[])?;
    let class_count = options
        .class_count
        .or(classes.as_ref().map(LabelMap::class_count));
    ensure!(
        class_count.is_none_or(|count| count <= MAX_CLASSES),
        config,
        "the class count is past the limit of {MAX_CLASSES}"
    );
    let excluded = Excluded::read(options.exclude.as_deref())?;
    let dataset = match clip_files(path)? {
        Some(files) => from_files(files, &excluded, class_count, options)
            .map_err(|error| error.at(path.display()))?,
        None => from_one_file(path, &excluded, class_count, options)?,
    };
    Ok(dataset.with_classes(classes))
}

/// The files of a folder that has one for each clip. OpenPose's has one for each frame.
fn clip_files(path: &Path) -> Result<Option<Vec<PathBuf>>> {
    if !is_folder(path)? {
        return Ok(None);
    }
    let mut files = Vec::new();
    for file in files_in(path)? {
        if is_openpose_frame(&file) {
            return Ok(None);
        }
        if PoseFile::is_likely(&file)? {
            files.push(file);
        }
    }
    Ok(Some(files))
}

fn from_one_file(
    path: &Path,
    excluded: &Excluded,
    class_count: Option<usize>,
    options: &ListOptions,
) -> Result<Dataset> {
    let mut file = PoseFile::open_with(path, &options.pose)?;
    if let Some(root) = &options.root {
        file.root.clone_from(root);
    }
    let mut indices = match &options.part {
        Some(part) => file.split(part)?,
        None => (0..file.clip_count()).collect(),
    };
    indices.retain(|&index| {
        file.valid_share(index)
            .is_none_or(|share| share >= options.min_valid_share)
    });
    if options.exclude.is_some() {
        let has_names = (0..file.clip_count()).any(|index| !file.name(index).is_empty());
        ensure!(
            has_names,
            config,
            "{}: `exclude` takes names, and these clips have none",
            path.display()
        );
        indices.retain(|&index| !excluded.has(&file.name(index)));
    }

    let clips = Clips {
        file: Arc::new(file),
        indices,
        class_count,
    };
    if class_count.is_some() {
        // A class past the count is the count's fault, and is best known before any work starts.
        let mut errors = (0..clips.count()).filter_map(|index| clips.record(index).err());
        if let Some(error) = errors.find(|error| error.is_config()) {
            return Err(error);
        }
    }
    Ok(Dataset::new(clips))
}

fn from_files(
    files: Vec<PathBuf>,
    excluded: &Excluded,
    class_count: Option<usize>,
    options: &ListOptions,
) -> Result<Dataset> {
    ensure!(!files.is_empty(), config, "the folder holds no pose files");
    if let Some(part) = options
        .part
        .as_deref()
        .filter(|part| !NtuName::SPLITS.contains(part))
    {
        bail!(
            config,
            "there is no split `{part}`; {}",
            suggest(part, NtuName::SPLITS)
        );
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
        if !is_in_part || excluded.has(&file.file_name().unwrap_or_default().to_string_lossy()) {
            continue;
        }
        records.push(match (name, class_count) {
            (Some(name), _) => {
                check_class(name.class, class_count).map_err(|error| error.at(&*stem))?;
                Record::from(&file).label(name.class)
            }
            // The label is in the file, which is not opened before its turn.
            (None, Some(count)) => Record::from(&file).meta(CLASS_COUNT, count),
            (None, None) => Record::from(&file),
        });
    }
    if let (None, Some(first)) = (
        class_count,
        records.iter().find(|record| record.label.is_none()),
    ) {
        check_needs_no_count(first, options)?;
    }
    Ok(Dataset::new(records))
}

/// A file with several classes a clip cannot know how many the other files have.
fn check_needs_no_count(record: &Record, options: &ListOptions) -> Result<()> {
    let Input::File(origin) = &record.input else {
        return Ok(());
    };
    let file = if_readable(PoseFile::open_with(origin.clone(), &options.pose))?;
    ensure!(
        !file.is_some_and(|file| matches!(file.label_kind(), LabelKind::Several(_))),
        config,
        "{origin} has several labels; say how many classes there are, with `class_count` or `classes`"
    );
    Ok(())
}

/// The names of the clips to leave out. A name or a line may have an extension that the other lacks.
#[derive(Default)]
struct Excluded(HashSet<String>);

impl Excluded {
    fn read(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            return Ok(Self::default());
        };
        let text = read_text(path, MAX_LIST_BYTES)?;
        let names = text.lines().map(|line| without_extension(line.trim()));
        Ok(Self(
            names
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect(),
        ))
    }

    /// A line with no folder stands for the name in any folder.
    fn has(&self, name: &str) -> bool {
        let name = without_extension(name);
        self.0.contains(name)
            || name
                .rsplit_once('/')
                .is_some_and(|(_, last)| self.0.contains(last))
    }
}

/// A dot need not start an extension, as in `take.2`.
fn without_extension(name: &str) -> &str {
    const EXTENSIONS: [&str; 11] = [
        "avi", "json", "mkv", "mov", "mp4", "npy", "npz", "pickle", "pkl", "skeleton", "webm",
    ];
    match name.rsplit_once('.') {
        Some((stem, extension))
            if EXTENSIONS
                .iter()
                .any(|known| extension.eq_ignore_ascii_case(known)) =>
        {
            stem
        }
        _ => name,
    }
}
