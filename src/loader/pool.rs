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
        let mut pool = Self {
            queue: Some(queue),
            workers: Vec::new(),
        };
        let tasks = Arc::new(Mutex::new(tasks));
        for number in 0..threads {
            let tasks = Arc::clone(&tasks);
            // The lock is held while waiting for a task, and not while working on it.
            let next = move || tasks.lock().ok()?.recv().ok();
            let worker = std::thread::Builder::new()
                .name(format!("clipwick-{number}"))
                .spawn(move || {
                    crate::parallel::work_alone();
                    while let Some(task) = next() {
                        work(task);
                    }
                });
            pool.workers.push(worker.map_err(|error| {
                Error::system(format_args!("cannot start worker {number}: {error}"))
                    .caused_by(error)
            })?);
        }
        Ok(pool)
    }

    /// Queues a task. If every worker has died, the task is dropped, which its owner notices.
    pub fn submit(&self, task: T) {
        if let Some(queue) = &self.queue {
            _ = queue.send(task);
        }
    }

    pub fn threads(&self) -> usize {
        self.workers.len()
    }
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        self.queue = None;
        for worker in self.workers.drain(..) {
            _ = worker.join();
        }
    }
}
