use std::fmt;
use std::time::Duration;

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
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [open, decode, steps, collate, wait] =
            [self.opening, self.decoding, self.steps, self.collating, self.waiting]
                .map(|time| time.as_secs_f64() * 1e3 / self.records.max(1) as f64);
        write!(
            f,
            "ms a sample: open {open:.3}, decode {decode:.3}, steps {steps:.3}, collate {collate:.3}, trainer waiting {wait:.3}"
        )
    }
}
