//! Re-encoding a data set so that it reads fast.

mod folder;
mod naming;
mod photo;
mod settings;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use folder::{OutputFolder, ShardRecord};
use naming::{Job, Kind};
pub use settings::{PackOptions, Tradeoff};

use crate::dataset::{Dataset, write_list};
use crate::error::{Error, Result};
use crate::media::{FrameFolder, FrameSource, Origin, PackRecord, Video, VideoOutput, write_evenly};
use crate::parallel::for_each_index;
use crate::pipeline::catching_panics;
use crate::sample::{Input, Record};

/// What [`pack`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Packed {
    /// Files that this call wrote.
    pub written: usize,
    /// Files that an earlier call had written from the same source and settings.
    pub kept: usize,
    /// The errors of this shard's bad files, which the list leaves out.
    pub bad: Vec<Error>,
    /// The new list, once every shard has finished.
    pub list: Option<PathBuf>,
}

/// Writes a copy of `dataset` under `folder`: upright, shrunk, and encoded for random access. Videos
/// and folders of frames become MP4 files, photos JPEG files, and `list.txt` names them all.
///
/// Each file appears whole or not at all, and calling again continues where the last call stopped.
/// `progress` is told how many of this shard's files are done, and out of how many.
pub fn pack(
    dataset: &Dataset,
    folder: impl AsRef<Path>,
    options: &PackOptions,
    progress: impl Fn(usize, usize) + Sync,
) -> Result<Packed> {
    options.check()?;
    let plan = naming::plan(dataset, options)?;
    let folder = OutputFolder::open(folder.as_ref(), &plan, options.shard)?;
    let own: Vec<usize> =
        (options.shard.rank()..plan.jobs.len()).step_by(options.shard.world_size()).collect();
    let done = AtomicUsize::new(0);
    progress(0, own.len());
    let outcomes = for_each_index(own.len(), options.workers, |at| {
        let job = &plan.jobs[own[at]];
        let outcome = catching_panics(|| pack_one(job, &folder, options));
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, own.len());
        match outcome {
            Err(error) if error.is_bad_sample() => {
                Ok(Err(dataset.locate(job.record, error.at(job.source.display()))))
            }
            outcome => outcome.map(Ok).map_err(|error| error.at(folder.path.join(&job.name).display())),
        }
    })?;

    let bad_jobs =
        own.iter().zip(&outcomes).filter(|(_, outcome)| outcome.is_err()).map(|(&job, _)| job).collect();
    let list = folder.finish_shard(ShardRecord::new(&plan, bad_jobs))?.map(|bad_jobs| {
        let packed = plan.job_of_record.iter().enumerate().filter(|(_, job)| !bad_jobs.contains(job)).map(
            |(index, &job)| {
                let Record { label, boxes, .. } = dataset.record(index)?;
                Ok(Record {
                    label,
                    boxes,
                    ..Record::new(Input::File(folder.path.join(&plan.jobs[job].name).into()))
                })
            },
        );
        write_list(&folder.list(), packed).map(|()| folder.list())
    });
    let count = |wrote: bool| outcomes.iter().flatten().filter(|&&own| own == wrote).count();
    Ok(Packed {
        written: count(true),
        kept: count(false),
        list: list.transpose()?,
        bad: outcomes.into_iter().filter_map(Result::err).collect(),
    })
}

/// Whether the file had to be written.
fn pack_one(job: &Job, folder: &OutputFolder, options: &PackOptions) -> Result<bool> {
    let (origin, target) = (Origin::from(&job.source), folder.path.join(&job.name));
    let existing = match job.kind {
        _ if target.is_symlink() => None,
        Kind::Photo => Origin::from(&target).head(4096).ok().and_then(|head| PackRecord::find(&head)),
        _ => Video::pack_record_of(&(&target).into())?,
    };
    if existing.is_some_and(|record| record.stamp == job.stamp) {
        return Ok(false);
    }
    let written = match job.kind {
        Kind::Photo => photo::repack(&origin, &job.stamp, options).and_then(|bytes| {
            folder.write(&job.name, |mut file| {
                std::io::Write::write_all(&mut file, &bytes).map_err(crate::media::unwritable)
            })
        }),
        Kind::Video => Video::open_unnamed(&origin, Default::default()).and_then(|mut video| {
            with_output(&mut video, job, options, |video, output| {
                folder.write(&job.name, |file| video.write_copy(file, output, options.sound))
            })
        }),
        Kind::Frames { offset, count } => {
            FrameFolder::open(&job.source, offset, count, false, &options.image).and_then(|mut frames| {
                with_output(&mut frames, job, options, |frames, output| {
                    folder.write(&job.name, |file| write_evenly(frames, options.frame_rate, file, output))
                })
            })
        }
    };
    // A copy of what the source used to be must not pass for this one.
    written.map(|()| true).inspect_err(|_| folder.discard(&job.name))
}

/// Calls `write` with the size, the encoder's settings and the record of the source's packed video.
fn with_output<S: FrameSource>(
    source: &mut S,
    job: &Job,
    options: &PackOptions,
    write: impl FnOnce(&mut S, &VideoOutput) -> Result<()>,
) -> Result<()> {
    let (preset, parameters) = options.x264();
    let record = PackRecord::new(source.original_size().unwrap_or(source.size()), &job.stamp).to_json();
    let output = VideoOutput {
        size: options.packed_size(source.size()),
        x264: (preset, &parameters),
        is_lossless: options.tradeoff == Tradeoff::Lossless,
        comment: &record,
    };
    write(source, &output)
}
