//! Seeding.
//!
//! # Note: seeding
//!
//! A generator that samples share would make each draw depend on which worker got there first, and on
//! every draw before it. So there is none. A [`Seed`] says where a sample stands in the run, and is the
//! key of a ChaCha generator, of which each step has its own stream. A sample's draws can then be made
//! at any time and by anyone: on any worker, after a resume, in a replay, or epochs ahead for the cache.
//! The position counts over all ranks, so that no two ranks draw alike. A step that draws more or less
//! often, as when its probability changes, leaves the other steps' draws as they were.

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
    /// What the sample has in common with the other repeats of its record.
    #[serde(default, skip_serializing_if = "Sharing::is_nothing")]
    pub sharing: Sharing,
}

/// What the repeats of one record share. It is part of the [`Seed`], because it decides the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Sharing {
    /// There are no other repeats.
    #[default]
    Nothing,
    /// One decode, which gives upright u8 frames before any other step sees them.
    Decode,
    /// One decode, and the sampler's draw too.
    Frames,
}

impl Sharing {
    fn is_nothing(&self) -> bool {
        *self == Self::Nothing
    }
}

impl From<u64> for Seed {
    fn from(run: u64) -> Self {
        Self {
            run,
            ..Self::default()
        }
    }
}

impl Seed {
    /// One of this seed's independent generators. A step's stream is its place in the pipeline.
    pub(crate) fn generator(self, stream: u64) -> Generator {
        let words = [
            self.run,
            self.epoch,
            self.position,
            u64::from(self.repeat) << 32 | u64::from(self.retry),
        ];
        let mut generator = Generator::from_seed(bytemuck::cast(words.map(u64::to_le)));
        generator.set_stream(stream);
        generator
    }
}

/// A source of draws. These are written here because `rand` may change its own distributions
/// between versions, and a resumed run must not notice.
pub(crate) trait Draws {
    /// A number from 0 up to 1.
    fn float(&mut self) -> f64;

    /// An integer in `0..count`, or 0 when that range is empty.
    fn integer(&mut self, count: usize) -> usize;

    /// Moves a random choice of `count` items to the front, in a random order.
    fn put_choice_first<T>(&mut self, items: &mut [T], count: usize) {
        for at in 0..count {
            items.swap(at, at + self.integer(items.len() - at));
        }
    }
}

impl Draws for Generator {
    fn float(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    fn integer(&mut self, count: usize) -> usize {
        ((u128::from(self.next_u64()) * count as u128) >> 64) as usize
    }
}

/// NumPy's legacy generator, draw for draw, for the test-time indices that published scores depend on.
pub(crate) struct NumpyRandom(rand_mt::Mt);

impl NumpyRandom {
    pub fn new(seed: u32) -> Self {
        Self(rand_mt::Mt::new(seed))
    }
}

impl Draws for NumpyRandom {
    fn float(&mut self) -> f64 {
        let high = self.0.next_u32() >> 5;
        let low = self.0.next_u32() >> 6;
        (f64::from(high) * f64::from(1 << 26) + f64::from(low)) / (1u64 << 53) as f64
    }

    fn integer(&mut self, count: usize) -> usize {
        let mask = count.next_power_of_two() - 1;
        let mut draws = std::iter::repeat_with(|| self.0.next_u32() as usize & mask);
        if count <= 1 {
            0
        } else {
            draws.find(|&draw| draw < count).unwrap_or(0)
        }
    }

    /// NumPy shuffles all of the items, from the end, however few it needs.
    fn put_choice_first<T>(&mut self, items: &mut [T], _: usize) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.integer(last + 1));
        }
    }
}

/// A number between two bounds, which may be equal.
pub(crate) fn uniform(draws: &mut impl Draws, [low, high]: [f64; 2]) -> f64 {
    low + (high - low) * draws.float()
}

/// An integer in `0..count`, or 0 when that range is empty.
pub(crate) fn below(draws: &mut impl Draws, count: usize) -> usize {
    draws.integer(count)
}

/// True with the given probability.
pub(crate) fn chance(generator: &mut Generator, probability: f64) -> bool {
    generator.float() < probability
}

/// A standard normal number, by Box and Muller's method.
pub(crate) fn normal(generator: &mut Generator) -> f64 {
    (-2.0 * (1.0 - generator.float()).ln()).sqrt()
        * (std::f64::consts::TAU * generator.float()).cos()
}

pub(crate) fn shuffle<T>(generator: &mut Generator, items: &mut [T]) {
    generator.put_choice_first(items, items.len());
}
