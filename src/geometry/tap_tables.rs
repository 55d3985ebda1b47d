use super::{Filter, PadMode, Rect, Size, Taps};

/// A chain of crops, pads, flips and resizes, as one tap table for each axis.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TapTables {
    pub rows: Taps,
    pub columns: Taps,
}

impl TapTables {
    pub fn whole(size: Size) -> Self {
        Self {
            rows: Taps::identity(size.height),
            columns: Taps::identity(size.width),
        }
    }

    pub fn window(frame: Size, rect: Rect, outside: PadMode) -> Self {
        Self {
            rows: Taps::window(frame.height, rect.top, rect.size.height, outside),
            columns: Taps::window(frame.width, rect.left, rect.size.width, outside),
        }
    }

    pub fn resize(from: Size, to: Size, filter: Filter) -> Self {
        Self {
            rows: filter.taps(from.height, to.height),
            columns: filter.taps(from.width, to.width),
        }
    }

    pub fn mirror(size: Size, rows: bool, columns: bool) -> Self {
        let axis = |len, mirrored| {
            if mirrored {
                Taps::reversed(len)
            } else {
                Taps::identity(len)
            }
        };
        Self {
            rows: axis(size.height, rows),
            columns: axis(size.width, columns),
        }
    }

    /// The tables that do this one and then `next`.
    pub fn then(&self, next: &Self) -> Self {
        Self {
            rows: self.rows.then(&next.rows),
            columns: self.columns.then(&next.columns),
        }
    }

    pub fn size(&self) -> Size {
        Size::new(self.rows.len(), self.columns.len())
    }
}

/// How stored pixels are turned upright: first the axes swap, then each may be mirrored.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Orientation {
    pub transposed: bool,
    pub mirror_rows: bool,
    pub mirror_columns: bool,
}

impl Orientation {
    /// Where a part of an upright frame of `size` lies among the stored pixels.
    pub fn stored(self, rect: Rect, size: Size) -> Rect {
        let start = |start: isize, len: usize, side: usize, mirrored: bool| {
            if mirrored {
                (side - len) as isize - start
            } else {
                start
            }
        };
        let top = start(rect.top, rect.size.height, size.height, self.mirror_rows);
        let left = start(rect.left, rect.size.width, size.width, self.mirror_columns);
        if self.transposed {
            Rect {
                top: left,
                left: top,
                size: rect.size.transposed(),
            }
        } else {
            Rect {
                top,
                left,
                size: rect.size,
            }
        }
    }

    pub fn upright(self, stored: Size) -> Size {
        if self.transposed {
            stored.transposed()
        } else {
            stored
        }
    }
}
