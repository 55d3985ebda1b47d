use crate::transform::Numbers;
use crate::transform::prelude::*;

step! {
    /// Crops to the box around all keypoints of the sample. Frames are cropped too, and padded with zeros.
    PoseCompact() {
        /// How much larger than the keypoints' own box, as a share of it.
        padding: f32 = 0.25,
        /// Do nothing if the keypoints span fewer pixels than this either way.
        threshold: f32 = 10.0,
        /// Grow the box until its height over its width is this, or between these two.
        hw_ratio: Option<Numbers> = None,
        /// Let the box reach outside the picture.
        allow_imgpad: bool = true,
    }
}

impl PoseCompact {
    fn ratios(&self) -> Result<Option<[f32; 2]>> {
        match self.hw_ratio.as_ref().map(Numbers::as_slice) {
            None => Ok(None),
            Some(&[both]) if both > 0.0 => Ok(Some([both, both])),
            Some(&[low, high]) if low > 0.0 && high > 0.0 => Ok(Some([low, high])),
            Some(_) => bail!(config, "`hw_ratio` must be one number or two, above 0"),
        }
    }
}

impl Step for PoseCompact {
    describe!(for Pose);

    fn check(&self, outline: &mut Outline) -> Result<()> {
        ensure!(self.padding >= 0.0, config, "`padding` cannot be below 0");
        self.ratios()?;
        outline.require_keypoints()?;
        outline.set_size(None)
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let keypoints = sample.skeletons_mut()?.pixels_mut()?;
        let ranges = [0, 1].map(|axis| keypoints.range(axis, |joint| joint[axis] != 0.0));
        if ranges.iter().any(|[low, high]| high - low < self.threshold) {
            return Ok(());
        }
        let [mut half_width, mut half_height] =
            ranges.map(|[low, high]| (high - low) / 2.0 * (1.0 + self.padding));
        if let Some([low, high]) = self.ratios()? {
            half_height = half_height.max(low * half_width);
            half_width = half_width.max(high.recip() * half_height);
        }
        let frame = if self.allow_imgpad {
            None
        } else {
            Some(sample.size()?)
        };
        let span = |[low, high]: [f32; 2], half: f32, limit: Option<usize>| {
            let [start, end] = [(high + low) / 2.0 - half, (high + low) / 2.0 + half]
                .map(|edge| edge as i32 as isize);
            let (start, end) = limit.map_or((start, end), |limit| {
                (start.max(0), end.min(limit as isize))
            });
            (start, (end - start).max(0) as usize)
        };
        let (left, width) = span(ranges[0], half_width, frame.map(|frame| frame.width));
        let (top, height) = span(ranges[1], half_height, frame.map(|frame| frame.height));
        sample.crop_sparing_missing_joints(Rect {
            top,
            left,
            size: Size::new(height, width),
        })
    }
}
