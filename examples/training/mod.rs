//! The loop that the training examples share: progress, checkpoints and evaluation.
#![allow(dead_code, reason = "each example uses a part")]

pub mod layers;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use candle_nn::{AdamW, Optimizer, VarBuilder, VarMap, loss, ops};
use clipwick::candle::{self, DType, Device, Module, Tensor};
use clipwick::{Dataset, Loader, LoaderState, Pipeline};

use crate::toy::data::{Medium, generate};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(clap::Args)]
pub struct Options {
    /// A list, a pose file or a folder of classes to train on [default: generated stick figures]
    #[arg(long, requires = "val")]
    train: Option<PathBuf>,
    /// The held-out data
    #[arg(long, requires = "train")]
    val: Option<PathBuf>,
    /// Which of the list's own splits, such as xsub_train
    #[arg(long)]
    train_part: Option<String>,
    /// Likewise for the held-out data
    #[arg(long)]
    val_part: Option<String>,
    /// The folder for the checkpoint and generated data. A run resumes from the checkpoint there
    #[arg(long, default_value = "target/training")]
    folder: PathBuf,
    /// Passes over the training data [default: the example's own]
    #[arg(long)]
    epochs: Option<u64>,
    /// Generate clips with their frames shuffled, to see what the model learns without their order
    #[arg(long, conflicts_with = "train")]
    shuffle_frames: bool,
    /// cpu, cuda:N or metal:N
    #[arg(long, default_value = "cpu", value_parser = clipwick::open_device)]
    device: Device,
}

/// What an example trains on, and for how long.
pub struct Recipe {
    pub name: String,
    pub medium: Medium,
    /// Generated samples of each class, to train on and to hold out.
    pub generated: [usize; 2],
    pub pipelines: [Pipeline; 2],
    pub epochs: u64,
    pub learning_rate: f64,
}

pub fn report(outcome: Result<()>) -> ExitCode {
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Trains the model that `build` makes for a number of classes, and gives each epoch's mean loss.
pub fn train<M: Module>(
    options: &Options,
    recipe: Recipe,
    build: impl FnOnce(usize, VarBuilder) -> Result<M>,
) -> Result<Vec<f32>> {
    std::fs::create_dir_all(&options.folder)?;
    let [train_set, val_set] = options.datasets(&recipe)?;
    let classes = class_count(&train_set)?;
    let [train_steps, val_steps] = recipe.pipelines;
    let loader = Loader::builder(train_set, train_steps)
        .batch_size(16)
        .shuffle(0)
        .device(&options.device)
        .build()?;
    let held_out = Loader::builder(val_set, val_steps)
        .batch_size(8)
        .device(&options.device)
        .build()?;

    let mut weights = VarMap::new();
    let model = build(
        classes,
        VarBuilder::from_varmap(&weights, DType::F32, &options.device),
    )?;
    let mut optimiser = AdamW::new_lr(weights.all_vars(), recipe.learning_rate)?;
    let suffix = if options.shuffle_frames {
        "-shuffled"
    } else {
        ""
    };
    let checkpoint = options
        .folder
        .join(format!("{}{suffix}.safetensors", recipe.name));
    let mut saved = checkpoint
        .exists()
        .then(|| restore(&checkpoint, &mut weights))
        .transpose()?;

    let epochs = options.epochs.unwrap_or(recipe.epochs);
    let start = Instant::now();
    let mut mean_losses = Vec::new();
    for epoch in saved.as_ref().map_or(0, LoaderState::epoch)..epochs {
        let mut batches = match saved.take() {
            Some(state) => loader.resume(&state).map_err(|error| {
                format!("{error}; delete {} to start again", checkpoint.display())
            })?,
            None => loader.epoch(epoch),
        };
        optimiser.set_learning_rate(recipe.learning_rate * (1.0 - epoch as f64 / epochs as f64));
        let progress = indicatif::ProgressBar::new(loader.batches_per_epoch() as u64);
        let mut losses = Vec::new();
        while let Some(batch) = batches.next().transpose()? {
            let loss = loss::cross_entropy(
                &batch.average_views(&model.forward(batch.inputs())?)?,
                batch.labels()?,
            )?;
            optimiser.backward_step(&loss)?;
            losses.push(loss.to_scalar::<f32>()?);
            progress.inc(1);
            if losses.len() % 100 == 0 {
                save(&checkpoint, &weights, &batches.state())?;
            }
        }
        progress.finish_and_clear();
        save(&checkpoint, &weights, &batches.state())?;
        if !losses.is_empty() {
            let mean = losses.iter().sum::<f32>() / losses.len() as f32;
            println!(
                "epoch {} of {epochs}: loss {mean:.3}, {:.0} s",
                epoch + 1,
                start.elapsed().as_secs_f32()
            );
            mean_losses.push(mean);
        }
    }
    evaluate(&held_out, &model)?;
    Ok(mean_losses)
}

impl Options {
    fn datasets(&self, recipe: &Recipe) -> Result<[Dataset; 2]> {
        let open =
            |given: &Option<PathBuf>, part: &Option<String>, split: usize| -> Result<Dataset> {
                let path = match given {
                    Some(path) => path.clone(),
                    None => generate(
                        &self.folder,
                        recipe.medium,
                        recipe.generated[split],
                        split as u64,
                        self.shuffle_frames,
                    )?,
                };
                let options = clipwick::ListOptions {
                    part: part.clone(),
                    ..Default::default()
                };
                Ok(Dataset::from_list_with(path, &options)?)
            };
        Ok([
            open(&self.train, &self.train_part, 0)?,
            open(&self.val, &self.val_part, 1)?,
        ])
    }
}

fn class_count(dataset: &Dataset) -> Result<usize> {
    (0..dataset.len()).try_fold(0, |count, index| match dataset.record(index)?.label {
        Some(clipwick::Label::Class(class)) => Ok(count.max(class as usize + 1)),
        _ => Err(format!("sample {index} needs exactly one label").into()),
    })
}

fn evaluate(loader: &Loader, model: &impl Module) -> Result<()> {
    let mut outcomes: Vec<(u32, bool)> = Vec::new();
    for batch in loader.epoch(0) {
        let batch = batch?;
        let guesses = batch
            .average_views(&ops::softmax(&model.forward(batch.inputs())?, 1)?)?
            .argmax(1)?
            .to_vec1::<u32>()?;
        outcomes.extend(
            batch
                .labels()?
                .to_vec1::<u32>()?
                .into_iter()
                .zip(guesses)
                .map(|(label, guess)| (label, label == guess)),
        );
    }
    let percent = |outcomes: &[(u32, bool)]| {
        100.0 * outcomes.iter().filter(|outcome| outcome.1).count() as f64 / outcomes.len() as f64
    };
    outcomes.sort_unstable();
    for class in outcomes.chunk_by(|a, b| a.0 == b.0) {
        let name = loader
            .dataset()
            .classes()
            .and_then(|classes| classes.name(class[0].0));
        println!(
            "{:5.1}%  {} {}",
            percent(class),
            class[0].0,
            name.unwrap_or_default()
        );
    }
    println!(
        "{:5.1}%  of {} held-out samples",
        percent(&outcomes),
        outcomes.len()
    );
    Ok(())
}

/// One file holds the weights and the loader's place, so the two cannot disagree. AdamW's averages start anew.
fn save(path: &Path, weights: &VarMap, state: &LoaderState) -> Result<()> {
    let variables = weights.data().lock().map_err(|error| error.to_string())?;
    let mut tensors: Vec<_> = variables
        .iter()
        .map(|(name, variable)| (name.clone(), variable.as_tensor().clone()))
        .collect();
    tensors.push((
        "loader_state".into(),
        Tensor::new(serde_json::to_vec(state)?, &Device::Cpu)?,
    ));
    Ok(clipwick::save_tensors(path, &tensors)?)
}

fn restore(path: &Path, weights: &mut VarMap) -> Result<LoaderState> {
    println!("Resuming from {}", path.display());
    weights.load(path)?;
    let state = candle::safetensors::load(path, &Device::Cpu)?
        .remove("loader_state")
        .ok_or("the checkpoint has no loader state")?;
    Ok(serde_json::from_slice(&state.to_vec1::<u8>()?)?)
}

/// Trains for a moment, resumes for another, and expects the loss to have fallen.
#[cfg(test)]
pub fn assert_learns(train: impl Fn(&Options) -> Result<Vec<f32>>) {
    let folder = tempfile::tempdir().unwrap();
    let losses = [2, 5].map(|epochs| {
        let folder = folder.path().into();
        let epochs = Some(epochs);
        train(&Options {
            train: None,
            val: None,
            train_part: None,
            val_part: None,
            folder,
            epochs,
            shuffle_frames: false,
            device: Device::Cpu,
        })
        .unwrap()
    });
    assert_eq!([losses[0].len(), losses[1].len()], [2, 3]);
    assert!(losses[1][2] < losses[0][0], "{losses:?}");
}
