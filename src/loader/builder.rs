use std::collections::BTreeMap;
use std::sync::Arc;

use super::look_ahead::LookAhead;
use super::order::{Order, Sampling, Shard, class_balancing_weights};
use super::pool::Pool;
use super::state::run_identity;
use super::{Collate, Core, Loader, Mixing, Shared, job};
use crate::cache::{Cache, Member, Store};
use crate::dataset::Dataset;
use crate::error::{Result, ensure};
use crate::limits::MAX_SAMPLE_FRAMES;
use crate::pipeline::{Pipeline, Repeats};
use crate::sample::Mode;

/// What a loader does when a sample cannot be read. Each bad sample is logged through `tracing`,
/// counted, and listed in its batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub enum OnBadSample {
    /// The epoch ends with the error.
    #[default]
    Stop,
    /// The batch is smaller. In training, a batch that would be empty gets one replacement, so that
    /// every rank still has the same number of batches.
    Skip {
        /// The epoch ends with an error after more than this many on one rank.
        #[serde(skip)]
        at_most: usize,
    },
    /// Another record, drawn from the seed, takes its place.
    Replace {
        /// The epoch ends with an error after more than this many on one rank.
        #[serde(skip)]
        at_most: usize,
    },
}

impl OnBadSample {
    pub(super) fn budget(self) -> usize {
        match self {
            Self::Stop => 0,
            Self::Skip { at_most } | Self::Replace { at_most } => at_most,
        }
    }
}

/// The settings that workers need. Those that are serialised decide what the batches hold.
#[derive(Clone, Debug, serde::Serialize)]
pub(super) struct Settings {
    pub batch_size: usize,
    pub repeats: Repeats,
    pub on_bad_sample: OnBadSample,
    pub collation: BTreeMap<String, Collate>,
    pub split_by_shape: bool,
    pub mixing: Option<Mixing>,
    #[serde(skip)]
    pub send_bytes: Option<bool>,
    #[serde(skip)]
    pub prefetch_bytes: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            batch_size: 1,
            repeats: Repeats::ONCE,
            on_bad_sample: OnBadSample::Stop,
            collation: BTreeMap::new(),
            split_by_shape: false,
            mixing: None,
            send_bytes: None,
            prefetch_bytes: None,
        }
    }
}

/// The settings of a [`Loader`].
#[derive(Clone, Debug)]
#[must_use]
pub struct LoaderBuilder {
    dataset: Dataset,
    pipeline: Pipeline,
    settings: Settings,
    seed: u64,
    sampling: Sampling,
    balances_classes: bool,
    samples_per_epoch: Option<usize>,
    drop_last: bool,
    shard: Shard,
    workers: usize,
    cache: Option<Cache>,
    /// How many epochs the config says that the run has.
    config_epochs: Option<u64>,
}

impl LoaderBuilder {
    pub(super) fn new(dataset: Dataset, pipeline: Pipeline) -> Self {
        Self {
            dataset,
            pipeline,
            settings: Settings::default(),
            seed: 0,
            sampling: Sampling::InOrder,
            balances_classes: false,
            samples_per_epoch: None,
            drop_last: false,
            shard: Shard::WHOLE,
            workers: std::thread::available_parallelism().map_or(1, usize::from),
            cache: None,
            config_epochs: None,
        }
    }

    /// Records in each batch, on this rank. The default is 1.
    pub fn batch_size(mut self, records: usize) -> Self {
        self.settings.batch_size = records;
        self
    }

    /// Seeds the order and every step's draws. The default is 0. All ranks must use the same seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the [`seed`](Self::seed), and visits the records in a new order in each epoch.
    pub fn shuffle(self, seed: u64) -> Self {
        let sampling = if matches!(self.sampling, Sampling::InOrder) {
            Sampling::Shuffled
        } else {
            self.sampling
        };
        Self {
            seed,
            sampling,
            ..self
        }
    }

    /// Draws records with replacement, in proportion to a weight for each.
    pub fn weights(self, weights: Vec<f64>) -> Self {
        Self {
            sampling: Sampling::Weighted(weights),
            ..self
        }
    }

    /// Draws records with replacement, so that each class is as likely as any other.
    pub fn balance_classes(self) -> Self {
        Self {
            balances_classes: true,
            ..self
        }
    }

    /// Records in each epoch, over all ranks. The default is the data set's length. More go round again.
    pub fn samples_per_epoch(self, records: usize) -> Self {
        Self {
            samples_per_epoch: Some(records),
            ..self
        }
    }

    /// Leaves out the last batch if it would be smaller than the others.
    pub fn drop_last(self, drop_last: bool) -> Self {
        Self { drop_last, ..self }
    }

    /// Takes this process's part of each epoch. Without it, the loader gives all of the data.
    pub fn shard(self, shard: Shard) -> Self {
        Self { shard, ..self }
    }

    /// Delivers batches on `device`. Workers upload them while the trainer works on earlier ones.
    pub fn device(self, device: impl std::borrow::Borrow<candle_core::Device>) -> Self {
        Self {
            pipeline: self.pipeline.device(device),
            ..self
        }
    }

    /// Whether frames travel as u8 and become floats on the device, which moves a value by at most
    /// half a level of 255. By default they do, unless the device is the CPU.
    pub fn send_bytes(mut self, send_bytes: bool) -> Self {
        self.settings.send_bytes = Some(send_bytes);
        self
    }

    /// Worker threads. The default is one for each core.
    pub fn workers(self, threads: usize) -> Self {
        Self {
            workers: threads,
            ..self
        }
    }

    /// How many bytes of batches may be made ahead of the trainer. One batch always may. The default
    /// is 256 MiB, or as much more as it takes to keep every worker busy.
    pub fn prefetch_bytes(mut self, bytes: usize) -> Self {
        self.settings.prefetch_bytes = Some(bytes);
        self
    }

    /// Decodes each video once for several epochs. The batches stay the same, bit for bit.
    pub fn cache(self, cache: Cache) -> Self {
        Self {
            cache: Some(cache),
            ..self
        }
    }

    pub(crate) fn config_epochs(self, config_epochs: Option<u64>) -> Self {
        Self {
            config_epochs,
            ..self
        }
    }

    /// What to do when a sample cannot be read. The default is to stop.
    pub fn on_bad_sample(mut self, policy: OnBadSample) -> Self {
        self.settings.on_bad_sample = policy;
        self
    }

    /// Makes `count` augmentations of each record from one decode, so batches are `count` times as
    /// large. With `share_frames`, the sampler draws once for all of them.
    pub fn repeat_augmentation(mut self, count: u32, share_frames: bool) -> Self {
        self.settings.repeats = Repeats {
            count,
            share_frames,
        };
        self
    }

    /// Mixes each batch with Mixup or CutMix. Its labels become f32 `[B, classes]`. Every field that
    /// shows the sample, such as a second pathway, gets the same partner, share and rectangle.
    pub fn mixing(mut self, mixing: Mixing) -> Self {
        self.settings.mixing = Some(mixing);
        self
    }

    /// How a field's samples are put together. The default is to stack them.
    pub fn collate(mut self, field: &str, how: Collate) -> Self {
        self.settings.collation.insert(field.to_owned(), how);
        self
    }

    /// Ends a batch early where the input's shape changes, instead of failing.
    pub fn split_by_shape(mut self, split: bool) -> Self {
        self.settings.split_by_shape = split;
        self
    }

    /// Checks the settings and starts the workers.
    pub fn build(self) -> Result<Loader> {
        let Self {
            dataset,
            pipeline,
            settings,
            ..
        } = self;
        let samples = settings
            .batch_size
            .saturating_mul(settings.repeats.count as usize);
        ensure!(
            (1..=MAX_SAMPLE_FRAMES).contains(&samples),
            config,
            "a batch must hold from 1 to {MAX_SAMPLE_FRAMES} samples, not {samples}"
        );
        ensure!(
            (1..=4096).contains(&self.workers),
            config,
            "there must be from 1 to 4096 workers, not {}",
            self.workers
        );
        let is_training = pipeline.mode() == Mode::Training;
        let replaces = matches!(settings.on_bad_sample, OnBadSample::Replace { .. });
        ensure!(
            is_training || !replaces,
            config,
            "evaluation must see each sample once, so skip bad samples instead of replacing them"
        );
        for field in settings.collation.keys() {
            pipeline.final_outline().require(field)?;
        }

        let sampling = if self.balances_classes {
            Sampling::Weighted(class_balancing_weights(&dataset)?)
        } else {
            self.sampling
        };
        if let Some(mixing) = &settings.mixing {
            mixing.check(pipeline.final_outline(), &settings.collation)?;
        }

        let order = Order {
            records: dataset.len(),
            epoch_len: self.samples_per_epoch.unwrap_or(dataset.len()),
            seed: self.seed,
            sampling,
            shard: self.shard,
            whole_batches: self.drop_last.then_some(settings.batch_size),
            evens_ranks: is_training,
        };
        order.check()?;
        // Steps may hold tensors that this thread is still computing.
        pipeline.uploader.wait()?;
        let mut shared = Shared {
            dataset,
            pipeline,
            order,
            settings,
            look_ahead: None,
            statistics: Default::default(),
        };
        if let Some(cache) = &self.cache {
            let member = || {
                Ok(Member {
                    run: run_identity(&shared)?,
                    rank: self.shard.rank(),
                })
            };
            let store = Store::open(cache, member)?;
            if let Some(folder) = &cache.folder {
                shared.pipeline.input_options.indexes.keep_in(folder);
            }
            shared.look_ahead = Some(LookAhead::new(store, cache.epochs.or(self.config_epochs)));
        }
        let shared = Arc::new(shared);
        let pool = Pool::new(self.workers, job::Task::run)?;
        Ok(Loader(Arc::new(Core {
            pool,
            shared,
            dataset_hash: Default::default(),
        })))
    }
}
