//! Where each record comes up in the epochs ahead.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::order::Order;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    record: u32,
    position: u32,
}

/// Each epoch's order, sorted by record. It is worked out when it is first needed.
pub(super) struct Schedule {
    /// Whether it lists the positions of all ranks, or only of this one.
    has_all_ranks: bool,
    epochs: Mutex<BTreeMap<u64, Arc<OnceLock<Vec<Turn>>>>>,
}

impl Schedule {
    pub fn new(has_all_ranks: bool) -> Self {
        Self {
            has_all_ranks,
            epochs: Mutex::default(),
        }
    }

    /// Ascending.
    pub fn positions(&self, order: &Order, epoch: u64, record: usize) -> Vec<usize> {
        let cell = self
            .epochs
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(epoch)
            .or_default()
            .clone();
        let turns = cell.get_or_init(|| self.turns(order, epoch));
        let first = turns.partition_point(|turn| (turn.record as usize) < record);
        let own = turns[first..]
            .iter()
            .take_while(|turn| turn.record as usize == record);
        own.map(|turn| turn.position as usize).collect()
    }

    fn turns(&self, order: &Order, epoch: u64) -> Vec<Turn> {
        let records = order.records_of(epoch);
        let world_size = order.shard.world_size();
        let ranks = if self.has_all_ranks {
            0..world_size
        } else {
            order.shard.rank()..order.shard.rank() + 1
        };
        let mut turns = Vec::new();
        for rank in ranks {
            for local in 0..order.len_of_rank(rank) {
                let position = local * world_size + rank;
                turns.push(Turn {
                    record: order.record_at(position, &records) as u32,
                    position: position as u32,
                });
            }
        }
        turns.sort_unstable();
        turns
    }

    pub fn forget_before(&self, epoch: u64) {
        self.epochs
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .retain(|&own, _| own >= epoch);
    }
}
