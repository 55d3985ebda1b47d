//! One numbering of the classes for all splits that belong together.
//!
//! Where labels are names, a class's number is its place among the sorted names. A split that lacks a class
//! would then number every later class differently, and accuracy on it would mean nothing. So the training
//! split's names are numbered first, and classes that only other splits have come after them. The result is
//! the same whichever split is opened.

use std::path::{Path, PathBuf};

use super::files::FileKind;
use super::splits::{NamedSplit, SplitRole, side_by_side};
use super::{Dataset, LabelMap, ListOptions, class_folders, reading};
use crate::error::{Error, Result};
use crate::storage::is_folder;

/// An annotation file or folder, and how to read it.
pub(crate) struct ListSource {
    pub list: PathBuf,
    pub options: ListOptions,
}

/// The numbering that a list whose own is `own` shares with the splits beside it.
pub(super) fn with_neighbours(
    path: &Path,
    own: &LabelMap,
    options: &ListOptions,
) -> Result<LabelMap> {
    let splits = side_by_side(path)?;
    let Some(opened) = splits.iter().find(|split| split.is_opened) else {
        return Ok(own.clone());
    };
    let classes_of = |split: &NamedSplit| {
        if split.is_opened {
            Ok(Some(own.clone()))
        } else {
            neighbours_classes(&split.path, options)
        }
    };
    // Only the training split decides other splits' numbers, so a fault in another need not stop this one.
    let classes_if_readable = |split: &NamedSplit| match classes_of(split) {
        Err(error) if !error.is_system() => Ok(None),
        classes => classes,
    };

    let Some(training) = training_split_for(opened, &splits) else {
        let mut maps = Vec::new();
        for split in splits
            .iter()
            .filter(|split| split.pattern == opened.pattern)
        {
            maps.extend(classes_if_readable(split)?);
        }
        return if maps.len() > 1 {
            LabelMap::default().extended(&maps)
        } else {
            Ok(own.clone())
        };
    };
    let base = classes_of(training).map_err(|error| {
        error.at(format_args!(
            "{} numbers its classes as the training split beside it does, unless `--classes` names a label map",
            path.display()
        ))
    })?;
    let Some(base) = base else {
        return Ok(own.clone());
    };

    let mut overlapping = Vec::new();
    let mut disjoint = Vec::new();
    for split in splits
        .iter()
        .filter(|split| split.role == SplitRole::Evaluation)
    {
        if training_split_for(split, &splits).is_none_or(|own| own.path != training.path) {
            continue;
        }
        match classes_if_readable(split)? {
            Some(classes) if classes.overlaps(&base) => overlapping.push(classes),
            Some(classes) if split.pattern == training.pattern => disjoint.push(classes),
            _ => {}
        }
    }
    // A split with none of the training classes may be no set of classes at all, as `test/unlabelled/` is
    // not. Its names count only for itself and its like.
    let shared = base.extended(&overlapping)?;
    if own.overlaps(&base) {
        shared.extended(std::slice::from_ref(own))
    } else if opened.pattern == training.pattern {
        shared.extended(&disjoint)
    } else {
        Ok(own.clone())
    }
}

/// The training split whose name is most like this split's.
fn training_split_for<'a>(split: &'a NamedSplit, all: &'a [NamedSplit]) -> Option<&'a NamedSplit> {
    if split.role == SplitRole::Training {
        return Some(split);
    }
    let candidates = all
        .iter()
        .filter(|other| other.role == SplitRole::Training && may_hold_classes(&other.path));
    candidates.min_by_key(|other| strsim::levenshtein(&other.pattern, &split.pattern))
}

/// Whether the name could be that of class folders or a table, and not of `train.py` or `train.zip`.
fn may_hold_classes(path: &Path) -> bool {
    let extension = path
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let is_table = ["csv", "tsv", "txt"].contains(&extension.as_str());
    // A read error shows when the split is opened.
    is_table || (FileKind::of(path) == FileKind::Unknown && is_folder(path).unwrap_or(true))
}

/// The classes of a list beside the one that `options` are for.
fn neighbours_classes(path: &Path, options: &ListOptions) -> Result<Option<LabelMap>> {
    if !may_hold_classes(path) {
        return Ok(None);
    }
    if is_folder(path)? {
        return match class_folders::own_classes(path) {
            Err(error) if !error.is_system() => Ok(None),
            classes => classes.map(Some),
        };
    }
    let options = ListOptions {
        root: options.root.clone(),
        path_column: options.path_column.clone(),
        label_column: options.label_column.clone(),
        whole_videos: true,
        ..ListOptions::default()
    };
    reading::classes_in_file(path, &options)
}

/// The numbering that the splits of one config share, if any of them names its classes.
pub(crate) fn shared_by(training: &[ListSource], others: &[ListSource]) -> Result<LabelMap> {
    let mut training_maps = Vec::new();
    for source in training {
        let classes = classes_of_source(source).map_err(|error| {
            error.at(
                "classes are numbered as in the training split, unless `classes` names a label map",
            )
        })?;
        training_maps.extend(classes);
    }
    let mut other_maps = Vec::new();
    for source in others {
        match classes_of_source(source) {
            Err(error) if error.is_system() => return Err(error),
            // People train before they have fetched the test set.
            classes => other_maps.extend(classes.unwrap_or_default()),
        }
    }
    let maps = if training_maps.is_empty() {
        &other_maps
    } else {
        &training_maps
    };
    let base = match maps.iter().find(|map| !map.is_inferred()) {
        Some(given) => given.clone(),
        None if maps.iter().all(|map| *map == maps[0]) => maps.first().cloned().unwrap_or_default(),
        None => LabelMap::default(),
    };
    base.extended(maps)?.extended(&other_maps)
}

fn classes_of_source(ListSource { list, options }: &ListSource) -> Result<Option<LabelMap>> {
    if options.classes.is_some() {
        return options.label_map(list, &[]);
    }
    // Listing every class's files would take long, and tell no more.
    if is_folder(list)?
        && options
            .format
            .is_none_or(|format| format == super::ListFormat::ClassFolders)
    {
        let own = neighbours_classes(list, options)?;
        return own
            .map(|own| with_neighbours(list, &own, options))
            .transpose();
    }
    Ok(Dataset::from_list_with(list, options)?.classes().cloned())
}

impl Dataset {
    /// This data set with its classes numbered as in `shared`, if they were only numbered by their names.
    pub(crate) fn renumbered(self, shared: LabelMap) -> Result<Self> {
        let Some(own) = self.classes().filter(|own| own.is_inferred()) else {
            return Ok(self);
        };
        let numbers = own
            .names()
            .map(|name| shared.class(name))
            .collect::<Result<Vec<u32>>>()?;
        let renumbered = self.map_records(move |_, mut record| {
            for class in record
                .label
                .iter_mut()
                .flat_map(|label| label.classes_mut())
            {
                let missing = || Error::config(format_args!("class {class} has no name"));
                *class = *numbers.get(*class as usize).ok_or_else(missing)?;
            }
            Ok(record)
        });
        Ok(renumbered.with_classes(Some(shared)))
    }
}
