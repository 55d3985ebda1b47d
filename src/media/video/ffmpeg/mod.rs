//! Owning wrappers around FFmpeg. No pointer leaves this folder.

mod decoder;
mod demuxer;
#[cfg(feature = "image")]
mod encoder;
mod frame;
mod parser;

use std::ffi::{CStr, c_char};

pub(super) use decoder::{Decoder, Skip};
pub(super) use demuxer::{Demuxer, Landmark, is_discarded};
#[cfg(feature = "image")]
pub(super) use encoder::{Encoder, EncoderSettings, Sound};
pub(super) use frame::{Converter, Frame};
pub(super) use parser::Parser;

/// Silences FFmpeg's log, for the whole process. Whatever matters comes back as an error.
fn silence_log() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| ffmpeg_next::log::set_level(ffmpeg_next::log::Level::Quiet));
}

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
