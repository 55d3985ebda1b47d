use std::sync::{Mutex, PoisonError};

use candle_core::{DType, Tensor};

use super::{HostBuffer, Uploader};
use crate::error::Result;
use crate::pixels::Values;

/// A batch's tensor, whose samples several threads write at once.
pub(crate) struct BatchBuffer {
    /// Disjoint parts of `buffer`. They are `'static` only in name, and never leave a lock.
    slots: Vec<Mutex<Values<'static>>>,
    buffer: HostBuffer,
    dtype: DType,
}

impl BatchBuffer {
    pub fn new(
        samples: usize,
        sample_shape: &[usize],
        dtype: DType,
        uploader: &Uploader,
    ) -> Result<Self> {
        fn split<'a, T>(
            values: &'a mut [T],
            len: usize,
            wrap: fn(&'a mut [T]) -> Values<'a>,
        ) -> Vec<Values<'a>> {
            values.chunks_mut(len).map(wrap).collect()
        }
        let mut buffer = uploader.buffer(&[&[samples], sample_shape].concat(), dtype)?;
        let len = sample_shape.iter().product::<usize>().max(1);
        // SAFETY: the values live on the heap, so they stay put when `buffer` moves. Nothing else
        // touches them until `slots` is gone: it is dropped first, here and in `into_tensor`.
        let slots =
            match unsafe { std::mem::transmute::<Values<'_>, Values<'static>>(buffer.values()) } {
                Values::U8(values) => split(values, len, Values::U8),
                Values::F16(values) => split(values, len, Values::F16),
                Values::Bf16(values) => split(values, len, Values::Bf16),
                Values::F32(values) => split(values, len, Values::F32),
            };
        Ok(Self {
            slots: slots.into_iter().map(Mutex::new).collect(),
            buffer,
            dtype,
        })
    }

    /// Whether a sample of this shape and type has a place here.
    pub fn fits(&self, sample_shape: &[usize], dtype: DType) -> bool {
        self.buffer.shape[1..] == *sample_shape && self.dtype == dtype
    }

    /// Lends one sample's place to `write`.
    pub fn write<R>(&self, slot: usize, write: impl for<'a> FnOnce(Values<'a>) -> R) -> R {
        write(
            self.slots[slot]
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .reborrow(),
        )
    }

    /// The tensor is on the CPU, or already on the uploader's device.
    pub fn into_tensor(self) -> Result<Tensor> {
        drop(self.slots);
        self.buffer.into_tensor()
    }
}
