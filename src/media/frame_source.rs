//! What videos, images and folders of frames have in common.

use std::time::Duration;

use candle_core::DType;

use crate::error::{Result, bail};
use crate::geometry::{Rect, Size};
use crate::pixels::StoredFrame;

/// Takes a frame and its index.
pub(crate) type Visitor<'a> = dyn FnMut(usize, &StoredFrame) -> Result<()> + 'a;

/// How much of each frame the plan reads.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "image"), allow(dead_code))]
pub(crate) struct DecodeHint {
    /// A part of the upright frame. Pixels outside it are not read.
    pub region: Rect,
    /// The plan shrinks that part by at least this factor.
    pub shrink: usize,
}

impl DecodeHint {
    pub fn whole(size: Size) -> Self {
        Self {
            region: Rect::new(0, 0, size),
            shrink: 1,
        }
    }
}

/// All that a plan needs to know of its source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SourceInfo {
    pub frame_count: usize,
    pub size: Size,
    pub channels: usize,
    pub dtype: DType,
}

/// Numbered frames that are decoded on demand.
pub(crate) trait FrameSource: Send {
    fn frame_count(&self) -> usize;

    /// The size of the frames, upright.
    fn size(&self) -> Size;

    fn channels(&self) -> usize {
        3
    }

    fn dtype(&self) -> DType {
        DType::U8
    }

    fn info(&self) -> SourceInfo {
        SourceInfo {
            frame_count: self.frame_count(),
            size: self.size(),
            channels: self.channels(),
            dtype: self.dtype(),
        }
    }

    /// Whether any of what was read so far was cut short, and was allowed to be.
    fn is_truncated(&self) -> bool {
        false
    }

    /// The most frames from one key frame to the next.
    fn longest_gop(&self) -> Option<usize> {
        None
    }

    /// The size that the frames had before they were packed.
    fn original_size(&self) -> Option<Size> {
        None
    }

    /// Frames a second.
    fn rate(&self) -> Option<f64> {
        None
    }

    /// When each of these frames appears, counted from the first. `None` if frames have no times.
    /// Asking for frames that have been decoded reads nothing more.
    fn times(&mut self, _indices: &[usize]) -> Result<Option<Vec<Duration>>> {
        Ok(None)
    }

    /// The bytes that a pass makes of these frames, if the source holds them ready. `pass` gives its fingerprint.
    fn rendered(&self, _pass: &dyn Fn() -> u64) -> Option<&[u8]> {
        None
    }

    /// Decodes each frame once. `indices` are in range and ascending, without repeats.
    fn visit(&mut self, indices: &[usize], hint: DecodeHint, visit: &mut Visitor) -> Result<()>;

    /// Fails where `visit` would, but shows the frames to no one.
    fn verify(&mut self, indices: &[usize]) -> Result<()> {
        self.visit(indices, DecodeHint::whole(self.size()), &mut |_, _| Ok(()))
    }
}

pub(crate) fn check_indices(indices: &[usize], count: usize) -> Result<()> {
    if let Some(index) = indices.iter().find(|&&index| index >= count) {
        bail!(
            bad_sample,
            "frame {index} is past the end: there are {count} frames, numbered from 0"
        );
    }
    Ok(())
}

/// Decodes each frame once, and calls `visit` with every position at which `indices` names it.
pub(crate) fn visit_in_any_order(
    source: &mut dyn FrameSource,
    indices: &[usize],
    hint: DecodeHint,
    visit: &mut Visitor,
) -> Result<()> {
    check_indices(indices, source.frame_count())?;
    let mut uses: Vec<(usize, usize)> = indices.iter().copied().zip(0..).collect();
    uses.sort_unstable();
    let mut distinct: Vec<usize> = uses.iter().map(|used| used.0).collect();
    distinct.dedup();
    let mut uses = uses.into_iter().peekable();
    source.visit(&distinct, hint, &mut |index, frame| {
        while let Some((_, position)) = uses.next_if(|used| used.0 == index) {
            visit(position, frame)?;
        }
        Ok(())
    })
}

/// Whole frames as u8 `[T, H, W, C]`.
#[cfg(any(feature = "video", feature = "image"))]
pub(crate) fn read_thwc(
    source: &mut dyn FrameSource,
    indices: &[usize],
) -> Result<candle_core::Tensor> {
    use crate::device::HostBuffer;
    use crate::geometry::TapTables;
    use crate::pixels::{FrameTaps, Placement, Resampler, ValueMap};

    let size = source.size();
    let channels = source.channels();
    let mut buffer = HostBuffer::new(
        &[indices.len(), size.height, size.width, channels],
        DType::U8,
    )?;
    let view = TapTables::whole(size);
    let values = ValueMap::identity(channels);
    let mut view = FrameTaps::new(&view, size);
    let mut resampler = Resampler::default();
    visit_in_any_order(
        source,
        indices,
        DecodeHint::whole(size),
        &mut |position, frame| {
            let place = Placement::interleaved(position, size, channels);
            resampler.render_frame(frame, &mut view, &values, &mut buffer.values(), place);
            Ok(())
        },
    )?;
    buffer.into_tensor()
}
