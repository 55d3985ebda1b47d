use super::{Convention, Interpolation, RandomResizedCrop};
use crate::sample::Field;
use crate::transform::prelude::*;

step! {
    /// Like RandomResizedCrop, but draws again until the crop overlaps the sample's first box.
    RandomResizedBoxCrop(
        /// The size after resizing: a side, or `[height, width]`.
        size: Size,
    ) {
        /// Bounds on the area, as a share of the frame's.
        scale: [f64; 2] = [0.08, 1.0],
        /// Bounds on the width over the height.
        ratio: [f64; 2] = [3.0 / 4.0, 4.0 / 3.0],
        /// How values between pixels are found.
        interpolation: Interpolation = Interpolation::Bilinear,
        /// How many crops to draw at most. If none overlaps enough, the last is kept.
        max_trial: usize = 1,
        /// The share of the crop's area that must lie in the box.
        minimum_bbox_interlap: f64 = 0.0,
    }
}

impl RandomResizedBoxCrop {
    fn plain(&self) -> RandomResizedCrop {
        RandomResizedCrop::new(self.size)
            .scale(self.scale)
            .ratio(self.ratio)
            .interpolation(self.interpolation)
            .convention(Convention::Pillow)
    }
}

impl Step for RandomResizedBoxCrop {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        ensure!(
            (1..=10_000).contains(&self.max_trial),
            config,
            "`max_trial` must be from 1 to 10000"
        );
        ensure!(
            (0.0..=1.0).contains(&self.minimum_bbox_interlap),
            config,
            "`minimum_bbox_interlap` is a share from 0 to 1"
        );
        self.plain().check(outline)
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        let first_box = sample.fields.iter().find_map(|(_, field)| match field {
            Field::Boxes(own) if own.are_true => own.boxes.first().copied(),
            _ => None,
        });
        let overlaps = |crop: &Rect| {
            first_box.is_none_or(|[left, top, right, bottom]| {
                let shared = |start: isize, len: usize, low: f32, high: f32| {
                    (high.min((start + len as isize) as f32) - low.max(start as f32)).max(0.0)
                };
                let area = shared(crop.left, crop.size.width, left, right)
                    * shared(crop.top, crop.size.height, top, bottom);
                f64::from(area) >= crop.size.area() as f64 * self.minimum_bbox_interlap
            })
        };
        let plain = self.plain();
        let frame = sample.size()?;
        let mut draw = || plain.draw(frame, context.generator());
        let crop = std::iter::repeat_with(&mut draw)
            .take(self.max_trial - 1)
            .find(overlaps)
            .unwrap_or_else(draw);
        sample.crop(crop)?;
        sample.resize(
            self.size,
            Convention::Pillow.filter(self.interpolation, None),
        )
    }
}
