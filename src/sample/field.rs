use candle_core::{DType, Tensor};

use super::{Audio, DeviceSkeletons, Frames, Label, PixelBoxes, Skeletons};
use crate::device::DeviceNormalize;
use crate::error::Result;
use crate::pixels::Values;

/// One named part of a sample.
#[derive(Clone, Debug)]
pub(crate) enum Field {
    Frames(Frames),
    Skeletons(Skeletons),
    DeviceSkeletons(DeviceSkeletons),
    Boxes(PixelBoxes),
    Audio(Audio),
    /// Present even in unlabelled data, so that one pipeline serves both.
    Label(Option<Label>),
    Tensor {
        tensor: Tensor,
        /// Whether the first dimension counts views.
        has_views: bool,
    },
}

impl Field {
    pub fn has_views(&self) -> bool {
        match self {
            Self::Frames(frames) => frames.layout.has_views,
            Self::Tensor { has_views, .. } => *has_views,
            Self::Skeletons(skeletons) => skeletons.format.is_some_and(|format| !format.channels_first),
            _ => false,
        }
    }

    /// The field's values, unless it is a missing label.
    pub fn to_tensor(&self) -> Result<Option<Tensor>> {
        match self {
            Self::Frames(frames) => frames.to_tensor().map(Some),
            Self::Boxes(boxes) => boxes.to_tensor().map(Some),
            Self::Audio(audio) => Ok(Some(audio.features.clone())),
            Self::Label(label) => label.as_ref().map(Label::to_tensor).transpose(),
            Self::Skeletons(skeletons) => skeletons.to_tensor().map(Some),
            Self::Tensor { tensor, .. } | Self::DeviceSkeletons(DeviceSkeletons { tensor, .. }) => {
                Ok(Some(tensor.clone()))
            }
        }
    }

    /// If that is `wanted`, leaves frames as u8 where they fit, and gives what is left to do.
    pub fn defer_values(&mut self, wanted: bool) -> Option<DeviceNormalize> {
        match self {
            Self::Frames(frames) if wanted => frames.defer_values(),
            _ => None,
        }
    }

    /// The field, if its values are yet to be made and so can go straight into a batch.
    pub fn as_pending(&self) -> Option<&dyn Pending> {
        match self {
            Self::Frames(frames) if frames.is_on_host() => Some(frames),
            Self::Skeletons(skeletons) => Some(skeletons),
            _ => None,
        }
    }
}

/// Values that can be written into memory that the caller supplies.
pub(crate) trait Pending {
    fn shape(&self) -> Vec<usize>;

    fn dtype(&self) -> DType;

    /// Overwrites all of `out`, which has this shape and type.
    fn write(&self, out: &mut Values) -> Result<()>;
}

impl Pending for Frames {
    fn shape(&self) -> Vec<usize> {
        self.shape()
    }

    fn dtype(&self) -> DType {
        self.dtype
    }

    fn write(&self, out: &mut Values) -> Result<()> {
        self.render_into(&self.layout, out)
    }
}
