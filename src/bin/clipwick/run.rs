use std::path::PathBuf;

use clipwick::{Label, Record, Result, save_tensors};
use serde_json::Value;

use crate::arguments::ConfigArguments;

/// Run a pipeline on one input, and save the sample
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    config: ConfigArguments,
    /// The file to read
    input: PathBuf,
    /// A .npy file for the model's input, or .npz or .safetensors for every field
    #[arg(short, long)]
    output: PathBuf,
    /// Seeds the random draws
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The sample's class, from 0
    #[arg(long)]
    label: Option<u32>,
    /// A fact of the sample's own, such as crop_mode=tl or proposals=[[0,30],[30,90]]
    #[arg(long, value_name = "KEY=VALUE", value_parser = fact)]
    meta: Vec<(String, Value)>,
}

fn fact(text: &str) -> Result<(String, Value), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}

impl Run {
    pub fn run(self) -> Result<()> {
        let pipeline = self.config.pipeline()?;
        let mut record = Record::from(&self.input);
        record.label = self.label.map(Label::Class).or(record.label);
        record.meta.extend(self.meta);
        save_tensors(&self.output, pipeline.run(record, self.seed)?.tensors())
    }
}
