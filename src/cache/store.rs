use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Cache;
use super::budget::{Budget, Claim};
use super::entry::Entry;
use super::folder::{Folder, Member};
use crate::error::{Error, Result};

/// What an entry is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    /// One sample, which uses it up.
    Sample { epoch: u64, position: usize },
    /// Every sample of a record, because they are all the same.
    Record(usize),
}

/// Entries by key, within a budget. A fault of the disk is counted and logged, and fails nothing.
pub(crate) struct Store {
    budget: Arc<Budget>,
    /// Without one, the entries are in `memory`.
    folder: Option<Folder>,
    /// What the folder held when a write last failed. Until the next sweep no more is tried, since
    /// each entry that cannot be written has cost a part of a decode.
    disk_room: AtomicU64,
    memory: Mutex<HashMap<Key, Arc<Entry>>>,
    hits: AtomicU64,
    misses: AtomicU64,
    faults: AtomicU64,
}

pub(crate) struct Counts {
    pub hits: u64,
    pub misses: u64,
    pub faults: u64,
    pub peak_bytes: u64,
}

impl Store {
    /// `member` says who this is among those that use a folder, and is called only if there is one.
    pub fn open(cache: &Cache, member: impl FnOnce() -> Result<Member>) -> Result<Self> {
        let mut store = Self {
            budget: Budget::new(cache.bytes),
            folder: None,
            disk_room: AtomicU64::new(u64::MAX),
            memory: Mutex::default(),
            hits: AtomicU64::new(0),
            misses: AtomicU64::new(0),
            faults: AtomicU64::new(0),
        };
        let Some(path) = &cache.folder else {
            return Ok(store);
        };
        match Folder::join(path, member()?, cache.bytes) {
            Ok(folder) => store.folder = Some(folder),
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded
                ) =>
            {
                store.budget = Budget::new(0);
                store.note_fault(&error);
            }
            Err(error) => {
                let message = format!("cannot keep a cache in this folder: {error}");
                return Err(Error::system(message).caused_by(error).at(path.display()));
            }
        }
        Ok(store)
    }

    fn memory(&self) -> MutexGuard<'_, HashMap<Key, Arc<Entry>>> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note_fault(&self, error: &io::Error) {
        // A full disk would otherwise be reported for every sample.
        let faults = self.faults.fetch_add(1, Relaxed) + 1;
        if faults.is_power_of_two() {
            tracing::warn!(%error, faults, "the cache's folder has failed, so more is decoded");
        }
    }

    fn unless_faulty<T>(&self, result: io::Result<T>) -> Option<T> {
        result.inspect_err(|error| self.note_fault(error)).ok()
    }

    pub fn limit(&self) -> u64 {
        self.budget.limit
    }

    pub fn is_shared(&self) -> bool {
        self.folder.is_some()
    }

    /// The ranks that read this store now, if it is a folder.
    pub fn ranks(&self) -> Option<Vec<usize>> {
        self.unless_faulty(self.folder.as_ref()?.ranks())
    }

    pub(super) fn claim(&self, bytes: u64) -> Option<Claim> {
        let mut claim = Claim::empty(&self.budget);
        self.raise(&mut claim, bytes)?;
        Some(claim)
    }

    /// `None` if the budget has no room.
    pub(super) fn raise(&self, claim: &mut Claim, bytes: u64) -> Option<()> {
        if claim.covers(bytes) {
            return Some(());
        }
        let on_disk = match &self.folder {
            Some(folder) => self.unless_faulty(folder.used())?,
            None => 0,
        };
        let fits_the_disk = on_disk + bytes <= self.disk_room.load(Relaxed);
        (fits_the_disk && claim.raise_to(bytes, on_disk)).then_some(())
    }

    pub fn contains(&self, key: Key) -> bool {
        match &self.folder {
            Some(folder) => self.unless_faulty(folder.contains(key)).unwrap_or(false),
            None => self.memory().contains_key(&key),
        }
    }

    pub fn get(&self, key: Key) -> Option<Arc<Entry>> {
        let Some(folder) = &self.folder else {
            return self.memory().get(&key).cloned();
        };
        let entry = self.unless_faulty(folder.read(key));
        if entry.is_none() {
            self.remove(key);
        }
        entry?.map(Arc::new)
    }

    pub(super) fn put(&self, key: Key, mut entry: Entry) {
        match &self.folder {
            Some(folder) => {
                // From here on the folder's own count holds it to the budget.
                drop(entry.claim.take());
                if self.unless_faulty(folder.write(key, &entry)).is_none() {
                    self.disk_room.store(folder.used().unwrap_or(0), Relaxed);
                }
            }
            None => {
                self.memory().insert(key, Arc::new(entry));
            }
        }
    }

    pub fn remove(&self, key: Key) {
        match &self.folder {
            Some(folder) => {
                self.unless_faulty(folder.remove(key));
            }
            None => {
                self.memory().remove(&key);
            }
        }
    }

    /// Drops the entries that nobody will come for.
    pub fn sweep(&self, is_stale: impl Fn(Key) -> bool) {
        match &self.folder {
            Some(folder) => {
                self.disk_room.store(u64::MAX, Relaxed);
                self.unless_faulty(folder.sweep(is_stale));
            }
            None => self.memory().retain(|&key, _| !is_stale(key)),
        }
    }

    pub fn count_lookup(&self, is_hit: bool) {
        let counter = if is_hit { &self.hits } else { &self.misses };
        counter.fetch_add(1, Relaxed);
    }

    pub fn counts(&self) -> Counts {
        Counts {
            hits: self.hits.load(Relaxed),
            misses: self.misses.load(Relaxed),
            faults: self.faults.load(Relaxed),
            peak_bytes: self.budget.peak(),
        }
    }
}
