//! Steps that choose frames.

mod clips;

pub use clips::OutOfBounds;

super::prelude::steps! {
    sample_frames::{SampleFrames};
    dense_sample_frames::{DenseSampleFrames};
    uniform_sample::{UniformSample};
    uniform_sample_frames::{UniformSampleFrames};
    mm_uniform_sample_frames::{MMUniformSampleFrames, ClipLens};
    sample_ava_frames::{SampleAVAFrames};
    sample_proposals::{SampleProposals};
}
