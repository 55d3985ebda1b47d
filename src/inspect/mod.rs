//! Looking at data before training on it.

mod advice;
mod check;
#[cfg(feature = "image")]
mod drawing;
#[cfg(feature = "image")]
mod preview;
mod reach;

pub use advice::{label_advice, packing_advice};
pub use check::{BadSample, Report, Spread, check};
#[cfg(feature = "image")]
pub use preview::preview;
