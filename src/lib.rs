//! Video, image and skeleton files to batches of [candle](candle_core) tensors, for training
//! action-recognition models.
//!
//! A [`Dataset`] lists the samples, a [`Pipeline`] of steps turns each into tensors, and a [`Loader`] makes
//! batches of them on several threads.
//!
//! ```
//! # #[cfg(feature = "video")] {
//! use clipwick::transform::*;
//! use clipwick::{Dataset, Loader, Pipeline};
//!
//! let pipeline = Pipeline::builder()
//!     .then(SampleFrames::new(16).interval(4))
//!     .then(VideoToTensor)
//!     .then(AutoResizedCrop::new(112))
//!     .then(FormatShape::NCTHW)
//!     .build()?;
//! let loader = Loader::builder(Dataset::from_list("assets/list.txt")?, pipeline).batch_size(3).shuffle(42).build()?;
//! for batch in loader.epoch(0) {
//!     assert_eq!(batch?.inputs().dims(), [3, 3, 16, 112, 112]);
//! }
//! # }
//! # Ok::<(), clipwick::Error>(())
//! ```
//!
//! | To | Start with | In the [manual] |
//! |---|---|---|
//! | Train | [`Loader`] | [Training](manual::training), [GPU](manual::gpu) |
//! | Use a config file or a preset | [`Config`] | [Configs](manual::configs) |
//! | List your data | [`Dataset`], [`Record`], [`Records`] | [Data sets](manual::datasets) |
//! | Choose steps, or apply them to a tensor | [`transform`], [`Clip`] | [Steps](manual::steps) |
//! | Write a step | [`transform::Step`] | [Architecture](manual::architecture) |
//! | Read frames, by number or by time | [`Video`] | [Videos and images](manual::media) |
//! | Run a model along a long video | [`Windows`] | |
//! | Read poses | [`PoseFile`], [`JointLayout`] | [Skeletons](manual::skeletons) |
//! | Read from storage of your own | [`ByteSource`] | |
//! | Handle bad files | [`Error`], [`inspect::check`] | [Bad input](manual::bad_input) |
//! | Go faster | [`Cache`], [`pack()`] | [Caching](manual::caching), [Packing](manual::packing), [Performance](manual::performance) |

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
    AvaOptions, Dataset, LabelMap, ListFormat, ListOptions, Numbering, Records, check_writable,
    write_list,
};
pub use device::{Recycler, open_device};
pub use error::{Error, Result};
pub use geometry::{Filter, PadMode, Rect, Size};
pub use loader::{
    Batch, Collate, Epoch, Loader, LoaderBuilder, LoaderState, Mix, Mixing, OnBadSample,
    SampleInfo, Shard, Statistics,
};
#[cfg(feature = "image")]
pub use media::Image;
#[cfg(feature = "video")]
pub use media::{ColourTags, Video, VideoInfo, forward_ffmpeg_log};
pub use media::{
    Coordinates, ImageOptions, Pose, PoseFile, PoseOptions, VideoOptions, save_tensors,
};
#[cfg(all(feature = "video", feature = "image"))]
pub use pack::{PackOptions, Packed, Tradeoff, pack};
pub use pipeline::{Clip, Output, Pipeline, PipelineBuilder, Window, Windows};
pub use place::Place;
pub use random::{Generator, Seed, Sharing};
pub use sample::{
    Boxes, Frames, FramesType, Input, InputKind, Label, Meta, Mode, Outline, Record, Sample,
};
pub use skeleton::{Channels, JointLayout, Keypoints, Partition};
pub use storage::{
    ByteSource, Identity, Origin, check_output, remove_unfinished_files, write_atomically,
};

/// The manual, with a page for each subject. Start with [`training`](manual::training).
#[cfg(all(doc, feature = "video", feature = "image"))]
pub mod manual {
    include!(concat!(env!("OUT_DIR"), "/manual.rs"));
}

/// The README, so that its code runs with the tests.
#[cfg(all(doctest, feature = "video", feature = "image"))]
#[doc = include_str!("../README.md")]
struct Readme;
