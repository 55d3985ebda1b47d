use std::fmt;
use std::time::Duration;

use crate::cache::ByteSize;

/// Where a loader's time has gone. Workers' times are summed over all workers.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Statistics {
    /// Records that the workers have finished.
    pub records: u64,
    /// Bad samples that were skipped or replaced.
    pub bad_samples: u64,
    /// Joints that were made missing because they were not finite.
    pub non_finite_joints: u64,
    /// Files that were cut short, and were read as far as they go because the options allow it.
    pub truncated_files: u64,
    /// Opening files and indexing them.
    pub opening: Duration,
    /// Inside the decoders.
    pub decoding: Duration,
    /// Running the steps and rendering.
    pub steps: Duration,
    /// Putting batches together and sending them to the device.
    pub collating: Duration,
    /// How long the trainer has waited for batches.
    pub waiting: Duration,
    /// Records that the [cache](crate::Cache) served without their video being opened.
    pub cache_hits: u64,
    /// Records whose video had to be opened although there is a cache.
    pub cache_misses: u64,
    /// Entries that were damaged, or could not be read or written. Each cost only a decode.
    pub cache_faults: u64,
    /// The most that the cache has held.
    pub cache_peak_bytes: u64,
    /// What a cache would need to hold for all of the records so far.
    pub(super) requested_bytes: u64,
    pub(super) dataset_records: u64,
    /// Whether a record gives the same sample in every epoch.
    pub(super) is_repeatable: bool,
}

/// With room for this many samples of each video, a cache saves about nine decodes in ten.
const SUGGESTED_ENTRIES: u64 = 8;

impl Statistics {
    /// The cache that saves about nine decodes in ten, judged by the records so far. `None` if they
    /// are not videos.
    pub fn suggested_cache_size(&self) -> Option<ByteSize> {
        let mean = self
            .requested_bytes
            .checked_div(self.records)
            .filter(|&mean| mean > 0)?;
        let once = mean.saturating_mul(self.dataset_records);
        // With a margin, since the records so far are only a sample.
        Some(ByteSize(if self.is_repeatable {
            once.saturating_add(once / 8)
        } else {
            once.saturating_mul(SUGGESTED_ENTRIES)
        }))
    }

    /// Says that a cache would pay and what size it should have, if the workers spend most of their
    /// time on opening and decoding videos, and there is no cache yet.
    pub fn cache_advice(&self) -> Option<String> {
        let reading = self.opening + self.decoding;
        let share = reading.as_secs_f64() / (reading + self.steps + self.collating).as_secs_f64();
        let size = self.suggested_cache_size()?;
        let has_cache = self.cache_hits + self.cache_misses > 0;
        (share > 0.5 && !has_cache).then(|| {
            format!(
                "{:.0}% of the workers' time is opening and decoding; over several epochs a cache of {size} saves most of that, and a smaller one a part",
                share * 100.0
            )
        })
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [open, decode, steps, collate, wait] = [
            self.opening,
            self.decoding,
            self.steps,
            self.collating,
            self.waiting,
        ]
        .map(|time| time.as_secs_f64() * 1e3 / self.records.max(1) as f64);
        write!(
            f,
            "ms a sample: open {open:.3}, decode {decode:.3}, steps {steps:.3}, collate {collate:.3}, trainer waiting {wait:.3}"
        )?;
        if self.cache_hits + self.cache_misses > 0 {
            let peak = ByteSize(self.cache_peak_bytes);
            write!(
                f,
                "\ncache: {} hits, {} misses, at most {peak} held",
                self.cache_hits, self.cache_misses
            )?;
        }
        if self.cache_faults > 0 {
            write!(f, ", {} faults of its folder", self.cache_faults)?;
        }
        if let Some(advice) = self.cache_advice() {
            write!(f, "\nnote: {advice}")?;
        }
        Ok(())
    }
}
