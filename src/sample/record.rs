use std::fmt;
use std::path::Path;
use std::sync::Arc;

use candle_core::Tensor;

use super::{Boxes, Label, Meta};
use crate::media::{Pose, PoseFile};
use crate::storage::Origin;

/// What a pipeline reads. It follows from the steps, unless the pipeline says otherwise.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum InputKind {
    /// One image, with no time axis.
    Image,
    /// A video, or a folder with an image for each frame.
    Video,
    /// A folder with an x and a y image of optical flow for each frame.
    Flow,
    /// Audio features.
    Audio,
    /// Keypoints.
    Pose,
    /// Keypoints, and the video that their file names for each clip.
    VideoAndPose,
}

/// One entry of a data set: an input, and what is known of it. A path converts to one.
///
/// Build records yourself when no list format fits. [`Dataset::new`](crate::Dataset::new) takes a `Vec`
/// of them, or any [`Records`](crate::Records) that makes each on demand.
///
/// ```
/// use clipwick::candle::{DType, Device, Tensor};
/// use clipwick::{Dataset, Input, Record};
///
/// let video = Record::from("assets/wave.mp4").label(3).meta("crop_mode", "tl");
/// let part_of_a_folder = Record::from("frames/match_07").frames(250, 64).label(1);
/// let in_memory = Record::new(Input::Tensor(Tensor::zeros((8, 32, 32, 3), DType::U8, &Device::Cpu)?));
///
/// let dataset = Dataset::new(vec![video, part_of_a_folder, in_memory]);
/// assert_eq!(dataset.record(1)?.meta["offset"], 250);
/// # Ok::<(), clipwick::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Record {
    /// What to read.
    pub input: Input,
    /// What it shows, if that is known.
    pub label: Option<Label>,
    /// Anything else, such as a `crop_mode` or `proposals` of its own. It also holds what
    /// [`frames`](Self::frames) and [`timestamp`](Self::timestamp) set.
    pub meta: Meta,
    /// Boxes in the picture.
    pub boxes: Option<Boxes>,
}

/// The data of a record.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Input {
    /// A file, on disk or in memory, or a folder.
    File(Origin),
    /// Decoded frames as u8 `[T, H, W, C]`, an image as u8 `[H, W, C]`, or audio features as `[T, F]`.
    Tensor(Tensor),
    /// One clip of an open pose file.
    Pose(Arc<PoseFile>, usize),
    /// Keypoints in memory.
    Keypoints(Arc<Pose>),
}

impl Record {
    /// A record with no label.
    pub fn new(input: Input) -> Self {
        Self {
            input,
            label: None,
            meta: Meta::new(),
            boxes: None,
        }
    }

    /// This record with a label.
    #[must_use]
    pub fn label(self, label: impl Into<Label>) -> Self {
        Self {
            label: Some(label.into()),
            ..self
        }
    }

    pub(crate) fn count(&self, key: &str) -> crate::Result<Option<usize>> {
        super::read_meta(&self.meta, key)
    }

    /// This record with one more fact.
    #[must_use]
    pub fn meta(mut self, key: &str, value: impl Into<serde_json::Value>) -> Self {
        self.meta.insert(key.to_owned(), value.into());
        self
    }
}

impl<T: Into<Origin>> From<T> for Record {
    fn from(origin: T) -> Self {
        Self::new(Input::File(origin.into()))
    }
}

impl Input {
    /// The file or folder, if the input is on disk.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(origin) => origin.path(),
            Self::Pose(file, _) => file.origin().path(),
            Self::Tensor(_) | Self::Keypoints(_) => None,
        }
    }
}

impl From<&Input> for crate::Place {
    fn from(input: &Input) -> Self {
        match input {
            Input::File(origin) => origin.into(),
            other => other.to_string().into(),
        }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(origin) => origin.fmt(f),
            Self::Pose(file, index) => f.write_str(&file.describe(*index)),
            Self::Keypoints(pose) => write!(f, "keypoints of {:?}", pose.keypoints.shape()),
            Self::Tensor(tensor) => write!(f, "a tensor of {:?}", tensor.dims()),
        }
    }
}
