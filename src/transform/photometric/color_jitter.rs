use crate::pixels::Jitter;
use crate::random::shuffle;
use crate::sample::Operation;
use crate::transform::Numbers;
use crate::transform::prelude::*;

step! {
    /// Changes brightness, contrast, saturation and hue at random, as MMAction2 does.
    ///
    /// The order of the four is drawn once for the whole run, from its seed.
    ColorJitter() {
        /// A factor of 1 plus or minus this, or between two bounds.
        brightness: Numbers = Numbers::One(0.5),
        /// Likewise.
        contrast: Numbers = Numbers::One(0.5),
        /// Likewise.
        saturation: Numbers = Numbers::One(0.5),
        /// A shift of plus or minus this, or between two bounds. As in MMAction2, 1 is 255 of a turn's 180 steps.
        hue: Numbers = Numbers::One(0.1),
    }
}

impl ColorJitter {
    fn bounds(&self) -> Result<[[f64; 2]; 4]> {
        let bounds =
            |name: &str, values: &Numbers, neutral: f32, limit: f32| match *values.as_slice() {
                [spread] if (0.0..=limit).contains(&spread) => {
                    Ok([neutral - spread, neutral + spread].map(f64::from))
                }
                [low, high] if neutral - limit <= low && low <= high && high.is_finite() => {
                    Ok([low, high].map(f64::from))
                }
                _ => bail!(
                    config,
                    "`{name}` must be a number from 0 to {limit}, or two bounds from {} up",
                    neutral - limit
                ),
            };
        let factor = |name, values| bounds(name, values, 1.0, 1.0);
        Ok([
            factor("brightness", &self.brightness)?,
            factor("contrast", &self.contrast)?,
            factor("saturation", &self.saturation)?,
            bounds("hue", &self.hue, 0.0, 0.5)?,
        ])
    }
}

impl Step for ColorJitter {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        self.bounds()?;
        outline.draws_if(true);
        ensure!(
            outline
                .u8_frames()?
                .channels()
                .is_none_or(|channels| channels == 3),
            config,
            "needs RGB frames"
        );
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let [brightness, contrast, saturation, hue] = self
            .bounds()?
            .map(|bounds| uniform(context.generator(), bounds) as f32);
        let mut all = [
            (brightness != 1.0).then_some(Jitter::Brightness(brightness)),
            (contrast != 1.0).then_some(Jitter::Contrast(contrast)),
            (saturation != 1.0).then_some(Jitter::Saturation(saturation)),
            (hue != 0.0).then_some(Jitter::Hue((255.0 * hue) as i32 % 180)),
        ];
        shuffle(&mut context.generator_of_the_run(), &mut all);
        let frames = sample.frames_mut()?;
        ensure!(
            frames.channels() == 3,
            bad_sample,
            "needs RGB frames, but gets {} channels",
            frames.channels()
        );
        frames.queue(vec![Operation::Jitter(all.into_iter().flatten().collect())])
    }
}
