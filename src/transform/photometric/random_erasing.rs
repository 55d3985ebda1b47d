use crate::sample::{Noise, Operation};
use crate::transform::Numbers;
use crate::transform::prelude::*;

step! {
    /// Paints over one random rectangle, the same in every frame.
    RandomErasing() {
        /// The probability of erasing.
        erase_prob: f64 = 0.5,
        /// The least area, as a share of the frame's.
        min_area_ratio: f64 = 0.02,
        /// The greatest area.
        max_area_ratio: f64 = 1.0 / 3.0,
        /// Bounds on the height over the width.
        aspect_range: [f64; 2] = [0.3, 10.0 / 3.0],
        /// What to paint.
        mode: Erasure = Erasure::Const,
        /// The colour, or the mean of the noise if `fill_std` is set.
        fill_color: Numbers = Numbers::One(128.0),
        /// Makes the noise normal, with this standard deviation. If unset, all levels are equally likely.
        fill_std: Option<Numbers> = None,
    }
}

/// What an erased rectangle holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Erasure {
    /// One colour.
    Const,
    /// Noise, new in each frame.
    Rand,
}

impl Step for RandomErasing {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        check_probability("erase_prob", self.erase_prob)?;
        check_positive_bounds("aspect_range", self.aspect_range)?;
        let low = self.min_area_ratio;
        let high = self.max_area_ratio;
        ensure!(
            0.0 <= low && low <= high && high <= 1.0,
            config,
            "the area ratios must be from 0 to 1, the least first"
        );
        outline.draws_if(self.erase_prob > 0.0);
        outline.u8_frames().map(drop)
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let frame = sample.size()?;
        let generator = context.generator();
        if !chance(generator, self.erase_prob) {
            return Ok(());
        }
        let ratio = uniform(generator, self.aspect_range.map(f64::ln)).exp();
        let area =
            frame.area() as f64 * uniform(generator, [self.min_area_ratio, self.max_area_ratio]);
        let side =
            |squared: f64, limit: usize| limit.min(squared.sqrt().round_ties_even() as usize);
        let size = Size::new(
            side(area * ratio, frame.height),
            side(area / ratio, frame.width),
        );
        let rect = Rect::new(
            below(generator, frame.height - size.height),
            below(generator, frame.width - size.width),
            size,
        );

        let frames = sample.frames_mut()?;
        let colour = frames.for_each_channel(self.fill_color.as_slice(), "fill colours")?;
        let noise = match &self.fill_std {
            Some(std) => {
                let std = frames.for_each_channel(std.as_slice(), "standard deviations")?;
                Noise::Normal {
                    mean: colour.clone(),
                    std,
                }
            }
            None => Noise::Uniform,
        };
        let operation = match self.mode {
            Erasure::Const => Operation::Fill {
                rects: vec![rect],
                colour: colour.iter().map(|&value| value as u8).collect(),
            },
            Erasure::Rand => Operation::Noise {
                rect,
                noise,
                generator: Box::new(generator.clone()),
            },
        };
        frames.queue(vec![operation])
    }
}
