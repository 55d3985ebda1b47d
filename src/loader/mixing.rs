//! Mixup and CutMix, in candle operations, so that they run on whichever device the batch is on.

use std::collections::BTreeMap;
use std::ops::Range;

use candle_core::{DType, Device, Tensor};
use rand_distr::{Beta, Distribution};
use serde::{Deserialize, Serialize};

use super::batch::{BatchField, Collated};
use super::order::MIXING_STREAM;
use super::{Collate, SampleInfo};
use crate::error::{Error, Result, bail, ensure};
use crate::geometry::Size;
use crate::limits::MAX_CLASSES;
use crate::random::{Draws, Generator, below, shuffle};
use crate::sample::{FieldType, Outline};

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
        Self {
            classes,
            choices: vec![(mix, 1.0)],
        }
    }

    /// Checks the choices, and that every field that shows the sample can be mixed by them.
    pub(super) fn check(
        &self,
        outline: &Outline,
        collation: &BTreeMap<String, Collate>,
    ) -> Result<()> {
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
        for (mix, _) in &self.choices {
            ensure!(
                mix.alpha() > 0.0 && mix.alpha().is_finite(),
                config,
                "the `alpha` of mixing must be above 0"
            );
        }
        for (name, field) in outline.fields.iter() {
            let dtype = match field {
                FieldType::Frames(frames) => frames.dtype,
                // Only the batch will tell what a custom step's tensor holds.
                FieldType::Label | FieldType::Metadata | FieldType::Tensor(None) => continue,
                _ => DType::F32,
            };
            self.check_field(name, dtype, outline)?;
            ensure!(
                collation.get(name) != Some(&Collate::List),
                config,
                "`{name}` cannot be mixed, since it is collated as a list; stack or pad it"
            );
        }
        Ok(())
    }

    fn check_field(&self, name: &str, dtype: DType, outline: &Outline) -> Result<()> {
        let ends_in_pixels = matches!(outline.fields.get(name), Ok(FieldType::Frames(frames)) if frames.layout.ends_in_pixels());
        for (mix, _) in &self.choices {
            match mix {
                Mix::Mixup { .. } if !dtype.is_float() => bail!(
                    config,
                    "Mixup needs float values, which `{name}` lacks; add a step such as VideoToTensor, or leave the field out with Collect"
                ),
                Mix::CutMix { .. } if !ends_in_pixels => bail!(
                    config,
                    "CutMix needs frames whose last dimensions are rows and columns, which `{name}` is not; format the field, or leave it out with Collect"
                ),
                _ => {}
            }
        }
        Ok(())
    }

    /// Mixes every field that shows the samples alike, and gives the soft labels, on the CPU.
    pub(super) fn apply(
        &self,
        fields: &mut [BatchField],
        samples: &[SampleInfo],
        outline: &Outline,
    ) -> Result<Tensor> {
        let mut shown = Vec::new();
        for (number, BatchField { name, values, .. }) in fields.iter_mut().enumerate() {
            if let Collated::Stacked(values) = values
                && (number == 0 || shows_the_sample(name, values, outline))
            {
                self.check_field(name, values.dtype(), outline)?;
                shown.push(values);
            }
        }
        let labels = self.multi_hot(samples)?;
        let generator = &mut samples[0].seed.generator(MIXING_STREAM);
        let (Some(mix), Some(input)) = (self.choose(generator), shown.first()) else {
            return Ok(labels);
        };

        let drawn = Beta::new(mix.alpha(), mix.alpha())
            .map_err(Error::config)?
            .sample(generator);
        let partners = Partners::draw(samples.len(), generator);
        match mix {
            Mix::Mixup { .. } => {
                for values in shown {
                    *values = partners.blend(values, drawn)?;
                }
                partners.blend(&labels, drawn)
            }
            Mix::CutMix { .. } => {
                let patch = Patch::draw(frame_size(input), drawn, generator);
                for values in shown {
                    *values = partners.paste(values, &patch)?;
                }
                partners.blend(&labels, 1.0 - patch.share())
            }
        }
    }

    fn multi_hot(&self, samples: &[SampleInfo]) -> Result<Tensor> {
        let mut rows = Vec::new();
        for sample in samples {
            let Some(label) = &sample.label else {
                bail!(
                    config,
                    "{}: mixing needs a label on every sample",
                    sample.input
                )
            };
            let row = label.multi_hot(self.classes);
            rows.push(row.map_err(|error| error.into_config().at("mixing").at(&sample.input))?);
        }
        Ok(Tensor::new(rows, &Device::Cpu)?)
    }

    fn choose(&self, generator: &mut Generator) -> Option<Mix> {
        let mut left = generator.float();
        for &(mix, probability) in &self.choices {
            left -= probability;
            if left < 0.0 {
                return Some(mix);
            }
        }
        None
    }
}

impl Mix {
    fn alpha(self) -> f64 {
        let (Self::Mixup { alpha } | Self::CutMix { alpha }) = self;
        alpha
    }
}

/// Metadata, boxes and whole numbers such as ids are facts about a sample, and stay its own.
fn shows_the_sample(name: &str, values: &Tensor, outline: &Outline) -> bool {
    let is_fact = matches!(
        outline.fields.get(name),
        Ok(FieldType::Metadata | FieldType::Boxes)
    );
    !is_fact && (values.dtype().is_float() || values.dtype() == DType::U8)
}

fn frame_size(frames: &Tensor) -> Size {
    let dims = frames.dims();
    Size::new(dims[dims.len() - 2], dims[dims.len() - 1])
}

/// CutMix's rectangle, in the frames of the model's input.
struct Patch {
    rows: Range<usize>,
    columns: Range<usize>,
    frame: Size,
}

impl Patch {
    /// Leaves `own_share` of the frame, or more where the patch reaches over an edge.
    fn draw(frame: Size, own_share: f64, generator: &mut Generator) -> Self {
        let [rows, columns] = [frame.height, frame.width].map(|side| {
            let centre = below(generator, side);
            let half = (side as f64 * (1.0 - own_share).sqrt()) as usize / 2;
            centre.saturating_sub(half)..side.min(centre + half)
        });
        Self {
            rows,
            columns,
            frame,
        }
    }

    /// The same part of frames of another size.
    fn scaled_to(&self, frame: Size) -> Self {
        let scaled = |range: &Range<usize>, from: usize, to: usize| {
            let [start, end] = [range.start, range.end].map(|edge| (edge * to + from / 2) / from);
            start..end
        };
        Self {
            rows: scaled(&self.rows, self.frame.height, frame.height),
            columns: scaled(&self.columns, self.frame.width, frame.width),
            frame,
        }
    }

    fn share(&self) -> f64 {
        (self.rows.len() * self.columns.len()) as f64 / self.frame.area() as f64
    }
}

/// For each sample of a batch, the one that it is mixed with.
struct Partners(Vec<u32>);

impl Partners {
    fn draw(samples: usize, generator: &mut Generator) -> Self {
        let mut partners = Vec::from_iter(0..samples as u32);
        shuffle(generator, &mut partners);
        Self(partners)
    }

    fn of(&self, values: &Tensor) -> candle_core::Result<Tensor> {
        values
            .contiguous()?
            .index_select(&Tensor::new(&self.0[..], values.device())?, 0)
    }

    fn blend(&self, values: &Tensor, own_share: f64) -> Result<Tensor> {
        let floats = values.to_dtype(DType::F32)?;
        let blended = (&floats * own_share)? + (self.of(&floats)? * (1.0 - own_share))?;
        Ok(blended?.to_dtype(values.dtype())?)
    }

    fn paste(&self, frames: &Tensor, patch: &Patch) -> Result<Tensor> {
        let Patch { rows, columns, .. } = patch.scaled_to(frame_size(frames));
        if rows.is_empty() || columns.is_empty() {
            return Ok(frames.clone());
        }
        let row_dim = frames.rank() - 2;
        let column_dim = frames.rank() - 1;
        let band = frames.narrow(row_dim, rows.start, rows.len())?;
        let pasted = self.of(&band.narrow(column_dim, columns.start, columns.len())?)?;
        let band = replaced(&band, column_dim, columns.start, &pasted)?;
        Ok(replaced(frames, row_dim, rows.start, &band)?)
    }
}

/// `whole`, with `part` in place of what it has from `start` on along `dim`.
fn replaced(
    whole: &Tensor,
    dim: usize,
    start: usize,
    part: &Tensor,
) -> candle_core::Result<Tensor> {
    let copy = whole.force_contiguous()?;
    copy.slice_set(&part.contiguous()?, dim, start)?;
    Ok(copy)
}
