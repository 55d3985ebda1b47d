//! Planning a later sample of a video that is open, to learn what it will read.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Shared;
use crate::cache::{EntryOrder, Key, VideoFacts};
use crate::error::{Error, Result};
use crate::geometry::Size;
use crate::media::{DecodeHint, FrameSource, Visitor};
use crate::random::Seed;
use crate::sample::{Encoded, Record, Request};

/// An open video, of which no pixel can be read.
#[derive(Clone)]
pub(super) struct Rehearsal {
    video: Arc<Encoded>,
    facts: VideoFacts,
    asked: Arc<Mutex<Asked>>,
}

#[derive(Default)]
struct Asked {
    times: BTreeMap<usize, Duration>,
    /// By a user's step that edits the pixels. Planning cannot go on past it, but need not.
    frames: Option<Request>,
}

impl Rehearsal {
    pub fn new(video: Arc<Encoded>, facts: VideoFacts) -> Self {
        Self {
            video,
            facts,
            asked: Arc::default(),
        }
    }

    fn asked(&self) -> MutexGuard<'_, Asked> {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The entry that the sample with this seed needs. `None` if it reads nothing, or fails before
    /// it does: it will then fail again in its own turn, and be reported there.
    pub fn order(
        &self,
        shared: &Shared,
        record: &Record,
        seed: Seed,
        key: Key,
    ) -> Option<EntryOrder> {
        let planned = self.plan(shared, record, seed);
        let asked = std::mem::take(&mut *self.asked());
        let request = asked.frames.or(planned.ok().flatten())?;
        // A batch tells the times of its frames.
        let mut times = asked.times;
        let of_frames = self.video.times(&request.frames).ok()?;
        times.extend(
            request
                .frames
                .iter()
                .copied()
                .zip(of_frames.unwrap_or_default()),
        );
        Some(EntryOrder {
            key,
            request,
            times,
        })
    }

    fn plan(&self, shared: &Shared, record: &Record, seed: Seed) -> Result<Option<Request>> {
        let pipeline = &shared.pipeline;
        let opened = pipeline.open_with(record, &|_| Ok(Encoded::new(Box::new(self.clone()))))?;
        let mut samples = pipeline.plan(opened, seed, shared.settings.repeats.count)?;
        for sample in &mut samples {
            sample.frame_times()?;
            if shared.sends_bytes() {
                pipeline.defer_input(sample)?;
            }
        }
        Ok(Request::of(&samples))
    }
}

impl FrameSource for Rehearsal {
    fn frame_count(&self) -> usize {
        self.facts.frame_count
    }

    fn size(&self) -> Size {
        self.facts.size
    }

    fn original_size(&self) -> Option<Size> {
        self.facts.original_size
    }

    fn rate(&self) -> Option<f64> {
        self.facts.rate()
    }

    fn times(&mut self, indices: &[usize]) -> Result<Option<Vec<Duration>>> {
        let times = self.video.times(indices)?;
        self.asked()
            .times
            .extend(indices.iter().copied().zip(times.iter().flatten().copied()));
        Ok(times)
    }

    fn visit(&mut self, indices: &[usize], hint: DecodeHint, _: &mut Visitor) -> Result<()> {
        self.asked().frames.get_or_insert(Request {
            frames: indices.to_vec(),
            region: hint.region,
            sole_pass: None,
        });
        Err(Error::config(
            "a sample that is planned ahead has no pixels yet",
        ))
    }
}
