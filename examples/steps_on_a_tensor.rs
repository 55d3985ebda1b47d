//! The same steps, applied one by one to a candle tensor.
//!
//! `cargo run --release --example steps_on_a_tensor [VIDEO]`

use clipwick::transform::*;
use clipwick::{Clip, Result, Video};

fn main() -> Result<()> {
    let mut video = Video::open(std::env::args().nth(1).unwrap_or("assets/walk.mp4".into()))?;
    let indices: Vec<usize> = (0..16)
        .map(|step| step * video.frame_count() / 16)
        .collect();
    let frames = video.frames(&indices)?;
    println!("{:16}{frames:?}", "decoded");

    let steps: [&dyn Step; 5] = [
        &VideoToTensor,
        &AutoResizedCrop::new(256)
            .scale(0.6..=1.0)
            .crop_mode(CropMode::Cl),
        &ResizeVideo::short_side(224),
        &Normalize::IMAGENET,
        &FormatShape::NCTHW,
    ];
    let mut clip = Clip::thwc(&frames)?.seed(42);
    for step in steps {
        clip = clip.apply(step)?;
        // Only `to_tensor` computes anything. Call it once, at the end, and the steps run as one pass.
        println!("{:16}{:?}", step.name(), clip.to_tensor()?);
    }
    Ok(())
}
