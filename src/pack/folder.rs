//! The output folder: what may be written there, and when the list appears.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::naming::Plan;
use crate::error::{Result, bail, ensure};
use crate::loader::Shard;
use crate::media::{TEMPORARY_PREFIX, Unfinished, unwritable};

/// Holds a record from each shard that has finished, and marks the folder as pack's own.
const RECORDS: &str = ".pack";
const VERSION: u32 = 1;

pub(super) struct OutputFolder {
    pub path: PathBuf,
    shard: Shard,
    plan_stamp: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ShardRecord {
    version: u32,
    plan_stamp: String,
    bad_jobs: Vec<usize>,
}

impl ShardRecord {
    pub fn new(plan: &Plan, bad_jobs: Vec<usize>) -> Self {
        Self { version: VERSION, plan_stamp: plan.stamp.clone(), bad_jobs }
    }
}

impl OutputFolder {
    pub fn open(path: &Path, plan: &Plan, shard: Shard) -> Result<Self> {
        let folder = Self { path: path.to_owned(), shard, plan_stamp: plan.stamp.clone() };
        folder.prepare(plan).map(|()| folder).map_err(|error| error.at(path.display()))
    }

    fn prepare(&self, plan: &Plan) -> Result<()> {
        fs::create_dir_all(&self.path).map_err(unwritable)?;
        let real = self.path.canonicalize().map_err(unwritable)?;
        if let Some(job) = plan.jobs.iter().find(|job| job.real_source.starts_with(&real)) {
            bail!(
                config,
                "the output folder holds the source {}; choose one that holds none",
                job.source.display()
            );
        }
        let mut targets = plan.jobs.iter().map(|job| self.path.join(&job.name)).chain([self.list()]);
        let is_own = || self.path.join(RECORDS).is_dir();
        // The second look is for another shard that has begun in the meantime.
        if let Some(foreign) =
            (!is_own()).then(|| targets.find(|target| target.exists())).flatten().filter(|_| !is_own())
        {
            bail!(
                config,
                "{} exists, and pack did not write it; choose another output folder",
                foreign.display()
            );
        }
        self.make_folders(&self.record_name(0))?;
        if self.all_bad_jobs().is_none() || self.list().is_symlink() {
            _ = fs::remove_file(self.list());
        }
        // Another shard may be writing the list right now, unless this one is yet to finish or is alone.
        if self.all_bad_jobs().is_none() || self.shard == Shard::WHOLE {
            let leftovers = self.path.read_dir().into_iter().flatten().flatten();
            leftovers
                .filter(|file| file.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX))
                .for_each(|file| _ = fs::remove_file(file.path()));
        }
        Ok(())
    }

    pub fn list(&self) -> PathBuf {
        self.path.join("list.txt")
    }

    fn record_name(&self, rank: usize) -> PathBuf {
        Path::new(RECORDS).join(format!("shard-{rank}-of-{}.json", self.shard.world_size()))
    }

    /// Makes the folders above `name`. A link among them could lead outside.
    fn make_folders(&self, name: &Path) -> Result<()> {
        let link = name
            .ancestors()
            .skip(1)
            .filter(|above| above != &"")
            .map(|above| self.path.join(above))
            .find(|above| above.is_symlink());
        ensure!(
            link.is_none(),
            config,
            "{} is a link, and pack writes only within its own folder",
            link.unwrap_or_default().display()
        );
        fs::create_dir_all(self.path.join(name).with_file_name("")).map_err(unwritable)
    }

    /// Writes under a fixed temporary name, so that a rerun replaces what a killed run has left.
    pub fn write(&self, name: &Path, write: impl FnOnce(File) -> Result<()>) -> Result<()> {
        self.make_folders(name)?;
        let (target, partial) = (self.path.join(name), self.path.join(name).with_added_extension("part"));
        _ = fs::remove_file(&partial);
        let (file, _unfinished) = Unfinished::create(|| Ok((File::create_new(&partial)?, partial.clone())))?;
        let written = file.try_clone().map_err(unwritable).and_then(write);
        written.and_then(|()| file.sync_all().and_then(|()| fs::rename(&partial, target)).map_err(unwritable))
    }

    pub fn discard(&self, name: &Path) {
        if self.path.join(name).exists() && self.make_folders(name).is_ok() {
            _ = fs::remove_file(self.path.join(name));
        }
    }

    /// Records that this shard is done. If all now are, gives the jobs that failed in any of them.
    pub fn finish_shard(&self, record: ShardRecord) -> Result<Option<HashSet<usize>>> {
        let (name, json) = (self.record_name(self.shard.rank()), serde_json::json!(record).to_string());
        self.write(&name, |mut file| file.write_all(json.as_bytes()).map_err(unwritable))
            .map_err(|error| error.at(self.path.join(&name).display()))?;
        Ok(self.all_bad_jobs())
    }

    fn all_bad_jobs(&self) -> Option<HashSet<usize>> {
        let read = |rank| {
            let record: ShardRecord =
                serde_json::from_slice(&fs::read(self.path.join(self.record_name(rank))).ok()?).ok()?;
            (record.version == VERSION && record.plan_stamp == self.plan_stamp).then_some(record.bad_jobs)
        };
        Some(
            (0..self.shard.world_size())
                .map(read)
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .flatten()
                .collect(),
        )
    }
}
