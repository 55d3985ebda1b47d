use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};
use crate::limits::{MAX_PIXELS, MAX_SIDE};

/// The size of a frame, in pixels. A number converts to a square, and a pair is (height, width).
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(from = "Sides", into = "Sides")]
pub struct Size {
    /// Rows.
    pub height: usize,
    /// Columns.
    pub width: usize,
}

impl Size {
    /// A size from its height and width, in that order.
    pub const fn new(height: usize, width: usize) -> Self {
        Self { height, width }
    }

    /// The smaller of the two sides.
    pub fn short_side(self) -> usize {
        self.height.min(self.width)
    }

    /// The larger of the two sides.
    pub fn long_side(self) -> usize {
        self.height.max(self.width)
    }

    /// Height times width.
    pub fn area(self) -> usize {
        self.height.saturating_mul(self.width)
    }

    /// Whether `other` is no taller and no wider.
    pub fn holds(self, other: Self) -> bool {
        other.height <= self.height && other.width <= self.width
    }

    /// Both sides times `factor`, with halves rounded up.
    pub(crate) fn scaled(self, factor: f64) -> Self {
        let side = |side: usize| (side as f64 * factor + 0.5) as usize;
        Self::new(side(self.height), side(self.width))
    }

    /// What x and y are multiplied by in a resize to `other`.
    pub(crate) fn factors_to(self, other: Self) -> [f32; 2] {
        [
            other.width as f64 / self.width as f64,
            other.height as f64 / self.height as f64,
        ]
        .map(|factor| factor as f32)
    }

    pub(crate) fn transposed(self) -> Self {
        Self::new(self.width, self.height)
    }

    /// This size, if it has pixels and is within the limits.
    pub(crate) fn checked(self) -> Result<Self> {
        ensure!(
            self.area() > 0,
            bad_sample,
            "a frame of {self} has no pixels"
        );
        ensure!(
            self.long_side() <= MAX_SIDE && self.area() <= MAX_PIXELS,
            bad_sample,
            "a frame of {self} is past the limit of {MAX_SIDE} pixels a side and {MAX_PIXELS} in all"
        );
        Ok(self)
    }
}

impl From<usize> for Size {
    fn from(side: usize) -> Self {
        Self::new(side, side)
    }
}

impl From<(usize, usize)> for Size {
    fn from((height, width): (usize, usize)) -> Self {
        Self::new(height, width)
    }
}

/// A number, or a pair of height and width.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a whole number, or a pair of them")]
pub enum Sides {
    /// One side.
    One(usize),
    /// One side, in a list of its own, as torchvision allows.
    Listed([usize; 1]),
    /// Height and width.
    Both(usize, usize),
}

impl From<Sides> for Size {
    fn from(sides: Sides) -> Self {
        match sides {
            Sides::One(side) | Sides::Listed([side]) => side.into(),
            Sides::Both(height, width) => Self::new(height, width),
        }
    }
}

impl From<Size> for Sides {
    fn from(size: Size) -> Self {
        Self::Both(size.height, size.width)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "height {} and width {}", self.height, self.width)
    }
}

/// A rectangle of pixels. It may reach outside the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    /// The first row.
    pub top: isize,
    /// The first column.
    pub left: isize,
    /// How many rows and columns.
    pub size: Size,
}

impl Rect {
    /// The rectangle of `size` whose corner is at (`top`, `left`).
    pub fn new(top: usize, left: usize, size: Size) -> Self {
        Self {
            top: top as isize,
            left: left as isize,
            size,
        }
    }

    /// The rectangle of `size` in the middle of a `frame` that holds it. An odd margin rounds down.
    pub(crate) fn centred(size: Size, frame: Size) -> Self {
        Self::new(
            (frame.height - size.height) / 2,
            (frame.width - size.width) / 2,
            size,
        )
    }

    /// Whether every pixel lies within a frame of the given size.
    pub fn is_inside(self, frame: Size) -> bool {
        let within =
            |start: isize, len: usize, limit: usize| start >= 0 && start as usize + len <= limit;
        within(self.top, self.size.height, frame.height)
            && within(self.left, self.size.width, frame.width)
    }
}
