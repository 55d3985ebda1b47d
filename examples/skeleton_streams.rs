//! A skeleton file to the four streams that graph networks train on, and their graph.
//!
//! `cargo run --release --no-default-features --example skeleton_streams [NTU_FILE]`

use clipwick::candle::Device;
use clipwick::transform::*;
use clipwick::{JointLayout, Mode, Partition, Pipeline, Result};

fn main() -> Result<()> {
    let path = std::env::args()
        .nth(1)
        .unwrap_or("assets/wave.skeleton".into());
    for stream in [
        SkeletonStream::Joint,
        SkeletonStream::Bone,
        SkeletonStream::JointMotion,
        SkeletonStream::BoneMotion,
    ] {
        let pipeline = Pipeline::builder()
            .mode(Mode::Evaluation)
            .then(PreNormalize3D::new())
            .then(GenSkeFeat::new().feats([stream]))
            .then(UniformSampleFrames::new(32))
            .then(FormatGCNInput::NCTVM)
            .build()?;
        let input = pipeline.run(&path, 0)?.input().clone();
        println!(
            "{stream:?}: {input:?}, largest value {:.3}",
            input.max_all()?.to_scalar::<f32>()?
        );
    }
    println!(
        "Graph: {:?}",
        JointLayout::NTU.adjacency(Partition::STGCN, &Device::Cpu)?
    );
    Ok(())
}
