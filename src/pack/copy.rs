//! Writing one source's packed copy.

use std::fs::File;
use std::io::Write;

use super::folder::OutputFolder;
use super::job::{Job, Kind, Target};
use super::{PackOptions, Tradeoff, photo};
use crate::error::Result;
use crate::media::{FrameFolder, FrameSource, PackRecord, Video, VideoOutput, write_evenly};
use crate::storage::{Origin, unwritable};

pub(super) fn write(job: &Job, folder: &OutputFolder, options: &PackOptions) -> Result<()> {
    // Hours may have passed since the place was found to be free.
    let may_replace = || match job.target(&folder.path)? {
        Target::Foreign => Err(job.refusal(&folder.path)),
        _ => Ok(()),
    };
    folder.write(&job.name, |file| encode(job, file, options), may_replace)
}

fn encode(job: &Job, mut file: File, options: &PackOptions) -> Result<()> {
    let origin = Origin::from(&job.source);
    match job.kind {
        Kind::Photo => file
            .write_all(&photo::repack(&origin, job, options)?)
            .map_err(unwritable),
        Kind::Video => {
            let mut video = Video::open_unnamed(&origin, Default::default())?;
            with_output(&mut video, job, options, |video, output| {
                video.write_copy(file, output, options.sound)
            })
        }
        Kind::Frames { offset, count } => {
            let mut frames = FrameFolder::open(&job.source, offset, count, false, &options.image)?;
            with_output(&mut frames, job, options, |frames, output| {
                write_evenly(frames, options.frame_rate, file, output)
            })
        }
    }
}

/// Calls `write` with the size, the encoder's settings and the record of the source's packed video.
fn with_output<S: FrameSource>(
    source: &mut S,
    job: &Job,
    options: &PackOptions,
    write: impl FnOnce(&mut S, &VideoOutput) -> Result<()>,
) -> Result<()> {
    let (preset, parameters) = options.x264();
    let original_size = source.original_size().unwrap_or(source.size());
    let record = PackRecord::new(original_size, &job.stamp, job.identity.clone()).to_json();
    let output = VideoOutput {
        size: options.packed_size(source.size()),
        x264_preset: preset,
        x264_params: &parameters,
        is_lossless: options.tradeoff == Tradeoff::Lossless,
        comment: &record,
    };
    write(source, &output)
}
