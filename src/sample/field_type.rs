//! What is known of each kind of field before any file is opened.

use candle_core::DType;

use super::GraphFormat;
use super::layout::{Axis, Extent, Layout, PerAxis};
use crate::geometry::Size;

#[derive(Clone, Debug)]
pub(crate) enum FieldType {
    Frames(FramesType),
    Skeletons(SkeletonsType),
    /// With the number of clips, once a sampler has run.
    Audio(Option<usize>),
    Label,
    /// Boxes or their labels, which only some records have.
    Boxes,
    /// A tensor that is a fact about the sample, and does not show it.
    Metadata,
    /// With its shape, as far as that is known.
    Tensor(Option<Vec<Option<usize>>>),
}

/// What is known of a field of frames.
#[derive(Clone, Debug)]
pub struct FramesType {
    /// The type of the values.
    pub dtype: DType,
    pub(crate) extent: Extent,
    pub(crate) layout: Layout,
    pub(crate) progress: Progress,
    pub(crate) scale: ValueScale,
    pub(crate) is_flow: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct SkeletonsType {
    /// Set once a sampler has run.
    pub clips: Option<usize>,
    pub frames: Option<usize>,
    pub joints: Option<usize>,
    pub size: Option<Size>,
    pub format: Option<GraphFormat>,
}

impl SkeletonsType {
    /// Notes that `count` streams are joined along a dimension of `[M, T, V, C]`.
    pub fn multiply(&mut self, dimension: usize, count: usize) {
        let len = match dimension {
            1 => &mut self.frames,
            2 => &mut self.joints,
            _ => return,
        };
        *len = len.map(|len| len * count);
    }
}

/// How far a field has come. Steps must keep to this order.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Progress {
    Whole,
    Sampled,
    Edited,
    Formatted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ValueScale {
    /// 0 to 255.
    Levels,
    /// 0 to 1.
    Unit,
    Unknown,
}

impl super::Slotted for FieldType {
    fn is_frames(&self) -> bool {
        matches!(self, Self::Frames(_))
    }

    fn is_vacant(&self) -> bool {
        matches!(self, Self::Boxes)
    }
}

impl FieldType {
    /// Its type and shape, with letters for lengths that are not known. Labels have none.
    pub fn describe(&self) -> Option<String> {
        let known =
            |len: Option<usize>, letter: &str| len.map_or(letter.to_owned(), |len| len.to_string());
        let (dtype, dims): (_, Vec<String>) = match self {
            Self::Label | Self::Boxes => return None,
            Self::Tensor(None) | Self::Metadata => return Some("tensor".to_owned()),
            Self::Tensor(Some(shape)) => (
                DType::F32,
                shape.iter().map(|&len| known(len, "F")).collect(),
            ),
            Self::Audio(_) => (DType::F32, vec!["T".to_owned(), "F".to_owned()]),
            Self::Frames(frames) => {
                let dim = |axes: &Vec<Axis>| {
                    let letters = ["R", "P", "K", "T", "C", "H", "W"];
                    let extent = frames.extent;
                    let factors = axes
                        .iter()
                        .filter(|&&axis| extent[axis] != Some(1))
                        .map(|&axis| known(extent[axis], letters[axis as usize]));
                    known(extent.product(axes), &factors.collect::<Vec<_>>().join("·"))
                };
                (frames.dtype, frames.layout.dims().iter().map(dim).collect())
            }
            Self::Skeletons(own) => {
                let frames = known(own.frames, "T");
                let joints = known(own.joints, "V");
                let channels = "C".to_owned();
                let clips = own.clips.unwrap_or(1);
                let dims = match own.format {
                    None => vec!["M".to_owned(), frames, joints, channels],
                    Some(format) if format.channels_first => {
                        vec![channels, frames, joints, format.people.to_string()]
                    }
                    Some(format) => vec![
                        clips.to_string(),
                        format.people.to_string(),
                        known(own.frames.map(|all| all / clips), "T"),
                        joints,
                        channels,
                    ],
                };
                (DType::F32, dims)
            }
        };
        Some(format!("{} [{}]", dtype.as_str(), dims.join(", ")))
    }
}

impl FramesType {
    /// Values in each pixel, if that is known.
    pub fn channels(&self) -> Option<usize> {
        self.extent[Axis::Channel]
    }

    /// Says how many channels the step gives, or `None` if that depends on the sample.
    pub fn set_channels(&mut self, channels: Option<usize>) {
        self.extent[Axis::Channel] = channels;
    }

    /// Frames in each clip, if that is known.
    pub fn clip_len(&self) -> Option<usize> {
        self.extent[Axis::Time]
    }

    /// Says how many frames the step leaves in each clip, or `None` if that depends on the sample.
    pub fn set_clip_len(&mut self, clip_len: Option<usize>) {
        self.extent[Axis::Time] = clip_len;
    }

    /// Whether frames of the type `actual` are as this says. A record may bring its own proposals.
    pub(crate) fn admits(&self, actual: &Self) -> bool {
        let mut promised = self.extent;
        promised[Axis::Proposal] = None;
        let lens_agree = promised
            .0
            .iter()
            .zip(actual.extent.0)
            .all(|(len, actual)| len.is_none() || *len == actual);
        lens_agree && self.dtype == actual.dtype && self.layout == actual.layout
    }

    /// Puts right whatever all of the `seen` types contradict, and forgets what only some of them do.
    pub(crate) fn correct(&mut self, seen: &[&Self]) {
        let Some(first) = seen.first() else { return };
        self.dtype = first.dtype;
        for (axis, len) in self.extent.0.iter_mut().enumerate() {
            let observed = first.extent.0[axis];
            if len.is_some() {
                *len =
                    observed.filter(|_| seen.iter().all(|other| other.extent.0[axis] == observed));
            }
        }
    }

    pub(crate) fn decoded(count: Option<usize>, channels: Option<usize>, layout: Layout) -> Self {
        let extent = PerAxis([Some(1), Some(1), Some(1), count, channels, None, None]);
        Self {
            dtype: DType::U8,
            extent,
            layout,
            progress: Progress::Whole,
            scale: ValueScale::Levels,
            is_flow: false,
        }
    }

    pub(crate) fn of(frames: &super::Frames) -> Self {
        let scale = if frames.dtype() == DType::U8 {
            ValueScale::Levels
        } else {
            ValueScale::Unknown
        };
        Self {
            dtype: frames.dtype(),
            extent: PerAxis(frames.lens().0.map(Some)),
            layout: frames.layout.clone(),
            progress: Progress::Whole,
            scale,
            is_flow: false,
        }
    }
}
