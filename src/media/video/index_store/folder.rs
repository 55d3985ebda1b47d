//! Indexes as files. None is ever needed: one that is missing, stale or damaged is built again.
//!
//! A file is an index in postcard's encoding, and then a checksum. That also covers the key, this format's
//! version and those of clipwick and FFmpeg, so a file that any other of them wrote counts as damaged.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::super::ffmpeg::library_versions;
use super::super::index::VideoIndex;
use crate::error::{Error, Result};
use crate::storage::{
    Identity, Origin, if_present, if_readable, list_folder, unwritable, write_atomically,
};

/// Raise it whenever the fields of an index, or the rules that fill them, change.
const VERSION: u32 = 1;
const FOLDER: &str = "clipwick-indexes";
/// What a file counts for at least, which keeps the folder quick to list.
const MIN_CHARGE: u64 = 64 << 10;
/// A half-written file of this age has lost its process.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub(super) struct IndexFolder(PathBuf);

struct IndexFile {
    path: PathBuf,
    charge: u64,
    modified: SystemTime,
}

impl IndexFolder {
    /// It is made when the first index is written.
    pub fn within(parent: &Path) -> Self {
        // The program may change its working folder later.
        Self(
            std::path::absolute(parent)
                .unwrap_or_else(|_| parent.to_owned())
                .join(FOLDER),
        )
    }

    pub fn read(&self, key: Identity, budget: usize) -> Option<VideoIndex> {
        let bytes = match if_readable(Origin::from(self.path_of(key)).read(budget as u64)) {
            Ok(bytes) => bytes?,
            Err(error) => {
                tracing::warn!(%error, folder = %self.0.display(), "cannot read a kept index");
                return None;
            }
        };
        let (body, stored) = bytes.split_last_chunk()?;
        (*stored == checksum(key, body)).then(|| postcard::from_bytes(body).ok())?
    }

    /// A full disk only slows the run.
    pub fn write(&self, key: Identity, index: &VideoIndex, budget: usize) {
        if let Err(error) = self.try_write(key, index, budget as u64) {
            tracing::warn!(%error, folder = %self.0.display(), "cannot keep an index");
        }
    }

    fn try_write(&self, key: Identity, index: &VideoIndex, budget: u64) -> Result<()> {
        let mut bytes = postcard::to_allocvec(index).map_err(Error::system)?;
        bytes.extend(checksum(key, &bytes));
        let Some(room) = budget.checked_sub(MIN_CHARGE.max(bytes.len() as u64)) else {
            return Ok(());
        };
        std::fs::create_dir_all(&self.0).map_err(unwritable)?;
        self.shrink_to(room)?;
        // Writing would follow a link that has taken a damaged file's place.
        let path = self.path_of(key);
        remove(&path)?;
        write_atomically(&path, |file| file.write_all(&bytes).map_err(unwritable))
    }

    /// Removes what dead processes left half written, and then the oldest indexes.
    fn shrink_to(&self, room: u64) -> Result<()> {
        let mut files = Vec::new();
        for path in list_folder(&self.0)? {
            let path = path?;
            let Some(entry) = if_present(&path)?.filter(|entry| entry.is_file) else {
                continue;
            };
            let modified = entry.modified.unwrap_or(SystemTime::UNIX_EPOCH);
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_part = name.starts_with(".clipwick-") && name.ends_with(".part");
            if is_part && modified.elapsed().is_ok_and(|age| age > ABANDONED_AFTER) {
                remove(&path)?;
            } else if is_index_name(&name) {
                files.push(IndexFile {
                    path,
                    charge: entry.len.max(MIN_CHARGE),
                    modified,
                });
            }
        }
        files.sort_by_key(|file| std::cmp::Reverse(file.modified));
        let mut used = 0;
        for file in files {
            used += file.charge;
            if used > room {
                remove(&file.path)?;
            }
        }
        Ok(())
    }

    fn path_of(&self, key: Identity) -> PathBuf {
        self.0.join(format!(
            "{:032x}.index",
            u128::from_le_bytes(key.to_bytes())
        ))
    }
}

fn is_index_name(name: &str) -> bool {
    let is_key = |stem: &str| stem.len() == 32 && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
    name.strip_suffix(".index").is_some_and(is_key)
}

/// Another process may have been first.
fn remove(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(unwritable(error)),
        _ => Ok(()),
    }
}

fn checksum(key: Identity, body: &[u8]) -> [u8; 16] {
    let versions = format!(
        "{VERSION} {} {:?}",
        env!("CARGO_PKG_VERSION"),
        library_versions()
    );
    Identity::of([versions.as_bytes(), &key.to_bytes(), body]).to_bytes()
}
