//! A worker's share of a batch: one record. Whoever finishes a batch's last record collates it.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use candle_core::DeviceLocation;

use super::collate::{Loaded, Value, collate};
use super::order::Order;
use super::{Batch, OnBadSample, SampleInfo, Shared};
use crate::device::{BatchBuffer, Users, publish, wait_for_all_threads};
use crate::error::{Error, Result};
use crate::pipeline::catching_panics;
use crate::random::Seed;
use crate::sample::{Field, Input, Mode, NON_FINITE_JOINTS, Sample};

/// A data set this bad will not be mended by drawing again.
const MAX_RETRIES: u32 = 100;

pub(super) struct EpochPlan {
    pub shared: Arc<Shared>,
    pub epoch: u64,
    pub records: Vec<u32>,
    pub is_cancelled: AtomicBool,
    /// The GPUs on which records' tensors are known to be complete.
    pub awaited_gpus: Mutex<Vec<DeviceLocation>>,
}

impl EpochPlan {
    /// A record's tensor may still have been under way, on its maker's stream, when the epoch began.
    fn await_input(&self, input: &Input) -> Result<()> {
        if let Input::Tensor(tensor) = input
            && !tensor.device().is_cpu()
        {
            let mut awaited = self.awaited_gpus.lock().unwrap_or_else(PoisonError::into_inner);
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
    plan: Arc<EpochPlan>,
    /// This rank's samples that make up the batch.
    samples: Range<usize>,
    /// The model's input. The first sample to need it decides its shape.
    buffer: OnceLock<Result<BatchBuffer>>,
    outcomes: Vec<OnceLock<Outcome>>,
    finished: SyncSender<Finished>,
}

/// What became of one position.
#[derive(Default)]
struct Outcome {
    loaded: Vec<Loaded>,
    bad_samples: Vec<Error>,
    failure: Option<Error>,
}

pub(super) struct Finished {
    /// Each batch, with how many of this rank's samples are done once it has been given.
    pub parts: Vec<(usize, Result<Option<Batch>>)>,
    pub bad_samples: Vec<Error>,
}

impl Finished {
    pub fn failed(error: Error) -> Self {
        Self { parts: vec![(0, Err(error))], bad_samples: Vec::new() }
    }
}

impl Task {
    pub fn for_batch(plan: &Arc<EpochPlan>, samples: Range<usize>) -> (Vec<Self>, Receiver<Finished>) {
        let ((finished, receiver), count) = (sync_channel(1), samples.len());
        let outcomes = samples.clone().map(|_| OnceLock::new()).collect();
        let job =
            Arc::new(Job { plan: Arc::clone(plan), samples, buffer: OnceLock::new(), outcomes, finished });
        (std::iter::repeat_n(job, count).zip(0..).map(|(job, slot)| Self { job, slot }).collect(), receiver)
    }

    pub fn run(self) {
        let Self { job, slot } = self;
        if job.plan.is_cancelled.load(Ordering::Relaxed) {
            return;
        }
        let replaces = matches!(job.plan.shared.settings.on_bad_sample, OnBadSample::Replace { .. });
        job.outcomes[slot].get_or_init(|| job.attempt(slot, 0..if replaces { MAX_RETRIES } else { 1 }));
        if let Some(job) = Arc::into_inner(job) {
            _ = job.finished.clone().send(job.finish());
        }
    }
}

impl Job {
    /// Loads a position, with each retry in turn until one works.
    fn attempt(&self, slot: usize, retries: Range<u32>) -> Outcome {
        let (plan, order) = (&*self.plan, &self.plan.shared.order);
        let (position, mut outcome) = (order.position(self.samples.start + slot), Outcome::default());
        let sharing = plan.shared.settings.repeats.sharing();
        for retry in retries {
            let seed = Seed {
                run: order.seed,
                epoch: plan.epoch,
                position: position as u64,
                repeat: 0,
                retry,
                sharing,
            };
            let index = match retry {
                0 => plan.records[position % order.epoch_len % plan.records.len()] as usize,
                _ => Order::replacement(seed, &plan.records),
            };
            match catching_panics(|| self.load(slot, index, seed)) {
                Ok(loaded) => return Outcome { loaded, ..outcome },
                Err(error) if !error.is_bad_sample() => return Outcome { failure: Some(error), ..outcome },
                Err(error) if retry + 1 == MAX_RETRIES => {
                    outcome.failure = Some(error.at("found no sample to stand in for a bad one"))
                }
                Err(error) => outcome.bad_samples.push(error),
            }
        }
        outcome
    }

    fn load(&self, slot: usize, index: usize, seed: Seed) -> Result<Vec<Loaded>> {
        let (shared, start) = (&*self.plan.shared, Instant::now());
        let (record, repeats) = (shared.dataset.record(index)?, shared.settings.repeats);
        let load = || {
            self.plan.await_input(&record.input)?;
            let mut planned = shared.pipeline.plan(&record, seed, repeats.count)?;
            let mut loaded = Vec::new();
            for (repeat, sample) in (0..).zip(std::mem::take(&mut planned.samples)) {
                let info = SampleInfo::new(index, record.input.clone(), Seed { repeat, ..seed });
                let place = slot * repeats.count as usize + repeat as usize;
                let mut rendered = self.render(sample, info, place)?;
                rendered.info.frame_times = planned.times(&rendered.info.frame_indices)?;
                loaded.push(rendered);
            }
            let (opening, decoding) = (planned.opening_time, planned.decoding_time());
            shared.count(|statistics| {
                statistics.records += 1;
                statistics.truncated_files += u64::from(planned.is_truncated());
                statistics.non_finite_joints +=
                    loaded[0].info.meta.get(NON_FINITE_JOINTS).and_then(|count| count.as_u64()).unwrap_or(0);
                statistics.opening += opening;
                statistics.decoding += decoding;
                statistics.steps += start.elapsed().saturating_sub(opening + decoding);
            });
            Ok(loaded)
        };
        load().map_err(|error: Error| shared.dataset.locate(index, error.at(&record.input)))
    }

    /// Renders every field. The model's input goes straight to its place in the batch, if it fits.
    fn render(&self, sample: Sample, mut info: SampleInfo, place: usize) -> Result<Loaded> {
        info.frame_indices = sample.drawn;
        info.first_frame = sample.first_frame;
        info.meta = sample.meta;
        let mut fields: Vec<(String, Value)> = Vec::new();
        let mut has_views = None;
        let mut finish = None;
        let mut place = Some(place);
        for (name, mut field) in sample.fields.into_entries() {
            if let Field::Label(label) = field {
                info.label = label;
                if let Some(label) = &info.label {
                    label.check()?;
                }
                continue;
            }
            if has_views.is_none() {
                (has_views, finish) =
                    (Some(field.has_views()), field.defer_values(self.plan.shared.sends_bytes(&name)));
            }
            let value = match place.take() {
                Some(place) if self.write_in_place(&field, place)? => Some(Value::InBatch(place)),
                _ => field.to_tensor()?.map(Value::Own),
            };
            fields.extend(value.map(|value| (name, value)));
        }
        // Another worker may be the one to collate them.
        let tensors = || fields.iter().filter_map(|(_, value)| value.own_tensor());
        publish(tensors())?;
        Ok(Loaded {
            _users: Users::of(tensors()),
            fields,
            has_views: has_views.unwrap_or(false),
            finish,
            info,
        })
    }

    /// Whether the field has been written to its place in the batch.
    fn write_in_place(&self, field: &Field, place: usize) -> Result<bool> {
        let Some(pending) = field.as_pending() else { return Ok(false) };
        let (shape, dtype) = (pending.shape(), pending.dtype());
        let places = self.samples.len() * self.plan.shared.settings.repeats.count as usize;
        let uploader = &self.plan.shared.pipeline.uploader;
        match self.buffer.get_or_init(|| BatchBuffer::new(places, &shape, dtype, uploader)) {
            Ok(buffer) if buffer.fits(&shape, dtype) => {
                buffer.write(place, |mut out| pending.write(&mut out))?;
                Ok(true)
            }
            Err(error) if error.is_system() => Err(error.clone()),
            // If one sample is past a limit, its own allocation says so, and the others are not blamed.
            _ => Ok(false),
        }
    }

    fn finish(mut self) -> Finished {
        let (shared, start) = (Arc::clone(&self.plan.shared), Instant::now());
        let mut outcomes: Vec<Outcome> = self.outcomes.drain(..).filter_map(OnceLock::into_inner).collect();
        let skips = matches!(shared.settings.on_bad_sample, OnBadSample::Skip { .. });
        if skips
            && shared.pipeline.mode() == Mode::Training
            && outcomes.iter().all(|outcome| outcome.loaded.is_empty() && outcome.failure.is_none())
        {
            outcomes.push(self.attempt(0, 1..MAX_RETRIES));
        }
        let (mut loaded, mut bad_samples) = (Vec::new(), Vec::new());
        for outcome in outcomes {
            bad_samples.extend(outcome.bad_samples);
            if let Some(error) = outcome.failure {
                return Finished { bad_samples, ..Finished::failed(error) };
            }
            loaded.extend(outcome.loaded);
        }
        let buffer = self.buffer.into_inner().and_then(Result::ok);
        let parts = match catching_panics(|| collate(loaded, buffer, &shared)) {
            Err(error) => vec![(0, Err(error))],
            Ok(batches) if batches.is_empty() => vec![(self.samples.end, Ok(None))],
            Ok(mut batches) => {
                batches[0].bad_samples.clone_from(&bad_samples);
                let local = |batch: &Batch| {
                    batch.samples()[0].seed.position as usize / shared.order.shard.world_size()
                };
                let ends: Vec<usize> = batches[1..].iter().map(local).chain([self.samples.end]).collect();
                ends.into_iter().zip(batches.into_iter().map(|batch| Ok(Some(batch)))).collect()
            }
        };
        shared.count(|statistics| statistics.collating += start.elapsed());
        Finished { parts, bad_samples }
    }
}
