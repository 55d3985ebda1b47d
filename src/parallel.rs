//! Work on several threads, and the cores that it leaves free.
//!
//! # Note: spare cores
//!
//! One video can be decoded on many cores, but that pays only if they have nothing else to do. So each
//! thread belongs to a group that counts its spare cores, and borrows from those. A program's own threads
//! share all cores but one. The workers of [`for_each_index`] share those of the workers that have run out
//! of work. A loader's workers never run out, and have none.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use crate::error::{Error, Result};

/// How many cores a group of threads has to spare. See "Note: spare cores".
#[derive(Clone)]
pub(crate) struct SpareCores(Arc<AtomicUsize>);

/// A spare core, which goes back when this is dropped.
pub(crate) struct Core(SpareCores);

thread_local! {
    static GROUP: RefCell<Group> = const { RefCell::new(Group::Program) };
}

#[cfg_attr(not(feature = "video"), allow(dead_code))]
enum Group {
    Program,
    Workers(SpareCores),
    Alone,
}

#[cfg_attr(not(feature = "video"), allow(dead_code))]
impl SpareCores {
    fn new(count: usize) -> Self {
        Self(Arc::new(AtomicUsize::new(count)))
    }

    /// Those that this thread may borrow, if it may ever borrow any.
    pub fn of_this_thread() -> Option<Self> {
        static PROGRAM: LazyLock<SpareCores> = LazyLock::new(|| {
            SpareCores::new(std::thread::available_parallelism().map_or(0, |all| all.get() - 1))
        });
        GROUP.with_borrow(|group| match group {
            Group::Program => Some(PROGRAM.clone()),
            Group::Workers(spare) => Some(spare.clone()),
            Group::Alone => None,
        })
    }

    pub fn borrow(&self) -> Option<Core> {
        let taken = self
            .0
            .try_update(Ordering::Relaxed, Ordering::Relaxed, |count| {
                count.checked_sub(1)
            });
        taken.is_ok().then(|| Core(self.clone()))
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        self.0.0.fetch_add(1, Ordering::Relaxed);
    }
}

/// Keeps all of this thread's work on this thread.
pub(crate) fn work_alone() {
    GROUP.set(Group::Alone);
}

pub(crate) fn cannot_start_thread(error: std::io::Error) -> Error {
    Error::system(format_args!("cannot start a thread: {error}")).caused_by(error)
}

/// Runs `work` on every index below `count`, on `threads` threads, and gives the results in order.
/// An error stops the work that has not yet begun.
pub(crate) fn for_each_index<T: Send>(
    count: usize,
    threads: usize,
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let started = threads.clamp(1, count.max(1));
    let spare = SpareCores::new(threads.saturating_sub(started));
    let worker = || {
        GROUP.set(Group::Workers(spare.clone()));
        let _own_core = Core(spare.clone());
        let mut own = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            if index >= count {
                return Ok(own);
            }
            let result = work(index).inspect_err(|_| next.store(count, Ordering::Relaxed))?;
            own.push((index, result));
        }
    };
    let mut results = Vec::with_capacity(count);
    std::thread::scope(|scope| {
        let mut workers = Vec::new();
        for _ in 0..started {
            match std::thread::Builder::new().spawn_scoped(scope, worker) {
                Ok(worker) => workers.push(worker),
                Err(error) => {
                    next.store(count, Ordering::Relaxed);
                    return Err(cannot_start_thread(error));
                }
            }
        }
        let outcomes: Vec<_> = workers.into_iter().map(|worker| worker.join()).collect();
        for outcome in outcomes {
            results.extend(outcome.unwrap_or_else(|_| Err(Error::system("a worker has died")))?);
        }
        Ok(())
    })?;
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
