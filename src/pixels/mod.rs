//! SIMD kernels on plain buffers. Nothing here knows of samples or files.

mod bands;
#[cfg_attr(not(feature = "video"), allow(dead_code))]
mod colour;
mod columns;
mod convert;
mod copy;
mod frame;
mod jitter;
mod lanes;
mod lines;
mod packing;
mod photometric;
#[cfg_attr(not(feature = "video"), allow(dead_code))]
mod picture;
mod resample;
mod rows;
mod target;
#[cfg(test)]
mod tests;
mod value_map;
mod warp;
#[cfg(target_arch = "x86_64")]
mod x86;

#[cfg(feature = "video")]
pub(crate) use colour::Encoding;
pub(crate) use colour::{ColourMatrix, HdrTransfer, ToneMap};
pub(crate) use frame::{FrameTaps, StoredFrame};
pub(crate) use jitter::Jitter;
pub(crate) use lanes::vectorised;
pub(crate) use photometric::{Baseline, Canvas, Grey};
pub(crate) use picture::Planes;
pub(crate) use picture::{Grid, Picture};
pub(crate) use resample::{Recipe, Resampler};
pub(crate) use target::{Placement, Values};
pub(crate) use value_map::{ChannelMap, ValueMap};
pub(crate) use warp::{Affine, Sampling, Warp};
