//! Keypoints, joint layouts, graphs and heatmaps. Pure arithmetic.

mod alignment;
mod features;
mod graph;
mod heatmap;
mod keypoints;
mod layout;

pub(crate) use alignment::{Alignment, Matrix};
pub use graph::Partition;
pub(crate) use heatmap::Painter;
pub use keypoints::{Channels, Keypoints};
pub use layout::JointLayout;
