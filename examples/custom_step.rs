//! A step of your own, used from a config.
//!
//! `cargo run --release --example custom_step`

use clipwick::transform::{Step, StepContext};
use clipwick::{Config, ConfigOptions, Error, Outline, Registry, Result, Sample, Split};
use rand::RngExt;

/// Raises values from 0 to 1 to a random power.
#[derive(serde::Deserialize)]
struct RandomGamma {
    spread: f64,
}

impl Step for RandomGamma {
    fn check(&self, outline: &mut Outline) -> Result<()> {
        outline.draws_if(self.spread != 0.0);
        match outline.frames()?.dtype.is_float() {
            true => Ok(()),
            false => Err(Error::config(
                "needs float values; put VideoToTensor before it",
            )),
        }
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let gamma = (context.generator().random_range(-1.0..1.0) * self.spread).exp();
        // The steps before this one are rendered in one pass, and so are those after it.
        sample.frames_mut()?.edit(|frames| frames.powf(gamma))
    }
}

const CONFIG: &str = "
pipeline:
  - {type: SampleFrames, clip_len: 8}
  - {type: VideoToTensor}
  - {type: RandomResizedCrop, size: 112}
  - {type: RandomGamma, spread: 0.5}
  - {type: FormatShape, input_format: NCTHW}
";

fn main() -> Result<()> {
    let registry = Registry::default().with::<RandomGamma>("RandomGamma");
    let pipeline = Config::parse_with(
        CONFIG,
        ConfigOptions {
            registry,
            ..Default::default()
        },
    )?
    .pipeline(Split::Train)?;
    for seed in 0..3 {
        let output = pipeline.run("assets/jump.mp4", seed)?;
        println!(
            "seed {seed}: {:?}, mean {:.3}",
            output.input(),
            output.input().mean_all()?.to_scalar::<f32>()?
        );
    }
    Ok(())
}
