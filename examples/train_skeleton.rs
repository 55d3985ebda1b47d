//! Trains a small ST-GCN on NTU RGB+D's 25 joints.
//!
//! `cargo run --release --example train_skeleton -- --help`

mod toy;
mod training;

use candle_nn::{Linear, VarBuilder, linear};
use clap::Parser;
use clipwick::candle::{self, Module, Tensor};
use clipwick::transform::*;
use clipwick::{JointLayout, Mode, Partition, Pipeline};
use training::layers::TemporalConv;
use training::{Options, Recipe, Result};

/// Trains a small ST-GCN
#[derive(Parser)]
struct Arguments {
    /// Train on bones, not joints
    #[arg(long)]
    bones: bool,
    #[command(flatten)]
    options: Options,
}

const WIDTHS: [usize; 3] = [3, 24, 48];

struct StGcn {
    /// `[V, V]` for each part of a joint's neighbourhood.
    graphs: Vec<Tensor>,
    blocks: Vec<(Linear, TemporalConv)>,
    head: Linear,
}

impl StGcn {
    fn new(classes: usize, weights: VarBuilder) -> Result<Self> {
        let adjacency = JointLayout::NTU.adjacency(Partition::STGCN, weights.device())?;
        let graphs = (0..adjacency.dim(0)?)
            .map(|part| adjacency.get(part))
            .collect::<candle::Result<Vec<_>>>()?;
        let blocks = WIDTHS.windows(2).map(|widths| {
            let weights = weights.pp(widths[1]);
            Ok((
                linear(graphs.len() * widths[0], widths[1], weights.pp("space"))?,
                TemporalConv::new(widths[1], widths[1], weights.pp("time"))?,
            ))
        });
        Ok(Self {
            blocks: blocks.collect::<Result<_>>()?,
            graphs,
            head: linear(WIDTHS[2], classes, weights.pp("head"))?,
        })
    }
}

impl Module for StGcn {
    /// From `[B, M, T, V, C]` to `[B, classes]`.
    fn forward(&self, inputs: &Tensor) -> candle::Result<Tensor> {
        let mut features = (inputs.flatten(0, 1)? * 4.0)?;
        for (space, time) in &self.blocks {
            let joints_last = features.t()?.contiguous()?;
            let gather = |graph| {
                joints_last
                    .flatten_to(2)?
                    .matmul(graph)?
                    .reshape(joints_last.shape())?
                    .t()
            };
            let neighbours = self
                .graphs
                .iter()
                .map(gather)
                .collect::<candle::Result<Vec<_>>>()?;
            features = Tensor::cat(&neighbours, 3)?
                .contiguous()?
                .apply(space)?
                .relu()?
                .apply(time)?;
        }
        features
            .reshape((inputs.dim(0)?, (), WIDTHS[2]))?
            .mean(1)?
            .apply(&self.head)
    }
}

fn train(options: &Options, stream: SkeletonStream, generated: [usize; 2]) -> Result<Vec<f32>> {
    let pipeline = |mode| {
        Pipeline::builder()
            .mode(mode)
            .then(PreNormalize3D::new())
            .then(GenSkeFeat::new().feats([stream]))
            .then(UniformSampleFrames::new(12))
            .then(FormatGCNInput::new().num_person(1))
            .build()
    };
    let recipe = Recipe {
        name: format!("skeleton-{stream:?}"),
        medium: toy::data::Medium::Skeleton,
        generated,
        pipelines: [pipeline(Mode::Training)?, pipeline(Mode::Evaluation)?],
        epochs: 5,
        learning_rate: 0.004,
    };
    training::train(options, recipe, StGcn::new)
}

fn main() -> std::process::ExitCode {
    let Arguments { bones, options } = Arguments::parse();
    training::report(
        train(
            &options,
            if bones {
                SkeletonStream::Bone
            } else {
                SkeletonStream::Joint
            },
            [80, 40],
        )
        .map(drop),
    )
}

#[test]
fn the_loss_falls() {
    training::assert_learns(|options| train(options, SkeletonStream::Joint, [9, 1]));
}
