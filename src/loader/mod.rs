//! Order, sharding, workers and collation.

mod batch;
mod builder;
mod collate;
mod epoch;
mod job;
mod mixing;
mod order;
mod pool;
mod prefetch;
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
pub struct Loader {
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
    statistics: std::sync::Mutex<Statistics>,
}

impl Loader {
    /// A loader's settings, to change and then build.
    pub fn builder(dataset: Dataset, pipeline: Pipeline) -> LoaderBuilder {
        LoaderBuilder::new(dataset, pipeline)
    }

    /// The batches of one epoch, counted from 0. Dropping the iterator stops the work.
    pub fn epoch(&self, epoch: u64) -> Epoch<'_> {
        Epoch::new(self, epoch, 0, 0)
    }

    /// The rest of the epoch that `state` was taken in. The samples before it are not read.
    pub fn resume(&self, state: &LoaderState) -> Result<Epoch<'_>> {
        state.check_against(self)?;
        Ok(Epoch::new(self, state.epoch, state.samples_done, state.bad_samples))
    }

    /// How many batches this rank gets in each epoch.
    pub fn batches_per_epoch(&self) -> usize {
        self.shared.order.local_len().div_ceil(self.shared.settings.batch_size)
    }

    /// The data set.
    pub fn dataset(&self) -> &Dataset {
        &self.shared.dataset
    }

    /// Where the time has gone since the loader was built.
    pub fn statistics(&self) -> Statistics {
        self.shared.count(|statistics| *statistics)
    }
}

impl Shared {
    /// Padding is in the final values, so a padded input is finished on the host.
    fn sends_bytes(&self, field: &str) -> bool {
        self.settings.send_bytes.unwrap_or(self.pipeline.uploader.is_remote())
            && self.settings.collation.get(field).is_none_or(|how| *how == Collate::Stack)
    }

    fn count<T>(&self, update: impl FnOnce(&mut Statistics) -> T) -> T {
        update(&mut self.statistics.lock().unwrap_or_else(std::sync::PoisonError::into_inner))
    }
}

impl std::fmt::Debug for Loader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Loader({:?}, {:?})", self.shared.dataset, self.shared.pipeline)
    }
}
