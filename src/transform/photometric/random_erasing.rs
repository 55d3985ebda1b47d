use rand::Rng;

use crate::random::normal;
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
        let (low, high) = (self.min_area_ratio, self.max_area_ratio);
        ensure!(
            0.0 <= low && low <= high && high <= 1.0,
            config,
            "the area ratios must be from 0 to 1, the least first"
        );
        outline.draws_if(self.erase_prob > 0.0);
        outline.edit_levels().map(drop)
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let (frame, generator) = (sample.size()?, context.generator());
        if !chance(generator, self.erase_prob) {
            return Ok(());
        }
        let ratio = uniform(generator, self.aspect_range.map(f64::ln)).exp();
        let area = frame.area() as f64 * uniform(generator, [self.min_area_ratio, self.max_area_ratio]);
        let side = |squared: f64, limit: usize| limit.min(squared.sqrt().round_ties_even() as usize);
        let size = Size::new(side(area * ratio, frame.height), side(area / ratio, frame.width));
        let rect = Rect::new(
            below(generator, frame.height - size.height),
            below(generator, frame.width - size.width),
            size,
        );

        let frames = sample.frames_mut()?;
        let colour = frames.for_each_channel(self.fill_color.as_slice(), "fill colours")?;
        let spread = self
            .fill_std
            .as_ref()
            .map(|std| frames.for_each_channel(std.as_slice(), "standard deviations"))
            .transpose()?;
        frames.edit_levels(|canvas| {
            canvas.paint(rect, |channel, row| match (self.mode, &spread) {
                (Erasure::Const, _) => row.fill(colour[channel] as u8),
                (Erasure::Rand, None) => generator.fill_bytes(row),
                (Erasure::Rand, Some(spread)) => {
                    row.fill_with(|| (colour[channel] + spread[channel] * normal(generator) as f32) as u8)
                }
            });
        })
    }
}
