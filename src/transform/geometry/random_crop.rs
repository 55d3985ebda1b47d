use super::Convention;
use super::cropping::{at_random_place, check_fits};
use crate::geometry::PadMode;
use crate::limits::MAX_SIDE;
use crate::transform::Numbers;
use crate::transform::prelude::*;

step! {
    /// Cuts out a rectangle at a random place, after any padding.
    RandomCrop(
        /// A side, or `[height, width]`.
        size: Size,
    ) {
        /// Pixels to add first: on every side, `[left and right, top and bottom]`, or `[left, top, right, bottom]`.
        padding: Option<Padding> = None,
        /// If the frame is too small, add what is missing on both sides.
        pad_if_needed: bool = false,
        /// The value of `constant` padding: one, or one for each channel.
        fill: Numbers = Numbers::One(0.0),
        /// What the padding holds.
        padding_mode: PadMode = PadMode::Constant,
        /// `mmaction2` never draws the last place along an axis.
        convention: Convention = Convention::Torchvision,
    }
}

/// Pixels to add around a frame.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a whole number, or a list of 2 or 4")]
pub enum Padding {
    /// On every side.
    All(usize),
    /// Left and right, then top and bottom.
    Axes([usize; 2]),
    /// Left, top, right and bottom.
    Sides([usize; 4]),
}

impl RandomCrop {
    fn margins(&self) -> [usize; 4] {
        match self.padding.unwrap_or(Padding::All(0)) {
            Padding::All(all) => [all; 4],
            Padding::Axes([across, down]) => [across, down, across, down],
            Padding::Sides(sides) => sides,
        }
    }

    /// Each padding in turn, as a window on the frame before it.
    fn pads(&self, frame: Size) -> Result<[Rect; 2]> {
        let around = |frame: Size, [left, top, right, bottom]: [usize; 4]| Rect {
            top: -(top as isize),
            left: -(left as isize),
            size: Size::new(top + frame.height + bottom, left + frame.width + right),
        };
        let first = around(frame, self.margins());
        let missing = |crop: usize, have: usize| {
            if self.pad_if_needed {
                crop.saturating_sub(have)
            } else {
                0
            }
        };
        let across = missing(self.size.width, first.size.width);
        let down = missing(self.size.height, first.size.height);
        let second = around(first.size, [across, down, across, down]);
        check_fits(self.size, second.size).map(|()| [first, second])
    }
}

impl Step for RandomCrop {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        self.size.checked()?;
        ensure!(
            self.margins().iter().all(|&margin| margin <= MAX_SIDE),
            config,
            "`padding` is past the limit of {MAX_SIDE}"
        );
        let pads = outline.size()?.map(|frame| self.pads(frame)).transpose()?;
        outline.draws_if(pads.is_none_or(|[_, padded]| padded.size != self.size));
        outline.set_size(Some(self.size))
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        for pad in self.pads(sample.size()?)? {
            if pad.size != sample.size()? {
                sample.window(pad, self.padding_mode, self.fill.as_slice())?;
            }
        }
        let mut frame = sample.size()?;
        if self.convention == Convention::Mmaction2 {
            frame = Size::new(
                self.size.height.max(frame.height - 1),
                self.size.width.max(frame.width - 1),
            );
        }
        sample.crop(at_random_place(self.size, frame, context.generator()))
    }
}
