//! What each packet holds, from its headers alone.
//!
//! Containers lie about key frames, frame counts and order, so the index asks the bitstream.
//! Anything out of the ordinary is only reported: the file is then indexed by decoding it.

mod av1;
mod b_pictures;
mod fields;
mod frame_num;
mod h26x;
mod mpeg2;
mod mpeg4;
mod nal;
mod parameter_sets;
mod sei;
mod vpx;
mod zeros;

use std::ops::Range;
use std::sync::Arc;

pub(super) use h26x::ends_sequence;
pub(super) use parameter_sets::SetsInForce;
use serde::{Deserialize, Serialize};
pub(super) use zeros::{Zeros, zeros_in};

use super::ffmpeg::{Codec, Demuxer, Packet};
use crate::error::Result;
use crate::geometry::{Orientation, Size};

/// One coded picture.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Coded {
    /// Its bytes, if it shares a packet with another picture.
    pub bytes: Option<Range<usize>>,
    /// Whether decoding can start here.
    pub is_entry: bool,
    /// Whether it is only a reference, and gives no frame.
    pub is_hidden: bool,
    /// Whether it completes the frame of the packet before it. It is hidden too.
    pub is_second_field: bool,
    /// Whether it is known to refer to nothing before its key frame, even if it is shown first.
    pub needs_no_earlier_gop: bool,
    pub is_bidirectional: bool,
    /// Whether nothing in its own temporal layer or below refers to it.
    pub is_disposable: bool,
    pub layer: u8,
    /// Sorts pictures for display, where the codec reorders them.
    pub order: Option<i64>,
    /// Whether a reference picture is missing just before it.
    pub follows_loss: bool,
}

/// What the first bytes of a packet show.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Head {
    /// Decoding can start here.
    Entry,
    /// Likewise, but the stream's count of pictures runs on through it.
    OpenEntry,
    NoEntry,
    /// Its first bytes cannot tell which frames there are around it.
    Irregular,
}

/// Reads the packets of one stream, in order from any key frame.
pub(super) struct Inspector {
    syntax: Syntax,
    /// Whether a packet broke the rule that each picture gives one frame.
    pub saw_irregularity: bool,
}

enum Syntax {
    H26x(Box<h26x::Reader>),
    Mpeg2(mpeg2::Reader),
    Mpeg4(mpeg4::Reader),
    Vp8,
    Vp9,
    Av1,
    IntraOnly,
}

impl Inspector {
    /// An inspector, if the codec is one that it knows.
    pub fn of(demuxer: &Demuxer) -> Result<Option<Self>> {
        let extradata = &demuxer.extradata;
        let syntax = match demuxer.codec() {
            codec @ (Codec::H264 | Codec::Hevc) => {
                Syntax::H26x(h26x::Reader::new(codec, extradata)?.into())
            }
            Codec::Mpeg2 => Syntax::Mpeg2(mpeg2::Reader::default()),
            Codec::Mpeg4 => Syntax::Mpeg4(mpeg4::Reader::new(extradata)),
            Codec::Vp8 => Syntax::Vp8,
            Codec::Vp9 => Syntax::Vp9,
            Codec::Av1 => Syntax::Av1,
            Codec::IntraOnly => Syntax::IntraOnly,
            Codec::Other => return Ok(None),
        };
        Ok(Some(Self {
            syntax,
            saw_irregularity: false,
        }))
    }

    pub fn is_intra_only(&self) -> bool {
        matches!(self.syntax, Syntax::IntraOnly)
    }

    /// Whether the end of a sequence makes a decoder drop pictures around the next open entry.
    pub fn has_sequence_ends(&self) -> bool {
        self.h26x()
            .is_some_and(|reader| reader.codec == Codec::Hevc)
    }

    /// The pictures in a packet. One that cannot be understood counts as one plain picture.
    pub fn inspect(&mut self, packet: &Packet, extradata: &Arc<[u8]>) -> Result<Vec<Coded>> {
        let data = packet.data();
        let pictures = match &mut self.syntax {
            Syntax::H26x(reader) => {
                reader.use_header(extradata)?;
                match reader.inspect(packet) {
                    // Its order may count from a picture that is lost.
                    pictures if reader.follows_loss => {
                        self.saw_irregularity = true;
                        let picture = pictures
                            .and_then(|mut pictures| pictures.pop())
                            .unwrap_or_default();
                        Some(vec![Coded {
                            follows_loss: true,
                            order: None,
                            ..picture
                        }])
                    }
                    pictures => pictures,
                }
            }
            Syntax::Mpeg2(reader) => reader.inspect(data).map(|picture| vec![picture]),
            Syntax::Mpeg4(reader) => reader.inspect(data),
            Syntax::Vp8 => vpx::vp8(data).map(|picture| vec![picture]),
            Syntax::Vp9 => vpx::vp9(data).map(|picture| vec![picture]),
            Syntax::Av1 => Some(vec![Coded {
                is_entry: av1::head(data) == Some(Head::Entry),
                ..Coded::default()
            }]),
            Syntax::IntraOnly => Some(vec![Coded {
                is_entry: true,
                ..Coded::default()
            }]),
        };
        self.saw_irregularity |= pictures.is_none();
        Ok(pictures.unwrap_or_else(|| vec![Coded::default()]))
    }

    /// Notes that the next packet does not follow the latest one.
    pub fn restart(&mut self) {
        if let Syntax::H26x(reader) = &mut self.syntax {
            reader.restart();
        }
    }

    /// Reads the first bytes of a packet, and any setup in them. `None` if they do not reach the picture.
    pub fn head(&mut self, bytes: &[u8]) -> Option<Head> {
        let is_entry = match &mut self.syntax {
            Syntax::H26x(reader) => return reader.head(bytes),
            // Any picture may change the matrices, so only all of them tell which are entries.
            Syntax::Mpeg2(_) => return Some(Head::Irregular),
            Syntax::Mpeg4(reader) => return reader.head(bytes),
            Syntax::Av1 => return av1::head(bytes),
            Syntax::Vp8 => vpx::vp8(bytes)?.is_entry,
            Syntax::Vp9 => vpx::vp9_frame(bytes)?.is_entry,
            Syntax::IntraOnly => true,
        };
        Some(if is_entry { Head::Entry } else { Head::NoEntry })
    }

    /// Whether an open entry carries on from the packet before it, by the first bytes of each.
    pub fn continues(&mut self, entry: &[u8], before: &[u8]) -> Result<bool> {
        match &mut self.syntax {
            Syntax::H26x(reader) => reader.continues(entry, before),
            _ => Ok(true),
        }
    }

    /// Whether a decoder would keep the last picture to itself if the stream ended here.
    /// See "Note: packed B-frames".
    pub fn withholds_last_picture(&self) -> bool {
        matches!(&self.syntax, Syntax::Mpeg4(reader) if reader.owes_placeholder)
    }

    /// Whether the latest picture is a field that lacks its other half.
    pub fn is_within_frame(&self) -> bool {
        self.h26x()
            .is_some_and(|reader| reader.fields.is_within_frame())
    }

    /// Whether packets carry a setup that differs from the header's.
    pub fn has_setup_in_band(&self) -> bool {
        self.h26x().is_some_and(|reader| reader.has_setup_in_band)
    }

    /// Notes that packets which it will not see carry such a setup.
    pub fn expect_setup_in_band(&mut self) {
        if let Syntax::H26x(reader) = &mut self.syntax {
            reader.has_setup_in_band = true;
        }
    }

    /// The sets that are in force after the latest packet. See "Note: parameter sets".
    pub fn parameter_sets(&self) -> Option<SetsInForce> {
        Some(self.h26x()?.sets.in_force())
    }

    /// The first picture's size, if the decoder needs nothing else from the first packet.
    pub fn first_size(&self) -> Option<Size> {
        self.h26x()?.first_size
    }

    /// How the stream itself says that its first picture is to be shown.
    pub fn orientation(&self) -> Option<Orientation> {
        self.h26x()?.orientation
    }

    fn h26x(&self) -> Option<&h26x::Reader> {
        match &self.syntax {
            Syntax::H26x(reader) => Some(reader),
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

    /// An unsigned Exp-Golomb code. A signed one has the same length.
    fn golomb(&mut self) -> Option<u32> {
        let mut zeros = 0;
        while !self.flag()? {
            zeros += 1;
        }
        Some(1u32.checked_shl(zeros)? - 1 + self.number(zeros)?)
    }

    fn golomb_below(&mut self, limit: u32) -> Option<u32> {
        self.golomb().filter(|&value| value < limit)
    }

    fn skip_golombs(&mut self, count: u32) -> Option<()> {
        for _ in 0..count {
            self.golomb()?;
        }
        Some(())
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
