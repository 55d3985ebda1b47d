//! Owning wrappers around FFmpeg. None of its pointers or types leaves this folder.

#[cfg(feature = "image")]
mod canvas;
mod codec;
mod converter;
mod decoder;
mod demuxer;
#[cfg(feature = "image")]
mod encoder;
mod faults;
mod frame;
mod log;
mod opening;
mod packet;
mod parser;
mod time_base;

use std::ffi::{CStr, c_char};

#[cfg(feature = "image")]
pub(super) use canvas::{Canvas, PixelFormat};
pub(super) use codec::Codec;
pub(super) use converter::Converter;
pub(super) use decoder::{Decoder, Skip};
pub(super) use demuxer::{Anchor, Demuxer, SeekPoint, TableEntry, orientation_of};
#[cfg(feature = "image")]
pub(super) use encoder::{Encoder, EncoderSettings, Sound};
pub(super) use faults::is_damage;
pub(super) use frame::Frame;
pub use log::forward_ffmpeg_log;
pub(super) use packet::Packet;
pub(super) use parser::Parser;
pub(super) use time_base::TimeBase;

/// Those of libavformat and libavcodec, as they are loaded.
pub(super) fn library_versions() -> [u32; 2] {
    [
        ffmpeg_next::format::version(),
        ffmpeg_next::codec::version(),
    ]
}

/// # Safety
/// `name` is null or a C string.
unsafe fn text(name: *const c_char) -> String {
    if name.is_null() {
        return "unknown".to_owned();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(name) }
        .to_string_lossy()
        .into_owned()
}

/// # Safety
/// `data` is null or points to `len` bytes that outlive `'a`.
unsafe fn bytes<'a>(data: *const u8, len: usize) -> &'a [u8] {
    if data.is_null() {
        &[]
    } else {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(data, len) }
    }
}
