//! Trains a head on frozen ResNet-18 features, as a Temporal Segment Network: a clip's score is the mean
//! of its frames' scores. It cannot tell apart actions that differ only in the order of their frames.
//!
//! `cargo run --release --example finetune_tsn -- --train FOLDER --val FOLDER`

mod resnet;
mod toy;
mod training;

use clap::Parser;
use clipwick::candle::Tensor;
use clipwick::{Config, Split};
use training::{Options, Recipe, Result};

/// Trains a head on ResNet-18's features
#[derive(Parser)]
struct Arguments {
    /// The side of the crops. ResNet-18 learnt on 224, which takes five times as long
    #[arg(long, default_value_t = 96)]
    size: usize,
    #[command(flatten)]
    options: Options,
}

fn train(Arguments { size, options }: Arguments) -> Result<()> {
    let ending = "{type: VideoToTensor}, {type: Normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}, {type: FormatShape, input_format: NCHW}";
    let config = Config::parse(&format!(
        "train: [{{type: SampleFrames, clip_len: 1, num_clips: 3}}, {{type: RandomResizedCrop, size: {size}, scale: [0.6, 1]}}, {ending}]\n\
         test: [{{type: SampleFrames, clip_len: 1, num_clips: 4}}, {{type: Resize, size: {size}}}, {{type: ThreeCrop, size: {size}}}, {ending}]"
    ))?;
    let recipe = Recipe {
        name: "tsn".into(),
        medium: toy::data::Medium::Video,
        generated: [16, 6],
        pipelines: [
            config.pipeline(Split::Train)?,
            config.pipeline(Split::Test)?,
        ],
        epochs: 8,
        learning_rate: 0.02,
    };
    training::train(&options, recipe, |classes, weights| {
        let backbone = resnet::ResNet18::pretrained(weights.device())?;
        let head = candle_nn::linear(resnet::FEATURES, classes, weights)?;
        Ok(move |frames: &Tensor| backbone.features(frames)?.detach().apply(&head))
    })?;
    Ok(())
}

fn main() -> std::process::ExitCode {
    training::report(train(Arguments::parse()))
}
