//! Which frames of a record a loader can come to read.

use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::sample::{Mode, Sample};
use crate::transform::SampleAVAFrames;

/// The frames, of the `count` that the sample's file has, that one run of the pipeline does not vouch for.
pub(super) fn frames_in_reach(
    sample: &Sample,
    count: usize,
    pipeline: Option<&Pipeline>,
) -> Result<Vec<usize>> {
    let is_a_moment = sample.meta.contains_key("timestamp") && sample.meta.contains_key("timestamp_start");
    match pipeline {
        // A moment is a few frames of a long film. Every clip around it holds the middle one.
        None if is_a_moment => SampleAVAFrames::new(1).reach(sample, Mode::Evaluation),
        Some(pipeline) if !pipeline.draws_frames_at_random() => Ok(Vec::new()),
        Some(pipeline) if let Some(sampler) = pipeline.step::<SampleAVAFrames>() => {
            sampler.reach(sample, pipeline.mode())
        }
        _ => Ok((0..count).collect()),
    }
}
