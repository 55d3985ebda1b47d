use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Receiver;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::job::{EpochPlan, Finished, Task};
use super::prefetch::batches_ahead;
use super::state::Fingerprints;
use super::{Batch, Loader, LoaderState};
use crate::error::{Error, Result};

/// The batches of one epoch, in order. It ends after an error, and dropping it stops the work.
pub struct Epoch<'a> {
    loader: &'a Loader,
    plan: Arc<EpochPlan>,
    /// This rank's samples that have been given to the workers, and to the trainer.
    submitted: usize,
    done: usize,
    bad_samples: usize,
    queued: VecDeque<Receiver<Finished>>,
    ready: VecDeque<(usize, Result<Option<Batch>>)>,
    largest_batch_bytes: Option<usize>,
    /// A fault of the machine that [`state`](Self::state) met, for the next batch to report.
    failure: OnceLock<Error>,
}

impl<'a> Epoch<'a> {
    pub(super) fn new(loader: &'a Loader, epoch: u64, done: usize, bad_samples: usize) -> Self {
        let shared = Arc::clone(&loader.shared);
        let plan = EpochPlan {
            records: shared.order.records_of(epoch),
            shared,
            epoch,
            is_cancelled: AtomicBool::new(false),
            awaited_gpus: Default::default(),
        };
        let (queued, ready) = Default::default();
        let mut epoch = Self {
            loader,
            plan: Arc::new(plan),
            submitted: done,
            done,
            bad_samples,
            queued,
            ready,
            largest_batch_bytes: None,
            failure: OnceLock::new(),
        };
        epoch.fill_queue();
        epoch
    }

    /// The place after the last batch that this gave, for [`Loader::resume`].
    pub fn state(&self) -> LoaderState {
        let dataset_hash = self.loader.dataset_hash().unwrap_or_else(|error| {
            tracing::error!(%error, "the saved state cannot vouch for the data set");
            _ = self.failure.set(error);
            Fingerprints::UNKNOWN
        });
        let fingerprints = Fingerprints::of(&self.loader.shared, dataset_hash);
        LoaderState::new(self.plan.epoch, self.done, self.bad_samples, fingerprints)
    }

    fn fill_queue(&mut self) {
        let (settings, total) = (&self.plan.shared.settings, self.plan.shared.order.local_len());
        let depth = batches_ahead(
            self.loader.pool.threads(),
            settings.batch_size,
            self.largest_batch_bytes,
            settings.prefetch_bytes,
        );
        while self.queued.len() < depth && self.submitted < total {
            let end = (self.submitted + 1).next_multiple_of(settings.batch_size).min(total);
            let (tasks, finished) = Task::for_batch(&self.plan, self.submitted..end);
            tasks.into_iter().for_each(|task| self.loader.pool.submit(task));
            self.queued.push_back(finished);
            self.submitted = end;
        }
    }

    /// Waits for the next batch's parts. There are several only if it was split by shape.
    fn receive(&mut self) -> Option<Vec<Error>> {
        let start = Instant::now();
        let finished = self
            .queued
            .pop_front()?
            .recv()
            .unwrap_or_else(|_| Finished::failed(Error::system("a worker has died")));
        self.plan.shared.count(|statistics| statistics.waiting += start.elapsed());
        let bytes =
            finished.parts.iter().filter_map(|part| part.1.as_ref().ok()?.as_ref()).map(Batch::bytes).sum();
        self.largest_batch_bytes = self.largest_batch_bytes.max(Some(bytes).filter(|&bytes| bytes > 0));
        self.ready.extend(finished.parts);
        self.fill_queue();
        Some(finished.bad_samples)
    }

    fn count_bad(&mut self, errors: Vec<Error>) -> Result<()> {
        let budget = self.plan.shared.settings.on_bad_sample.budget();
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
            self.plan.shared.count(|statistics| statistics.bad_samples += 1);
        }
        Ok(())
    }

    fn try_next(&mut self) -> Result<Option<Batch>> {
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        loop {
            if let Some((end, part)) = self.ready.pop_front() {
                let batch = part?;
                self.done = end;
                if batch.is_some() {
                    return Ok(batch);
                }
            } else if let Some(bad_samples) = self.receive() {
                self.count_bad(bad_samples)?;
            } else {
                return Ok(None);
            }
        }
    }

    fn cancel(&mut self) {
        self.plan.is_cancelled.store(true, Ordering::Relaxed);
        (self.queued, self.ready) = Default::default();
    }
}

impl Iterator for Epoch<'_> {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.try_next().inspect_err(|_| self.cancel()).transpose()
    }
}

impl Drop for Epoch<'_> {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl std::fmt::Debug for Epoch<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Epoch({}, after {} samples)", self.plan.epoch, self.done)
    }
}
