//! ResNet-18, with the weights of `timm/resnet18.a1_in1k` (Ross Wightman, Apache-2.0).
#![allow(dead_code, reason = "each example uses a part")]

use std::path::Path;
use std::process::Command;

use candle_nn::{
    BatchNorm, Conv2d, Conv2dConfig, Linear, VarBuilder, batch_norm, conv2d_no_bias, linear,
};
use clipwick::candle::{self, DType, Device, Error, Result, Tensor};

const WEIGHTS: &str = "https://huggingface.co/timm/resnet18.a1_in1k/resolve/main/model.safetensors";
pub const FEATURES: usize = 512;

pub struct ResNet18 {
    stem: Convolution,
    blocks: Vec<Block>,
    pub head: Linear,
}

struct Block {
    convolutions: [Convolution; 2],
    shortcut: Option<Convolution>,
}

struct Convolution(Conv2d, BatchNorm);

impl Convolution {
    fn new(
        [inputs, outputs, side, stride]: [usize; 4],
        weights: &VarBuilder,
        [name, norm]: [&str; 2],
    ) -> Result<Self> {
        let config = Conv2dConfig {
            stride,
            padding: side / 2,
            ..Default::default()
        };
        Ok(Self(
            conv2d_no_bias(inputs, outputs, side, config, weights.pp(name))?,
            batch_norm(outputs, 1e-5, weights.pp(norm))?,
        ))
    }

    fn of(&self, inputs: &Tensor) -> Result<Tensor> {
        inputs.apply(&self.0)?.apply_t(&self.1, false)
    }
}

impl ResNet18 {
    /// Downloads the weights into `target/` the first time.
    pub fn pretrained(device: &Device) -> Result<Self> {
        let path = Path::new("target/resnet18.a1_in1k.safetensors");
        if !path.exists() {
            download(path).map_err(|error| {
                Error::msg(format!(
                    "cannot download {WEIGHTS} to {}: {error}",
                    path.display()
                ))
            })?;
        }
        let weights =
            VarBuilder::from_tensors(candle::safetensors::load(path, device)?, DType::F32, device);
        let blocks = (0..8).map(|number| {
            let weights = weights.pp(format!("layer{}.{}", number / 2 + 1, number % 2));
            let width = 64 << (number / 2);
            let stride = if number > 0 && number % 2 == 0 { 2 } else { 1 };
            let shortcut = || {
                Convolution::new(
                    [width / 2, width, 1, 2],
                    &weights,
                    ["downsample.0", "downsample.1"],
                )
            };
            let first = Convolution::new(
                [width / stride, width, 3, stride],
                &weights,
                ["conv1", "bn1"],
            )?;
            let second = Convolution::new([width, width, 3, 1], &weights, ["conv2", "bn2"])?;
            Ok(Block {
                convolutions: [first, second],
                shortcut: (stride == 2).then(shortcut).transpose()?,
            })
        });
        Ok(Self {
            stem: Convolution::new([3, 64, 7, 2], &weights, ["conv1", "bn1"])?,
            blocks: blocks.collect::<Result<_>>()?,
            head: linear(FEATURES, 1000, weights.pp("fc"))?,
        })
    }

    /// From `[B, 3, H, W]` to `[B, 512]`.
    pub fn features(&self, images: &Tensor) -> Result<Tensor> {
        let padded = self
            .stem
            .of(images)?
            .relu()?
            .pad_with_zeros(2, 1, 1)?
            .pad_with_zeros(3, 1, 1)?;
        let mut maps = padded.max_pool2d_with_stride(3, 2)?;
        for Block {
            convolutions: [first, second],
            shortcut,
        } in &self.blocks
        {
            let kept = shortcut
                .as_ref()
                .map_or(Ok(maps.clone()), |shortcut| shortcut.of(&maps))?;
            maps = (second.of(&first.of(&maps)?.relu()?)? + kept)?.relu()?;
        }
        maps.mean((2, 3))
    }
}

fn download(path: &Path) -> std::io::Result<()> {
    let unfinished = path.with_extension("part");
    let status = Command::new("curl")
        .args([
            "--fail",
            "--location",
            "--progress-bar",
            "--create-dirs",
            WEIGHTS,
            "--output",
        ])
        .arg(&unfinished)
        .status()?;
    if status.success() {
        std::fs::rename(unfinished, path)
    } else {
        Err(std::io::Error::other("curl failed"))
    }
}
