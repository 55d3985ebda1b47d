use crate::sample::Progress;
use crate::sample::layout::Axis::*;
use crate::sample::layout::{Extent, FRAME_AXES, Layout, PerAxis};
use crate::transform::prelude::*;

step! {
    /// Gives the frames the dimensions that a model takes.
    ///
    /// ```
    /// use clipwick::candle::{DType, Device, Tensor};
    /// use clipwick::{Clip, transform::FormatShape};
    ///
    /// let frames = Tensor::zeros((8, 24, 32, 3), DType::U8, &Device::Cpu)?;
    /// let two_clips = Clip::thwc(&frames)?.clips(2, 4)?;
    /// assert_eq!(two_clips.clone().apply(&FormatShape::NCTHW)?.to_tensor()?.dims(), [2, 3, 4, 24, 32]);
    /// assert_eq!(two_clips.apply(&FormatShape::NCHW)?.to_tensor()?.dims(), [8, 3, 24, 32]);
    /// # Ok::<(), clipwick::Error>(())
    /// ```
    FormatShape(
        /// The dimensions.
        input_format: ShapeFormat,
    ) {
        /// Leave out the first dimension, which must have length 1.
        collapse: bool = false,
    }
}

/// The dimensions of a sample. A view is one crop of one clip, and crops vary slowest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum ShapeFormat {
    /// `[views, C, T, H, W]`.
    #[serde(alias = "NCTHW_Heatmap")]
    Ncthw,
    /// `[views · T, C, H, W]`. Optical flow is laid out as `NCHW_Flow`.
    Nchw,
    /// `[views, T · C, H, W]`.
    #[serde(rename = "NCHW_Flow")]
    NchwFlow,
    /// `[proposals, clips · T, C, H, W]`.
    Nptchw,
}

impl FormatShape {
    /// `[views, C, T, H, W]`, for 3-D networks.
    pub const NCTHW: Self = Self {
        input_format: ShapeFormat::Ncthw,
        collapse: false,
    };
    /// `[views · T, C, H, W]`, for 2-D networks.
    pub const NCHW: Self = Self {
        input_format: ShapeFormat::Nchw,
        collapse: false,
    };
    /// `[views, T · C, H, W]`, for stacked optical flow.
    pub const NCHW_FLOW: Self = Self {
        input_format: ShapeFormat::NchwFlow,
        collapse: false,
    };
    /// `[proposals, clips · T, C, H, W]`, for temporal proposals.
    pub const NPTCHW: Self = Self {
        input_format: ShapeFormat::Nptchw,
        collapse: false,
    };

    fn layout(&self, extent: &Extent, is_flow: bool) -> Result<Layout> {
        let views = &[Crop, Proposal, Clip];
        let layout = match self.input_format {
            ShapeFormat::Ncthw => {
                Layout::with_views(&[views, &[Channel], &[Time], &[Row], &[Column]])
            }
            ShapeFormat::Nchw if !is_flow => {
                Layout::with_views(&[&FRAME_AXES, &[Channel], &[Row], &[Column]])
            }
            ShapeFormat::Nchw | ShapeFormat::NchwFlow => {
                Layout::with_views(&[views, &[Time, Channel], &[Row], &[Column]])
            }
            ShapeFormat::Nptchw => {
                ensure!(
                    extent[Crop] == Some(1),
                    config,
                    "NPTCHW has no dimension for several crops"
                );
                Layout::new(&[&[Proposal], &[Clip, Time], &[Channel], &[Row], &[Column]])
            }
        };
        match extent.product(&layout.dims()[0]) {
            _ if !self.collapse => Ok(layout),
            Some(len @ 2..) => {
                bail!(
                    bad_sample,
                    "`collapse` needs a first dimension of length 1, but it has {len}"
                )
            }
            _ => Ok(layout.without_first_dim()),
        }
    }
}

impl Step for FormatShape {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        let frames = outline.unformatted_frames()?;
        frames.layout = self.layout(&frames.extent, frames.is_flow)?;
        frames.progress = Progress::Formatted;
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let frames = sample.frames_mut()?;
        frames.layout = self.layout(&PerAxis(frames.lens().0.map(Some)), frames.is_flow)?;
        Ok(())
    }
}
