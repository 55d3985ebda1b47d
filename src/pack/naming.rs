//! Which files to write, and under which names.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::job::{Job, Kind, record_in};
use super::listing::OldList;
use super::{PackOptions, Tradeoff};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::parallel::for_each_index;

pub(super) struct Plan {
    pub jobs: Vec<Job>,
    pub job_of_record: Vec<usize>,
    /// Changes when any job does.
    pub stamp: String,
}

impl Plan {
    pub fn new(
        dataset: &Dataset,
        folder: &Path,
        old_list: &OldList,
        options: &PackOptions,
    ) -> Result<Self> {
        let mut jobs = IndexMap::new();
        let mut job_of_record = Vec::new();
        for job in for_each_index(dataset.len(), options.workers, |index| {
            Job::new(dataset, index, options)
        })? {
            let entry = jobs.entry((job.real_source.clone(), job.kind));
            job_of_record.push(entry.index());
            entry.or_insert(job);
        }
        let mut jobs: Vec<Job> = jobs.into_values().collect();
        assign_names(&mut jobs, options);
        keep_earlier_names(&mut jobs, folder, old_list)?;

        let mut stamp = Xxh3::new();
        for job in &jobs {
            stamp.update(job.name.as_os_str().as_encoded_bytes());
            stamp.update(job.stamp.as_bytes());
        }
        Ok(Self {
            jobs,
            job_of_record,
            stamp: format!("{:016x}", stamp.digest()),
        })
    }
}

/// Names depend on the whole list, so they shift when it grows or shrinks. A copy that is done keeps its own.
fn keep_earlier_names(jobs: &mut [Job], folder: &Path, old_list: &OldList) -> Result<()> {
    let planned: HashSet<&PathBuf> = jobs.iter().map(|job| &job.name).collect();
    let is_inside = |name: &PathBuf| {
        name.components()
            .all(|part| matches!(part, std::path::Component::Normal(_)))
    };
    let mut earlier = HashMap::new();
    for name in old_list
        .entries
        .keys()
        .filter(|name| !planned.contains(name) && is_inside(name))
    {
        if let Some(record) = record_in(&folder.join(name))? {
            earlier.insert(
                (record.stamp, record.source.map(|source| source.path)),
                name,
            );
        }
    }
    for job in jobs {
        let Some(identity) = &job.identity else {
            continue;
        };
        let keys = [Some(identity.path.clone()), None].map(|path| (job.stamp.clone(), path));
        if let Some(name) = keys.iter().find_map(|key| earlier.remove(key)) {
            job.name.clone_from(name);
        }
    }
    Ok(())
}

/// Each source keeps its path below the folder that all share, with a new extension. Where names
/// would clash, even on a file system that ignores case, each gets a hash of its source.
fn assign_names(jobs: &mut [Job], options: &PackOptions) {
    let mut shared = jobs
        .first()
        .and_then(|job| job.name.parent())
        .unwrap_or(Path::new(""))
        .to_owned();
    while !jobs.iter().all(|job| {
        job.name
            .parent()
            .unwrap_or(Path::new(""))
            .starts_with(&shared)
    }) && shared.pop()
    {}
    let relative = |job: &Job| {
        job.name
            .strip_prefix(&shared)
            .unwrap_or(&job.name)
            .to_owned()
    };
    let renamed = |job: &Job, mark: &str| {
        let mut name = if matches!(job.kind, Kind::Frames { .. }) {
            relative(job)
        } else {
            relative(job).with_extension("")
        }
        .into_os_string();
        name.push(mark);
        name.push(match job.kind {
            Kind::Photo if options.tradeoff == Tradeoff::Lossless => ".png",
            Kind::Photo => ".jpg",
            _ => ".mp4",
        });
        PathBuf::from(name)
    };
    let folded = |path: &Path| path.to_string_lossy().to_lowercase();
    let mut uses = HashMap::<String, usize>::new();
    let mut folders = HashSet::new();
    for name in jobs.iter().map(|job| renamed(job, "")) {
        *uses.entry(folded(&name)).or_default() += 1;
        folders.extend(name.ancestors().skip(1).map(folded));
    }
    let mut marked = HashSet::new();
    for job in jobs {
        let plain = renamed(job, "");
        job.name = if uses[&folded(&plain)] == 1 && !folders.contains(&folded(&plain)) {
            plain
        } else {
            let identity = format!("{}{:?}", relative(job).display(), job.kind);
            let candidates = (0..).map(|salt: u64| {
                renamed(
                    job,
                    &format!(
                        "-{:08x}",
                        xxh3_64(format!("{identity}{salt}").as_bytes()) as u32
                    ),
                )
            });
            let mut free = candidates.filter(|name| {
                !uses.contains_key(&folded(name)) && !folders.contains(&folded(name))
            });
            free.find(|name| marked.insert(folded(name)))
                .unwrap_or(plain)
        };
    }
}
