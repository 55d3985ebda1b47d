use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::Shared;
use crate::error::{Result, ensure};

const VERSION: u32 = 1;

/// A place in an epoch, to save with a checkpoint in any serde format. It holds no rank, so in
/// training the state of one rank resumes them all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoaderState {
    version: u32,
    pub(super) epoch: u64,
    pub(super) samples_done: usize,
    pub(super) bad_samples: usize,
    fingerprints: Fingerprints,
}

/// Hashes in hexadecimal, since not every JSON reader keeps 64-bit numbers whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprints {
    dataset: String,
    pipeline: String,
    settings: String,
}

impl Fingerprints {
    pub fn of(shared: &Shared) -> Self {
        let mut records = Xxh3::new();
        for index in 0..shared.dataset.len() {
            // A record that cannot be made is a bad sample, which is not this function's to report.
            let Ok(record) = shared.dataset.record(index) else { continue };
            // Only the name counts, so that the data may move to another folder or machine.
            let name =
                record.input.path().and_then(|path| path.file_name()).map(|name| name.to_string_lossy());
            records.update(
                serde_json::json!([name, record.label, record.meta, record.boxes]).to_string().as_bytes(),
            );
        }
        let hash = |value: serde_json::Value| format!("{:016x}", xxh3_64(value.to_string().as_bytes()));
        Self {
            dataset: hash(serde_json::json!([shared.dataset.len(), records.digest()])),
            pipeline: hash(shared.pipeline.identity()),
            settings: hash(serde_json::json!([shared.order, shared.settings])),
        }
    }
}

impl LoaderState {
    pub(super) fn new(
        epoch: u64,
        samples_done: usize,
        bad_samples: usize,
        fingerprints: Fingerprints,
    ) -> Self {
        Self { version: VERSION, epoch, samples_done, bad_samples, fingerprints }
    }

    /// The epoch that it was taken in.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    pub(super) fn check_against(&self, now: Fingerprints) -> Result<()> {
        let then = &self.fingerprints;
        ensure!(
            self.version == VERSION,
            config,
            "the loader state has version {}, and this clipwick reads {VERSION}",
            self.version
        );
        ensure!(
            then.dataset == now.dataset,
            config,
            "cannot resume: the data set has changed since the state was saved"
        );
        ensure!(
            then.pipeline == now.pipeline,
            config,
            "cannot resume: the pipeline has changed since the state was saved"
        );
        ensure!(
            then.settings == now.settings,
            config,
            "cannot resume: the seed, order, world size or batch settings have changed since the state was saved"
        );
        Ok(())
    }
}
