//! A stage's u8 result, on its way to the next pass.

use std::cell::Cell;

use crate::error::Result;
use crate::geometry::{Orientation, Size};
use crate::limits::{MAX_TENSOR_BYTES, product_within};
use crate::pixels::{Grid, Picture, StoredFrame};

const MAX_SPARE_BYTES: usize = 64 << 20;

thread_local! {
    /// Touching fresh pages for each sample would cost several times what most edits do.
    static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// u8 `[N, C, H, W]`.
pub(super) struct U8Frames {
    pub values: Vec<u8>,
    channels: usize,
    size: Size,
}

impl U8Frames {
    /// The values are arbitrary.
    pub fn to_overwrite(count: usize, channels: usize, size: Size) -> Result<Self> {
        let len = product_within(
            &[count, channels, size.area()],
            MAX_TENSOR_BYTES,
            "bytes in one tensor",
        )?;
        let mut values = SPARE.take();
        if values.capacity() < len {
            values = crate::device::zeroed(len)?;
        }
        values.resize(len, 0);
        Ok(Self {
            values,
            channels,
            size,
        })
    }

    pub fn frame(&self, index: usize) -> StoredFrame<'_> {
        let Self { channels, size, .. } = *self;
        let values = &self.values[index * channels * size.area()..];
        let grid = Grid {
            values,
            row_stride: size.width,
            channels,
            plane_stride: Some(size.area()),
            missing: 0,
        };
        StoredFrame {
            picture: Picture::Bytes(grid),
            size,
            orientation: Orientation::default(),
        }
    }
}

impl Drop for U8Frames {
    fn drop(&mut self) {
        if self.values.capacity() <= MAX_SPARE_BYTES {
            // This fails only while the thread ends, when there is nothing to save for.
            let _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.values)));
        }
    }
}
