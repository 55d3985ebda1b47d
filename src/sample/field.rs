use candle_core::{DType, Tensor};

use super::{Audio, DeviceSkeletons, Frames, Label, PixelBoxes, Skeletons, Slotted};
use crate::error::Result;
use crate::pixels::Values;

/// One named part of a sample.
#[derive(Clone, Debug)]
pub(crate) enum Field {
    Frames(Frames),
    Skeletons(Skeletons),
    DeviceSkeletons(DeviceSkeletons),
    Boxes(PixelBoxes),
    /// What each true box shows.
    BoxLabels(Tensor),
    /// Holds the place of boxes that the record does not have.
    NoBoxes,
    Audio(Audio),
    /// Present even in unlabelled data, so that one pipeline serves both.
    Label(Option<Label>),
    Tensor {
        tensor: Tensor,
        /// Whether the first dimension counts views.
        has_views: bool,
    },
}

impl Slotted for Field {
    fn is_frames(&self) -> bool {
        matches!(self, Self::Frames(_))
    }

    fn is_vacant(&self) -> bool {
        matches!(self, Self::NoBoxes)
    }
}

impl Field {
    pub fn is_per_box(&self) -> bool {
        matches!(self, Self::Boxes(_) | Self::BoxLabels(_))
    }

    pub fn equals(&self, other: &Self) -> Result<bool> {
        if let (Self::Frames(one), Self::Frames(other)) = (self, other) {
            return one.equals(other);
        }
        match (self.to_tensor()?, other.to_tensor()?) {
            (Some(one), Some(other)) => are_equal(&one, &other),
            (one, other) => Ok(one.is_none() && other.is_none()),
        }
    }

    pub fn has_views(&self) -> bool {
        match self {
            Self::Frames(frames) => frames.layout.has_views,
            Self::Tensor { has_views, .. } => *has_views,
            Self::Skeletons(skeletons) => skeletons
                .format
                .is_some_and(|format| !format.channels_first),
            _ => false,
        }
    }

    /// The field's values, unless it is a label or boxes that the record does not have.
    pub fn to_tensor(&self) -> Result<Option<Tensor>> {
        match self {
            Self::Frames(frames) => frames.to_tensor().map(Some),
            Self::Boxes(boxes) => boxes.to_tensor().map(Some),
            Self::BoxLabels(tensor) => Ok(Some(tensor.clone())),
            Self::NoBoxes => Ok(None),
            Self::Audio(audio) => Ok(Some(audio.features.clone())),
            Self::Label(label) => label.as_ref().map(Label::to_tensor).transpose(),
            Self::Skeletons(skeletons) => skeletons.to_tensor().map(Some),
            Self::Tensor { tensor, .. } | Self::DeviceSkeletons(DeviceSkeletons { tensor, .. }) => {
                Ok(Some(tensor.clone()))
            }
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

pub(super) fn are_equal(one: &Tensor, other: &Tensor) -> Result<bool> {
    let bits = |tensor: &Tensor| -> Result<Vec<u32>> {
        let values = tensor.to_dtype(DType::F32)?.flatten_all()?.to_vec1()?;
        Ok(values.into_iter().map(f32::to_bits).collect())
    };
    Ok(one.dims() == other.dims() && bits(one)? == bits(other)?)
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
        self.dtype()
    }

    fn write(&self, out: &mut Values) -> Result<()> {
        self.render_into(out)
    }
}
