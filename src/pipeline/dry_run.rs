//! Runs the steps on blank stand-ins, so that `explain` reports the stages that they really queue.

use candle_core::DType;

use super::Pipeline;
use super::promises::catching_panics;
use crate::error::Result;
use crate::geometry::{Orientation, Size};
use crate::media::{DecodeHint, FrameSource, Pose, Visitor};
use crate::pixels::{Grid, Picture, StoredFrame};
use crate::random::Seed;
use crate::sample::layout::Layout;
use crate::sample::{Encoded, Field, Frames, FramesType, InputKind, KEYPOINT, Record, Sample};
use crate::skeleton::{Channels, Keypoints};
use crate::transform::StepContext;

const SEEDS: u64 = 3;

/// What one step did to one stand-in.
pub(super) struct Observation {
    /// Whether it ended a pass over the pixels.
    pub renders: bool,
    /// Each field of frames after it, by name.
    pub frames: Vec<(String, FramesType)>,
}

#[derive(Clone, Copy)]
struct StandIn {
    frame_count: usize,
    size: Size,
    joints: usize,
}

impl Pipeline {
    /// For each step, what it did to each stand-in that got past it.
    pub(super) fn dry_runs(&self) -> Vec<Vec<Observation>> {
        let mut observations: Vec<Vec<Observation>> =
            self.steps.iter().map(|_| Vec::new()).collect();
        let usual = [
            StandIn {
                frame_count: 64,
                size: Size::new(256, 340),
                joints: 17,
            },
            StandIn {
                frame_count: 48,
                size: Size::new(426, 240),
                joints: 17,
            },
        ];
        for stand_in in usual {
            self.dry_run(stand_in, &mut observations);
        }
        if observations.last().is_some_and(Vec::is_empty) {
            let has_sampler = self
                .steps
                .iter()
                .any(|checked| checked.outline.step.samples);
            let frame_count = if has_sampler { 10_000 } else { 2 };
            self.dry_run(
                StandIn {
                    frame_count,
                    size: Size::new(1080, 1920),
                    joints: 25,
                },
                &mut observations,
            );
        }
        observations
    }

    /// A step may refuse a stand-in, which then says nothing of that step and the later ones.
    fn dry_run(&self, stand_in: StandIn, observations: &mut [Vec<Observation>]) {
        for seed in 0..SEEDS {
            let Ok(Some(mut sample)) = self.blank_sample(stand_in) else {
                return;
            };
            for (number, checked) in self.steps.iter().enumerate() {
                let before = sample.clone();
                let mut context = StepContext::new(Seed::from(seed), number, self.mode);
                if catching_panics(|| checked.step.apply(&mut sample, &mut context)).is_err() {
                    break;
                }
                let frames = sample
                    .frame_fields()
                    .map(|(slot, frames)| (slot.name.clone(), FramesType::of(frames)));
                observations[number].push(Observation {
                    renders: sample.has_more_passes_than(&before),
                    frames: frames.collect(),
                });
            }
        }
    }

    fn blank_sample(&self, stand_in: StandIn) -> Result<Option<Sample>> {
        let kind = self.input_options.kind;
        let meta = Record::from("").timestamp(1.0, 0.0).meta;
        let mut pose = Pose::from(Keypoints::zeros(
            [1, stand_in.frame_count, stand_in.joints],
            Channels::XyScore,
        )?);
        pose.frame_size = Some(stand_in.size);
        let skeletons = Field::Skeletons(pose.into());
        let (frame_count, layout) = match kind {
            InputKind::Audio => return Ok(None),
            InputKind::Pose => return Ok(Some(Sample::new(KEYPOINT, skeletons, None, meta))),
            InputKind::Image => (1, Layout::hwc()),
            InputKind::Video | InputKind::Flow | InputKind::VideoAndPose => {
                (stand_in.frame_count, Layout::thwc())
            }
        };
        let is_flow = kind == InputKind::Flow;
        let blank = Blank {
            frame_count,
            size: stand_in.size,
            channels: if is_flow { 2 } else { 3 },
        };
        let mut frames = Frames::encoded(&Encoded::new(Box::new(blank)), layout);
        frames.is_flow = is_flow;
        let mut sample = Sample::new(
            &self.input_options.main_key,
            Field::Frames(frames),
            None,
            meta,
        );
        if kind == InputKind::VideoAndPose {
            sample.fields.insert(KEYPOINT, skeletons);
        }
        Ok(Some(sample))
    }
}

/// Grey frames, for steps that edit pixels themselves.
struct Blank {
    frame_count: usize,
    size: Size,
    channels: usize,
}

impl FrameSource for Blank {
    fn frame_count(&self) -> usize {
        self.frame_count
    }

    fn size(&self) -> Size {
        self.size
    }

    fn channels(&self) -> usize {
        self.channels
    }

    fn dtype(&self) -> DType {
        DType::U8
    }

    fn visit(&mut self, indices: &[usize], _: DecodeHint, visit: &mut Visitor) -> Result<()> {
        let values = vec![128; self.channels * self.size.area()];
        let grid = Grid {
            values: &values,
            row_stride: self.size.width,
            channels: self.channels,
            plane_stride: Some(self.size.area()),
            missing: 0,
        };
        let frame = StoredFrame {
            picture: Picture::Bytes(grid),
            size: self.size,
            orientation: Orientation::default(),
        };
        indices.iter().try_for_each(|&index| visit(index, &frame))
    }
}
