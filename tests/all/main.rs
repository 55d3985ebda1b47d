//! The tests that use clipwick from outside. They are one program, since linking candle is slow.

#[cfg(feature = "video")]
mod cache;
#[cfg(all(feature = "cli", feature = "video", feature = "image"))]
mod command;
mod config;
mod damage;
mod datasets;
mod device;
mod device_threads;
mod dialects;
#[cfg(feature = "image")]
mod image;
mod labels;
mod lists;
mod loader;
#[cfg(all(feature = "cli", feature = "video", feature = "image"))]
mod outputs;
#[cfg(all(feature = "cli", feature = "video", feature = "image"))]
mod pack;
#[cfg(all(feature = "cli", feature = "video", feature = "image"))]
mod pack_safety;
mod pose;
mod resume;
mod steps;
mod support;
#[cfg(all(feature = "cli", feature = "video", feature = "image"))]
mod trace;
#[cfg(feature = "video")]
mod video;
mod written_lists;
