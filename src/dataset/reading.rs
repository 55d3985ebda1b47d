//! From a path and options to the reader of its format.

use std::path::Path;

use super::files::{Root, files_in};
use super::table::Header;
use super::written::Description;
use super::{Dataset, LabelMap, ListFormat, ListOptions};
use super::{
    ava, class_folders, exclude, hmdb51, list, numbering, poses, something_something, table,
};
use crate::error::{Result, bail, ensure};
use crate::limits::MAX_LIST_BYTES;
use crate::media::{PoseFile, read_text};
use crate::storage::{Origin, is_folder};

impl Dataset {
    /// Reads a list with a path and at most one label, from 0, on each line. Paths are relative to
    /// the list's folder. Every other [`ListFormat`] that cannot be mistaken is read too.
    pub fn from_list(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_list_with(path, &ListOptions::default())
    }

    /// Like [`from_list`](Self::from_list), with options.
    pub fn from_list_with(path: impl AsRef<Path>, options: &ListOptions) -> Result<Self> {
        let path = path.as_ref();
        let mut dataset = read_alone(path, options)?;
        let format = dataset.provenance.options.format;
        if let Some(own) = dataset.classes().filter(|classes| classes.is_inferred()) {
            // HMDB51's files are named for the test split whichever part is read, and all list every class.
            let shared = match format {
                Some(ListFormat::Hmdb51) => own.clone(),
                _ => numbering::with_neighbours(path, own, options)?,
            };
            dataset = dataset.renumbered(shared)?;
        }
        if let Some(classes) = dataset.classes().filter(|classes| classes.is_inferred()) {
            let count = classes.class_count();
            ensure!(
                options.class_count.is_none_or(|stated| count <= stated),
                config,
                "{}: the class count is less than the {count} classes, which are numbered {}",
                path.display(),
                classes.numbering()
            );
        }
        match (&options.exclude, format) {
            // These name moments and clips, not files.
            (None, _) | (_, Some(ListFormat::Ava | ListFormat::Poses)) => Ok(dataset),
            (Some(file), Some(ListFormat::ClassFolders)) => exclude::without(
                dataset,
                file,
                &Root {
                    folder: path.to_owned(),
                    default_extension: None,
                },
            ),
            (Some(file), _) => exclude::without(dataset, file, &options.root_for(path)?),
        }
    }

    /// Opens a [`PoseFile`](crate::PoseFile) of any kind, or a folder with one for each clip. NTU RGB+D's
    /// file names give labels, and the parts `xsub_train`, `xview_val` and so on.
    pub fn from_poses(path: impl AsRef<Path>, options: &ListOptions) -> Result<Self> {
        read_alone(
            path.as_ref(),
            &ListOptions {
                format: Some(ListFormat::Poses),
                ..options.clone()
            },
        )
    }
}

/// The classes that a table names, or that clipwick noted when it wrote a list.
pub(super) fn classes_in_file(path: &Path, options: &ListOptions) -> Result<Option<LabelMap>> {
    if let Some(description) = Description::beside(path)? {
        return description.label_map(path);
    }
    let text = read_text(path, MAX_LIST_BYTES)?;
    if Header::find(&text, &options.root_for(path)?, options)?.is_none() {
        return Ok(None);
    }
    Ok(table::read(path, text, options)?.classes().cloned())
}

/// Reads a list with no regard to the splits beside it.
fn read_alone(path: &Path, options: &ListOptions) -> Result<Dataset> {
    let Some(description) = Description::beside(path)? else {
        return read_as_told(path, options);
    };
    let (list, described) = description.reading(path, options)?;
    let mut dataset = read_as_told(&list, &described)?;
    if options.classes.is_none() && (list != path || described.format == Some(description.format)) {
        dataset = dataset.with_classes(description.label_map(path)?);
    }
    let files = &mut dataset.provenance_mut().files;
    files.insert(0, path.to_owned());
    files.push(Description::path_for(path));
    Ok(dataset)
}

fn read_as_told(path: &Path, options: &ListOptions) -> Result<Dataset> {
    let read_list = || read_text(path, MAX_LIST_BYTES);
    let mut known_text = None;
    let format = match options.format {
        Some(format) => format,
        None if options.path_column.is_some() || options.label_column.is_some() => {
            ListFormat::Table
        }
        None => match recognise(path)? {
            Some(format) => format,
            None => {
                let header = Header::find(
                    known_text.insert(read_list()?),
                    &options.root_for(path)?,
                    options,
                )?;
                if header.is_some() && options.delimiter.is_none() {
                    ListFormat::Table
                } else {
                    ListFormat::Label
                }
            }
        },
    };
    options
        .check_for(format)
        .map_err(|error| error.at(path.display()))?;
    let text = || known_text.map_or_else(read_list, Ok);
    let mut dataset = match format {
        ListFormat::Poses => poses::read(path, options),
        ListFormat::ClassFolders => class_folders::read(path, options),
        ListFormat::Hmdb51 => hmdb51::read(path, options),
        ListFormat::SomethingSomething => something_something::read(path, &text()?, options),
        ListFormat::Ava => ava::read(path, text()?, options),
        ListFormat::Table => table::read(path, text()?, options),
        format => list::read(path, text()?, format, options),
    }?;

    let provenance = dataset.provenance_mut();
    provenance.files.insert(0, path.to_owned());
    provenance.files.extend(
        [&options.exclude, &options.ava.proposals]
            .into_iter()
            .flatten()
            .cloned(),
    );
    provenance.options = ListOptions {
        format: Some(format),
        path_column: provenance.options.path_column.take(),
        label_column: provenance.options.label_column.take(),
        ..options.clone()
    };
    Ok(dataset)
}

/// The format of anything but a text list or table. A number's meaning is never guessed.
fn recognise(path: &Path) -> Result<Option<ListFormat>> {
    let is_a_folder = is_folder(path)?;
    let contents = if is_a_folder {
        files_in(path)?
    } else {
        Vec::new()
    };
    let is_hmdb51 = |path: &Path| hmdb51::split_name(path).is_some();
    ensure!(
        !is_hmdb51(path) && !contents.iter().any(|file| is_hmdb51(file)),
        config,
        "{}: this is named like an HMDB51 split, whose numbers are parts and not labels; pass `--list-format hmdb51`, or `--list-format label`",
        path.display()
    );
    let name = path
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    if name.ends_with(|c: char| c.is_ascii_digit())
        && (name.contains("trainlist0") || name.contains("testlist0"))
    {
        bail!(
            config,
            "{}: this is named like a UCF101 split, whose labels count from 1; pass `--list-format ucf101`, or `--list-format label`",
            path.display()
        );
    }
    for file in &contents {
        if is_folder(file)? {
            return Ok(Some(ListFormat::ClassFolders));
        }
    }
    if !PoseFile::is_likely(path)? {
        return Ok(is_a_folder.then_some(ListFormat::ClassFolders));
    }
    if is_a_folder {
        return Ok(Some(ListFormat::Poses));
    }
    let head = Origin::from(path)
        .head(1024)
        .map_err(|error| error.into_config().at(path.display()))?;
    let lists_videos = something_something::is_likely(&String::from_utf8_lossy(&head));
    Ok(Some(if lists_videos {
        ListFormat::SomethingSomething
    } else {
        ListFormat::Poses
    }))
}
