use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The bytes that a cache may hold, and those that this process has claimed for entries in memory.
#[derive(Debug)]
pub(super) struct Budget {
    pub limit: u64,
    claimed: AtomicU64,
    peak: AtomicU64,
}

/// A part of the budget, which is given back when this is dropped.
#[derive(Debug)]
pub(super) struct Claim {
    budget: Arc<Budget>,
    bytes: u64,
}

impl Budget {
    pub fn new(limit: u64) -> Arc<Self> {
        Arc::new(Self {
            limit,
            claimed: AtomicU64::new(0),
            peak: AtomicU64::new(0),
        })
    }

    pub fn peak(&self) -> u64 {
        self.peak.load(Relaxed)
    }
}

impl Claim {
    pub fn empty(budget: &Arc<Budget>) -> Self {
        Self {
            budget: Arc::clone(budget),
            bytes: 0,
        }
    }

    /// Raises the claim to `bytes`, if they fit beside the other claims and what is `on_disk`.
    #[must_use]
    pub fn raise_to(&mut self, bytes: u64, on_disk: u64) -> bool {
        let more = bytes.saturating_sub(self.bytes);
        let room = self.budget.limit.saturating_sub(on_disk);
        let raise = |claimed: u64| claimed.checked_add(more).filter(|&total| total <= room);
        let Ok(before) = self.budget.claimed.fetch_update(Relaxed, Relaxed, raise) else {
            return false;
        };
        self.bytes += more;
        self.budget.peak.fetch_max(before + more + on_disk, Relaxed);
        true
    }

    pub fn covers(&self, bytes: u64) -> bool {
        bytes <= self.bytes
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.budget.claimed.fetch_sub(self.bytes, Relaxed);
    }
}
