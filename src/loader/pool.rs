use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use crate::error::{Error, Result};

/// Threads that take tasks in order from one queue. Dropping the pool joins them.
pub(super) struct Pool<T> {
    queue: Option<Sender<T>>,
    workers: Vec<JoinHandle<()>>,
}

impl<T: Send + 'static> Pool<T> {
    pub fn new(threads: usize, work: fn(T)) -> Result<Self> {
        let (queue, tasks) = channel();
        let (mut pool, tasks) =
            (Self { queue: Some(queue), workers: Vec::new() }, Arc::new(Mutex::new(tasks)));
        for number in 0..threads {
            let tasks = Arc::clone(&tasks);
            let next = move || tasks.lock().ok()?.recv().ok();
            let worker = std::thread::Builder::new()
                .name(format!("clipwick-{number}"))
                .spawn(move || std::iter::from_fn(next).for_each(work));
            pool.workers.push(worker.map_err(|error| {
                Error::system(format_args!("cannot start worker {number}: {error}")).caused_by(error)
            })?);
        }
        Ok(pool)
    }

    /// Queues a task. If every worker has died, the task is dropped, which its owner notices.
    pub fn submit(&self, task: T) {
        _ = self.queue.as_ref().map(|queue| queue.send(task));
    }

    pub fn threads(&self) -> usize {
        self.workers.len()
    }
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        self.queue = None;
        self.workers.drain(..).for_each(|worker| _ = worker.join());
    }
}
