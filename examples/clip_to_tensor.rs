//! The main job: a video file to a normalised NCTHW tensor.
//!
//! `cargo run --release --example clip_to_tensor [VIDEO]`

use clipwick::transform::*;
use clipwick::{Pipeline, Result};

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or("assets/wave.mp4".into());
    let pipeline = Pipeline::builder()
        .then(SampleFrames::new(16).interval(4))
        .then(VideoToTensor)
        .then(AutoResizedCrop::new(256).scale(0.6..=1.0))
        .then(ResizeVideo::short_side(224))
        .then(Normalize::IMAGENET)
        .then(FormatShape::NCTHW)
        .build()?;

    let output = pipeline.run(&path, 42)?;
    println!("{path}: frames {:?}", output.frame_indices());
    println!(
        "{:?} with a mean of {:.3}",
        output.input(),
        output.input().mean_all()?.to_scalar::<f32>()?
    );
    Ok(())
}
