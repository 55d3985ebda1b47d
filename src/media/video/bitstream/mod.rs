//! What each packet holds, from its headers alone.
//!
//! Containers lie about key frames, frame counts and order, so the index asks the bitstream.
//! Anything out of the ordinary is only reported: the file is then indexed by decoding it.

mod h26x;
mod mpeg4;
mod vpx;
mod zeros;

use std::ops::Range;
use std::sync::Arc;

use ffmpeg_next::Packet;
use ffmpeg_next::codec::Id;
pub(super) use zeros::{Zeros, zeros_in};

use crate::geometry::Size;

/// One coded picture.
#[derive(Clone, Debug, Default)]
pub(super) struct Coded {
    /// Its bytes, if it shares a packet with another picture.
    pub bytes: Option<Range<usize>>,
    /// Whether decoding can start here.
    pub is_entry: bool,
    /// Whether it is only a reference, and gives no frame.
    pub is_hidden: bool,
    pub is_bidirectional: bool,
    /// Whether nothing in its own temporal layer or below refers to it.
    pub is_disposable: bool,
    pub layer: u8,
    /// Sorts pictures for display, where the codec reorders them.
    pub order: Option<i64>,
}

/// Reads the packets of one stream, in order from any key frame.
pub(super) struct Inspector {
    codec: Codec,
    /// Whether a packet broke the rule that each picture gives one frame.
    pub saw_irregularity: bool,
}

enum Codec {
    H26x(h26x::Reader),
    Mpeg4(mpeg4::Reader),
    Vp8,
    Vp9,
    /// A packet is a temporal unit, which shows exactly one frame.
    Av1,
    IntraOnly,
}

impl Inspector {
    /// An inspector, if the codec is one that it knows.
    pub fn new(id: Id, extradata: &Arc<[u8]>) -> Option<Self> {
        let codec = match id {
            Id::H264 | Id::HEVC => Codec::H26x(h26x::Reader::new(id, extradata)),
            Id::MPEG4 => Codec::Mpeg4(mpeg4::Reader::new(extradata)),
            Id::VP8 => Codec::Vp8,
            Id::VP9 => Codec::Vp9,
            Id::AV1 => Codec::Av1,
            Id::MJPEG | Id::PRORES | Id::DNXHD | Id::DVVIDEO | Id::HUFFYUV | Id::UTVIDEO | Id::V210 => {
                Codec::IntraOnly
            }
            _ => return None,
        };
        Some(Self { codec, saw_irregularity: false })
    }

    pub fn is_intra_only(&self) -> bool {
        matches!(self.codec, Codec::IntraOnly)
    }

    /// The pictures in a packet. One that cannot be understood counts as one plain picture.
    pub fn inspect(&mut self, packet: &Packet, extradata: &Arc<[u8]>) -> Vec<Coded> {
        let data = packet.data().unwrap_or_default();
        let pictures = match &mut self.codec {
            Codec::H26x(reader) => reader.inspect(packet, extradata),
            Codec::Mpeg4(reader) => reader.inspect(data),
            Codec::Vp8 => vpx::vp8(data).map(|picture| vec![picture]),
            Codec::Vp9 => vpx::vp9(data).map(|picture| vec![picture]),
            Codec::Av1 => Some(vec![Coded { is_entry: packet.is_key(), ..Coded::default() }]),
            Codec::IntraOnly => Some(vec![Coded { is_entry: true, ..Coded::default() }]),
        };
        self.saw_irregularity |= pictures.is_none();
        pictures.unwrap_or_else(|| vec![Coded::default()])
    }

    /// Whether a decoder would keep the last picture to itself if the stream ended here.
    /// See "Note: packed B-frames".
    pub fn withholds_last_picture(&self) -> bool {
        matches!(&self.codec, Codec::Mpeg4(reader) if reader.owes_placeholder)
    }

    /// Whether packets carry a setup that differs from the header's.
    pub fn has_setup_in_band(&self) -> bool {
        matches!(&self.codec, Codec::H26x(reader) if reader.has_setup_in_band)
    }

    /// The first picture's size, if the decoder needs nothing else from the first packet.
    pub fn first_size(&self) -> Option<Size> {
        match &self.codec {
            Codec::H26x(reader) => reader.first_size,
            _ => None,
        }
    }
}

/// Big-endian bit fields. Reading past the end gives `None`.
struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    fn flag(&mut self) -> Option<bool> {
        let bit = self.bytes.get(self.position / 8)? >> (7 - self.position % 8) & 1;
        self.position += 1;
        Some(bit == 1)
    }

    fn number(&mut self, bits: u32) -> Option<u32> {
        (0..bits).try_fold(0, |value, _| Some(value << 1 | u32::from(self.flag()?)))
    }

    fn skip(&mut self, bits: usize) {
        self.position += bits;
    }
}

/// The byte ranges that each begin with the start code `00 00 01`.
fn start_code_units(data: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut starts = memchr::memmem::find_iter(data, b"\0\0\x01").peekable();
    std::iter::from_fn(move || Some(starts.next()?..starts.peek().copied().unwrap_or(data.len())))
}
