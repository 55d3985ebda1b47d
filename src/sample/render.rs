//! Executing a plan against a source.

use candle_core::{DType, Tensor};

use super::Frames;
use super::layout::{Axis, FRAME_AXES, Layout, PerAxis};
use super::plan::{Pass, Plan, Stage};
use super::source::{Pixels, Source};
use super::u8_frames::U8Frames;
use crate::device::HostBuffer;
use crate::error::Result;
use crate::pixels::{Canvas, FrameTaps, Placement, Resampler, StoredFrame, Values};

impl Frames {
    /// Renders the frames in their current layout. Frames from a tensor stay on its device.
    pub fn to_tensor(&self) -> Result<Tensor> {
        self.render(&self.layout)
    }

    pub(crate) fn is_on_host(&self) -> bool {
        self.source.pixels().on_device().is_none()
    }

    pub(super) fn render(&self, layout: &Layout) -> Result<Tensor> {
        self.plan
            .last
            .render(&self.plan.run_stages(&self.source)?, layout)
    }

    /// Overwrites all of `out`, which has the frames' shape and type. The source must be on the host.
    pub(super) fn render_into(&self, out: &mut Values) -> Result<()> {
        self.plan
            .last
            .render_into(&self.plan.run_stages(&self.source)?, &self.layout, out)
    }

    /// Whether both would give the same tensor. Pixels are compared only if their sources differ.
    pub(crate) fn equals(&self, other: &Self) -> Result<bool> {
        if self.source.is(&other.source) {
            return Ok(self.layout == other.layout && self.plan.has_passes_of(&other.plan));
        }
        super::field::are_equal(&self.to_tensor()?, &other.to_tensor()?)
    }

    /// The frames for people to look at, as u8 `[N, H, W, C]` of `size`, with normalisation undone.
    #[cfg(feature = "image")]
    pub(crate) fn to_levels(&self, size: crate::Size) -> Result<Tensor> {
        let mut frames = self.clone();
        frames.resize(size, crate::Filter::BilinearAntialiased)?;
        if self.plan.last.input.dtype != DType::U8 {
            let values = frames.render(&Layout::thwc())?.to_dtype(DType::F32)?;
            let low = f64::from(values.min_all()?.to_scalar::<f32>()?);
            let high = f64::from(values.max_all()?.to_scalar::<f32>()?);
            return Ok(((values - low)? * (255.0 / (high - low).max(1e-9)))?
                .round()?
                .to_dtype(DType::U8)?);
        }
        let pass = &mut frames.plan.last;
        pass.dtype = DType::U8;
        pass.values.channels.sort_by_key(|map| map.source);
        for map in &mut pass.values.channels {
            // Flipping has reversed the flow's sign.
            let is_reversed = map.scale < 0.0 && self.is_flow;
            map.scale = if is_reversed { -1.0 } else { 1.0 };
            map.offset = if is_reversed { 255.0 } else { 0.0 };
        }
        frames.render(&Layout::thwc())
    }
}

impl Plan {
    /// Runs the stages that have not yet run on this source, and gives what the last pass reads.
    fn run_stages(&self, source: &Source) -> Result<Pixels> {
        let mut pixels = source.pixels().clone();
        let mut done = 0;
        for (number, stage) in self.stages.iter().enumerate() {
            if let Some(result) = source.result_of(stage) {
                pixels = result;
                done = number + 1;
            }
        }
        for (number, stage) in self.stages.iter().enumerate().skip(done) {
            pixels = stage.run(&pixels)?;
            // Another field may hold the stage, and a step may look at this one before it is finished.
            if std::sync::Arc::strong_count(stage) > 1 || number + 1 == self.stages.len() {
                source.keep(stage, pixels.clone());
            }
        }
        Ok(pixels)
    }
}

impl Stage {
    fn run(&self, input: &Pixels) -> Result<Pixels> {
        let output = self.pass.output();
        if output.dtype != DType::U8 || input.on_device().is_some() {
            return Ok(Pixels::Tensor(self.pass.render(input, &Layout::tchw())?));
        }
        let size = output.size;
        let mut frames = U8Frames::to_overwrite(output.frame_count, output.channels, size)?;
        self.pass
            .render_into(input, &Layout::tchw(), &mut Values::U8(&mut frames.values))?;
        let mut editors: Vec<_> = self
            .operations
            .iter()
            .map(|operation| operation.editor(size))
            .collect();
        // A frame goes through all of the operations while it is in the processor's cache.
        for values in frames
            .values
            .chunks_exact_mut(output.channels * size.area())
        {
            let mut canvas = Canvas { values, size };
            for edit in &mut editors {
                edit(&mut canvas);
            }
        }
        Ok(Pixels::U8(frames.into()))
    }
}

impl Pass {
    pub(super) fn render(&self, input: &Pixels, layout: &Layout) -> Result<Tensor> {
        if let Some(tensor) = input.on_device() {
            return self.render_by_products(tensor, layout);
        }
        let mut buffer = HostBuffer::new(&layout.shape(&self.lens()), self.dtype)?;
        self.render_into(input, layout, &mut buffer.values())?;
        buffer.into_tensor()
    }

    /// Runs the kernel once for each frame and crop. Each input frame is decoded once.
    fn render_into(&self, input: &Pixels, layout: &Layout, out: &mut Values) -> Result<()> {
        if let Pixels::Encoded(encoded) = input
            && let Some(bytes) = encoded.lock().rendered(&|| self.fingerprint(layout))
        {
            out.bytes_mut().copy_from_slice(bytes);
            return Ok(());
        }
        let mut renderer = Renderer::new(self, layout);
        input.visit(&self.input_frames(), self.hint(), &mut |position, frame| {
            renderer.render(position, frame, out);
            Ok(())
        })
    }
}

/// Renders a pass's output frames one at a time, in any order.
pub(crate) struct Renderer<'a> {
    pass: &'a Pass,
    lens: PerAxis<usize>,
    strides: PerAxis<usize>,
    crops: Vec<FrameTaps<'a>>,
    resampler: Resampler,
}

impl<'a> Renderer<'a> {
    pub(super) fn new(pass: &'a Pass, layout: &Layout) -> Self {
        let lens = pass.lens();
        Self {
            pass,
            lens,
            strides: layout.strides(&lens),
            crops: pass
                .crops
                .iter()
                .map(|crop| FrameTaps::new(&crop.taps, pass.input.size))
                .collect(),
            resampler: Resampler::default(),
        }
    }

    /// Makes the output frame at `position` from its input frame.
    pub fn render(&mut self, position: usize, frame: &StoredFrame, out: &mut Values) {
        let mut offset = 0;
        let mut rest = position;
        for &axis in FRAME_AXES.iter().rev() {
            offset += rest % self.lens[axis] * self.strides[axis];
            rest /= self.lens[axis];
        }
        let place = Placement {
            offset,
            channel_stride: self.strides[Axis::Channel],
            row_stride: self.strides[Axis::Row],
            column_stride: self.strides[Axis::Column],
        };
        let taps = &mut self.crops[position / self.pass.picks.indices.len()];
        self.resampler
            .render_frame(frame, taps, &self.pass.values, out, place);
    }
}
