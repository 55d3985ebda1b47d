//! Re-encoding a data set so that it reads fast.
//!
//! People remove their originals once they are packed. So pack replaces a file only with a finished copy of
//! the same source, and deletes nothing but its own temporary files.

mod copy;
mod folder;
mod job;
mod listing;
mod lock;
mod naming;
mod photo;
mod settings;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use folder::OutputFolder;
use job::{Job, Target};
use listing::{NewList, OldList};
use naming::Plan;
pub use settings::{PackOptions, Tradeoff};

use crate::dataset::Dataset;
use crate::error::{Error, Result, bail};
use crate::loader::Shard;
use crate::parallel::for_each_index;
use crate::pipeline::catching_panics;

/// What [`pack`] did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Packed {
    /// Files that this call wrote.
    pub written: usize,
    /// Files that an earlier call had written from the same source and settings.
    pub kept: usize,
    /// The errors of this shard's bad files. The list leaves them out, unless it has an earlier copy.
    pub bad: Vec<Error>,
    /// The new list, once every shard has finished and if anything could be packed.
    pub list: Option<PathBuf>,
}

/// Writes a copy of `dataset` under `folder`: upright, shrunk, and encoded for random access. Videos
/// and folders of frames become MP4 files, photos JPEG files, and `list.txt` names them all.
///
/// Each file appears whole or not at all, and calling again continues where the last call stopped.
/// A folder that holds another list, or another file where a copy belongs, is refused before any work.
/// `progress` is told how many of this shard's files are done, and out of how many.
pub fn pack(
    dataset: &Dataset,
    folder: impl AsRef<Path>,
    options: &PackOptions,
    progress: impl Fn(usize, usize) + Sync,
) -> Result<Packed> {
    let path = folder.as_ref();
    options.check()?;
    let old_list = OldList::read(path)?;
    let plan = Plan::new(dataset, path, &old_list, options)?;
    check_sources(&plan, dataset, path)?;
    NewList::new(dataset, &plan, path, &HashSet::new(), &old_list)?
        .check_against(&old_list, dataset, &plan)?;
    let own: Vec<usize> = (options.shard.rank()..plan.jobs.len())
        .step_by(options.shard.world_size())
        .collect();
    let targets = for_each_index(own.len(), options.workers, |at| {
        checked_target(&plan.jobs[own[at]], path)
    })?;

    let folder = OutputFolder::open(path, options.shard)?;
    let done = AtomicUsize::new(0);
    progress(0, own.len());
    let failures = for_each_index(own.len(), options.workers, |at| {
        let job = &plan.jobs[own[at]];
        let outcome = match targets[at] {
            Target::Done => Ok(()),
            _ => catching_panics(|| copy::write(job, &folder, options)),
        };
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, own.len());
        match outcome {
            Ok(()) => Ok(None),
            Err(error) if error.is_bad_sample() => Ok(Some(
                dataset.locate(job.record, error.at(job.source.display())),
            )),
            Err(error) => Err(error.at(path.join(&job.name).display())),
        }
    })?;

    let mut packed = Packed::default();
    let mut bad_jobs = Vec::new();
    for (at, failure) in failures.into_iter().enumerate() {
        match failure {
            Some(error) => {
                packed.bad.push(error);
                bad_jobs.push(own[at]);
            }
            None if targets[at] == Target::Done => packed.kept += 1,
            None => packed.written += 1,
        }
    }
    if options.shard == Shard::WHOLE && bad_jobs.len() == own.len() {
        return Ok(packed);
    }
    if let Some(failed) = folder
        .finish_shard(&plan.stamp, bad_jobs)?
        .filter(|failed| failed.len() < plan.jobs.len())
    {
        // Another run may have written a list in the meantime.
        let old_list = OldList::read(path)?;
        NewList::new(dataset, &plan, path, &HashSet::new(), &old_list)?
            .check_against(&old_list, dataset, &plan)?;
        packed.list = Some(NewList::new(dataset, &plan, path, &failed, &old_list)?.write(&folder)?);
    }
    Ok(packed)
}

fn check_sources(plan: &Plan, dataset: &Dataset, folder: &Path) -> Result<()> {
    if let Some(first) = plan
        .jobs
        .first()
        .filter(|_| plan.jobs.iter().all(|job| job.identity.is_none()))
    {
        let cause = "neither this nor any other source can be read, so nothing was changed; if the list's paths are relative to another folder, name it with --root";
        return Err(dataset.locate(
            first.record,
            Error::config(cause).at(first.source.display()),
        ));
    }
    if let Some(real) = crate::storage::real_path(folder)?
        && let Some(job) = plan
            .jobs
            .iter()
            .find(|job| job.real_source.starts_with(&real))
    {
        bail!(
            config,
            "{}: the output folder holds the source {}; choose one that holds none",
            folder.display(),
            job.source.display()
        );
    }
    Ok(())
}

fn checked_target(job: &Job, folder: &Path) -> Result<Target> {
    match job.target(folder)? {
        // A source that is gone will fail by itself, and what may be its copy stays.
        Target::Foreign if job.identity.is_some() => Err(job.refusal(folder)),
        target => Ok(target),
    }
}
