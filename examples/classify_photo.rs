//! Prints the likeliest ImageNet class of each photo, by ResNet-18.
//!
//! `cargo run --release --example classify_photo PHOTO…`

mod resnet;

use clipwick::candle::Device;
use clipwick::transform::*;
use clipwick::{Pipeline, Result};

fn main() -> Result<()> {
    // What timm does for these weights: the crop is 0.95 of the short side.
    let pipeline = Pipeline::builder()
        .then(Resize::short_side(235).interpolation(Interpolation::Bicubic))
        .then(CenterCrop::new(224))
        .then(ImageToTensor::new())
        .then(Normalize::new([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
        .build()?;
    let network = resnet::ResNet18::pretrained(&Device::Cpu)?;
    let mut paths: Vec<String> = std::env::args().skip(1).collect();
    if paths.is_empty() {
        paths.push("assets/wave.jpg".into());
    }
    for path in paths {
        let scores = network
            .features(&pipeline.run(&path, 0)?.input().unsqueeze(0)?)?
            .apply(&network.head)?;
        let shares = candle_nn::ops::softmax(&scores.squeeze(0)?, 0)?;
        println!(
            "{path}: class {}, {:.1}%",
            shares.argmax(0)?.to_scalar::<u32>()?,
            100.0 * shares.max(0)?.to_scalar::<f32>()?
        );
    }
    Ok(())
}
