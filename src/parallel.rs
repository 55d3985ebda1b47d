use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::{Error, Result};

/// Runs `work` on every index below `count`, on `threads` threads, and gives the results in order.
/// An error stops the work that has not yet begun.
pub(crate) fn for_each_index<T: Send>(
    count: usize,
    threads: usize,
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&index| index < count);
        indices
            .map(|index| Ok((index, work(index).inspect_err(|_| next.store(count, Ordering::Relaxed))?)))
            .collect::<Result<Vec<_>>>()
    };
    let mut results = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads.clamp(1, count.max(1)))
            .map(|_| std::thread::Builder::new().spawn_scoped(scope, worker))
            .collect();
        let joined = workers.into_iter().map(|worker| {
            worker.map_err(Error::system)?.join().unwrap_or_else(|_| Err(Error::system("a worker has died")))
        });
        joined.collect::<Result<Vec<_>>>()
    })?
    .into_iter()
    .flatten()
    .collect::<Vec<_>>();
    results.sort_by_key(|result| result.0);
    Ok(results.into_iter().map(|result| result.1).collect())
}
