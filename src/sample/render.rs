//! From pending frames to values, by the kernel on the host.

use candle_core::{DType, Tensor};

use super::Frames;
use super::layout::{Axis, FRAME_AXES, Layout};
use super::source::Source;
use super::u8_frames::U8Frames;
use crate::device::HostBuffer;
use crate::error::{Result, ensure};
use crate::geometry::{Rect, Size, Taps};
use crate::media::DecodeHint;
use crate::pixels::{Canvas, FrameTaps, Placement, Resampler, Values};

impl Frames {
    /// The dimensions of [`to_tensor`](Self::to_tensor).
    pub fn shape(&self) -> Vec<usize> {
        self.layout.shape(&self.lens())
    }

    /// Renders the frames in their current layout. Frames from a tensor stay on its device.
    pub fn to_tensor(&self) -> Result<Tensor> {
        self.render(&self.layout)
    }

    pub(crate) fn is_on_host(&self) -> bool {
        !matches!(&self.source, Source::Tensor(tensor) if !tensor.device().is_cpu())
    }

    pub(super) fn render(&self, layout: &Layout) -> Result<Tensor> {
        if let (Source::Tensor(tensor), false) = (&self.source, self.is_on_host()) {
            return self.render_by_products(tensor, layout);
        }
        let mut buffer = HostBuffer::new(&layout.shape(&self.lens()), self.dtype)?;
        self.render_into(layout, &mut buffer.values())?;
        buffer.into_tensor()
    }

    /// The frames for people to look at, as u8 `[N, H, W, C]` of `size`, with normalisation undone.
    #[cfg(feature = "image")]
    pub(crate) fn to_levels(&self, size: Size) -> Result<Tensor> {
        let mut frames = self.clone();
        frames.resize(size, crate::Filter::BilinearAntialiased)?;
        if self.source.dtype() != DType::U8 {
            let values = frames.render(&Layout::thwc())?.to_dtype(DType::F32)?;
            let [low, high] =
                [values.min_all()?, values.max_all()?].map(|bound| bound.to_scalar::<f32>().map(f64::from));
            let (low, high) = (low?, high?);
            return Ok(((values - low)? * (255.0 / (high - low).max(1e-9)))?.round()?.to_dtype(DType::U8)?);
        }
        frames.dtype = DType::U8;
        frames.values.channels.sort_by_key(|map| map.source);
        for map in &mut frames.values.channels {
            // Flipping has reversed the flow's sign.
            (map.scale, map.offset) =
                if map.scale < 0.0 && self.is_flow { (-1.0, 255.0) } else { (1.0, 0.0) };
        }
        frames.render(&Layout::thwc())
    }

    /// Renders what is pending as u8, lets `edit` change each frame, and goes on from the result.
    pub(crate) fn edit_levels(&mut self, mut edit: impl FnMut(&mut Canvas)) -> Result<()> {
        ensure!(self.is_on_host(), config, "this step works only on the CPU");
        let (count, channels, size) = (self.count(), self.channels(), self.size());
        let mut levels = U8Frames::to_overwrite(count, channels, size)?;
        self.render_into(&Layout::tchw(), &mut Values::U8(&mut levels.values))?;
        levels
            .values
            .chunks_exact_mut(channels * size.area())
            .for_each(|values| edit(&mut Canvas { values, size }));
        self.continue_with(Self::new(
            Source::U8Frames(levels.into()),
            count,
            channels,
            size,
            DType::U8,
            self.layout.clone(),
        ))
    }

    /// Runs the kernel once for each frame and crop. Each source frame is decoded once.
    pub(crate) fn render_into(&self, layout: &Layout, out: &mut Values) -> Result<()> {
        let (lens, picks) = (self.lens(), &self.picks.indices);
        let strides = layout.strides(&lens);
        let indices: Vec<usize> =
            self.crops.iter().flat_map(|crop| picks.iter().map(|pick| crop.first_frame + pick)).collect();
        let mut views: Vec<_> =
            self.crops.iter().map(|crop| FrameTaps::new(&crop.view, self.source_size)).collect();
        let mut resampler = Resampler::default();
        self.source.visit(&indices, self.need(), &mut |position, frame| {
            let (_, offset) = FRAME_AXES.iter().rfold((position, 0), |(rest, offset), &axis| {
                (rest / lens[axis], offset + rest % lens[axis] * strides[axis])
            });
            let place = Placement {
                offset,
                channel_stride: strides[Axis::Channel],
                row_stride: strides[Axis::Row],
                column_stride: strides[Axis::Column],
            };
            resampler.render_frame(frame, &mut views[position / picks.len()], &self.values, out, place);
            Ok(())
        })
    }

    /// The part of the source frames that any crop reads.
    fn need(&self) -> DecodeHint {
        let span = |axis: fn(&super::frames::Crop) -> &Taps| {
            let reaches = self.crops.iter().map(|crop| axis(crop).reach());
            reaches.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
        };
        let (rows, columns) = (span(|crop| &crop.view.rows), span(|crop| &crop.view.columns));
        let shrink = |taps: &Taps| taps.reach().len() / taps.len();
        DecodeHint {
            region: Rect::new(rows.start, columns.start, Size::new(rows.len(), columns.len())),
            shrink: self
                .crops
                .iter()
                .map(|crop| shrink(&crop.view.rows).min(shrink(&crop.view.columns)))
                .min()
                .unwrap_or(1),
        }
    }
}
