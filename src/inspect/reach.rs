//! Which frames of a record a loader can come to read.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::sample::{Mode, Moment, Sample};
use crate::transform::{Keyed, SampleAVAFrames};

/// The frames, of the `count` that the sample's file has, that one run of the pipeline does not vouch for.
pub(super) fn frames_in_reach(
    sample: &Sample,
    count: usize,
    pipeline: Option<&Pipeline>,
) -> Result<Vec<usize>> {
    let Some(pipeline) = pipeline else {
        // A moment is a few frames of a long film. Every clip around it holds the middle one.
        if Moment::is_placed(&sample.meta) {
            return SampleAVAFrames::new(1).reach(sample, Mode::Evaluation);
        }
        return Ok((0..count).collect());
    };
    let mut frames = BTreeSet::new();
    for sampler in pipeline.random_samplers() {
        match Keyed::unwrapped(sampler).downcast_ref::<SampleAVAFrames>() {
            Some(sampler) => frames.extend(sampler.reach(sample, pipeline.mode())?),
            None => return Ok((0..count).collect()),
        }
    }
    Ok(frames.into_iter().collect())
}
