//! Decoded frames that are kept for later samples, in memory or in a folder.
//!
//! # Note: the cache is never needed
//!
//! An entry stands in for a video's decoder. It says which file it is from and exactly what it holds,
//! and whatever else is asked of it is read from the file. So a batch cannot depend on whether the
//! loader guessed the future rightly, and an entry that is missing, stale or damaged only costs time.

mod budget;
mod byte_size;
mod entry;
mod filling;
mod folder;
mod folder_names;
mod region;
mod serving;
mod store;

use std::path::PathBuf;

pub use byte_size::ByteSize;
pub(crate) use entry::{VideoFacts, estimated_bytes};
pub(crate) use filling::{EntryOrder, FillingVideo};
pub(crate) use folder::Member;
pub(crate) use serving::{CachedVideo, Reopen};
pub(crate) use store::{Key, Store};

/// The settings of the look-ahead cache, for [`LoaderBuilder::cache`](crate::LoaderBuilder::cache).
///
/// When a video must be decoded, the loader also cuts out what that record's next samples will read,
/// and keeps it until their epochs come. The batches are the same, bit for bit.
///
/// ```
/// use clipwick::{Cache, Config, Dataset, Loader, Split};
///
/// let pipeline = Config::preset("tsn")?.pipeline(Split::Train)?;
/// let loader = Loader::builder(Dataset::from_list("assets/list.txt")?, pipeline)
///     .shuffle(42)
///     .cache(Cache::new(50_000_000).epochs(4))
///     .build()?;
/// for batch in (0..4).flat_map(|epoch| loader.epoch(epoch)) {
///     batch?;
/// }
/// // Each of the three videos was decoded once.
/// assert_eq!((loader.statistics().cache_misses, loader.statistics().cache_hits), (3, 9));
/// # Ok::<(), clipwick::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Cache {
    pub(crate) bytes: u64,
    pub(crate) folder: Option<PathBuf>,
    pub(crate) epochs: Option<u64>,
}

impl Cache {
    /// A cache in memory that never holds more than `bytes`.
    pub fn new(bytes: u64) -> Self {
        Self {
            bytes,
            folder: None,
            epochs: None,
        }
    }

    /// Keeps the cache in this folder. The ranks of a run that share it fill it for each other, and
    /// the budget is then for all of them together.
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: Some(folder.into()),
            ..self
        }
    }

    /// Says that the run has this many epochs, so that nothing is kept for later ones. A loader from
    /// a config that names its epochs knows already.
    pub fn epochs(self, epochs: u64) -> Self {
        Self {
            epochs: Some(epochs),
            ..self
        }
    }
}
