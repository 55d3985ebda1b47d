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
    pub(crate) stage: Stage,
    pub(crate) scale: ValueScale,
    pub(crate) is_flow: bool,
    /// Whether the values must be rendered as u8 before they are blended again.
    pub(crate) needs_clamping: bool,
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
        if let (1, Some(len), _) | (2, _, Some(len)) = (dimension, &mut self.frames, &mut self.joints) {
            *len *= count;
        }
    }
}

/// How far a field has come. Steps must keep to this order.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Stage {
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

impl FieldType {
    /// Its type and shape, with letters for lengths that are not known. Labels have none.
    pub fn describe(&self) -> Option<String> {
        let known = |len: Option<usize>, letter: &str| len.map_or(letter.to_owned(), |len| len.to_string());
        let (dtype, dims): (_, Vec<String>) = match self {
            Self::Label => return None,
            Self::Tensor(None) => return Some("tensor".to_owned()),
            Self::Tensor(Some(shape)) => (DType::F32, shape.iter().map(|&len| known(len, "F")).collect()),
            Self::Audio(_) => (DType::F32, vec!["T".to_owned(), "F".to_owned()]),
            Self::Frames(frames) => {
                let dim = |axes: &Vec<Axis>| {
                    let (letters, extent) = (["R", "P", "K", "T", "C", "H", "W"], frames.extent);
                    let factors = axes
                        .iter()
                        .filter(|&&axis| extent[axis] != Some(1))
                        .map(|&axis| known(extent[axis], letters[axis as usize]));
                    known(extent.product(axes), &factors.collect::<Vec<_>>().join("·"))
                };
                (frames.dtype, frames.layout.dims().iter().map(dim).collect())
            }
            Self::Skeletons(own) => {
                let (frames, joints, channels) =
                    (known(own.frames, "T"), known(own.joints, "V"), "C".to_owned());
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
    pub(crate) fn decoded(count: Option<usize>, channels: Option<usize>, layout: Layout) -> Self {
        let extent = PerAxis([Some(1), Some(1), Some(1), count, channels, None, None]);
        Self {
            dtype: DType::U8,
            extent,
            layout,
            stage: Stage::Whole,
            scale: ValueScale::Levels,
            is_flow: false,
            needs_clamping: false,
        }
    }

    pub(crate) fn of(frames: &super::Frames) -> Self {
        let scale = if frames.dtype() == DType::U8 { ValueScale::Levels } else { ValueScale::Unknown };
        Self {
            dtype: frames.dtype(),
            extent: PerAxis(frames.lens().0.map(Some)),
            layout: frames.layout.clone(),
            stage: Stage::Whole,
            scale,
            is_flow: false,
            needs_clamping: false,
        }
    }
}
