//! Owning wrappers around FFmpeg. No pointer leaves this folder.

mod converter;
mod decoder;
mod demuxer;
#[cfg(feature = "image")]
mod encoder;
mod frame;
mod log;
mod opening;
mod parser;

use std::ffi::{CStr, c_char};

pub(super) use converter::Converter;
pub(super) use decoder::{Decoder, Skip};
pub(super) use demuxer::{Demuxer, Landmark, is_discarded};
#[cfg(feature = "image")]
pub(super) use encoder::{Encoder, EncoderSettings, Sound};
pub(super) use frame::Frame;
pub(super) use parser::Parser;

/// # Safety
/// `name` is null or a C string.
unsafe fn text(name: *const c_char) -> String {
    if name.is_null() {
        return "unknown".to_owned();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned()
}

/// # Safety
/// `data` is null or points to `len` bytes that outlive `'a`.
unsafe fn bytes<'a>(data: *const u8, len: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if data.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(data, len) } }
}
