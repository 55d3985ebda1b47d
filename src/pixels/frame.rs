//! Rendering a stored picture as the upright frame that steps see.

use super::{Picture, Placement, Recipe, Resampler, ValueMap, Values};
use crate::geometry::{Filter, Orientation, Size, TapTables};

/// A picture with what it takes to show it upright.
#[derive(Clone, Copy)]
pub(crate) struct StoredFrame<'a> {
    pub picture: Picture<'a>,
    pub size: Size,
    pub orientation: Orientation,
}

/// Tap tables for upright frames of one size, and their form for the frames as they are stored.
pub(crate) struct FrameTaps<'a> {
    taps: &'a TapTables,
    upright: Size,
    adapted: Option<Adapted>,
}

/// Tap tables for frames that are stored in one size and orientation.
struct Adapted {
    size: Size,
    orientation: Orientation,
    taps: TapTables,
}

impl<'a> FrameTaps<'a> {
    pub fn new(taps: &'a TapTables, upright: Size) -> Self {
        Self {
            taps,
            upright,
            adapted: None,
        }
    }

    /// The tables with the frame's mirroring in front, and a resize if the frame has another size.
    fn adapt(&mut self, size: Size, orientation: Orientation) -> &TapTables {
        if size == self.upright && orientation == Orientation::default() {
            return self.taps;
        }
        self.adapted
            .take_if(|adapted| adapted.size != size || adapted.orientation != orientation);
        let adapted = self.adapted.get_or_insert_with(|| {
            let turned = orientation.upright(size);
            let taps =
                TapTables::mirror(turned, orientation.mirror_rows, orientation.mirror_columns)
                    .then(&TapTables::resize(
                        turned,
                        self.upright,
                        Filter::BilinearAntialiased,
                    ))
                    .then(self.taps);
            Adapted {
                size,
                orientation,
                taps,
            }
        });
        &adapted.taps
    }
}

impl Resampler {
    /// Renders the upright `frame` through `taps` into its place in `out`.
    pub fn render_frame(
        &mut self,
        frame: &StoredFrame,
        taps: &mut FrameTaps,
        values: &ValueMap,
        out: &mut Values,
        mut place: Placement,
    ) {
        let taps = taps.adapt(frame.size, frame.orientation);
        let mut recipe = Recipe {
            rows: &taps.rows,
            columns: &taps.columns,
            values,
        };
        if frame.orientation.transposed {
            std::mem::swap(&mut recipe.rows, &mut recipe.columns);
            std::mem::swap(&mut place.row_stride, &mut place.column_stride);
        }
        self.render(&frame.picture, recipe, out, place);
    }
}
