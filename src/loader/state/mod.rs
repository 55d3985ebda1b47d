//! A place in an epoch, and the hashes that tell whether a loader can go on from it.

mod fingerprints;
mod options;
mod version_1;

pub(super) use fingerprints::Fingerprints;
use serde::{Deserialize, Serialize};

use super::Core;
use crate::error::{Result, bail, ensure};

const VERSION: u32 = 2;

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

impl LoaderState {
    pub(super) fn new(
        epoch: u64,
        samples_done: usize,
        bad_samples: usize,
        fingerprints: Fingerprints,
    ) -> Self {
        Self {
            version: VERSION,
            epoch,
            samples_done,
            bad_samples,
            fingerprints,
        }
    }

    /// The epoch that it was taken in.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Fails unless `loader` gives the batches that the state's own loader gave.
    pub(super) fn check_against(&self, loader: &Core) -> Result<()> {
        let then = &self.fingerprints;
        let now = match self.version {
            1 => version_1::fingerprints(&loader.shared, then)?,
            VERSION => Fingerprints::of(&loader.shared, loader.dataset_hash()?),
            other => {
                bail!(
                    config,
                    "the loader state has version {other}, and this clipwick reads 1 to {VERSION}"
                )
            }
        };
        ensure!(
            then.dataset == now.dataset || then.dataset == Fingerprints::UNKNOWN,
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
            "cannot resume: the seed, order, world size, batch settings or `send_bytes`, whose default depends on the device, have changed since the state was saved"
        );
        Ok(())
    }
}

/// Equal for the ranks of one run, and for no other run that reads or draws anything else.
pub(super) fn run_identity(shared: &super::Shared) -> Result<u64> {
    let fingerprints = Fingerprints::of(
        shared,
        &fingerprints::hash_records(&shared.dataset, |_| ())?,
    );
    // The records' hash leaves out their folder. A bad record is reported in its turn.
    let first = shared
        .dataset
        .record(0)
        .ok()
        .map(|record| record.input.to_string());
    let description = serde_json::json!([fingerprints, first, env!("CARGO_PKG_VERSION")]);
    Ok(xxhash_rust::xxh3::xxh3_64(
        description.to_string().as_bytes(),
    ))
}

impl Core {
    /// Hashing reads every record, so it is done once, when it is first needed.
    pub(super) fn dataset_hash(&self) -> Result<&str> {
        if let Some(hash) = self.dataset_hash.get() {
            return Ok(hash);
        }
        let hash = fingerprints::hash_records(&self.shared.dataset, |_| ())?;
        fingerprints::warn_of_hidden_parameters(&self.shared.pipeline);
        Ok(self.dataset_hash.get_or_init(|| hash))
    }
}
