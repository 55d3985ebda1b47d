//! What the crops share.

use crate::geometry::{PadMode, TapTables};
use crate::sample::layout::Axis;
use crate::transform::prelude::*;

/// Places for a crop, as (across, down) in quarters of the margin: the corners and the centre, and
/// then eight more between them.
pub(super) const FIXED_PLACES: [(usize, usize); 13] = [
    (0, 0),
    (4, 0),
    (0, 4),
    (4, 4),
    (2, 2),
    (0, 2),
    (4, 2),
    (2, 4),
    (2, 0),
    (1, 1),
    (3, 1),
    (1, 3),
    (3, 3),
];

pub(super) fn at_fixed_place(crop: Size, frame: Size, (across, down): (usize, usize)) -> Rect {
    Rect::new(
        (frame.height - crop.height) / 4 * down,
        (frame.width - crop.width) / 4 * across,
        crop,
    )
}

/// Any place in the frame, each as likely as the others.
pub(super) fn at_random_place(crop: Size, frame: Size, generator: &mut Generator) -> Rect {
    let top = below(generator, frame.height - crop.height + 1);
    Rect::new(top, below(generator, frame.width - crop.width + 1), crop)
}

pub(super) fn check_fits(crop: Size, frame: Size) -> Result<()> {
    let hint = match frame.holds(crop.transposed()) {
        true => {
            "; it would with its sides swapped (a size is height, width in native configs and width, height in MMAction2's)"
        }
        false => "",
    };
    ensure!(
        frame.holds(crop),
        bad_sample,
        "a crop of {crop} does not fit in a frame of {frame}{hint}"
    );
    Ok(())
}

/// Notes that each frame becomes `count` crops of `size`.
pub(super) fn outline_crops(outline: &mut Outline, count: usize, size: Size) -> Result<()> {
    outline.set_size(Some(size))?;
    let frames = outline.frames()?;
    frames.extent[Axis::Crop] = frames.extent[Axis::Crop].map(|crops| crops.saturating_mul(count));
    frames.layout = frames.layout.clone().with_crops();
    Ok(())
}

pub(super) fn taps_of(rect: Rect, frame: Size) -> TapTables {
    TapTables::window(frame, rect, PadMode::Constant)
}
