//! The making of one batch, by as many workers as it has records.
//!
//! # Note: threads
//!
//! The unit of work is one record, not one batch, so that all workers are busy on the batch that the
//! trainer needs next, and few batches are in memory. The trainer's thread queues a [`Task`] for each
//! record, in order, and workers take them from one queue. Each renders the model's input straight
//! into its own part of the batch's buffer. The tasks share a [`Job`], and whoever lets go of it last
//! collates the batch, so no worker waits for another. Each job has a channel of its own, which the
//! trainer reads in order: that, and seeds that follow from positions, make batches independent of
//! timing. The trainer alone counts bad samples against their budget, for the same reason.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use candle_core::DeviceLocation;

use super::collate::{Loaded, collate};
use super::look_ahead::Today;
use super::order::Order;
use super::{Batch, OnBadSample, SampleInfo, Shared};
use crate::cache::estimated_bytes;
use crate::device::{BatchBuffer, Users, publish, wait_for_all_threads};
use crate::error::{Error, Result};
use crate::pipeline::catching_panics;
use crate::random::Seed;
use crate::sample::{Input, Mode, NON_FINITE_JOINTS, Pending, Record, Request, Sample};

/// A data set this bad will not be mended by drawing again.
const MAX_RETRIES: u32 = 100;

/// What the jobs of one epoch share.
pub(super) struct EpochWork {
    pub shared: Arc<Shared>,
    pub epoch: u64,
    pub is_cancelled: AtomicBool,
    records: Vec<u32>,
    /// The GPUs on which records' tensors are known to be complete.
    awaited_gpus: Mutex<Vec<DeviceLocation>>,
}

impl EpochWork {
    pub fn new(shared: Arc<Shared>, epoch: u64) -> Self {
        Self {
            records: shared.order.records_of(epoch),
            shared,
            epoch,
            is_cancelled: AtomicBool::new(false),
            awaited_gpus: Mutex::default(),
        }
    }

    /// A record's tensor may still have been under way, on its maker's stream, when the epoch began.
    fn await_input(&self, input: &Input) -> Result<()> {
        if let Input::Tensor(tensor) = input
            && !tensor.device().is_cpu()
        {
            let mut awaited = self
                .awaited_gpus
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            if !awaited.contains(&tensor.device().location()) {
                wait_for_all_threads(tensor.device())?;
                awaited.push(tensor.device().location());
            }
        }
        Ok(())
    }
}

pub(super) struct Task {
    job: Arc<Job>,
    slot: usize,
}

struct Job {
    work: Arc<EpochWork>,
    /// This rank's samples that make up the batch.
    samples: Range<usize>,
    /// The model's input. The first sample to need it decides its shape.
    buffer: OnceLock<Result<BatchBuffer>>,
    outcomes: Vec<OnceLock<Outcome>>,
    sender: SyncSender<JobResult>,
}

/// What became of one position.
#[derive(Default)]
struct Outcome {
    loaded: Vec<Loaded>,
    bad_samples: Vec<Error>,
    failure: Option<Error>,
}

pub(super) struct JobResult {
    /// There are several only if the batch was split by shape.
    pub deliveries: Result<Vec<Delivery>>,
    pub bad_samples: Vec<Error>,
}

pub(super) struct Delivery {
    /// `None` if every sample was skipped.
    pub batch: Option<Batch>,
    /// How many of this rank's samples are done once it has been given.
    pub samples_done: usize,
}

impl Task {
    /// Submits a task for each sample of a batch.
    pub fn start_batch(
        work: &Arc<EpochWork>,
        samples: Range<usize>,
        submit: impl Fn(Self),
    ) -> Receiver<JobResult> {
        let (sender, receiver) = sync_channel(1);
        let count = samples.len();
        let outcomes = samples.clone().map(|_| OnceLock::new()).collect();
        let job = Job {
            work: Arc::clone(work),
            samples,
            buffer: OnceLock::new(),
            outcomes,
            sender,
        };
        // The last task takes this thread's own hold on the job.
        for (slot, job) in std::iter::repeat_n(Arc::new(job), count).enumerate() {
            submit(Self { job, slot });
        }
        receiver
    }

    pub fn run(self) {
        let Self { job, slot } = self;
        if job.work.is_cancelled.load(Ordering::Relaxed) {
            return;
        }
        let replaces = matches!(
            job.work.shared.settings.on_bad_sample,
            OnBadSample::Replace { .. }
        );
        let tries = if replaces { MAX_RETRIES } else { 1 };
        job.outcomes[slot].get_or_init(|| job.attempt(slot, 0..tries));
        if let Some(job) = Arc::into_inner(job) {
            // Nobody listens once the epoch has been dropped.
            _ = job.sender.clone().send(job.conclude());
        }
    }
}

impl Job {
    /// Loads a position, with each retry in turn until one works.
    fn attempt(&self, slot: usize, retries: Range<u32>) -> Outcome {
        let work = &*self.work;
        let order = &work.shared.order;
        let position = order.position(self.samples.start + slot);
        let mut outcome = Outcome::default();
        for retry in retries {
            let seed = Seed {
                retry,
                ..work.shared.seed_at(work.epoch, position)
            };
            let index = match retry {
                0 => order.record_at(position, &work.records),
                _ => Order::replacement(seed, &work.records),
            };
            match catching_panics(|| self.load(slot, index, seed)) {
                Ok(loaded) => return Outcome { loaded, ..outcome },
                Err(error) if !error.is_bad_sample() => {
                    return Outcome {
                        failure: Some(error),
                        ..outcome
                    };
                }
                Err(error) if retry + 1 == MAX_RETRIES => {
                    outcome.failure = Some(error.at("found no sample to stand in for a bad one"))
                }
                Err(error) => outcome.bad_samples.push(error),
            }
        }
        outcome
    }

    fn load(&self, slot: usize, index: usize, seed: Seed) -> Result<Vec<Loaded>> {
        let dataset = &self.work.shared.dataset;
        let record = dataset.record(index)?;
        let loaded = self.load_record(slot, index, &record, seed);
        loaded.map_err(|error| dataset.locate(index, error.at(&record.input)))
    }

    /// Gives a sample for each repeat.
    fn load_record(
        &self,
        slot: usize,
        index: usize,
        record: &Record,
        seed: Seed,
    ) -> Result<Vec<Loaded>> {
        let shared = &*self.work.shared;
        let repeats = shared.settings.repeats.count;
        self.work.await_input(&record.input)?;

        let start = Instant::now();
        let is_video = Cell::new(false);
        let opened = shared.pipeline.open_with(record, &|origin| {
            is_video.set(true);
            match &shared.look_ahead {
                Some(look_ahead) => look_ahead.open_video(
                    Today {
                        shared,
                        index,
                        record,
                        seed,
                    },
                    origin,
                ),
                None => shared.pipeline.input_options.open_video(origin),
            }
        })?;
        let opening = start.elapsed();
        let decoder = opened.decoder.clone();
        let non_finite_joints = opened
            .meta
            .get(NON_FINITE_JOINTS)
            .and_then(|count| count.as_u64());

        let planned = shared.pipeline.plan(opened, seed, repeats)?;
        let request = if is_video.get() {
            Request::of(&planned)
        } else {
            None
        };
        let mut loaded = Vec::new();
        for (repeat, sample) in (0..).zip(planned) {
            let info = SampleInfo::new(index, record.input.clone(), Seed { repeat, ..seed });
            let place = slot * repeats as usize + repeat as usize;
            loaded.push(self.finish(sample, info, place)?);
        }

        let decoding = decoder
            .as_ref()
            .map(|decoder| decoder.decoding_time())
            .unwrap_or_default();
        let is_truncated = decoder.is_some_and(|decoder| decoder.lock().is_truncated());
        shared.count(|statistics| {
            statistics.records += 1;
            statistics.truncated_files += u64::from(is_truncated);
            statistics.non_finite_joints += non_finite_joints.unwrap_or(0);
            statistics.requested_bytes += request.as_ref().map_or(0, estimated_bytes);
            statistics.opening += opening;
            statistics.decoding += decoding;
            statistics.steps += start.elapsed().saturating_sub(opening + decoding);
        });
        Ok(loaded)
    }

    /// Renders every field. The model's input goes straight to `place` in the batch, if it fits.
    fn finish(&self, sample: Sample, mut info: SampleInfo, place: usize) -> Result<Loaded> {
        let shared = &*self.work.shared;
        let decoder = sample.decoder.clone();
        let finished = shared
            .pipeline
            .finish(sample, shared.sends_bytes(), |input| {
                self.write_in_place(input, place)
            })?;
        // Asked after decoding, when the times cost no more reading.
        if let Some(decoder) = decoder {
            info.frame_times = decoder.times(&finished.frame_indices)?;
        }
        info.frame_indices = finished.frame_indices;
        info.first_frame = finished.first_frame;
        info.label = finished.label.map(|named| named.label);
        info.meta = finished.meta;

        // Another worker may be the one to collate them.
        let tensors = || {
            finished
                .fields
                .iter()
                .filter_map(|field| field.values.own_tensor())
        };
        publish(tensors())?;
        Ok(Loaded {
            _users: Users::of(tensors()),
            fields: finished.fields,
            normalize: finished.normalize,
            info,
        })
    }

    /// Gives `place` back if the input has been written there.
    fn write_in_place(&self, input: &dyn Pending, place: usize) -> Result<Option<usize>> {
        let shared = &*self.work.shared;
        let shape = input.shape();
        let dtype = input.dtype();
        let places = self.samples.len() * shared.settings.repeats.count as usize;
        match self
            .buffer
            .get_or_init(|| BatchBuffer::new(places, &shape, dtype, &shared.pipeline.uploader))
        {
            Ok(buffer) if buffer.fits(&shape, dtype) => {
                buffer.write(place, |mut out| input.write(&mut out))?;
                Ok(Some(place))
            }
            Err(error) if error.is_system() => Err(error.clone()),
            // If one sample is past a limit, its own allocation says so, and the others are not blamed.
            _ => Ok(None),
        }
    }

    fn conclude(mut self) -> JobResult {
        let shared = Arc::clone(&self.work.shared);
        let start = Instant::now();
        let mut outcomes: Vec<Outcome> = self
            .outcomes
            .drain(..)
            .filter_map(OnceLock::into_inner)
            .collect();
        let skips = matches!(shared.settings.on_bad_sample, OnBadSample::Skip { .. });
        let is_empty = outcomes
            .iter()
            .all(|outcome| outcome.loaded.is_empty() && outcome.failure.is_none());
        // Every rank must make a step of training.
        if skips && is_empty && shared.pipeline.mode() == Mode::Training {
            outcomes.push(self.attempt(0, 1..MAX_RETRIES));
        }

        let mut loaded = Vec::new();
        let mut bad_samples = Vec::new();
        for outcome in outcomes {
            bad_samples.extend(outcome.bad_samples);
            if let Some(error) = outcome.failure {
                return JobResult {
                    deliveries: Err(error),
                    bad_samples,
                };
            }
            loaded.extend(outcome.loaded);
        }
        let buffer = self.buffer.take().and_then(Result::ok);
        let batches = catching_panics(|| collate(loaded, buffer, &shared));
        let deliveries = batches.map(|batches| self.deliveries(batches, &bad_samples));
        shared.count(|statistics| statistics.collating += start.elapsed());
        JobResult {
            deliveries,
            bad_samples,
        }
    }

    fn deliveries(&self, mut batches: Vec<Batch>, bad_samples: &[Error]) -> Vec<Delivery> {
        let Some(first) = batches.first_mut() else {
            return vec![Delivery {
                batch: None,
                samples_done: self.samples.end,
            }];
        };
        first.bad_samples = bad_samples.to_vec();
        let world_size = self.work.shared.order.shard.world_size();
        let mut deliveries = Vec::new();
        let mut batches = batches.into_iter().peekable();
        while let Some(batch) = batches.next() {
            let samples_done = match batches.peek() {
                Some(next) => next.samples()[0].seed.position as usize / world_size,
                None => self.samples.end,
            };
            deliveries.push(Delivery {
                batch: Some(batch),
                samples_done,
            });
        }
        deliveries
    }
}
