use candle_core::Tensor;

use super::GraphFormat;
use crate::error::{Result, ensure};
use crate::skeleton::{Channels, JointLayout};

/// `[M, T, V, C]` keypoints that stay on their device, where candle operations do the work.
#[derive(Clone, Debug)]
pub(crate) struct DeviceSkeletons {
    pub tensor: Tensor,
    pub channels: Channels,
    pub clips: usize,
}

impl DeviceSkeletons {
    /// Makes each joint with a value that is not finite a missing one.
    pub fn new(tensor: &Tensor, channels: Channels) -> Result<Self> {
        let is_finite = tensor
            .abs()?
            .le(f32::MAX)?
            .min_keepdim(3)?
            .broadcast_as(tensor.shape())?;
        Ok(Self {
            tensor: is_finite.where_cond(tensor, &tensor.zeros_like()?)?,
            channels,
            clips: 1,
        })
    }

    pub fn make_bones(&mut self, layout: &JointLayout) -> Result<()> {
        let joints = self.tensor.contiguous()?;
        let device = self.tensor.device();
        let count = joints.dim(2)?;
        ensure!(
            count == layout.joints(),
            bad_sample,
            "{layout} has {} joints, but the keypoints have {count}",
            layout.joints()
        );
        let parents = joints.index_select(
            &Tensor::from_iter(layout.parents().iter().map(|&parent| parent as u32), device)?,
            2,
        )?;
        self.channels = self.channels.or(layout.third_channel());
        self.tensor = (&joints - &parents)?;
        if self.channels == Channels::XyScore {
            let scores = ((joints.narrow(3, 2, 1)? + parents.narrow(3, 2, 1)?)? * 0.5)?;
            self.tensor = Tensor::cat(&[self.tensor.narrow(3, 0, 2)?, scores], 3)?;
        }
        Ok(())
    }

    pub fn formatted(&self, format: GraphFormat) -> Result<Tensor> {
        let (people, frames, joints, channels) = self.tensor.dims4()?;
        let sources = Tensor::from_iter(
            format
                .sources(people)
                .into_iter()
                .map(|person| person as u32),
            self.tensor.device(),
        )?;
        let placed = self
            .tensor
            .pad_with_zeros(0, 0, 1)?
            .contiguous()?
            .index_select(&sources, 0)?;
        Ok(match format.channels_first {
            true => placed.permute((3, 1, 2, 0))?,
            false => placed
                .reshape((
                    format.people,
                    self.clips,
                    frames / self.clips,
                    joints,
                    channels,
                ))?
                .transpose(0, 1)?,
        }
        .contiguous()?)
    }
}
