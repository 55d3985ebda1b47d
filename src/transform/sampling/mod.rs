//! Steps that choose frames.

mod clips;

pub use clips::OutOfBounds;

super::prelude::steps! {
    sample_frames::{SampleFrames};
    dense_sample_frames::{DenseSampleFrames};
    uniform_sample::{UniformSample};
    sample_proposals::{SampleProposals};
}
