//! A field of frames: a plan that steps edit, and the source that it will be executed against.

use std::mem::replace;
use std::sync::Arc;

use candle_core::{DType, Tensor};

use super::layout::{Axis, Layout, PerAxis};
use super::plan::{Crop, Pass, Plan, Stage};
use super::source::{Encoded, Pixels, Source};
use super::{Operation, Picks};
use crate::device::DeviceNormalize;
use crate::error::{Result, ensure};
use crate::geometry::{Filter, PadMode, Rect, Size, TapTables};
use crate::limits::{MAX_SAMPLE_FRAMES, product_within};
use crate::media::{SourceInfo, check_indices};
use crate::pixels::ChannelMap;

/// The frames of a sample. Steps describe what is to become of them, and the pixels are made at the end.
#[derive(Clone)]
pub struct Frames {
    pub(super) plan: Plan,
    pub(super) source: Source,
    pub(crate) layout: Layout,
    /// Whether the channels are optical flow, x and then y.
    pub(crate) is_flow: bool,
    is_sampled: bool,
    /// The passes that have already run, for edits, to make the source.
    pub(super) passes_run: usize,
}

impl Frames {
    fn new(pixels: Pixels, info: SourceInfo, layout: Layout) -> Self {
        Self {
            plan: Plan::new(info),
            source: Source::new(pixels),
            layout,
            is_flow: false,
            is_sampled: false,
            passes_run: 0,
        }
    }

    pub(crate) fn encoded(encoded: &Arc<Encoded>, layout: Layout) -> Self {
        let info = encoded.lock().info();
        Self::new(Pixels::Encoded(encoded.clone()), info, layout)
    }

    /// Frames from a `[T, C, H, W]` tensor with any strides.
    pub(crate) fn from_tchw(tensor: Tensor, layout: Layout) -> Result<Self> {
        let (frame_count, channels, height, width) = tensor.dims4()?;
        let dtype = tensor.dtype();
        let is_supported = matches!(dtype, DType::U8 | DType::F16 | DType::BF16 | DType::F32);
        ensure!(
            is_supported,
            bad_sample,
            "frames are u8, f16, bf16 or f32, not {}",
            dtype.as_str()
        );
        ensure!(
            frame_count > 0 && channels > 0,
            bad_sample,
            "the tensor has {frame_count} frames of {channels} channels"
        );
        let size = Size::new(height, width).checked()?;
        Ok(Self::new(
            Pixels::Tensor(tensor),
            SourceInfo {
                frame_count,
                size,
                channels,
                dtype,
            },
            layout,
        ))
    }

    /// The size of each frame.
    pub fn size(&self) -> Size {
        self.plan.last.size()
    }

    /// Values in each pixel.
    pub fn channels(&self) -> usize {
        self.plan.last.channels()
    }

    /// How many frames there are, over all clips and crops.
    pub fn count(&self) -> usize {
        self.plan.last.count()
    }

    /// Frames in each clip.
    pub fn clip_len(&self) -> usize {
        self.plan.last.picks.clip_len
    }

    /// The type of the values.
    pub fn dtype(&self) -> DType {
        self.plan.last.dtype
    }

    /// The dimensions of [`to_tensor`](Self::to_tensor).
    pub fn shape(&self) -> Vec<usize> {
        self.layout.shape(&self.lens())
    }

    pub(crate) fn lens(&self) -> PerAxis<usize> {
        self.plan.last.lens()
    }

    /// How many passes over the pixels come before the last.
    pub(crate) fn earlier_passes(&self) -> usize {
        self.passes_run + self.plan.stages.len()
    }

    /// Keeps the frames at these positions among the current ones.
    pub(crate) fn select(&mut self, picks: &Picks) -> Result<()> {
        self.is_sampled = true;
        self.plan.select(picks)
    }

    /// Keeps the frames at these positions of every clip, in this order and with any repeats.
    ///
    /// This renders nothing. Declare the new length with [`FramesType::set_clip_len`](crate::FramesType::set_clip_len).
    pub fn select_in_clips(&mut self, positions: &[usize]) -> Result<()> {
        let picks = &self.plan.last.picks;
        check_indices(positions, picks.clip_len)?;
        self.check_clip_len(positions.len())?;
        let starts = (0..picks.indices.len()).step_by(picks.clip_len);
        let indices = starts
            .flat_map(|start| positions.iter().map(move |position| start + position))
            .collect();
        self.plan.select(&Picks {
            indices,
            proposals: picks.proposals,
            clip_len: positions.len(),
        })
    }

    pub(super) fn check_clip_len(&self, clip_len: usize) -> Result<()> {
        ensure!(clip_len > 0, config, "a clip needs at least one frame");
        ensure!(
            clip_len == 1 || self.layout.has(Axis::Time),
            config,
            "an image cannot become {clip_len} frames"
        );
        product_within(
            &[self.count() / self.clip_len(), clip_len],
            MAX_SAMPLE_FRAMES,
            "frames in one sample",
        )?;
        Ok(())
    }

    /// Reads a run of frames as crops of proposals of clips.
    pub(crate) fn regroup(
        &mut self,
        proposals: usize,
        clips: usize,
        clip_len: usize,
    ) -> Result<()> {
        self.plan.regroup(proposals, clips, clip_len)
    }

    /// Cuts out `rect`. `fill` has one value, or one for each channel, on the scale of the current values.
    pub(crate) fn window(&mut self, rect: Rect, outside: PadMode, fill: &[f32]) -> Result<()> {
        let size = self.size();
        if outside == PadMode::Constant && !rect.is_inside(size) {
            let fill = self.for_each_channel(fill, "fill values")?;
            self.plan.pad_with(rect, &fill);
        } else {
            self.plan
                .last
                .append(&TapTables::window(size, rect, outside));
        }
        Ok(())
    }

    pub(crate) fn resize(&mut self, size: Size, filter: Filter) -> Result<()> {
        self.plan.resize(size.checked()?, filter);
        Ok(())
    }

    pub(crate) fn mirror(&mut self, rows: bool, columns: bool) -> Result<()> {
        let pass = &mut self.plan.last;
        pass.append(&TapTables::mirror(pass.size(), rows, columns));
        if !self.is_flow {
            return Ok(());
        }
        ensure!(
            pass.input.dtype == DType::U8,
            config,
            "optical flow must be flipped while it is still u8"
        );
        // Motion along a mirrored axis reverses. 255 - v commutes with every tap table.
        for map in &mut pass.values.channels {
            let is_mirrored = if map.source == 0 { columns } else { rows };
            if is_mirrored {
                map.fill = 255.0 - map.fill;
                map.offset += 255.0 * map.scale;
                map.scale = -map.scale;
            }
        }
        Ok(())
    }

    /// Replaces each frame by several crops of it. All frames of the first crop come first.
    pub(crate) fn multiply(&mut self, crops: &[TapTables]) -> Result<()> {
        product_within(
            &[crops.len(), self.count()],
            MAX_SAMPLE_FRAMES,
            "frames in one sample",
        )?;
        let mut multiplied = Vec::new();
        for taps in crops {
            for crop in &self.plan.last.crops {
                multiplied.push(Crop {
                    taps: crop.taps.then(taps),
                    ..*crop
                });
            }
        }
        self.plan.last.crops = multiplied;
        self.layout = self.layout.clone().with_crops();
        Ok(())
    }

    /// Maps each value to `value * scale + offset`. Each list has one entry, or one for each channel.
    ///
    /// This is fused into the final pass. The frames must hold floats.
    pub fn map_values(&mut self, scale: &[f32], offset: &[f32]) -> Result<()> {
        ensure!(
            self.dtype().is_float(),
            config,
            "needs float values but gets u8"
        );
        let scale = self.for_each_channel(scale, "scales")?;
        let offset = self.for_each_channel(offset, "offsets")?;
        for (channel, map) in self.plan.last.values.channels.iter_mut().enumerate() {
            map.scale *= scale[channel];
            map.offset = map.offset * scale[channel] + offset[channel];
        }
        Ok(())
    }

    pub(crate) fn reverse_channels(&mut self) {
        self.plan.last.values.channels.reverse();
    }

    /// Changes the type of the values without scaling them. A cast to u8 rounds and saturates.
    pub fn cast(&mut self, dtype: DType) -> Result<()> {
        self.plan.cast(dtype);
        Ok(())
    }

    /// Queues operations on the frames as they are now, which must be u8.
    pub(crate) fn queue(&mut self, operations: Vec<Operation>) -> Result<()> {
        if operations.is_empty() {
            return Ok(());
        }
        ensure!(self.is_on_host(), config, "this step works only on the CPU");
        ensure!(
            self.dtype() == DType::U8,
            config,
            "needs u8 values but gets {}",
            self.dtype().as_str()
        );
        self.plan.push_stage(operations);
        Ok(())
    }

    /// Leaves the frames as u8 and gives the rest of the value map, if the values before it fit a byte.
    pub(crate) fn defer_values(&mut self) -> Option<DeviceNormalize> {
        if !self.is_on_host() || !self.plan.last.maps_bytes_to_floats() {
            return None;
        }
        let run = self.layout.strides(&self.lens())[Axis::Channel];
        let pass = &mut self.plan.last;
        let take =
            |map: &mut ChannelMap| [replace(&mut map.scale, 1.0), replace(&mut map.offset, 0.0)];
        Some(DeviceNormalize {
            maps: pass.values.channels.iter_mut().map(take).collect(),
            channels: pass.channels(),
            run,
            dtype: replace(&mut pass.dtype, DType::U8),
        })
    }

    pub(crate) fn for_each_channel(&self, values: &[f32], what: &str) -> Result<Vec<f32>> {
        let count = values.len();
        let channels = self.channels();
        ensure!(
            count == 1 || count == channels,
            bad_sample,
            "there are {count} {what} for {channels} channels"
        );
        Ok(values.iter().copied().cycle().take(channels).collect())
    }

    /// Whether frames have been drawn, and the last pass would read them straight from a decoder.
    pub(crate) fn would_decode(&self) -> bool {
        self.is_sampled && self.plan.stages.is_empty() && self.source.encoded().is_some()
    }

    /// Puts one shared stage in front of several plans that [would decode](Self::would_decode) one
    /// source. It gives the whole of every frame that any of them reads.
    pub(crate) fn decode_together(all: &mut [&mut Self]) {
        let Some(first) = all.first() else { return };
        let mut pass = Pass::new(first.plan.last.input);
        let mut indices: Vec<usize> = all
            .iter()
            .flat_map(|frames| frames.plan.last.input_frames())
            .collect();
        indices.sort_unstable();
        indices.dedup();
        pass.picks = Picks::clips(indices.clone(), indices.len());

        let stage = Arc::new(Stage {
            pass,
            operations: Vec::new(),
        });
        for frames in all {
            frames.plan.stages.push(stage.clone());
            frames.plan.last.input = stage.pass.output();
            for index in &mut frames.plan.last.picks.indices {
                *index = indices.partition_point(|other| other < index);
            }
        }
    }
}

impl std::fmt::Debug for Frames {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Frames({} {:?})", self.dtype().as_str(), self.shape())
    }
}
