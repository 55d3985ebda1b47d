//! Trains a small (2+1)D network on video files.
//!
//! `cargo run --release --example train_video -- --help`

mod toy;
mod training;

use candle_nn::{Linear, VarBuilder, linear};
use clap::Parser;
use clipwick::candle::{self, Module, Tensor};
use clipwick::{Config, Split};
use training::layers::TemporalConv;
use training::{Options, Recipe, Result};

/// Trains a small (2+1)D network
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
}

const CONFIG: &str = "
train:
  - {type: UniformSample, clip_len: 8}
  - {type: VideoToTensor}
  - {type: RandomResizedCrop, size: 32, scale: [0.6, 1], ratio: [1, 1.3]}
  - {type: Flip}
  - {type: Normalize, mean: 0.45, std: 0.225}
  - {type: FormatShape, input_format: NCTHW}
val:
  - {type: UniformSample, clip_len: 8}
  - {type: VideoToTensor}
  - {type: ResizeVideo, size: [32, 36]}
  - {type: CenterCrop, size: 32}
  - {type: Normalize, mean: 0.45, std: 0.225}
  - {type: FormatShape, input_format: NCTHW}
";

/// Each block's kernel side, which is also its stride, and its channels in and out.
const BLOCKS: [(usize, usize, usize); 3] = [(4, 3, 32), (2, 32, 64), (4, 64, 96)];

struct Network {
    blocks: Vec<(usize, Linear, TemporalConv)>,
    head: Linear,
}

impl Network {
    fn new(classes: usize, weights: VarBuilder) -> Result<Self> {
        let blocks = BLOCKS.iter().map(|&(side, inputs, outputs)| {
            let weights = weights.pp(outputs);
            Ok((
                side,
                linear(side * side * inputs, outputs, weights.pp("space"))?,
                TemporalConv::new(outputs, outputs, weights.pp("time"))?,
            ))
        });
        Ok(Self {
            blocks: blocks.collect::<Result<_>>()?,
            head: linear(BLOCKS[2].2, classes, weights.pp("head"))?,
        })
    }
}

impl Module for Network {
    /// From `[B, C, T, H, W]` to `[B, classes]`.
    fn forward(&self, inputs: &Tensor) -> candle::Result<Tensor> {
        // What stays still says nothing about the action.
        let mut features = inputs
            .broadcast_sub(&inputs.mean_keepdim(2)?)?
            .permute((0, 2, 3, 4, 1))?;
        for (side, space, time) in &self.blocks {
            let (batch, frames, height, width, _) = features.dims5()?;
            let rows = height / side;
            let columns = width / side;
            // A convolution whose patches do not overlap is one matrix product, which candle trains fastest.
            let patches = features
                .reshape((batch * frames * rows, *side, columns, ()))?
                .transpose(1, 2)?;
            features = patches
                .reshape((batch, frames, rows * columns, ()))?
                .apply(space)?
                .relu()?
                .apply(time)?;
            features = features.reshape((batch, frames - 1, rows, columns, ()))?;
        }
        features.flatten(1, 3)?.mean(1)?.apply(&self.head)
    }
}

fn train(options: &Options, generated: [usize; 2]) -> Result<Vec<f32>> {
    let config = Config::parse(CONFIG)?;
    let recipe = Recipe {
        name: "video".into(),
        medium: toy::data::Medium::Video,
        generated,
        pipelines: [config.pipeline(Split::Train)?, config.pipeline(Split::Val)?],
        epochs: 20,
        learning_rate: 0.002,
    };
    training::train(options, recipe, Network::new)
}

fn main() -> std::process::ExitCode {
    training::report(train(&Arguments::parse().options, [80, 30]).map(drop))
}

#[test]
fn the_loss_falls() {
    training::assert_learns(|options| train(options, [5, 1]));
}
