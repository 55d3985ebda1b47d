use super::{Convention, Interpolation};
use crate::geometry::Filter;
use crate::transform::prelude::*;

step! {
    /// Cuts a square at a named place, and resizes it.
    ///
    /// ```
    /// use clipwick::candle::{DType, Device, Tensor};
    /// use clipwick::Clip;
    /// use clipwick::transform::{AutoResizedCrop, CropMode};
    ///
    /// let frames = Tensor::zeros((8, 120, 160, 3), DType::U8, &Device::Cpu)?;
    /// let step = AutoResizedCrop::new(64).scale(0.6..=1.0).crop_mode(CropMode::Tl);
    /// let clip = Clip::thwc(&frames)?.seed(7).apply(&step)?;
    /// assert_eq!(clip.to_tensor()?.dims(), [8, 64, 64, 3]);
    /// # Ok::<(), clipwick::Error>(())
    /// ```
    AutoResizedCrop(
        /// The size after resizing: a side, or `[height, width]`.
        size: Size,
    ) {
        /// Bounds on the square's side, as a share of the frame's short side. Above 1, zeros pad it.
        scale: [f64; 2] = [0.08, 1.0],
        /// Where the square is, unless the sample has a `crop_mode` of its own.
        crop_mode: CropMode = CropMode::Cc,
        /// How values between pixels are found.
        interpolation: Interpolation = Interpolation::Bilinear,
        /// Whether to smooth when shrinking.
        antialias: bool = true,
    }
}

/// A place in the frame: centre, top or bottom, and then centre, left or right.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CropMode {
    /// The centre.
    Cc,
    /// The middle of the left edge.
    Cl,
    /// The middle of the right edge.
    Cr,
    /// The top left corner.
    Tl,
    /// The top right corner.
    Tr,
    /// The bottom left corner.
    Bl,
    /// The bottom right corner.
    Br,
}

impl AutoResizedCrop {
    fn filter(&self) -> Filter {
        Convention::Torchvision.filter(self.interpolation, Some(self.antialias))
    }
}

impl Step for AutoResizedCrop {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        check_positive_bounds("scale", self.scale)?;
        outline.draws_if(self.scale[0] < self.scale[1]);
        outline.set_size(Some(self.size))
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        use CropMode::*;
        let frame = sample.size()?;
        let share = uniform(context.generator(), self.scale);
        let side = (frame.short_side() as f64 * share) as usize;
        ensure!(
            side > 0,
            bad_sample,
            "a share of {share} of a frame of {frame} holds no pixel"
        );
        let size = Size::from(side).checked()?;
        let is_blank = sample.meta.get("crop_mode").is_some_and(|mode| mode == "");
        let mode = if is_blank {
            None
        } else {
            sample.meta_as("crop_mode")?
        }
        .unwrap_or(self.crop_mode);

        let height = frame.height as isize;
        let width = frame.width as isize;
        let side = side as isize;
        let top = match mode {
            Cc | Cl | Cr => height / 2 - side / 2,
            Tl | Tr => 0,
            Bl | Br => height - side,
        };
        let left = match mode {
            Cc => width / 2 - side / 2,
            Cl | Tl | Bl => 0,
            Cr | Tr | Br => width - side,
        };
        sample.crop(Rect { top, left, size })?;
        sample.resize(self.size, self.filter())
    }
}
