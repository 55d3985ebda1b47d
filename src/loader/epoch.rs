use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::job::{Delivery, EpochWork, JobResult, Task};
use super::prefetch::batches_ahead;
use super::state::Fingerprints;
use super::{Batch, Core, LoaderState};
use crate::error::{Error, Result};

/// The batches of one epoch, in order. It ends after an error, and dropping it stops the work.
///
/// It keeps the loader's workers alive, so it may outlive the [`Loader`](super::Loader) or move to another thread.
pub struct Epoch {
    work: Arc<EpochWork>,
    /// This rank's samples that have been given to the workers.
    submitted: usize,
    /// Those that have been given to the trainer.
    done: usize,
    bad_samples: usize,
    queued: VecDeque<Receiver<JobResult>>,
    ready: VecDeque<Delivery>,
    largest_batch_bytes: Option<usize>,
    /// A fault of the machine that [`state`](Self::state) met, for the next batch to report.
    failure: OnceLock<Error>,
    loader: Arc<Core>,
}

impl Epoch {
    pub(super) fn new(loader: &Arc<Core>, epoch: u64, done: usize, bad_samples: usize) -> Self {
        if let Some(look_ahead) = &loader.shared.look_ahead {
            look_ahead.begin_epoch(&loader.shared, epoch, done);
        }
        let mut epoch = Self {
            work: Arc::new(EpochWork::new(Arc::clone(&loader.shared), epoch)),
            submitted: done,
            done,
            bad_samples,
            queued: VecDeque::new(),
            ready: VecDeque::new(),
            largest_batch_bytes: None,
            failure: OnceLock::new(),
            loader: Arc::clone(loader),
        };
        epoch.fill_queue();
        epoch
    }

    /// The place after the last batch that this gave, for [`Loader::resume`](super::Loader::resume).
    pub fn state(&self) -> LoaderState {
        let dataset_hash = self.loader.dataset_hash().unwrap_or_else(|error| {
            tracing::error!(%error, "the saved state cannot vouch for the data set");
            _ = self.failure.set(error);
            Fingerprints::UNKNOWN
        });
        let fingerprints = Fingerprints::of(&self.loader.shared, dataset_hash);
        LoaderState::new(self.work.epoch, self.done, self.bad_samples, fingerprints)
    }

    fn fill_queue(&mut self) {
        let settings = &self.work.shared.settings;
        let total = self.work.shared.order.local_len();
        let depth = batches_ahead(
            self.loader.pool.threads(),
            settings.batch_size,
            self.largest_batch_bytes,
            settings.prefetch_bytes,
        );
        while self.queued.len() < depth && self.submitted < total {
            let end = (self.submitted + 1)
                .next_multiple_of(settings.batch_size)
                .min(total);
            let submit = |task| self.loader.pool.submit(task);
            self.queued
                .push_back(Task::start_batch(&self.work, self.submitted..end, submit));
            self.submitted = end;
        }
    }

    /// Waits for a job, and makes its batches ready.
    fn receive(&mut self, job: &Receiver<JobResult>) -> Result<()> {
        let start = Instant::now();
        let result = job.recv().map_err(|_| Error::system("a worker has died"))?;
        self.work
            .shared
            .count(|statistics| statistics.waiting += start.elapsed());
        self.count_bad(result.bad_samples)?;

        let deliveries = result.deliveries?;
        let bytes = deliveries
            .iter()
            .filter_map(|delivery| delivery.batch.as_ref())
            .map(Batch::bytes)
            .sum();
        if bytes > 0 {
            self.largest_batch_bytes = self.largest_batch_bytes.max(Some(bytes));
        }
        self.ready.extend(deliveries);
        self.fill_queue();
        Ok(())
    }

    fn count_bad(&mut self, errors: Vec<Error>) -> Result<()> {
        let budget = self.work.shared.settings.on_bad_sample.budget();
        for error in errors {
            if self.bad_samples >= budget {
                return Err(if budget == 0 {
                    error
                } else {
                    error.at(format_args!("more than {budget} bad samples; the last"))
                });
            }
            tracing::warn!(%error, "left out a bad sample");
            self.bad_samples += 1;
            self.work
                .shared
                .count(|statistics| statistics.bad_samples += 1);
        }
        Ok(())
    }

    fn try_next(&mut self) -> Result<Option<Batch>> {
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        loop {
            if let Some(delivery) = self.ready.pop_front() {
                self.done = delivery.samples_done;
                if delivery.batch.is_some() {
                    return Ok(delivery.batch);
                }
            } else if let Some(job) = self.queued.pop_front() {
                self.receive(&job)?;
            } else {
                return Ok(None);
            }
        }
    }

    fn cancel(&mut self) {
        self.work.is_cancelled.store(true, Ordering::Relaxed);
        self.queued.clear();
        self.ready.clear();
    }
}

impl Iterator for Epoch {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.try_next().inspect_err(|_| self.cancel()).transpose()
    }
}

impl Drop for Epoch {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl std::fmt::Debug for Epoch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Epoch({}, after {} samples)", self.work.epoch, self.done)
    }
}
