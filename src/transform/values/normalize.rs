use std::borrow::Cow;

use crate::sample::ValueScale;
use crate::sample::layout::Axis;
use crate::transform::Numbers;
use crate::transform::prelude::*;

step! {
    /// Subtracts a mean and divides by a standard deviation. Both are on the scale of the values that
    /// they meet, which must be floats.
    Normalize(
        /// One mean, or one for each channel.
        mean: Numbers,
        /// One standard deviation, or one for each channel.
        std: Numbers,
    ) {
        /// First reverse the channels, as from RGB to BGR.
        reverse_channels: bool = false,
    }
}

impl Normalize {
    /// ImageNet's statistics, for RGB from 0 to 1.
    pub const IMAGENET: Self = Self {
        mean: Numbers::Each(Cow::Borrowed(&[0.485, 0.456, 0.406])),
        std: Numbers::Each(Cow::Borrowed(&[0.229, 0.224, 0.225])),
        reverse_channels: false,
    };
}

impl Step for Normalize {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        let frames = outline.frames()?;
        let mean = self.mean.as_slice();
        let std = self.std.as_slice();
        let converter = if frames.layout.has(Axis::Time) {
            "VideoToTensor"
        } else {
            "ImageToTensor"
        };
        ensure!(
            frames.dtype.is_float(),
            config,
            "needs float values but gets u8; put {converter} before it"
        );
        for (name, values) in [("mean", mean), ("std", std)] {
            let count = values.len();
            let channels = frames.extent[Axis::Channel].unwrap_or(values.len());
            ensure!(
                count == 1 || count == channels,
                config,
                "`{name}` has {count} values for {channels} channels"
            );
            ensure!(
                values.iter().all(|value| value.is_finite()),
                config,
                "`{name}` must hold finite numbers"
            );
        }
        ensure!(
            std.iter().all(|std| std.is_normal()),
            config,
            "`std` must not hold a zero"
        );
        match std::mem::replace(&mut frames.scale, ValueScale::Unknown) {
            ValueScale::Unit if mean.iter().any(|&mean| mean > 2.0) => {
                bail!(
                    config,
                    "`mean` is on the scale of 0 to 255, but the values are from 0 to 1; divide `mean` and `std` by 255"
                )
            }
            ValueScale::Levels
                if mean
                    .iter()
                    .chain(std)
                    .all(|&value| 0.0 < value && value < 1.0) =>
            {
                bail!(
                    config,
                    "`mean` is on the scale of 0 to 1, but the values are from 0 to 255; multiply `mean` and `std` by 255"
                )
            }
            _ => Ok(()),
        }
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let frames = sample.frames_mut()?;
        if self.reverse_channels {
            frames.reverse_channels();
        }
        let each = |values: &Numbers, map: fn(f32) -> f32| {
            values
                .as_slice()
                .iter()
                .copied()
                .map(map)
                .collect::<Vec<_>>()
        };
        frames.map_values(&[1.0], &each(&self.mean, |mean| -mean))?;
        frames.map_values(&each(&self.std, f32::recip), &[0.0])
    }
}
