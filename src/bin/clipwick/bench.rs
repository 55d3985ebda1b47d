use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clipwick::candle::Tensor;
use clipwick::inspect::packing_advice;
use clipwick::{Batch, Error, Label, Loader, Result, open_device, write_atomically};
use serde_json::{Value, json};

use crate::arguments::{ConfigArguments, ListArguments};
use crate::terminal::{print, progress};

/// Time a pipeline through the loader, with every sample as cold as in a first epoch
#[derive(clap::Args)]
pub struct Bench {
    #[command(flatten)]
    config: ConfigArguments,
    #[command(flatten)]
    list: ListArguments,
    /// How many samples, in list order and round again [default: the list's length]
    #[arg(long)]
    samples: Option<std::num::NonZeroUsize>,
    /// Worker threads
    #[arg(long, default_value = "1")]
    workers: std::num::NonZeroUsize,
    /// Seeds the random draws
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Where batches go: cpu, cuda:N or metal:N
    #[arg(long, default_value = "cpu")]
    device: String,
    /// Write a JSON line for each sample: its path, label, seed, frames, times, shape and checksum
    #[arg(long)]
    trace: Option<PathBuf>,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let config = self.config.load()?;
        let pipeline = config.0.pipeline_builder(config.1)?.without_cache().build()?;
        let dataset = self.list.dataset(Some(&config))?;
        if let Some(trace) = &self.trace {
            config.0.check_output(trace)?;
            dataset.check_output(trace)?;
        }
        let samples = self.samples.map_or(dataset.len(), usize::from);
        let loader = Loader::builder(dataset, pipeline.clone())
            .batch_size(4)
            .split_by_shape(true)
            .samples_per_epoch(samples)
            .workers(self.workers.get())
            .seed(self.seed)
            .device(open_device(&self.device)?)
            .build()?;

        let (bar, start, mut trace) = (progress(samples), Instant::now(), Vec::new());
        for batch in loader.epoch(0) {
            let batch = batch?;
            if self.trace.is_some() {
                trace.extend(trace_lines(&batch)?);
            }
            bar.inc(batch.samples().len() as u64);
        }
        let seconds = start.elapsed().as_secs_f64();
        drop(bar);
        if let Some(path) = &self.trace {
            write_atomically(path, |file| {
                trace.iter().try_for_each(|line| writeln!(file, "{line}")).map_err(Error::system)
            })?;
        }
        let (each, rate) = (seconds * 1e3 / samples as f64, samples as f64 / seconds);
        let advice = packing_advice(loader.dataset(), Some(&pipeline), 2);
        print(format_args!(
            "{samples} samples in {seconds:.3} s: {each:.3} ms each, {rate:.1} a second\n{}",
            loader.statistics()
        ))?;
        advice.iter().try_for_each(|advice| print(format_args!("note: {advice}")))
    }
}

fn trace_lines(batch: &Batch) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for (row, sample) in batch.samples().iter().enumerate() {
        let input = batch.sample_input(row)?;
        let frames: Vec<usize> =
            sample.frame_indices.iter().map(|index| sample.first_frame + index).collect();
        let line = json!({
            "path": sample.input.to_string(),
            "index": sample.index,
            "label": sample.label.as_ref().map(class_numbers),
            "seed": sample.seed,
            "frames": frames,
            "times": sample.frame_times.as_deref().map(seconds),
            "shape": input.dims(),
            "checksum": checksum(&input),
        });
        lines.push(line.to_string());
    }
    Ok(lines)
}

fn class_numbers(label: &Label) -> Value {
    match label {
        Label::Class(class) => json!(class),
        Label::Several { classes, .. } => json!(classes),
    }
}

fn seconds(times: &[Duration]) -> Vec<f64> {
    times.iter().map(Duration::as_secs_f64).collect()
}

fn checksum(tensor: &Tensor) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&safetensors::View::data(&tensor)))
}
