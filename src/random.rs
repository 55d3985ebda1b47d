//! Seeding. No global generator exists: each step gets its own, derived from where the sample stands.

use rand::{Rng, SeedableRng};

/// The generator that steps draw from. ChaCha8 gives the same stream on every platform and version.
pub type Generator = rand_chacha::ChaCha8Rng;

/// Everything that a sample's random draws depend on. Equal seeds give equal samples.
///
/// A plain `u64` converts to the seed of the first sample of the first epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Seed {
    /// The seed of the whole run.
    pub run: u64,
    /// The epoch, from 0.
    pub epoch: u64,
    /// The sample's position in the whole epoch, across all ranks.
    pub position: u64,
    /// Which augmentation of one decoded sample this is.
    pub repeat: u32,
    /// How many bad samples were replaced at this position.
    pub retry: u32,
}

impl From<u64> for Seed {
    fn from(run: u64) -> Self {
        Self { run, ..Self::default() }
    }
}

impl Seed {
    /// One of this seed's independent generators. A step's stream is its place in the pipeline.
    pub(crate) fn generator(self, stream: u64) -> Generator {
        let words =
            [self.run, self.epoch, self.position, u64::from(self.repeat) << 32 | u64::from(self.retry)];
        let mut generator = Generator::from_seed(bytemuck::cast(words.map(u64::to_le)));
        generator.set_stream(stream);
        generator
    }
}

// `rand` may change its own distributions between versions, and a resumed run must not notice.

/// A number between two bounds, which may be equal.
pub(crate) fn uniform(generator: &mut Generator, [low, high]: [f64; 2]) -> f64 {
    low + (high - low) * ((generator.next_u64() >> 11) as f64 / (1u64 << 53) as f64)
}

/// An integer in `0..count`, or 0 when that range is empty.
pub(crate) fn below(generator: &mut Generator, count: usize) -> usize {
    ((u128::from(generator.next_u64()) * count as u128) >> 64) as usize
}

/// True with the given probability.
pub(crate) fn chance(generator: &mut Generator, probability: f64) -> bool {
    uniform(generator, [0.0, 1.0]) < probability
}

pub(crate) fn shuffle<T>(generator: &mut Generator, items: &mut [T]) {
    (1..items.len()).rev().for_each(|last| items.swap(last, below(generator, last + 1)));
}
