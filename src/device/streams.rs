//! Handing tensors on a GPU from one thread to another.
//!
//! # Note: streams
//!
//! candle's default CUDA device gives each thread a stream of its own, so a worker's copies and
//! kernels overlap with the trainer's. Nothing orders one thread's work before another's, so:
//!
//! - A thread waits for its own stream before another may use its results: [`publish`].
//! - cudarc frees a tensor on the stream of the thread that drops it, which is after that thread's
//!   use of it and nobody else's. It also takes for granted that the thread has the device's
//!   context. [`Users`] sees to both.

use std::sync::{Mutex, PoisonError};
use std::thread::ThreadId;

use candle_core::{Device, Tensor};

use crate::error::Result;

/// Waits for this thread's work on these tensors, so that any thread may use them.
pub(crate) fn publish<'a>(tensors: impl IntoIterator<Item = &'a Tensor>) -> Result<()> {
    gpus_of(tensors).iter().try_for_each(wait_for_this_thread)
}

pub(super) fn wait_for_this_thread(device: &Device) -> Result<()> {
    #[cfg(feature = "cuda")]
    if let Device::Cuda(device) = device {
        return super::cuda::wait_for_this_thread(device);
    }
    Ok(device.synchronize()?)
}

pub(crate) fn wait_for_all_threads(device: &Device) -> Result<()> {
    #[cfg(feature = "cuda")]
    if let Device::Cuda(device) = device {
        return super::cuda::wait_for_all_threads(device);
    }
    Ok(device.synchronize()?)
}

fn gpus_of<'a>(tensors: impl IntoIterator<Item = &'a Tensor>) -> Vec<Device> {
    let mut gpus: Vec<Device> = Vec::new();
    for device in tensors.into_iter().map(Tensor::device) {
        if !device.is_cpu() && !gpus.iter().any(|known| known.same_device(device)) {
            gpus.push(device.clone());
        }
    }
    gpus
}

/// The threads that have used some tensors. Dropping it readies this thread to free them, so it
/// must be dropped first.
#[derive(Debug)]
pub(crate) struct Users {
    gpus: Vec<Device>,
    threads: Mutex<Vec<ThreadId>>,
}

impl Users {
    pub fn of<'a>(tensors: impl IntoIterator<Item = &'a Tensor>) -> Self {
        Self {
            gpus: gpus_of(tensors),
            threads: Mutex::default(),
        }
    }

    pub fn add_this_thread(&self) {
        let this = std::thread::current().id();
        let mut threads = self.threads.lock().unwrap_or_else(PoisonError::into_inner);
        if !threads.contains(&this) {
            threads.push(this);
        }
    }

    fn include_another_thread(&self) -> bool {
        let threads = self.threads.lock().unwrap_or_else(PoisonError::into_inner);
        threads
            .iter()
            .any(|thread| *thread != std::thread::current().id())
    }

    fn ready_to_free(&self, gpu: &Device) -> Result<()> {
        if self.include_another_thread() {
            // No thread can name another's stream, so it takes a wait for all of them.
            return wait_for_all_threads(gpu);
        }
        #[cfg(feature = "cuda")]
        if let Device::Cuda(gpu) = gpu {
            return super::cuda::enter_context(gpu);
        }
        Ok(())
    }
}

impl Drop for Users {
    fn drop(&mut self) {
        for gpu in &self.gpus {
            if let Err(error) = self.ready_to_free(gpu) {
                tracing::error!(%error, "cannot free a batch in order");
            }
        }
    }
}

#[test]
fn only_a_use_on_another_thread_calls_for_a_wait() {
    let users = Users::of([]);
    users.add_this_thread();
    assert!(!users.include_another_thread());
    std::thread::scope(|scope| {
        scope.spawn(|| assert!(users.include_another_thread()));
        scope.spawn(|| users.add_this_thread());
    });
    assert!(users.include_another_thread());
}
