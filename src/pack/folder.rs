//! The output folder: how files appear there, and how shards learn that all have finished.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::lock::ShardLock;
use crate::error::{Result, bail};
use crate::loader::Shard;
use crate::storage::{Origin, Unfinished, if_present, temporary_file, unreadable, unwritable};

/// Holds the shards' locks, their unfinished files, and a record from each that has finished.
const WORK_FOLDER: &str = ".pack";
const VERSION: u32 = 1;

pub(super) struct OutputFolder {
    pub path: PathBuf,
    shard: Shard,
    _lock: ShardLock,
}

#[derive(Serialize, Deserialize)]
struct ShardRecord {
    version: u32,
    plan_stamp: String,
    bad_jobs: Vec<usize>,
}

/// Whether pack has ever worked in the folder.
pub(super) fn was_packed(folder: &Path) -> Result<bool> {
    Ok(if_present(&folder.join(WORK_FOLDER))?.is_some())
}

fn shard_name(rank: usize, shard: Shard) -> String {
    format!("shard-{rank}-of-{}", shard.world_size())
}

/// Makes the folders above `name`. A link among them could lead outside.
fn make_folders(folder: &Path, name: &Path) -> Result<()> {
    let above = name.ancestors().skip(1).filter(|above| above != &"");
    if let Some(link) = above
        .map(|above| folder.join(above))
        .find(|above| above.is_symlink())
    {
        bail!(
            config,
            "{} is a link, and pack writes only within its own folder",
            link.display()
        );
    }
    fs::create_dir_all(folder.join(name).with_file_name("")).map_err(unwritable)
}

impl OutputFolder {
    /// Claims this shard of the folder, and removes what a killed run of it has left.
    pub fn open(path: &Path, shard: Shard) -> Result<Self> {
        let open = || {
            let lock = Path::new(WORK_FOLDER).join(shard_name(shard.rank(), shard) + ".lock");
            make_folders(path, &lock)?;
            let folder = Self {
                path: path.to_owned(),
                shard,
                _lock: ShardLock::take(&path.join(lock))?,
            };
            for entry in path.join(WORK_FOLDER).read_dir().map_err(unreadable)? {
                let entry = entry.map_err(unreadable)?;
                if entry
                    .file_name()
                    .to_string_lossy()
                    .starts_with(&folder.temporary_prefix())
                {
                    fs::remove_file(entry.path()).map_err(unwritable)?;
                }
            }
            Ok(folder)
        };
        open().map_err(|error: crate::Error| error.at(path.display()))
    }

    fn temporary_prefix(&self) -> String {
        shard_name(self.shard.rank(), self.shard) + "-"
    }

    /// Writes a file that appears whole or not at all. `may_replace` is asked if the name is taken by then.
    pub fn write(
        &self,
        name: &Path,
        write: impl FnOnce(File) -> Result<()>,
        may_replace: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let work_folder = self.path.join(WORK_FOLDER);
        let (file, _unfinished): (_, Unfinished) =
            temporary_file(&work_folder, &self.temporary_prefix())?;
        write(file.as_file().try_clone().map_err(unwritable)?)?;
        file.as_file().sync_all().map_err(unwritable)?;
        make_folders(&self.path, name)?;
        let target = self.path.join(name);
        if if_present(&target)?.is_some() {
            may_replace()?;
        }
        file.persist(target)
            .map(drop)
            .map_err(|failure| unwritable(failure.error))
    }

    /// Writes a list or a record, whose place the caller has found to be pack's own.
    pub fn write_text(&self, name: &Path, text: &str) -> Result<()> {
        self.write(
            name,
            |mut file| file.write_all(text.as_bytes()).map_err(unwritable),
            || Ok(()),
        )
        .map_err(|error| error.at(self.path.join(name).display()))
    }

    fn record_name(&self, rank: usize) -> PathBuf {
        Path::new(WORK_FOLDER).join(shard_name(rank, self.shard) + ".json")
    }

    /// Records that this shard is done. If all now are, gives the jobs that failed in any of them.
    pub fn finish_shard(
        &self,
        plan_stamp: &str,
        bad_jobs: Vec<usize>,
    ) -> Result<Option<HashSet<usize>>> {
        let record = ShardRecord {
            version: VERSION,
            plan_stamp: plan_stamp.to_owned(),
            bad_jobs,
        };
        self.write_text(
            &self.record_name(self.shard.rank()),
            &serde_json::json!(record).to_string(),
        )?;

        let mut all_bad_jobs = HashSet::new();
        for rank in 0..self.shard.world_size() {
            let path = self.path.join(self.record_name(rank));
            let bytes = match Origin::from(&path).read(crate::limits::MAX_LIST_BYTES) {
                Err(error) if error.is_system() => return Err(error.at(path.display())),
                read => read.unwrap_or_default(),
            };
            match serde_json::from_slice::<ShardRecord>(&bytes) {
                Ok(record) if record.version == VERSION && record.plan_stamp == plan_stamp => {
                    all_bad_jobs.extend(record.bad_jobs);
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(all_bad_jobs))
    }
}
