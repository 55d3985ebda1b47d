use strum::VariantArray;

use super::operation::{Distortion, random_sign};
use crate::pixels::{Baseline, Grey, Sampling};
use crate::random::{Draws, normal};
use crate::sample::Operation;
use crate::transform::prelude::*;

step! {
    /// RandAugment as PyTorchVideo does it: a few different operations, each at a noisy magnitude.
    RandAugment() {
        /// The strength, from 0 to 10.
        magnitude: f64 = 9.0,
        /// How many operations to draw.
        num_layers: usize = 2,
        /// The probability of applying each.
        prob: f64 = 0.5,
        /// The standard deviation of the noise on the magnitude.
        magnitude_std: f64 = 0.5,
        /// The operations to draw from. If empty, all 14.
        operations: Vec<RandAugmentOperation> = Vec::new(),
    }
}

/// The operations of RandAugment. Warps fill with black, as published models were trained.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, VariantArray)]
#[allow(missing_docs, reason = "the names say it")]
pub enum RandAugmentOperation {
    AdjustBrightness,
    AdjustContrast,
    AdjustSaturation,
    AdjustSharpness,
    AutoContrast,
    Equalize,
    Invert,
    Rotate,
    Posterize,
    Solarize,
    ShearX,
    ShearY,
    TranslateX,
    TranslateY,
}

use RandAugmentOperation::*;

impl RandAugment {
    fn choices(&self) -> Vec<RandAugmentOperation> {
        if self.operations.is_empty() {
            RandAugmentOperation::VARIANTS.into()
        } else {
            self.operations.clone()
        }
    }

    fn resolve(
        &self,
        name: RandAugmentOperation,
        size: Size,
        generator: &mut Generator,
    ) -> Operation {
        let strength =
            (self.magnitude + self.magnitude_std * normal(generator)).clamp(0.0, 10.0) / 10.0;
        let signed = strength * random_sign(generator);
        let enhance = |baseline| Operation::Enhance(baseline, 1.0 + 0.9 * signed);
        let warp =
            |distortion: Distortion| distortion.operation(Sampling::BilinearMasked, size, [0; 3]);
        match name {
            AdjustBrightness => enhance(Baseline::Black),
            AdjustContrast => enhance(Baseline::MeanGrey(Grey::Torchvision)),
            AdjustSaturation => enhance(Baseline::Grey(Grey::Torchvision)),
            AdjustSharpness => enhance(Baseline::Smoothed),
            AutoContrast => Operation::AutoContrast,
            Equalize => Operation::Equalize,
            Invert => Operation::Solarize(0),
            Rotate => warp(Distortion::Turn(30.0 * signed, 0.0)),
            Posterize => Operation::Posterize(4 - (4.0 * strength) as u32),
            Solarize => Operation::Solarize((255.0 * (1.0 - strength)) as u32),
            ShearX => warp(Distortion::ShearX(0.3 * signed)),
            ShearY => warp(Distortion::ShearY(0.3 * signed)),
            TranslateX => warp(Distortion::Shift(0.45 * signed * size.width as f64, 0.0)),
            TranslateY => warp(Distortion::Shift(0.0, 0.45 * signed * size.height as f64)),
        }
    }
}

impl Step for RandAugment {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        check_probability("prob", self.prob)?;
        ensure!(
            (0.0..=10.0).contains(&self.magnitude) && self.magnitude_std >= 0.0,
            config,
            "`magnitude` must be from 0 to 10, and `magnitude_std` not below 0"
        );
        ensure!(
            self.num_layers <= self.choices().len(),
            config,
            "cannot draw {} different operations from {}",
            self.num_layers,
            self.choices().len()
        );
        outline.draws_if(true);
        outline.u8_frames().map(drop)
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let mut names = self.choices();
        let size = sample.size()?;
        let generator = context.generator();
        generator.put_choice_first(&mut names, self.num_layers);
        names.truncate(self.num_layers);
        names.retain(|_| chance(generator, self.prob));
        let operations = names
            .into_iter()
            .map(|name| self.resolve(name, size, generator));
        sample.frames_mut()?.queue(operations.collect())
    }
}
