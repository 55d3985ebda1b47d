//! Which later samples to serve from today's decode.
//!
//! # Note: how far ahead
//!
//! Every record has an equal share of the budget. If all that it will still need fits its share, one
//! decode serves the rest of the run. Otherwise it is refilled from time to time. Its entries are used
//! up one by one, so on average it holds half of a fill, and a fill may be nearly twice the share.
//! That works only if the records are not all full at once, which would also make them all run out
//! in one slow epoch. So a record's first fill is cut short, each by another fraction.

use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::Shared;
use super::order::CACHE_STREAM;
use super::rehearsal::Rehearsal;
use super::schedule::Schedule;
use crate::cache::{
    CachedVideo, EntryOrder, FillingVideo, Key, Reopen, Store, VideoFacts, estimated_bytes,
};
use crate::error::Result;
use crate::random::{Draws, Seed};
use crate::sample::{Encoded, Record};
use crate::storage::Origin;

/// Beyond this, another epoch saves under 2% of the decoding.
const MAX_EPOCHS_AHEAD: u64 = 64;
/// The most entries from one decode, for a record that comes up many times in an epoch.
const MAX_ENTRIES: usize = 256;
/// A worker holds a fill in memory until its decode ends, even if the cache is on disk.
const MAX_FILL_BYTES: f64 = 256e6;
/// A fill, in shares. It is under 2 because records are drawn unevenly.
const FILL_SHARES: f64 = 1.8;
/// Ranks start at about the same time, but not exactly.
const RANKS_VALID_FOR: Duration = Duration::from_millis(200);

pub(super) struct LookAhead {
    pub store: Arc<Store>,
    epochs: Option<u64>,
    schedule: Schedule,
    /// The first epoch that this loader has from its start.
    first_whole_epoch: OnceLock<u64>,
    ranks: Mutex<Option<KnownRanks>>,
    records: Arc<RecordStates>,
}

struct KnownRanks {
    ranks: Vec<usize>,
    since: Instant,
}

/// One sample that is being loaded.
#[derive(Clone, Copy)]
pub(super) struct Today<'a> {
    pub shared: &'a Shared,
    pub index: usize,
    pub record: &'a Record,
    pub seed: Seed,
}

impl LookAhead {
    pub fn new(store: Store, epochs: Option<u64>) -> Self {
        Self {
            schedule: Schedule::new(store.is_shared()),
            store: Arc::new(store),
            epochs,
            first_whole_epoch: OnceLock::new(),
            ranks: Mutex::default(),
            records: Arc::default(),
        }
    }

    /// Drops what this rank has passed by, and what was kept for ranks that have left.
    pub fn begin_epoch(&self, shared: &Shared, epoch: u64, samples_done: usize) {
        self.first_whole_epoch
            .get_or_init(|| epoch.saturating_add(u64::from(samples_done > 0)));
        self.schedule.forget_before(epoch);
        *lock(&self.ranks) = None;
        let shard = shared.order.shard;
        let ranks = self.store.ranks().unwrap_or_default();
        self.store.sweep(|key| match key {
            Key::Sample {
                epoch: own,
                position,
            } if position % shard.world_size() == shard.rank() => own < epoch,
            Key::Sample { position, .. } => !ranks.contains(&(position % shard.world_size())),
            Key::Record(_) => false,
        });
    }

    /// The ranks that will find what this one keeps.
    fn ranks(&self, shared: &Shared) -> Vec<usize> {
        let mut known = lock(&self.ranks);
        known.take_if(|known| known.since.elapsed() > RANKS_VALID_FOR);
        let look = || KnownRanks {
            ranks: self
                .store
                .ranks()
                .unwrap_or_else(|| vec![shared.order.shard.rank()]),
            since: Instant::now(),
        };
        known.get_or_insert_with(look).ranks.clone()
    }

    /// The source of a video's frames: an entry, or else its decoder, which then makes entries.
    pub fn open_video(&self, today: Today, origin: &Origin) -> Result<Arc<Encoded>> {
        let pipeline = today.shared.pipeline.clone();
        let own_origin = origin.clone();
        let reopen: Reopen = Box::new(move || pipeline.input_options.open_video(&own_origin));
        // Nobody could have foreseen a replacement.
        if today.seed.retry > 0 {
            return reopen();
        }
        // Before the file is opened, so that a change in between makes the entries stale.
        let identity = origin.open()?.source.identity();
        let turn = self.records.wait_for_turn(today.index);

        let key = today.key(today.seed.epoch, today.seed.position as usize);
        let entry = self.store.get(key);
        let is_stale = entry.as_ref().is_some_and(|entry| !entry.is_from(identity));
        if entry.is_some() && (is_stale || matches!(key, Key::Sample { .. })) {
            self.store.remove(key);
        }
        if let Some(entry) = entry.filter(|_| !is_stale) {
            return Ok(Encoded::new(Box::new(CachedVideo::new(
                entry,
                Arc::clone(&self.store),
                reopen,
            ))));
        }

        self.store.count_lookup(false);
        let video = reopen()?;
        if turn.is_damaged() {
            return Ok(video);
        }
        let facts = VideoFacts::of(video.lock().as_ref(), identity);
        let orders = self.orders(today, &Rehearsal::new(Arc::clone(&video), facts), is_stale);
        if orders.is_empty() {
            return Ok(video);
        }
        let done = Box::new(move |is_damaged| turn.end(is_damaged));
        Ok(Encoded::new(Box::new(FillingVideo::new(
            video,
            facts,
            orders,
            Arc::clone(&self.store),
            reopen,
            done,
        ))))
    }

    /// The entries to make, nearest first. See "Note: how far ahead".
    fn orders(&self, today: Today, rehearsal: &Rehearsal, has_changed: bool) -> Vec<EntryOrder> {
        let Today {
            shared,
            index,
            record,
            seed,
        } = today;
        if self.store.limit() == 0 {
            return Vec::new();
        }
        if !shared.pipeline.draws() {
            let has_more = self.epochs.is_none_or(|epochs| epochs > 1)
                || shared.order.epoch_len > shared.order.records;
            let order = has_more.then(|| rehearsal.order(shared, record, seed, Key::Record(index)));
            return order.flatten().into_iter().collect();
        }

        let ranks = self.ranks(shared);
        let world_size = shared.order.shard.world_size();
        let share = self.store.limit() as f64 / shared.order.records_met_by(ranks.len()) as f64;
        let full = (FILL_SHARES * share).min(MAX_FILL_BYTES);
        let horizon = seed.epoch.saturating_add(MAX_EPOCHS_AHEAD + 1);
        let end = self.epochs.map_or(horizon, |epochs| epochs.min(horizon));

        let mut orders = Vec::new();
        let mut bytes = 0.0;
        let mut is_all = self.epochs == Some(end);
        'epochs: for epoch in seed.epoch..end {
            for position in self.schedule.positions(&shared.order, epoch, index) {
                let is_later = epoch > seed.epoch || position as u64 > seed.position;
                if !is_later || !ranks.contains(&(position % world_size)) {
                    continue;
                }
                if bytes > full || orders.len() == MAX_ENTRIES {
                    is_all = false;
                    break 'epochs;
                }
                let key = today.key(epoch, position);
                if has_changed {
                    self.store.remove(key);
                }
                if !self.store.contains(key)
                    && let Some(order) =
                        rehearsal.order(shared, record, shared.seed_at(epoch, position), key)
                {
                    bytes += estimated_bytes(&order.request) as f64;
                    orders.push(order);
                }
            }
        }
        if is_all && bytes <= share.min(full) {
            return orders;
        }

        // It takes this many epochs for these ranks to meet most records.
        let warm_up = world_size.div_ceil(ranks.len().max(1)) as u64;
        let is_first_fill = seed.epoch
            < self
                .first_whole_epoch
                .get()
                .unwrap_or(&0)
                .saturating_add(warm_up);
        let fraction = if is_first_fill {
            evenly_spread(index)
        } else {
            1.0
        };
        let allowance = fraction * if is_all { full } else { full.min(bytes) };
        keep_within(&mut orders, allowance, seed.generator(CACHE_STREAM).float());
        orders
    }
}

impl Today<'_> {
    fn key(&self, epoch: u64, position: usize) -> Key {
        if self.shared.pipeline.draws() {
            Key::Sample { epoch, position }
        } else {
            Key::Record(self.index)
        }
    }
}

/// A fraction for each index. By the golden ratio, any run of indices covers 0 to 1 evenly.
fn evenly_spread(index: usize) -> f64 {
    ((index + 1) as f64 * std::f64::consts::GOLDEN_RATIO).fract()
}

/// Keeps the first orders. The one that crosses the allowance stays with the probability that makes
/// the mean come out right, so that a share smaller than one entry still serves some records.
fn keep_within(orders: &mut Vec<EntryOrder>, allowance: f64, draw: f64) {
    let mut bytes = 0.0;
    let fitting = orders.iter().take_while(|order| {
        let own = estimated_bytes(&order.request) as f64;
        let fits = bytes + draw * own <= allowance;
        bytes += own;
        fits
    });
    let count = fitting.count();
    orders.truncate(count);
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A worker that meets a record while another is decoding it waits, since its entry is on the way.
#[derive(Default)]
struct RecordStates {
    busy: Mutex<HashSet<usize>>,
    freed: Condvar,
    /// Reading ahead in these has failed, and would cost a second decode each time.
    damaged: Mutex<HashSet<usize>>,
}

/// Dropping it lets the next worker at the record.
struct RecordTurn {
    states: Arc<RecordStates>,
    index: usize,
}

impl RecordStates {
    fn wait_for_turn(self: &Arc<Self>, index: usize) -> RecordTurn {
        let busy = self
            .freed
            .wait_while(lock(&self.busy), |busy| busy.contains(&index));
        busy.unwrap_or_else(PoisonError::into_inner).insert(index);
        RecordTurn {
            states: Arc::clone(self),
            index,
        }
    }
}

impl RecordTurn {
    fn is_damaged(&self) -> bool {
        lock(&self.states.damaged).contains(&self.index)
    }

    fn end(self, is_damaged: bool) {
        if is_damaged {
            lock(&self.states.damaged).insert(self.index);
        }
    }
}

impl Drop for RecordTurn {
    fn drop(&mut self) {
        lock(&self.states.busy).remove(&self.index);
        self.states.freed.notify_all();
    }
}
