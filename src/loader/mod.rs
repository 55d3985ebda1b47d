//! Order, sharding, workers and collation.

mod batch;
mod builder;
mod collate;
mod epoch;
mod job;
mod look_ahead;
mod mixing;
mod order;
mod pool;
mod prefetch;
mod rehearsal;
mod schedule;
mod state;
mod statistics;

use std::sync::{Arc, OnceLock};

pub use batch::{Batch, SampleInfo};
pub use builder::{LoaderBuilder, OnBadSample};
pub use collate::Collate;
pub use epoch::Epoch;
pub use mixing::{Mix, Mixing};
pub use order::Shard;
pub use state::LoaderState;
pub use statistics::Statistics;

use crate::dataset::Dataset;
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::random::Seed;

/// Makes batches from a data set on worker threads. They are the same for any number of workers.
///
/// ```
/// use clipwick::{Dataset, Loader, Pipeline, transform::*};
///
/// let pipeline = Pipeline::builder()
///     .then(SampleFrames::new(8))
///     .then(VideoToTensor)
///     .then(RandomResizedCrop::new(64))
///     .then(FormatShape::NCTHW)
///     .build()?;
/// let loader = Loader::builder(Dataset::from_list("assets/list.txt")?, pipeline).batch_size(3).shuffle(42).build()?;
/// for batch in loader.epoch(0) {
///     let batch = batch?;
///     assert_eq!(batch.inputs().dims(), [3, 3, 8, 64, 64]);
///     assert_eq!(batch.labels()?.dims(), [3]);
/// }
/// # Ok::<(), clipwick::Error>(())
/// ```
pub struct Loader(Arc<Core>);

/// What a loader and its epochs hold. The workers do not, so it is dropped on a user's thread.
struct Core {
    /// First, so that the workers have ended when `shared` is dropped. A worker would otherwise
    /// release the device and the records, on a thread that may never have used them.
    pool: pool::Pool<job::Task>,
    shared: Arc<Shared>,
    dataset_hash: OnceLock<String>,
}

/// What the loader and its workers both see.
struct Shared {
    dataset: Dataset,
    pipeline: Pipeline,
    order: order::Order,
    settings: builder::Settings,
    look_ahead: Option<look_ahead::LookAhead>,
    statistics: std::sync::Mutex<Statistics>,
}

impl Loader {
    /// A loader's settings, to change and then build.
    pub fn builder(dataset: Dataset, pipeline: Pipeline) -> LoaderBuilder {
        LoaderBuilder::new(dataset, pipeline)
    }

    /// The batches of one epoch, counted from 0. Dropping the iterator stops the work.
    pub fn epoch(&self, epoch: u64) -> Epoch {
        Epoch::new(&self.0, epoch, 0, 0)
    }

    /// The rest of the epoch that `state` was taken in. The samples before it are not read.
    pub fn resume(&self, state: &LoaderState) -> Result<Epoch> {
        state.check_against(&self.0)?;
        Ok(Epoch::new(
            &self.0,
            state.epoch,
            state.samples_done,
            state.bad_samples,
        ))
    }

    /// How many batches this rank gets in each epoch.
    pub fn batches_per_epoch(&self) -> usize {
        self.0
            .shared
            .order
            .local_len()
            .div_ceil(self.0.shared.settings.batch_size)
    }

    /// The data set.
    pub fn dataset(&self) -> &Dataset {
        &self.0.shared.dataset
    }

    /// Where the time has gone since the loader was built.
    pub fn statistics(&self) -> Statistics {
        let shared = &self.0.shared;
        let mut statistics = shared.count(|statistics| *statistics);
        statistics.dataset_records = shared.order.records_met_by(1) as u64;
        statistics.is_repeatable = !shared.pipeline.draws();
        if let Some(look_ahead) = &shared.look_ahead {
            let counts = look_ahead.store.counts();
            statistics.cache_hits = counts.hits;
            statistics.cache_misses = counts.misses;
            statistics.cache_faults = counts.faults;
            statistics.cache_peak_bytes = counts.peak_bytes;
        }
        statistics
    }
}

impl Shared {
    /// Padding is in the final values, so a padded input is finished on the host.
    fn sends_bytes(&self) -> bool {
        let collation = self.settings.collation.get(self.pipeline.model_input());
        self.settings
            .send_bytes
            .unwrap_or(self.pipeline.uploader.is_remote())
            && collation.is_none_or(|how| *how == Collate::Stack)
    }

    /// The seed of the first try at a position.
    fn seed_at(&self, epoch: u64, position: usize) -> Seed {
        Seed {
            run: self.order.seed,
            epoch,
            position: position as u64,
            repeat: 0,
            retry: 0,
            sharing: self.settings.repeats.sharing(),
        }
    }

    fn count<T>(&self, update: impl FnOnce(&mut Statistics) -> T) -> T {
        update(
            &mut self
                .statistics
                .lock()
                .unwrap_or_else(std::sync::PoisonError::into_inner),
        )
    }
}

impl std::fmt::Debug for Loader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "Loader({:?}, {:?})",
            self.0.shared.dataset, self.0.shared.pipeline
        )
    }
}
