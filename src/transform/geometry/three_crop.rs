use super::cropping::{check_fits, outline_crops, taps_of};
use crate::transform::prelude::*;

step! {
    /// Takes three crops along the long side: its start, its end and its middle, in that order.
    ThreeCrop(
        /// A side, or `[height, width]`. One of the two must equal the frame's.
        #[serde(alias = "crop_size")]
        size: Size,
    ) {}
}

impl ThreeCrop {
    fn check_frame(&self, frame: Size) -> Result<()> {
        check_fits(self.size, frame)?;
        let spans = self.size.height == frame.height || self.size.width == frame.width;
        ensure!(
            spans,
            bad_sample,
            "a crop of {} must span one side of the frame, of {frame}; resize first",
            self.size
        );
        Ok(())
    }
}

impl Step for ThreeCrop {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        if let Some(frame) = outline.size()? {
            self.check_frame(frame)?;
        }
        outline_crops(outline, 3, self.size)
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        let frame = sample.size()?;
        self.check_frame(frame)?;
        let middle = Rect::centred(self.size, frame);
        let crops = [0, 2, 1].map(|steps| {
            taps_of(
                Rect {
                    top: middle.top * steps,
                    left: middle.left * steps,
                    ..middle
                },
                frame,
            )
        });
        sample.frames_mut()?.multiply(&crops)
    }
}
