//! Sizes, rectangles, tap tables and their product. Pure arithmetic.

mod filter;
mod size;
mod taps;
mod view;

pub use filter::Filter;
pub use size::{Rect, Sides, Size};
pub use taps::PadMode;
pub(crate) use taps::Taps;
pub(crate) use view::{Orientation, View};
