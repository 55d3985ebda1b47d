//! The tests that use clipwick from outside. They are one program, since linking candle is slow.

#[cfg(feature = "cli")]
mod command;
mod config;
mod lists;
mod loader;
mod pose;
mod steps;
mod support;
#[cfg(feature = "video")]
mod video;
