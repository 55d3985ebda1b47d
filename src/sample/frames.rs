//! Pending frames: steps edit this description, and pixels are made once, at the end.

use std::mem::replace;
use std::sync::Arc;

use candle_core::{DType, Tensor};

use super::Picks;
use super::layout::{Axis, Layout, PerAxis};
use super::source::{Encoded, Source};
use crate::device::DeviceNormalize;
use crate::error::{Error, Result, ensure};
use crate::geometry::{Filter, PadMode, Rect, Size, TapTables};
use crate::limits::{MAX_SAMPLE_FRAMES, product_within};
use crate::pixels::{ChannelMap, ValueMap};

/// The frames of a sample, not yet rendered: which source, which indices, which views, which value
/// map and which layout.
#[derive(Clone)]
pub struct Frames {
    pub(super) source: Source,
    pub(super) source_size: Size,
    pub(super) picks: Picks,
    pub(super) crops: Vec<Crop>,
    pub(super) values: ValueMap,
    pub(super) dtype: DType,
    pub(crate) layout: Layout,
    /// Whether the channels are optical flow, x and then y.
    pub(crate) is_flow: bool,
    pub(crate) is_sampled: bool,
    is_padded: bool,
    /// Whether a resize of floats may have left the range of the source.
    has_overshot: bool,
    barrier: Barrier,
}

#[derive(Clone)]
pub(super) struct Crop {
    pub view: TapTables,
    /// Added to each pick, for a source that already holds several crops.
    pub first_frame: usize,
}

/// What must be rendered before more can be fused, because the staged steps clamp to u8 there.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Barrier {
    None,
    /// A resize overshot. Values may still be mapped, since the kernel clamps before it maps.
    BeforeBlending,
    /// Floats were cast to u8.
    BeforeArithmetic,
}

impl Frames {
    pub(super) fn new(
        source: Source,
        count: usize,
        channels: usize,
        size: Size,
        dtype: DType,
        layout: Layout,
    ) -> Self {
        Self {
            source,
            source_size: size,
            picks: Picks::all(count),
            crops: vec![Crop { view: TapTables::whole(size), first_frame: 0 }],
            values: ValueMap::identity(channels),
            dtype,
            layout,
            is_flow: false,
            is_sampled: false,
            is_padded: false,
            has_overshot: false,
            barrier: Barrier::None,
        }
    }

    pub(crate) fn encoded(encoded: &Arc<Encoded>, layout: Layout) -> Self {
        let frames = encoded.lock();
        Self::new(
            Source::Encoded(encoded.clone()),
            frames.frame_count(),
            frames.channels(),
            frames.size(),
            frames.dtype(),
            layout,
        )
    }

    /// Frames from a `[T, C, H, W]` view of a tensor.
    pub(crate) fn from_tchw(tensor: Tensor, layout: Layout) -> Result<Self> {
        let ((count, channels, height, width), dtype) = (tensor.dims4()?, tensor.dtype());
        let is_supported = matches!(dtype, DType::U8 | DType::F16 | DType::BF16 | DType::F32);
        ensure!(is_supported, bad_sample, "frames are u8, f16, bf16 or f32, not {}", dtype.as_str());
        ensure!(
            count > 0 && channels > 0,
            bad_sample,
            "the tensor has {count} frames of {channels} channels"
        );
        Ok(Self::new(
            Source::Tensor(tensor),
            count,
            channels,
            Size::new(height, width).checked()?,
            dtype,
            layout,
        ))
    }

    /// The decoder, while the frames are still to be read from it.
    pub(crate) fn decoder(&self) -> Option<&Arc<Encoded>> {
        match &self.source {
            Source::Encoded(encoded) => Some(encoded),
            _ => None,
        }
    }

    /// The size of each frame.
    pub fn size(&self) -> Size {
        self.crops[0].view.size()
    }

    /// Values in each pixel.
    pub fn channels(&self) -> usize {
        self.values.channels.len()
    }

    /// How many frames there are, over all clips and crops.
    pub fn count(&self) -> usize {
        self.crops.len() * self.picks.indices.len()
    }

    /// The type of the values.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub(crate) fn lens(&self) -> PerAxis<usize> {
        let (picks, size) = (&self.picks, self.size());
        PerAxis([
            self.crops.len(),
            picks.proposals,
            picks.clip_count(),
            picks.clip_len,
            self.channels(),
            size.height,
            size.width,
        ])
    }

    /// Keeps the frames at these positions among the current ones.
    pub(crate) fn select(&mut self, picks: &Picks) -> Result<()> {
        crate::media::check_indices(&picks.indices, self.picks.indices.len())?;
        let indices = picks.indices.iter().map(|&position| self.picks.indices[position]).collect();
        (self.picks, self.is_sampled) = (Picks { indices, ..*picks }, true);
        Ok(())
    }

    /// Reads a run of frames as crops of proposals of clips.
    pub(crate) fn regroup(&mut self, proposals: usize, clips: usize, clip_len: usize) -> Result<()> {
        let (count, group) = (self.count(), proposals.saturating_mul(clips).saturating_mul(clip_len));
        ensure!(
            count.checked_rem(group) == Some(0),
            bad_sample,
            "{count} frames do not divide into groups of {group}"
        );
        if self.crops.len() > 1 || self.picks.indices.iter().enumerate().any(|(at, &index)| at != index) {
            self.render_pending()?;
        }
        let view = self.crops.swap_remove(0).view;
        self.picks = Picks { indices: (0..group).collect(), proposals, clip_len };
        self.crops =
            (0..count).step_by(group).map(|first_frame| Crop { view: view.clone(), first_frame }).collect();
        Ok(())
    }

    fn look_through(&mut self, view: &TapTables) {
        self.crops.iter_mut().for_each(|crop| crop.view = crop.view.then(view));
    }

    /// Cuts out `rect`. `fill` has one value, or one for each channel, on the scale of the current values.
    pub(crate) fn window(&mut self, rect: Rect, outside: PadMode, fill: &[f32]) -> Result<()> {
        if outside == PadMode::Constant && !rect.is_inside(self.size()) {
            let fill = self.for_each_channel(fill, "fill values")?;
            let unmapped = |values: &ValueMap| -> Vec<f32> {
                values.channels.iter().zip(&fill).map(|(map, fill)| (fill - map.offset) / map.scale).collect()
            };
            let differs = self.values.channels.iter().map(|map| map.fill).ne(unmapped(&self.values));
            let is_level = |fill: &f32| (0.0..=255.0).contains(fill) && fill.fract() == 0.0;
            let is_distorted = |fill: &f32| !fill.is_finite() || (self.values.rounds && !is_level(fill));
            if (self.is_padded && differs) || unmapped(&self.values).iter().any(is_distorted) {
                self.render_pending()?;
            }
            let fills = unmapped(&self.values);
            self.values.channels.iter_mut().zip(fills).for_each(|(map, fill)| map.fill = fill);
            self.is_padded = true;
        }
        self.look_through(&TapTables::window(self.size(), rect, outside));
        Ok(())
    }

    pub(crate) fn resize(&mut self, size: Size, filter: Filter) -> Result<()> {
        if size == self.size() {
            return Ok(());
        }
        if filter.blends() {
            self.clear(Barrier::BeforeBlending)?;
            self.values.rounds = self.dtype == DType::U8;
            self.has_overshot |= filter.overshoots() && !self.values.rounds;
            if self.values.rounds && filter.overshoots() {
                self.barrier = Barrier::BeforeBlending;
            }
        }
        self.look_through(&TapTables::resize(self.size(), size, filter));
        Ok(())
    }

    pub(crate) fn mirror(&mut self, rows: bool, columns: bool) -> Result<()> {
        self.look_through(&TapTables::mirror(self.size(), rows, columns));
        if self.is_flow {
            ensure!(
                self.source.dtype() == DType::U8,
                config,
                "optical flow must be flipped while it is still u8"
            );
            // Motion along a mirrored axis reverses. 255 - v commutes with every tap table.
            for map in
                self.values.channels.iter_mut().filter(|map| if map.source == 0 { columns } else { rows })
            {
                (map.fill, map.offset, map.scale) =
                    (255.0 - map.fill, map.offset + 255.0 * map.scale, -map.scale);
            }
        }
        Ok(())
    }

    /// Replaces each frame by several views of it. All frames of the first view come first.
    pub(crate) fn multiply(&mut self, views: &[TapTables]) -> Result<()> {
        product_within(&[views.len(), self.count()], MAX_SAMPLE_FRAMES, "frames in one sample")?;
        let through = |view| self.crops.iter().map(move |crop| Crop { view: crop.view.then(view), ..*crop });
        self.crops = views.iter().flat_map(through).collect();
        self.layout = self.layout.clone().with_crops();
        Ok(())
    }

    /// Maps each value to `value * scale + offset`. Each list has one entry, or one for each channel.
    ///
    /// This is fused into the final pass. The frames must hold floats.
    pub fn map_values(&mut self, scale: &[f32], offset: &[f32]) -> Result<()> {
        ensure!(self.dtype.is_float(), config, "needs float values but gets u8");
        let (scale, offset) =
            (self.for_each_channel(scale, "scales")?, self.for_each_channel(offset, "offsets")?);
        for (map, (scale, offset)) in self.values.channels.iter_mut().zip(scale.into_iter().zip(offset)) {
            (map.scale, map.offset) = (map.scale * scale, map.offset * scale + offset);
        }
        Ok(())
    }

    pub(crate) fn reverse_channels(&mut self) {
        self.values.channels.reverse();
    }

    /// Changes the type of the values without scaling them. A cast to u8 rounds and saturates.
    pub fn cast(&mut self, dtype: DType) -> Result<()> {
        if self.dtype != dtype {
            self.clear(Barrier::BeforeArithmetic)?;
            if dtype == DType::U8 {
                self.barrier = Barrier::BeforeArithmetic;
            }
            self.dtype = dtype;
        }
        Ok(())
    }

    /// Leaves the frames as u8 and gives the rest of the value map, if the values before it fit a byte.
    pub(crate) fn defer_values(&mut self) -> Option<DeviceNormalize> {
        let fills_fit =
            !self.is_padded || self.values.channels.iter().all(|map| (0.0..=255.0).contains(&map.fill));
        if !(self.dtype.is_float() && self.source.dtype() == DType::U8 && self.is_on_host() && fills_fit)
            || self.has_overshot
        {
            return None;
        }
        let take = |map: &mut ChannelMap| [replace(&mut map.scale, 1.0), replace(&mut map.offset, 0.0)];
        Some(DeviceNormalize {
            maps: self.values.channels.iter_mut().map(take).collect(),
            channels: self.channels(),
            run: self.layout.strides(&self.lens())[Axis::Channel],
            dtype: replace(&mut self.dtype, DType::U8),
        })
    }

    pub(crate) fn for_each_channel(&self, values: &[f32], what: &str) -> Result<Vec<f32>> {
        let (count, channels) = (values.len(), self.channels());
        ensure!(
            count == 1 || count == channels,
            bad_sample,
            "there are {count} {what} for {channels} channels"
        );
        Ok(values.iter().copied().cycle().take(channels).collect())
    }

    fn clear(&mut self, barrier: Barrier) -> Result<()> {
        if self.barrier >= barrier { self.render_pending() } else { Ok(()) }
    }

    /// Renders what is pending, and starts the plan again from the result.
    pub(crate) fn render_pending(&mut self) -> Result<()> {
        self.edit(Ok)
    }

    /// Renders what is pending as `[N, C, H, W]`, and goes on with what `edit` makes of it.
    ///
    /// This is how a step does what is not linear. `N` counts the frames of all clips and crops, and
    /// must stay as it is. The other dimensions and the type may change.
    pub fn edit(&mut self, edit: impl FnOnce(Tensor) -> candle_core::Result<Tensor>) -> Result<()> {
        let edited = edit(self.render(&Layout::tchw())?).map_err(failed_edit)?;
        self.continue_from(edited)
    }

    pub(super) fn continue_from(&mut self, tchw: Tensor) -> Result<()> {
        let (count, dims) = (self.count(), tchw.dims());
        ensure!(
            dims.len() == 4 && dims[0] == count,
            config,
            "an edit must give [{count}, C, H, W], but gave {dims:?}"
        );
        self.continue_with(Self::from_tchw(tchw, self.layout.clone())?)
    }

    /// Takes on rendered frames, grouped as these are.
    pub(super) fn continue_with(&mut self, mut next: Self) -> Result<()> {
        next.regroup(self.picks.proposals, self.picks.clip_count(), self.picks.clip_len)?;
        *self = Self { is_flow: self.is_flow, ..next };
        Ok(())
    }

    /// Decodes the frames of several fields, which share a source, once for all of them.
    pub(crate) fn decode_together(all: &mut [&mut Self]) -> Result<()> {
        let Some(encoded) = all.first().and_then(|first| first.decoder().cloned()) else { return Ok(()) };
        let mut indices: Vec<usize> =
            all.iter().flat_map(|frames| frames.picks.indices.iter().copied()).collect();
        indices.sort_unstable();
        indices.dedup();
        let mut whole = Self::encoded(&encoded, Layout::tchw());
        whole.picks = Picks::clips(indices.clone(), indices.len());
        let decoded = whole.to_tensor()?;
        for frames in all {
            frames.source = Source::Tensor(decoded.clone());
            frames
                .picks
                .indices
                .iter_mut()
                .for_each(|index| *index = indices.partition_point(|other| other < index));
        }
        Ok(())
    }
}

/// An edit that fails on a sample's shape or values makes a bad sample. A failing device or disk does not.
fn failed_edit(error: candle_core::Error) -> Error {
    use candle_core::Error::*;
    match error {
        WithBacktrace { inner, .. } => failed_edit(*inner),
        Context { inner, context } => failed_edit(*inner).at(context.to_string()),
        WithPath { inner, path } => failed_edit(*inner).at(path.display()),
        Io(error) => crate::storage::unreadable(error),
        // What is wrapped cannot be told apart any more, and candle wraps a device's errors too.
        Cuda(_) | Metal(_) | Wrapped(_) | WrappedContext { .. } => Error::system(&error).caused_by(error),
        _ => Error::bad_sample(&error).caused_by(error),
    }
}

impl std::fmt::Debug for Frames {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Frames({} {:?})", self.dtype.as_str(), self.shape())
    }
}
