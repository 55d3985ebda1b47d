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
        for _ in 0..threads.clamp(1, count.max(1)) {
            match std::thread::Builder::new().spawn_scoped(scope, worker) {
                Ok(worker) => workers.push(worker),
                Err(error) => {
                    next.store(count, Ordering::Relaxed);
                    return Err(
                        Error::system(format_args!("cannot start a thread: {error}")).caused_by(error)
                    );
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
