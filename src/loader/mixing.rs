//! Mixup and CutMix, in candle operations, so that they run on whichever device the batch is on.

use candle_core::{DType, Tensor};
use rand_distr::{Beta, Distribution};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, ensure};
use crate::limits::MAX_CLASSES;
use crate::random::{Draws, Generator, below, shuffle};
use crate::sample::Label;

/// Mixes each sample of a batch with another, and their labels likewise. One draw serves the batch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mixing {
    /// How many classes there are. Labels become f32 `[B, classes]`, mixed or not.
    pub classes: usize,
    /// The ways to mix, each with its probability. Whatever is left of 1 means no mixing.
    pub choices: Vec<(Mix, f64)>,
}

/// A way to mix. A sample's own share is drawn from Beta(alpha, alpha).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(tag = "type", deny_unknown_fields)]
#[non_exhaustive]
pub enum Mix {
    /// A weighted mean of the two.
    Mixup {
        /// Usually 0.2 to 0.8.
        alpha: f64,
    },
    /// A rectangle of the other, in every frame.
    CutMix {
        /// Usually 1.
        alpha: f64,
    },
}

impl Mixing {
    /// Always this one way.
    pub fn always(mix: Mix, classes: usize) -> Self {
        Self { classes, choices: vec![(mix, 1.0)] }
    }

    /// `ends_in_pixels` says whether the input's last two dimensions are rows and columns.
    pub(super) fn check(&self, is_float: bool, ends_in_pixels: bool) -> Result<()> {
        ensure!(
            (1..=MAX_CLASSES).contains(&self.classes),
            config,
            "mixing needs from 1 to {MAX_CLASSES} classes"
        );
        let total: f64 = self.choices.iter().map(|choice| choice.1).sum();
        ensure!(
            self.choices.iter().all(|choice| choice.1 >= 0.0) && total <= 1.0 + 1e-9,
            config,
            "the probabilities of mixing must sum to at most 1"
        );
        self.choices.iter().try_for_each(|&(mix, _)| {
            let (Mix::Mixup { alpha } | Mix::CutMix { alpha }) = mix;
            ensure!(alpha > 0.0 && alpha.is_finite(), config, "the `alpha` of mixing must be above 0");
            ensure!(
                is_float || matches!(mix, Mix::CutMix { .. }),
                config,
                "Mixup needs float values; add a step such as VideoToTensor"
            );
            ensure!(
                ends_in_pixels || matches!(mix, Mix::Mixup { .. }),
                config,
                "CutMix needs frames whose last dimensions are rows and columns"
            );
            Ok(())
        })
    }

    /// The mixed `[B, …]` inputs, and their soft labels on the CPU.
    pub(super) fn apply(
        &self,
        inputs: &Tensor,
        labels: &[&Label],
        generator: &mut Generator,
    ) -> Result<(Tensor, Tensor)> {
        let hot = labels.iter().map(|label| label.multi_hot(self.classes)).collect::<Result<Vec<_>>>()?;
        let hot = Tensor::new(hot, &candle_core::Device::Cpu)?;
        let mut left = generator.float();
        let Some(&(mix, _)) = self.choices.iter().find(|choice| {
            left -= choice.1;
            left < 0.0
        }) else {
            return Ok((inputs.clone(), hot));
        };
        let (Mix::Mixup { alpha } | Mix::CutMix { alpha }) = mix;
        let drawn = Beta::new(alpha, alpha).map_err(Error::config)?.sample(generator);
        let mut partners = Vec::from_iter(0..labels.len() as u32);
        shuffle(generator, &mut partners);
        let of_partners = |values: &Tensor| {
            values.contiguous()?.index_select(&Tensor::new(&partners[..], values.device())?, 0)
        };
        let blend = |values: &Tensor, share: f64| (values * share)? + (of_partners(values)? * (1.0 - share))?;

        let (mixed, share) = match mix {
            Mix::Mixup { .. } => {
                (blend(&inputs.to_dtype(DType::F32)?, drawn)?.to_dtype(inputs.dtype())?, drawn)
            }
            Mix::CutMix { .. } => {
                let (rows, columns) = (inputs.rank() - 2, inputs.rank() - 1);
                let [(top, height), (left, width)] = [rows, columns].map(|dim| {
                    let side = inputs.dims()[dim];
                    let (centre, half) =
                        (below(generator, side), (side as f64 * (1.0 - drawn).sqrt()) as usize / 2);
                    (centre.saturating_sub(half), side.min(centre + half) - centre.saturating_sub(half))
                });
                let mixed = if height * width == 0 {
                    inputs.clone()
                } else {
                    let band = inputs.narrow(rows, top, height)?;
                    let band =
                        replaced(&band, columns, left, &of_partners(&band.narrow(columns, left, width)?)?)?;
                    replaced(inputs, rows, top, &band)?
                };
                (mixed, 1.0 - (height * width) as f64 / (inputs.dims()[rows] * inputs.dims()[columns]) as f64)
            }
        };
        Ok((mixed, blend(&hot, share)?))
    }
}

/// `whole`, with `part` in place of what it has from `start` on along `dim`.
fn replaced(whole: &Tensor, dim: usize, start: usize, part: &Tensor) -> candle_core::Result<Tensor> {
    let copy = whole.force_contiguous()?;
    copy.slice_set(&part.contiguous()?, dim, start)?;
    Ok(copy)
}
