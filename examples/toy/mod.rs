//! A stick figure that acts, as skeletons and as videos. The assets and the toy data sets come from it.
#![allow(dead_code, reason = "each example uses a part")]

pub mod data;
pub mod figure;
pub mod files;
pub mod scene;
