//! A plan for a field of frames. It is plain data: making one reads no pixel and holds no source.
//!
//! Crops, pads, flips, resizes, casts and affine maps all fold into one [`Pass`]. Whatever cannot be
//! folded in ends that pass as a [`Stage`], and a new pass starts from the stage's result.

use std::mem::replace;
use std::sync::Arc;

use candle_core::DType;

use super::layout::PerAxis;
use super::{Operation, Picks};
use crate::error::{Result, ensure};
use crate::geometry::{Filter, PadMode, Rect, Size, TapTables, Taps};
use crate::media::{DecodeHint, SourceInfo, check_indices};
use crate::pixels::ValueMap;

/// The first stage, or else `last`, reads the source. Each later pass reads the stage before it.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    /// Plans that were copied from one another share these, so that each runs once.
    pub stages: Vec<Arc<Stage>>,
    pub last: Pass,
}

/// A pass into `[N, C, H, W]`, and what is then done to each frame.
#[derive(Debug)]
pub(super) struct Stage {
    pub pass: Pass,
    pub operations: Vec<Operation>,
}

/// One run of the kernel over some frames.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Pass {
    pub input: SourceInfo,
    pub picks: Picks,
    pub crops: Vec<Crop>,
    pub values: ValueMap,
    pub dtype: DType,
    is_padded: bool,
    /// Whether a resize of floats may have left the range of the input.
    has_overshot: bool,
    barrier: Barrier,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Crop {
    pub taps: TapTables,
    /// Added to each pick, for an input that already holds several crops.
    pub first_frame: usize,
}

/// What can no longer be folded into a pass, because the original steps clamp to u8 at this point.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Barrier {
    None,
    /// A resize overshot. Values may still be mapped, since the kernel clamps before it maps.
    BeforeBlending,
    /// Floats were cast to u8.
    BeforeArithmetic,
}

impl Plan {
    /// All of a source, unchanged.
    pub fn new(source: SourceInfo) -> Self {
        Self {
            stages: Vec::new(),
            last: Pass::new(source),
        }
    }

    /// Ends the current pass, and queues `operations` on its result.
    pub fn push_stage(&mut self, operations: Vec<Operation>) {
        let mut next = Pass::new(self.last.output());
        next.group_like(&self.last.picks);
        let pass = replace(&mut self.last, next);
        self.stages.push(Arc::new(Stage { pass, operations }));
    }

    fn pass_barrier(&mut self, barrier: Barrier) {
        if self.last.barrier >= barrier {
            self.push_stage(Vec::new());
        }
    }

    /// Keeps the frames at these positions among the current ones.
    pub fn select(&mut self, picks: &Picks) -> Result<()> {
        let current = &self.last.picks.indices;
        check_indices(&picks.indices, current.len())?;
        let indices = picks
            .indices
            .iter()
            .map(|&position| current[position])
            .collect();
        self.last.picks = Picks { indices, ..*picks };
        Ok(())
    }

    /// Reads a run of frames as crops of proposals of clips.
    pub fn regroup(&mut self, proposals: usize, clips: usize, clip_len: usize) -> Result<()> {
        let count = self.last.count();
        let group = proposals.saturating_mul(clips).saturating_mul(clip_len);
        ensure!(
            count.checked_rem(group) == Some(0),
            bad_sample,
            "{count} frames do not divide into groups of {group}"
        );
        let is_one_run =
            self.last.crops.len() == 1 && self.last.picks.indices.iter().copied().eq(0..count);
        if !is_one_run {
            self.push_stage(Vec::new());
        }
        self.last.group_like(&Picks {
            indices: (0..group).collect(),
            proposals,
            clip_len,
        });
        Ok(())
    }

    /// Cuts out `rect`. `fill` has a value for each channel, on the scale of the current values.
    pub fn pad_with(&mut self, rect: Rect, fill: &[f32]) {
        if !self.last.can_fill_with(fill) {
            self.push_stage(Vec::new());
        }
        let pass = &mut self.last;
        let unmapped = pass.unmapped(fill);
        for (map, fill) in pass.values.channels.iter_mut().zip(unmapped) {
            map.fill = fill;
        }
        pass.is_padded = true;
        pass.append(&TapTables::window(pass.size(), rect, PadMode::Constant));
    }

    pub fn resize(&mut self, size: Size, filter: Filter) {
        let from = self.last.size();
        if size == from {
            return;
        }
        if filter.blends() {
            self.pass_barrier(Barrier::BeforeBlending);
            let pass = &mut self.last;
            pass.values.rounds = pass.dtype == DType::U8;
            if filter.overshoots() && pass.values.rounds {
                pass.barrier = Barrier::BeforeBlending;
            } else if filter.overshoots() {
                pass.has_overshot = true;
            }
        }
        self.last.append(&TapTables::resize(from, size, filter));
    }

    pub fn cast(&mut self, dtype: DType) {
        if self.last.dtype == dtype {
            return;
        }
        self.pass_barrier(Barrier::BeforeArithmetic);
        if dtype == DType::U8 {
            self.last.barrier = Barrier::BeforeArithmetic;
        }
        self.last.dtype = dtype;
    }

    /// Whether both give the same frames, but for the operations in their stages.
    pub fn has_passes_of(&self, other: &Self) -> bool {
        let same_stages = self
            .stages
            .iter()
            .map(|stage| &stage.pass)
            .eq(other.stages.iter().map(|stage| &stage.pass));
        same_stages && self.last == other.last
    }
}

impl Pass {
    pub fn new(input: SourceInfo) -> Self {
        Self {
            input,
            picks: Picks::all(input.frame_count),
            crops: vec![Crop {
                taps: TapTables::whole(input.size),
                first_frame: 0,
            }],
            values: ValueMap::identity(input.channels),
            dtype: input.dtype,
            is_padded: false,
            has_overshot: false,
            barrier: Barrier::None,
        }
    }

    pub fn size(&self) -> Size {
        self.crops[0].taps.size()
    }

    pub fn channels(&self) -> usize {
        self.values.channels.len()
    }

    /// Frames over all clips and crops.
    pub fn count(&self) -> usize {
        self.crops.len() * self.picks.indices.len()
    }

    pub fn output(&self) -> SourceInfo {
        SourceInfo {
            frame_count: self.count(),
            size: self.size(),
            channels: self.channels(),
            dtype: self.dtype,
        }
    }

    pub fn lens(&self) -> PerAxis<usize> {
        let size = self.size();
        PerAxis([
            self.crops.len(),
            self.picks.proposals,
            self.picks.clip_count(),
            self.picks.clip_len,
            self.channels(),
            size.height,
            size.width,
        ])
    }

    /// Divides frames that are in their input's order into crops, each grouped as `picks` is.
    fn group_like(&mut self, picks: &Picks) {
        let count = self.count();
        let group = picks.indices.len();
        let taps = self.crops.swap_remove(0).taps;
        self.picks = Picks {
            indices: (0..group).collect(),
            ..*picks
        };
        self.crops = (0..count)
            .step_by(group)
            .map(|first_frame| Crop {
                taps: taps.clone(),
                first_frame,
            })
            .collect();
    }

    /// Follows the geometry so far with `next`.
    pub fn append(&mut self, next: &TapTables) {
        for crop in &mut self.crops {
            crop.taps = crop.taps.then(next);
        }
    }

    /// The values that the map turns into `fill`.
    fn unmapped(&self, fill: &[f32]) -> Vec<f32> {
        self.values
            .channels
            .iter()
            .zip(fill)
            .map(|(map, fill)| (fill - map.offset) / map.scale)
            .collect()
    }

    /// A pass has one fill, which goes through its rounding and its map like any other value.
    fn can_fill_with(&self, fill: &[f32]) -> bool {
        let unmapped = self.unmapped(fill);
        let is_level = |fill: &f32| (0.0..=255.0).contains(fill) && fill.fract() == 0.0;
        let survives = |fill: &f32| fill.is_finite() && (!self.values.rounds || is_level(fill));
        let is_current = self
            .values
            .channels
            .iter()
            .map(|map| &map.fill)
            .eq(&unmapped);
        (!self.is_padded || is_current) && unmapped.iter().all(survives)
    }

    /// Whether floats are made from values that all fit a byte.
    pub fn maps_bytes_to_floats(&self) -> bool {
        let fills_fit = !self.is_padded
            || self
                .values
                .channels
                .iter()
                .all(|map| (0.0..=255.0).contains(&map.fill));
        self.dtype.is_float() && self.input.dtype == DType::U8 && fills_fit && !self.has_overshot
    }

    /// The input frame behind each output frame.
    pub fn input_frames(&self) -> Vec<usize> {
        let of_crop = |first: usize| self.picks.indices.iter().map(move |pick| first + pick);
        self.crops
            .iter()
            .flat_map(|crop| of_crop(crop.first_frame))
            .collect()
    }

    /// The part of the input frames that any crop reads.
    pub fn hint(&self) -> DecodeHint {
        let span = |axis: fn(&TapTables) -> &Taps| {
            let reaches = self.crops.iter().map(|crop| axis(&crop.taps).reach());
            reaches
                .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
                .unwrap_or_default()
        };
        let rows = span(|taps| &taps.rows);
        let columns = span(|taps| &taps.columns);
        let shrink = |taps: &Taps| taps.reach().len() / taps.len();
        let shrinks = self
            .crops
            .iter()
            .map(|crop| shrink(&crop.taps.rows).min(shrink(&crop.taps.columns)));
        DecodeHint {
            region: Rect::new(
                rows.start,
                columns.start,
                Size::new(rows.len(), columns.len()),
            ),
            shrink: shrinks.min().unwrap_or(1),
        }
    }
}
