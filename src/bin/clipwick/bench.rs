use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clipwick::candle::Tensor;
use clipwick::inspect::packing_advice;
use clipwick::{
    Batch, ByteSize, Cache, Dataset, Error, Label, Loader, Pipeline, Result, Shard, open_device,
    write_atomically,
};
use serde_json::{Value, json};

use crate::arguments::{ConfigArguments, ListArguments};
use crate::terminal::{print, progress};

/// Time a pipeline through the loader: every sample as cold as in a first epoch, or a run of epochs
#[derive(clap::Args)]
pub struct Bench {
    #[command(flatten)]
    config: ConfigArguments,
    #[command(flatten)]
    list: ListArguments,
    #[command(flatten)]
    loading: LoaderArguments,
    /// Write a JSON line for each sample: its path, label, seed, frames, times, shape and checksum
    #[arg(long)]
    trace: Option<PathBuf>,
}

#[derive(clap::Args)]
struct LoaderArguments {
    /// How many samples, in list order and round again [default: the list's length]
    #[arg(long)]
    samples: Option<std::num::NonZeroUsize>,
    /// Instead, this many epochs of one loader, keeping what training would. Under mpirun, torchrun or
    /// srun, each process takes its part
    #[arg(long, conflicts_with = "samples")]
    epochs: Option<std::num::NonZeroU64>,
    /// Visit the list in a new order in each epoch
    #[arg(long, requires = "epochs")]
    shuffle: bool,
    /// The budget of the look-ahead cache, such as 500MB
    #[arg(long, requires = "epochs")]
    cache_size: Option<ByteSize>,
    /// Keep the cache in this folder, not in memory
    #[arg(long, requires = "cache_size")]
    cache_folder: Option<PathBuf>,
    /// Worker threads
    #[arg(long, default_value = "1")]
    workers: std::num::NonZeroUsize,
    /// Seeds the random draws
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Where batches go: cpu, cuda:N or metal:N
    #[arg(long, default_value = "cpu")]
    device: String,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let config = self.config.load()?;
        let mut steps = config.0.pipeline_builder(config.1)?;
        if self.loading.epochs.is_none() {
            steps = steps.without_cache();
        }
        let pipeline = steps.build()?;
        let dataset = self.list.dataset(Some(&config))?;
        if let Some(trace) = &self.trace {
            config.0.check_output(trace)?;
            dataset.check_output(trace)?;
        }
        let epochs = self.loading.epochs.map_or(1, u64::from);
        let epoch_len = self.loading.samples.map_or(dataset.len(), usize::from);
        let shard = if self.loading.epochs.is_some() {
            Shard::from_environment()?
        } else {
            Shard::WHOLE
        };
        let loader = self
            .loading
            .loader(dataset, pipeline.clone(), epoch_len, shard)?;

        let bar = progress(
            epoch_len
                .div_ceil(shard.world_size())
                .saturating_mul(epochs as usize),
        );
        let mut trace = Vec::new();
        let mut samples = 0;
        let mut epoch_seconds = Vec::new();
        for epoch in 0..epochs {
            let start = Instant::now();
            for batch in loader.epoch(epoch) {
                let batch = batch?;
                if self.trace.is_some() {
                    trace.extend(trace_lines(&batch)?);
                }
                samples += batch.samples().len();
                bar.inc(batch.samples().len() as u64);
            }
            epoch_seconds.push(start.elapsed().as_secs_f64());
        }
        drop(bar);
        if let Some(path) = &self.trace {
            write_atomically(path, |file| {
                trace
                    .iter()
                    .try_for_each(|line| writeln!(file, "{line}"))
                    .map_err(Error::system)
            })?;
        }

        let seconds: f64 = epoch_seconds.iter().sum();
        let each = seconds * 1e3 / samples.max(1) as f64;
        let rate = samples as f64 / seconds;
        print(format_args!(
            "{samples} samples in {seconds:.3} s: {each:.3} ms each, {rate:.1} a second"
        ))?;
        if epochs > 1 {
            let times: Vec<String> = epoch_seconds
                .iter()
                .map(|seconds| format!("{seconds:.3}"))
                .collect();
            print(format_args!("seconds an epoch: {}", times.join(" ")))?;
        }
        print(format_args!("{}", loader.statistics()))?;
        for advice in packing_advice(loader.dataset(), Some(&pipeline), 2) {
            print(format_args!("note: {advice}"))?;
        }
        Ok(())
    }
}

impl LoaderArguments {
    fn loader(
        &self,
        dataset: Dataset,
        pipeline: Pipeline,
        epoch_len: usize,
        shard: Shard,
    ) -> Result<Loader> {
        let mut loader = Loader::builder(dataset, pipeline)
            .batch_size(4)
            .split_by_shape(true)
            .samples_per_epoch(epoch_len)
            .shard(shard)
            .workers(self.workers.get())
            .seed(self.seed)
            .device(open_device(&self.device)?);
        if self.shuffle {
            loader = loader.shuffle(self.seed);
        }
        if let (Some(ByteSize(bytes)), Some(epochs)) = (self.cache_size, self.epochs) {
            let mut cache = Cache::new(bytes).epochs(epochs.get());
            if let Some(folder) = &self.cache_folder {
                cache = cache.folder(folder);
            }
            loader = loader.cache(cache);
        }
        loader.build()
    }
}

fn trace_lines(batch: &Batch) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for (row, sample) in batch.samples().iter().enumerate() {
        let input = batch.sample_input(row)?;
        let frames: Vec<usize> = sample
            .frame_indices
            .iter()
            .map(|index| sample.first_frame + index)
            .collect();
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
    format!(
        "{:016x}",
        xxhash_rust::xxh3::xxh3_64(&safetensors::View::data(&tensor))
    )
}
