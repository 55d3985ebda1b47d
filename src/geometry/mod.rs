//! Sizes, rectangles, tap tables and their product. Pure arithmetic.

mod filter;
mod size;
mod tap_tables;
mod taps;

pub use filter::Filter;
pub use size::{Rect, Sides, Size};
pub(crate) use tap_tables::{Orientation, TapTables};
pub use taps::PadMode;
pub(crate) use taps::Taps;
