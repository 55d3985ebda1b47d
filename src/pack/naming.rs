//! Which files to write, and under which names.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;

use indexmap::IndexMap;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{PackOptions, Tradeoff};
use crate::dataset::Dataset;
use crate::error::{Error, Result};
use crate::media::{FrameFolder, Image, PoseFile};
use crate::parallel::for_each_index;
use crate::sample::Input;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Video,
    Photo,
    Frames { offset: usize, count: Option<usize> },
}

/// One file to write. Records that name the same source share it.
pub(super) struct Job {
    /// The first record that names it.
    pub record: usize,
    /// As the list names it, and with every link and `..` resolved.
    pub source: PathBuf,
    pub real_source: PathBuf,
    pub kind: Kind,
    /// Relative to the output folder, with only plain components.
    pub name: PathBuf,
    /// Changes when the source or the settings do.
    pub stamp: String,
}

pub(super) struct Plan {
    pub jobs: Vec<Job>,
    pub job_of_record: Vec<usize>,
    /// Changes when any job does.
    pub stamp: String,
}

pub(super) fn plan(dataset: &Dataset, options: &PackOptions) -> Result<Plan> {
    let settings = options.identity();
    let sources =
        for_each_index(dataset.len(), options.workers, |index| describe(dataset, index, options, &settings))?;
    let mut jobs = IndexMap::new();
    let job_of_record = sources.into_iter().map(|job| {
        let entry = jobs.entry((job.real_source.clone(), job.kind));
        (entry.index(), entry.or_insert(job)).0
    });
    let job_of_record = job_of_record.collect();
    let mut jobs: Vec<Job> = jobs.into_values().collect();
    assign_names(&mut jobs, options);

    let mut stamp = Xxh3::new();
    jobs.iter().for_each(|job| {
        stamp.update(&[job.name.as_os_str().as_encoded_bytes(), job.stamp.as_bytes()].concat())
    });
    Ok(Plan { jobs, job_of_record, stamp: format!("{:016x}", stamp.digest()) })
}

fn describe(dataset: &Dataset, index: usize, options: &PackOptions, settings: &str) -> Result<Job> {
    let record = dataset.record(index)?;
    let is_media = matches!(record.input, Input::File(_)) && !record.meta.contains_key("timestamp");
    let source = match record.input.path() {
        Some(path) if is_media && (path.is_dir() || !PoseFile::is_likely(path)?) => path,
        _ => {
            let error = Error::config("packing takes a list of videos, folders of frames or photos");
            return Err(dataset.locate(index, error.at(&record.input)));
        }
    };
    let kind = match source.is_dir() {
        true => Kind::Frames {
            offset: record.count("offset")?.unwrap_or(0),
            count: record.count("total_frames")?,
        },
        false if Image::is_likely(source)? => Kind::Photo,
        false => Kind::Video,
    };
    let files = match kind {
        Kind::Frames { offset, count } => FrameFolder::open(source, offset, count, false, &options.image)
            .map(|frames| frames.files().collect())
            .unwrap_or_default(),
        _ => vec![source.to_owned()],
    };
    let state = |file: &PathBuf| {
        file.metadata()
            .ok()
            .map(|own| (own.len(), own.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok())))
    };
    let states: Vec<_> =
        files.iter().map(|file| (file.file_name().map(|name| name.to_string_lossy()), state(file))).collect();
    let stamp = format!("{:016x}", xxh3_64(serde_json::json!([settings, states]).to_string().as_bytes()));
    let real_source = source.canonicalize().unwrap_or_else(|_| plain_components(source));
    Ok(Job {
        record: index,
        source: source.to_owned(),
        real_source,
        kind,
        name: plain_components(source),
        stamp,
    })
}

/// The absolute path without its root, and with `..` resolved by name alone.
fn plain_components(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        match component {
            Component::Normal(name) => plain.push(name),
            Component::ParentDir => _ = plain.pop(),
            _ => {}
        }
    }
    plain
}

/// Each source keeps its path below the folder that all share, with a new extension. Where names
/// would clash, even on a file system that ignores case, each gets a hash of its source.
fn assign_names(jobs: &mut [Job], options: &PackOptions) {
    let mut shared = jobs.first().and_then(|job| job.name.parent()).unwrap_or(Path::new("")).to_owned();
    while !jobs.iter().all(|job| job.name.parent().unwrap_or(Path::new("")).starts_with(&shared))
        && shared.pop()
    {}
    let relative = |job: &Job| job.name.strip_prefix(&shared).unwrap_or(&job.name).to_owned();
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
    let (mut uses, mut folders) = (HashMap::<String, usize>::new(), HashSet::new());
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
                renamed(job, &format!("-{:08x}", xxh3_64(format!("{identity}{salt}").as_bytes()) as u32))
            });
            let mut free = candidates
                .filter(|name| !uses.contains_key(&folded(name)) && !folders.contains(&folded(name)));
            free.find(|name| marked.insert(folded(name))).unwrap_or(plain)
        };
    }
}
