//! Steps that choose frames.

mod clips;
mod dense_sample_frames;
mod mm_uniform_sample_frames;
mod sample_ava_frames;
mod sample_frames;
mod sample_proposals;
mod uniform_sample;
mod uniform_sample_frames;

pub use clips::OutOfBounds;
pub use dense_sample_frames::DenseSampleFrames;
pub use mm_uniform_sample_frames::{ClipLens, MMUniformSampleFrames};
pub use sample_ava_frames::SampleAVAFrames;
pub use sample_frames::SampleFrames;
pub use sample_proposals::SampleProposals;
pub use uniform_sample::UniformSample;
pub use uniform_sample_frames::UniformSampleFrames;

super::prelude::steps! {
    SampleFrames;
    DenseSampleFrames;
    UniformSample;
    UniformSampleFrames;
    MMUniformSampleFrames;
    SampleAVAFrames;
    SampleProposals;
}
