use super::operation::{Distortion, random_sign};
use super::{PbaOperation, PbaPolicy};
use crate::pixels::{Baseline, Grey, Sampling};
use crate::random::shuffle;
use crate::sample::Operation;
use crate::transform::prelude::*;

const FILL: [u8; 3] = [124, 116, 104];

step! {
    /// Population Based Augmentation, as in PaddleHub: up to two operations from the epoch's policy.
    ///
    /// The policy is tried in a random order. A fifth of samples get no operation, 30% one and half two.
    Pba(
        /// A schedule as the search writes it, or a search's `operators` and `hp_policy`: as a map, as
        /// JSON text, or as the path of a `.json` file.
        policy: PbaPolicy,
    ) {
        /// Stretch the schedule to this many epochs.
        hp_policy_epochs: Option<u64> = None,
    }
}

impl Pba {
    /// The policy, which can be replaced between epochs.
    pub fn policy(&self) -> &PbaPolicy {
        &self.policy
    }
}

fn resolve(name: PbaOperation, magnitude: f64, size: Size, generator: &mut Generator) -> Operation {
    use PbaOperation::*;
    let signed = magnitude * random_sign(generator);
    let factor = 0.1 + 1.8 * magnitude;
    let nearest = |distortion: Distortion| distortion.operation(Sampling::Nearest, size, FILL);
    match name {
        ShearX => nearest(Distortion::ShearX(0.3 * signed)),
        ShearY => nearest(Distortion::ShearY(0.3 * signed)),
        TranslateX => nearest(Distortion::Shift((10.0 * signed).trunc(), 0.0)),
        TranslateY => nearest(Distortion::Shift(0.0, (10.0 * signed).trunc())),
        // OpenCV counts from the first pixel's centre.
        Rotate => {
            Distortion::Turn((30.0 * signed).trunc(), 0.5).operation(Sampling::Bilinear, size, FILL)
        }
        Color => Operation::Enhance(Baseline::Grey(Grey::Pillow), factor),
        Contrast => Operation::Enhance(Baseline::MeanGrey(Grey::Pillow), factor),
        Brightness => Operation::Enhance(Baseline::Black, factor),
        Sharpness => Operation::Enhance(Baseline::Smoothed, factor),
        Posterize => Operation::Posterize(8 - (8.0 * magnitude) as u32),
        Solarize => Operation::Solarize(256 - (256.0 * magnitude) as u32),
        Cutout => {
            let [height, width] =
                [size.height, size.width].map(|side| (magnitude * (side / 4) as f64) as usize);
            let count = 1 + below(generator, 2);
            let hole = |_| {
                Rect::new(
                    below(generator, size.height - height + 1),
                    below(generator, size.width - width + 1),
                    Size::new(height, width),
                )
            };
            Operation::Fill {
                rects: (0..count).map(hole).collect(),
                colour: FILL.to_vec(),
            }
        }
        AutoContrast => Operation::AutoContrast,
        Equalize => Operation::Equalize,
        Invert => Operation::Solarize(0),
        FlipLR | FlipUD => Operation::Mirror {
            horizontally: name == FlipLR,
        },
    }
}

impl Step for Pba {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        outline.draws_if(true);
        outline.u8_frames().map(drop)
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let mut rules = self
            .policy
            .rules_for(context.epoch(), self.hp_policy_epochs);
        let size = sample.size()?;
        let generator = context.generator();
        let budget = [0, 0, 1, 1, 1, 2, 2, 2, 2, 2][below(generator, 10)];
        shuffle(generator, &mut rules);
        rules.retain(|rule| chance(generator, rule.prob));
        let chosen = rules
            .iter()
            .map(|rule| resolve(rule.name, rule.magtitude, size, generator));
        sample.frames_mut()?.queue(chosen.take(budget).collect())
    }
}
