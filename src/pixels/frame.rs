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

/// A view of upright frames of one size, and its tables for the frames as they are stored.
pub(crate) struct FrameTaps<'a> {
    view: &'a TapTables,
    upright: Size,
    adapted: Option<(Size, Orientation, TapTables)>,
}

impl<'a> FrameTaps<'a> {
    pub fn new(view: &'a TapTables, upright: Size) -> Self {
        Self { view, upright, adapted: None }
    }

    /// The view with the frame's mirroring in front, and a resize if the frame has another size.
    fn adapt(&mut self, stored: Size, orientation: Orientation) -> &TapTables {
        if (stored, orientation) == (self.upright, Orientation::default()) {
            return self.view;
        }
        self.adapted.take_if(|adapted| (adapted.0, adapted.1) != (stored, orientation));
        let adapted = self.adapted.get_or_insert_with(|| {
            let turned = orientation.upright(stored);
            let view = TapTables::mirror(turned, orientation.mirror_rows, orientation.mirror_columns)
                .then(&TapTables::resize(turned, self.upright, Filter::BilinearAntialiased))
                .then(self.view);
            (stored, orientation, view)
        });
        &adapted.2
    }
}

impl Resampler {
    /// Renders a view of the upright `frame` into its place in `out`.
    pub fn render_frame(
        &mut self,
        frame: &StoredFrame,
        view: &mut FrameTaps,
        values: &ValueMap,
        out: &mut Values,
        mut place: Placement,
    ) {
        let view = view.adapt(frame.size, frame.orientation);
        let mut recipe = Recipe { rows: &view.rows, columns: &view.columns, values };
        if frame.orientation.transposed {
            std::mem::swap(&mut recipe.rows, &mut recipe.columns);
            std::mem::swap(&mut place.row_stride, &mut place.column_stride);
        }
        self.render(&frame.picture, recipe, out, place);
    }
}
