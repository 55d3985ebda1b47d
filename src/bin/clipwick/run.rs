use std::path::PathBuf;

use clipwick::{Result, open_device, save_tensors};

use crate::arguments::{ConfigArguments, InputArguments};
use crate::terminal::report;

/// Run a pipeline on one input, and save the sample
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    config: ConfigArguments,
    #[command(flatten)]
    input: InputArguments,
    /// A .npy file for the model's input, or .npz or .safetensors for every field
    #[arg(short, long)]
    output: PathBuf,
    /// Seeds the random draws
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Where the sample is finished: cpu, cuda:N or metal:N
    #[arg(long, default_value = "cpu")]
    device: String,
}

impl Run {
    pub fn run(self) -> Result<()> {
        let pipeline = self
            .config
            .pipeline(&self.output)?
            .device(open_device(&self.device)?);
        let output = pipeline.run(self.input.record(&pipeline, &self.output)?, self.seed)?;
        if let Some(count) = output.meta().get("non_finite_joints") {
            report(
                "warning",
                format_args!("{count} joints were not finite, and were made missing"),
            );
        }
        save_tensors(&self.output, output.tensors())
    }
}
