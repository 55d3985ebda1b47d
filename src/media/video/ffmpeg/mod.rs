//! Owning wrappers around FFmpeg. No pointer leaves this folder.

mod converter;
mod decoder;
mod demuxer;
#[cfg(feature = "image")]
mod encoder;
mod faults;
mod frame;
mod log;
mod opening;
mod parser;

use std::ffi::{CStr, c_char};

pub(super) use converter::Converter;
pub(super) use decoder::{Decoder, Skip};
pub(super) use demuxer::{Demuxer, Landmark, TableEntry, is_discarded, orientation_of, positive};
#[cfg(feature = "image")]
pub(super) use encoder::{Encoder, EncoderSettings, Sound, blank_frame};
pub(super) use faults::is_damage;
pub(super) use frame::Frame;
pub(super) use parser::Parser;

/// A packet with a copy of these bytes.
pub(super) fn packet_of(bytes: &[u8]) -> crate::Result<ffmpeg_next::Packet> {
    let mut packet = ffmpeg_next::Packet::new(bytes.len());
    let room = packet.data_mut().filter(|room| room.len() == bytes.len());
    room.ok_or_else(faults::out_of_memory)?.copy_from_slice(bytes);
    Ok(packet)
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
