//! A folder with a folder for each class.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::files::{FileKind, files_in, name_of};
use super::label_map::Numbering;
use super::splits::SplitRole;
use super::{Dataset, LabelMap, ListOptions, check_classes};
use crate::error::{Result, ensure};
use crate::sample::Record;
use crate::storage::is_folder;

/// Names, in lower case, of files and folders that hold no sample.
const COMPANIONS: [&str; 6] = [
    "license",
    "previews",
    "readme",
    "thumbnail",
    "thumbnails",
    "thumbs",
];

/// A class's folder may have this many pictures or data files of its own, such as a cover, for each sample.
const MOST_EXTRAS_PER_SAMPLE: usize = 4;

struct Item {
    path: PathBuf,
    class: u32,
    kind: FileKind,
}

/// The classes in order of their folders' names.
pub(super) fn own_classes(path: &Path) -> Result<LabelMap> {
    let names: Vec<String> = class_folders(path)?
        .iter()
        .map(|folder| name_of(folder))
        .collect();
    LabelMap::sorted(
        names.iter().map(String::as_str),
        Numbering::by_names_in(path),
    )
}

fn class_folders(path: &Path) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for file in files_in(path)? {
        if is_folder(&file)? {
            folders.push(file);
        }
    }
    ensure!(
        !folders.is_empty(),
        config,
        "{}: expected a folder for each class in it, or pose files",
        path.display()
    );
    Ok(folders)
}

/// A record for each file or folder within each class's folder.
pub(super) fn read(path: &Path, options: &ListOptions) -> Result<Dataset> {
    let folders = class_folders(path)?;
    let is_split = |folder: &PathBuf| SplitRole::of_word(&name_of(folder)).is_some();
    ensure!(
        options.classes.is_some() || !folders.iter().all(is_split),
        config,
        "{}: its folders are named like splits, not classes; name one of them, such as {}",
        path.display(),
        folders[0].display()
    );
    let classes = match options.label_map(path, &[])? {
        Some(classes) => classes,
        None => own_classes(path)?,
    };

    let mut items = Vec::new();
    for folder in &folders {
        let class = classes
            .class(&name_of(folder))
            .map_err(|error| error.at(folder.display()))?;
        check_classes(&[class], options.class_count).map_err(|error| error.at(folder.display()))?;
        for path in files_in(folder)? {
            items.push(Item {
                kind: kind_of(&path)?,
                path,
                class,
            });
        }
    }
    let found = items.len();
    items.retain(|item| item.kind != FileKind::Sidecar);
    drop_companions(&mut items, FileKind::Image, &[FileKind::Video]);
    drop_companions(&mut items, FileKind::Gif, &[FileKind::Video]);
    drop_companions(
        &mut items,
        FileKind::Numbers,
        &[FileKind::Video, FileKind::Image, FileKind::Gif],
    );

    let passed_over = found - items.len();
    let records: Vec<Record> = items
        .into_iter()
        .map(|item| Record::from(item.path).label(item.class))
        .collect();
    let mut dataset = Dataset::new(records).with_classes(Some(classes));
    dataset.provenance_mut().passed_over = passed_over;
    Ok(dataset)
}

/// A folder of frames counts as a video.
fn kind_of(path: &Path) -> Result<FileKind> {
    Ok(match FileKind::of(path) {
        FileKind::Unknown if COMPANIONS.contains(&name_of(path).to_lowercase().as_str()) => {
            FileKind::Sidecar
        }
        FileKind::Unknown if is_folder(path)? => FileKind::Video,
        kind => kind,
    })
}

/// Leaves out the files of the `lesser` kind where they only accompany those of the `main` kinds, as
/// thumbnails do videos. A stray video among photos must not turn the photos into thumbnails.
fn drop_companions(items: &mut Vec<Item>, lesser: FileKind, main: &[FileKind]) {
    let samples: Vec<&Item> = items
        .iter()
        .filter(|item| main.contains(&item.kind))
        .collect();
    if samples.is_empty() || !items.iter().any(|item| item.kind == lesser) {
        return;
    }
    let stems: HashSet<PathBuf> = samples
        .iter()
        .map(|item| item.path.with_extension(""))
        .collect();
    // As `a.jpg`, `a.mp4.jpg` and `a-thumb.jpg` are named after `a.mp4`.
    let is_named_after_a_sample = |item: &Item| {
        let name = name_of(&item.path);
        let mut ends = name.match_indices(['.', '-', '_', ' ']);
        ends.any(|(end, _)| stems.contains(&item.path.with_file_name(&name[..end])))
    };
    let extras: Vec<&Item> = items
        .iter()
        .filter(|item| item.kind == lesser && !is_named_after_a_sample(item))
        .collect();
    let classes_with_samples: HashSet<u32> = samples.iter().map(|item| item.class).collect();
    let lie_beside_samples = extras
        .iter()
        .all(|item| classes_with_samples.contains(&item.class));
    let most_extras = samples.len()
        * if lie_beside_samples {
            MOST_EXTRAS_PER_SAMPLE
        } else {
            1
        };
    if lesser == FileKind::Gif {
        // A GIF with a name of its own is a clip like any other.
        items.retain(|item| item.kind != lesser || !is_named_after_a_sample(item));
    } else if extras.len() <= most_extras {
        items.retain(|item| item.kind != lesser);
    }
}
