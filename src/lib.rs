//! Video, image and skeleton files to batches of [candle](candle_core) tensors, for training
//! action-recognition models.
//!
//! | To | Start with |
//! |---|---|
//! | Train | [`Loader`], from a [`Dataset`] and a [`Pipeline`] |
//! | Use a config file | [`Config`] |
//! | Apply steps to a tensor | [`Clip`], and the steps in [`transform`] |
//! | Read frames | `Video` |
//! | Write a step | [`transform::Step`] |

#[cfg(target_endian = "big")]
compile_error!("clipwick's kernels and file formats assume a little-endian machine");

mod cache;
mod config;
mod dataset;
mod device;
mod error;
mod geometry;
pub mod inspect;
pub mod limits;
mod loader;
mod media;
#[cfg(all(feature = "video", feature = "image"))]
mod pack;
mod parallel;
mod parameters;
mod pipeline;
mod pixels;
mod place;
mod random;
mod sample;
mod skeleton;
mod storage;
pub mod transform;

pub use cache::{ByteSize, Cache};
/// The version of candle that clipwick's tensors belong to.
pub use candle_core as candle;
pub use config::{Config, ConfigOptions, Dialect, GraphcoreImageNet, Registry, Split};
pub use dataset::{
    AvaOptions, Dataset, LabelMap, ListFormat, ListOptions, Numbering, Records, check_writable, write_list,
};
pub use device::{Recycler, open_device};
pub use error::{Error, Result};
pub use geometry::{Filter, PadMode, Rect, Size};
pub use loader::{
    Batch, Collate, Epoch, Loader, LoaderBuilder, LoaderState, Mix, Mixing, OnBadSample, SampleInfo, Shard,
    Statistics,
};
#[cfg(feature = "image")]
pub use media::Image;
#[cfg(feature = "video")]
pub use media::{ColourTags, Video, VideoInfo, forward_ffmpeg_log};
pub use media::{Coordinates, ImageOptions, Pose, PoseFile, PoseOptions, VideoOptions, save_tensors};
#[cfg(all(feature = "video", feature = "image"))]
pub use pack::{PackOptions, Packed, Tradeoff, pack};
pub use pipeline::{Clip, Output, Pipeline, PipelineBuilder, Window, Windows};
pub use place::Place;
pub use random::{Generator, Seed, Sharing};
pub use sample::{Boxes, Frames, FramesType, Input, InputKind, Label, Meta, Mode, Outline, Record, Sample};
pub use skeleton::{Channels, JointLayout, Keypoints, Partition};
pub use storage::{ByteSource, Identity, Origin, check_output, remove_unfinished_files, write_atomically};

/// The manual, so that its code runs with the tests.
#[cfg(all(doctest, feature = "video", feature = "image"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/training.md")]
#[doc = include_str!("../docs/caching.md")]
#[doc = include_str!("../docs/configs.md")]
#[doc = include_str!("../docs/datasets.md")]
#[doc = include_str!("../docs/skeletons.md")]
#[doc = include_str!("../docs/media.md")]
#[doc = include_str!("../docs/gpu.md")]
struct Manual;
