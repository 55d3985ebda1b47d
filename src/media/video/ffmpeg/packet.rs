use ffmpeg_next::ffi;
use ffmpeg_next::packet::{Flags, Ref};

use super::faults::out_of_memory;
use crate::error::Result;

/// Coded bytes, with what the container says of them.
pub struct Packet(pub(super) ffmpeg_next::Packet);

impl Packet {
    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut packet = ffmpeg_next::Packet::new(bytes.len());
        let room = packet.data_mut().filter(|room| room.len() == bytes.len());
        room.ok_or_else(out_of_memory)?.copy_from_slice(bytes);
        Ok(Self(packet))
    }

    pub fn data(&self) -> &[u8] {
        self.0.data().unwrap_or_default()
    }

    pub fn size(&self) -> usize {
        self.0.size()
    }

    /// Its place in the file, if the demuxer tells.
    pub fn position(&self) -> Option<i64> {
        Some(self.0.position() as i64).filter(|&position| position >= 0)
    }

    pub fn pts(&self) -> Option<i64> {
        self.0.pts()
    }

    pub fn dts(&self) -> Option<i64> {
        self.0.dts()
    }

    pub fn is_key(&self) -> bool {
        self.0.is_key()
    }

    pub fn is_corrupt(&self) -> bool {
        self.0.is_corrupt()
    }

    /// Whether an edit list hides its frame.
    pub fn is_discarded(&self) -> bool {
        // SAFETY: the packet is valid. `Packet::flags` leaves this flag out.
        unsafe { (*self.0.as_ptr()).flags & ffi::AV_PKT_FLAG_DISCARD != 0 }
    }

    /// Makes a decoder give its frame, even if an edit list hides it.
    pub fn unhide(&mut self) {
        self.0.set_flags(self.0.flags() & Flags::KEY);
    }
}
