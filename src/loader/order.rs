//! Which record stands at each position of an epoch, and which positions are this rank's.

use std::collections::HashMap;

use crate::dataset::Dataset;
use crate::error::{Error, Result, ensure};
use crate::limits::MAX_EPOCH_RECORDS;
use crate::random::{Seed, below, shuffle, uniform};

/// Generator streams that no step has.
const ORDER_STREAM: u64 = u64::MAX;
const REPLACEMENT_STREAM: u64 = u64::MAX - 1;
pub(super) const MIXING_STREAM: u64 = u64::MAX - 2;
pub(super) const CACHE_STREAM: u64 = u64::MAX - 3;

/// One process's part of the work: every `world_size`-th position, from `rank` on.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Shard {
    #[serde(skip)]
    rank: usize,
    world_size: usize,
}

impl Shard {
    /// All of the work.
    pub const WHOLE: Self = Self {
        rank: 0,
        world_size: 1,
    };

    /// Part `rank`, from 0, of `world_size` parts.
    pub fn new(rank: usize, world_size: usize) -> Result<Self> {
        ensure!(
            rank < world_size,
            config,
            "rank {rank} is not one of {world_size}, numbered from 0"
        );
        Ok(Self { rank, world_size })
    }

    /// The part that torchrun, Open MPI or Slurm's `srun` gave this process: that of the first of
    /// them to set both its rank and its count. Outside all of them, it is the whole.
    pub fn from_environment() -> Result<Self> {
        // A batch script has SLURM_NTASKS too, even when it runs one process. Only `srun` sets this count.
        let launchers = [
            ("RANK", "WORLD_SIZE"),
            ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
            ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
        ];
        let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let Some((rank, size)) = launchers
            .into_iter()
            .find(|(rank, size)| is_set(rank) && is_set(size))
        else {
            return Ok(Self::WHOLE);
        };
        let number = |name: &str| {
            let text = std::env::var(name).unwrap_or_default();
            text.trim().parse().map_err(|_| {
                Error::config(format_args!(
                    "{name} must be a whole number, but is `{text}`"
                ))
            })
        };
        Self::new(number(rank)?, number(size)?)
    }

    /// This process's number, from 0.
    pub fn rank(self) -> usize {
        self.rank
    }

    /// How many processes there are.
    pub fn world_size(self) -> usize {
        self.world_size
    }
}

#[derive(Clone, Debug, serde::Serialize)]
pub(super) enum Sampling {
    InOrder,
    Shuffled,
    Weighted(Vec<f64>),
}

#[derive(serde::Serialize)]
pub(super) struct Order {
    pub records: usize,
    pub epoch_len: usize,
    pub seed: u64,
    pub sampling: Sampling,
    pub shard: Shard,
    /// The batch size, if a smaller last batch is dropped.
    pub whole_batches: Option<usize>,
    /// Whether the epoch wraps around until every rank has the same number of samples.
    pub evens_ranks: bool,
}

impl Order {
    /// The order of no records, with every option at its default.
    pub const EMPTY: Self = Self {
        records: 0,
        epoch_len: 0,
        seed: 0,
        sampling: Sampling::InOrder,
        shard: Shard::WHOLE,
        whole_batches: None,
        evens_ranks: false,
    };

    pub fn check(&self) -> Result<()> {
        ensure!(
            self.records > 0 || self.epoch_len == 0,
            config,
            "the data set is empty"
        );
        ensure!(
            self.records.max(self.epoch_len) <= MAX_EPOCH_RECORDS,
            config,
            "an epoch is limited to {MAX_EPOCH_RECORDS} records"
        );
        if let Sampling::Weighted(weights) = &self.sampling {
            ensure!(
                weights.len() == self.records,
                config,
                "there are {} weights for {} records",
                weights.len(),
                self.records
            );
            let total: f64 = weights.iter().sum();
            let are_valid = weights.iter().all(|&weight| weight >= 0.0) && total.is_normal();
            ensure!(
                are_valid,
                config,
                "weights must be finite, none below 0, and not all 0"
            );
        }
        Ok(())
    }

    /// The samples that this rank gets in an epoch.
    pub fn local_len(&self) -> usize {
        self.len_of_rank(self.shard.rank)
    }

    pub fn len_of_rank(&self, rank: usize) -> usize {
        let world_size = self.shard.world_size;
        let len = self
            .epoch_len
            .saturating_sub(if self.evens_ranks { 0 } else { rank })
            .div_ceil(world_size);
        self.whole_batches.map_or(len, |batch| len / batch * batch)
    }

    /// About how many different records this many ranks meet in a long run.
    pub fn records_met_by(&self, ranks: usize) -> usize {
        let met = match self.sampling {
            Sampling::InOrder => (self.epoch_len * ranks).div_ceil(self.shard.world_size),
            Sampling::Shuffled | Sampling::Weighted(_) => self.records,
        };
        met.min(self.records).max(1)
    }

    /// The position in the whole epoch of this rank's `local`-th sample.
    pub fn position(&self, local: usize) -> usize {
        local * self.shard.world_size + self.shard.rank
    }

    /// The record at a position, given the epoch's [`records_of`](Self::records_of).
    pub fn record_at(&self, position: usize, records: &[u32]) -> usize {
        records[position % self.epoch_len % records.len()] as usize
    }

    /// The record at each position. Positions past the end wrap around.
    pub fn records_of(&self, epoch: u64) -> Vec<u32> {
        let generator = &mut Seed {
            epoch,
            ..self.seed.into()
        }
        .generator(ORDER_STREAM);
        match &self.sampling {
            Sampling::InOrder => (0..self.records.min(self.epoch_len) as u32).collect(),
            Sampling::Shuffled => {
                let rounds = self.epoch_len.div_ceil(self.records.max(1));
                let mut records: Vec<u32> =
                    (0..rounds).flat_map(|_| 0..self.records as u32).collect();
                for round in records.chunks_mut(self.records.max(1)) {
                    shuffle(generator, round);
                }
                records
            }
            Sampling::Weighted(weights) => {
                let sums: Vec<f64> = weights
                    .iter()
                    .scan(0.0, |sum, weight| {
                        *sum += weight;
                        Some(*sum)
                    })
                    .collect();
                let total = sums.last().copied().unwrap_or_default();
                let mut draw = || uniform(generator, [0.0, total]).min(total.next_down());
                (0..self.epoch_len)
                    .map(|_| {
                        let point = draw();
                        sums.partition_point(|&sum| sum <= point) as u32
                    })
                    .collect()
            }
        }
    }

    /// The record that stands in for a bad one: any other of this epoch's, so weights still hold.
    pub fn replacement(seed: Seed, records: &[u32]) -> usize {
        records[below(&mut seed.generator(REPLACEMENT_STREAM), records.len())] as usize
    }
}

/// Weights that give each class the same total. A record with several classes has a share in each.
pub(super) fn class_balancing_weights(dataset: &Dataset) -> Result<Vec<f64>> {
    let mut labels = Vec::new();
    let mut counts = HashMap::<u32, f64>::new();
    for index in 0..dataset.len() {
        let Some(label) = dataset.record(index)?.label else {
            return Err(dataset.locate(
                index,
                Error::config("balancing classes needs a label on every record"),
            ));
        };
        for &class in label.classes().iter() {
            *counts.entry(class).or_default() += 1.0;
        }
        labels.push(label);
    }
    Ok(labels
        .iter()
        .map(|label| {
            label
                .classes()
                .iter()
                .map(|class| counts[class].recip())
                .sum()
        })
        .collect())
}
