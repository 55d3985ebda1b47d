//! One file to write: its source, and whether what lies at its place is a copy of that source.

use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;

use xxhash_rust::xxh3::xxh3_64;

use super::{PackOptions, photo};
use crate::dataset::{Dataset, FileKind};
use crate::error::{Error, Result, bail};
use crate::media::{FrameFolder, Image, PackRecord, PackSource, PoseFile, Video};
use crate::sample::{Input, Record};
use crate::storage::{Origin, if_present, if_readable, is_folder, real_path};

/// Enough of a file's start to tell it from another of the same name, length and time.
const HEAD_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Video,
    Photo,
    Frames { offset: usize, count: Option<usize> },
}

/// Records that name the same source share one.
pub(super) struct Job {
    /// The first record that names it.
    pub record: usize,
    /// As the list names it.
    pub source: PathBuf,
    /// With every link and `..` resolved.
    pub real_source: PathBuf,
    pub kind: Kind,
    /// Relative to the output folder, with only plain components.
    pub name: PathBuf,
    /// Changes when the source or the settings do.
    pub stamp: String,
    /// Nothing if the source is missing or cannot be read.
    pub identity: Option<PackSource>,
}

/// What lies at a job's place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Free,
    /// A copy of this source as it is, with these settings.
    Done,
    /// A copy of this source as it was, or with other settings.
    Outdated,
    /// A copy of another source, or a file that pack did not write.
    Foreign,
}

fn hash(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}

impl Job {
    pub fn new(dataset: &Dataset, index: usize, options: &PackOptions) -> Result<Self> {
        let record = dataset.record(index)?;
        Self::for_record(&record, index, options)
            .map_err(|error| dataset.locate(index, error.at(&record.input)))
    }

    fn for_record(record: &Record, index: usize, options: &PackOptions) -> Result<Self> {
        let is_media =
            matches!(record.input, Input::File(_)) && !record.meta.contains_key("timestamp");
        let source = match record.input.path() {
            Some(path) if is_media && (is_folder(path)? || !PoseFile::is_likely(path)?) => path,
            _ => bail!(
                config,
                "packing takes a list of videos, folders of frames or photos"
            ),
        };
        let kind = kind_of(source, record)?;
        let files: Vec<PathBuf> = match kind {
            Kind::Frames { offset, count } => {
                let frames = match FrameFolder::open(source, offset, count, false, &options.image) {
                    Err(error) if error.is_bad_sample() => None,
                    opened => Some(opened?),
                };
                frames
                    .map(|frames| frames.files().collect())
                    .unwrap_or_default()
            }
            _ => vec![source.to_owned()],
        };
        // Packed files hold this stamp, so its form is fixed.
        let mut states = Vec::new();
        let mut total_len = 0;
        for file in &files {
            let found = if_present(file)?;
            total_len += found.as_ref().map_or(0, |found| found.len);
            let state = found.map(|found| {
                (
                    found.len,
                    found
                        .modified
                        .and_then(|time| time.duration_since(UNIX_EPOCH).ok()),
                )
            });
            states.push((file.file_name().map(|name| name.to_string_lossy()), state));
        }
        let stamp = hash(
            serde_json::json!([options.identity(), states])
                .to_string()
                .as_bytes(),
        );

        let real_source = real_path(source)?.unwrap_or_else(|| plain_components(source));
        let head = match files.first() {
            Some(first) => if_readable(Origin::from(first).head(HEAD_BYTES))?,
            None => None,
        };
        let identity = head.map(|head| PackSource {
            path: hash(real_source.as_os_str().as_encoded_bytes()),
            content: hash(&[&total_len.to_le_bytes(), &head[..]].concat()),
        });
        Ok(Self {
            record: index,
            source: source.to_owned(),
            real_source,
            kind,
            name: plain_components(source),
            stamp,
            identity,
        })
    }

    /// What lies at this job's place in the folder.
    pub fn target(&self, folder: &Path) -> Result<Target> {
        let path = folder.join(&self.name);
        if !path.is_symlink() && if_present(&path)?.is_none() {
            return Ok(Target::Free);
        }
        let Some(record) = record_in(&path)? else {
            return Ok(Target::Foreign);
        };
        let has_same_stamp = record.stamp == self.stamp;
        Ok(match (&record.source, &self.identity) {
            // Files of the first release name no source, but their stamp holds its name, length and time.
            (None, Some(_)) if has_same_stamp => Target::Done,
            (Some(old), Some(new)) if has_same_stamp && old.content == new.content => Target::Done,
            (Some(old), Some(new)) if old.path == new.path => Target::Outdated,
            _ => Target::Foreign,
        })
    }

    pub fn refusal(&self, folder: &Path) -> Error {
        Error::config(format_args!(
            "{} exists, and is not known to be a copy of {}; choose another output folder, or remove the file",
            folder.join(&self.name).display(),
            self.source.display()
        ))
    }
}

/// The record of a file that pack wrote.
pub(super) fn record_in(path: &Path) -> Result<Option<PackRecord>> {
    if path.is_symlink() {
        return Ok(None);
    }
    let origin = Origin::from(path);
    let record = match FileKind::of(path) {
        FileKind::Image => origin.head(4096).map(|head| PackRecord::find(&head)),
        _ => Video::pack_record_of(&origin),
    };
    Ok(if_readable(record)
        .map_err(|error| error.at(path.display()))?
        .flatten())
}

fn kind_of(source: &Path, record: &Record) -> Result<Kind> {
    let frames = Kind::Frames {
        offset: record.span()?.offset,
        count: record.frame_count()?,
    };
    Ok(match (if_present(source)?, FileKind::of(source)) {
        (Some(found), _) if found.is_folder => frames,
        (Some(_), _) if Image::is_likely(source)? || photo::is_still_gif(source)? => Kind::Photo,
        (Some(_), _) => Kind::Video,
        // A source that is gone must get the name that its copy has.
        (None, FileKind::Image) => Kind::Photo,
        (None, FileKind::Video | FileKind::Gif) => Kind::Video,
        (None, _) => frames,
    })
}

/// The absolute path without its root, and with `..` resolved by name alone.
fn plain_components(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in std::path::absolute(path)
        .unwrap_or_else(|_| path.to_owned())
        .components()
    {
        match component {
            Component::Normal(name) => plain.push(name),
            Component::ParentDir => _ = plain.pop(),
            _ => {}
        }
    }
    plain
}
