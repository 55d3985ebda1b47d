//! H.264 and HEVC: NAL unit headers here, and the picture order count from FFmpeg's parser.

use std::sync::Arc;

use super::super::ffmpeg::{Codec, Packet, Parser};
use super::fields::{FieldPairs, Part};
use super::frame_num::FrameNumbers;
use super::nal::{self, Framing, Unit};
use super::parameter_sets::ParameterSets;
use super::{Coded, Head, sei};
use crate::error::Result;
use crate::geometry::{Orientation, Size};

/// Whether the last bytes of an MP4's packet hold the end of an HEVC sequence or bitstream.
pub fn ends_sequence(tail: &[u8]) -> bool {
    tail.windows(4)
        .any(|unit| matches!(unit, [0, 2, 0x48 | 0x4A, 1]))
}

pub(super) struct Reader {
    pub codec: Codec,
    framing: Framing,
    parser: Parser,
    pub sets: ParameterSets,
    numbers: FrameNumbers,
    pub fields: FieldPairs,
    /// Picture order counts start again at each IDR picture.
    idr_count: i64,
    is_first: bool,
    /// Whether an HEVC sequence has ended since the latest picture.
    has_ended: bool,
    pub has_setup_in_band: bool,
    /// Whether a reference picture is missing just before the latest packet.
    pub follows_loss: bool,
    pub first_size: Option<Size>,
    /// What the packets up to the first key frame say.
    pub orientation: Option<Orientation>,
    has_passed_key_frame: bool,
}

impl Reader {
    pub fn new(codec: Codec, extradata: &Arc<[u8]>) -> Result<Self> {
        let sets = ParameterSets::of_header(codec, extradata);
        let mut numbers = FrameNumbers::default();
        if codec == Codec::H264 {
            for unit in sets.units() {
                numbers.add_parameter_set(unit);
            }
        }
        Ok(Self {
            codec,
            framing: Framing::of(codec, extradata),
            parser: Parser::new(codec, extradata)?,
            sets,
            numbers,
            fields: FieldPairs::default(),
            idr_count: 0,
            is_first: true,
            has_ended: false,
            has_setup_in_band: false,
            follows_loss: false,
            first_size: None,
            orientation: None,
            has_passed_key_frame: false,
        })
    }

    /// Takes up the container's header, if it has switched to another.
    pub fn use_header(&mut self, extradata: &Arc<[u8]>) -> Result<()> {
        if self.sets.extradata != *extradata {
            let Self {
                framing,
                parser,
                sets,
                numbers,
                ..
            } = Self::new(self.codec, extradata)?;
            self.framing = framing;
            self.parser = parser;
            self.sets = sets;
            self.numbers = numbers;
        }
        Ok(())
    }

    pub fn restart(&mut self) {
        self.numbers.restart();
        self.fields = FieldPairs::default();
        self.has_ended = false;
    }

    /// The packet's picture, if it has one. Two fields in one packet count as one picture.
    pub fn inspect(&mut self, packet: &Packet) -> Option<Vec<Coded>> {
        self.follows_loss = false;
        let units = self.framing.split(packet.data());
        if units.is_cut {
            return None;
        }
        // Some muxers give messages or filler a packet of their own. No picture depends on it.
        let is_aside =
            |unit: &&[u8]| matches!(unit.first().map(|header| header & 31), Some(6 | 9..=12));
        let has_only_asides =
            self.codec == Codec::H264 && !units.all.is_empty() && units.all.iter().all(is_aside);
        if has_only_asides && !self.is_first {
            return Some(Vec::new());
        }
        let mut picture = Coded {
            is_disposable: true,
            ..Coded::default()
        };
        let mut parts = Vec::new();
        let mut recovers = false;
        let mut is_splice = false;
        for unit in units.all {
            match nal::classify(self.codec, unit)? {
                Unit::Slice(slice) => {
                    if slice.starts_picture {
                        self.idr_count += i64::from(slice.is_idr);
                        self.follows_loss |=
                            self.codec == Codec::H264 && self.numbers.follows_loss(unit);
                        parts.push(self.fields.add(self.numbers.field));
                    }
                    is_splice |= std::mem::take(&mut self.has_ended) && !slice.is_idr;
                    if let [Part::Frame | Part::FirstField] = parts[..] {
                        picture.is_entry = slice.is_entry || recovers;
                    }
                    picture.is_disposable &= slice.is_disposable;
                    picture.layer = slice.layer;
                }
                Unit::ParameterSet => self.add_parameter_set(unit),
                Unit::Messages(messages) => {
                    recovers |= self.recovers(messages);
                    if !self.has_passed_key_frame {
                        self.orientation = self.orientation.or_else(|| sei::orientation(messages));
                    }
                }
                Unit::End => self.has_ended = true,
                Unit::BrokenLink => is_splice = true,
                Unit::Other => {}
            }
        }
        self.has_passed_key_frame |= picture.is_entry;
        let headers = self.parser.parse(packet)?;
        let is_one_frame = match parts[..] {
            [Part::Frame] => !headers.is_field || self.codec != Codec::H264,
            [Part::FirstField] | [Part::SecondField] | [Part::FirstField, Part::SecondField] => {
                true
            }
            _ => false,
        };
        picture.is_second_field = parts == [Part::SecondField];
        picture.is_hidden = picture.is_second_field;
        // Which pictures a decoder drops around a splice is its own affair.
        if !is_one_frame || is_splice {
            return None;
        }
        // FFmpeg decodes 4:4:4 from old x264 correctly only once it has seen the first packet's version note.
        if std::mem::take(&mut self.is_first) && !headers.is_444 {
            self.first_size = Some(headers.size);
        }
        picture.is_bidirectional = headers.is_bidirectional;
        picture.order = Some((self.idr_count << 32) + i64::from(headers.order));
        Some(vec![picture])
    }

    pub fn head(&mut self, bytes: &[u8]) -> Option<Head> {
        let units = self.framing.split(bytes).all;
        let mut recovers = false;
        let mut follows_end = false;
        for (at, unit) in units.iter().enumerate() {
            let is_whole = at + 1 < units.len();
            match nal::classify(self.codec, unit)? {
                Unit::Slice(slice) if slice.is_idr => return Some(Head::Entry),
                Unit::Slice(_) if follows_end => return Some(Head::Irregular),
                Unit::Slice(slice) if slice.is_entry || recovers => return Some(Head::OpenEntry),
                Unit::Slice(_) => return Some(Head::NoEntry),
                Unit::BrokenLink => return Some(Head::Irregular),
                Unit::ParameterSet if is_whole => self.add_parameter_set(unit),
                Unit::Messages(messages) => recovers |= self.recovers(messages),
                Unit::End => follows_end = true,
                _ => {}
            }
        }
        None
    }

    /// Whether an open key frame carries on from the packet before it, by the first bytes of each.
    pub fn continues(&mut self, key: &[u8], before: &[u8]) -> Result<bool> {
        let first_slice = |head| {
            self.framing
                .split(head)
                .all
                .into_iter()
                .find(|unit| nal::is_slice(self.codec, unit))
        };
        let (Some(key), Some(before)) = (first_slice(key), first_slice(before)) else {
            return Ok(true);
        };
        if self.codec == Codec::H264 {
            self.numbers.restart();
            self.numbers.follows_loss(before);
            return Ok(!self.numbers.follows_loss(key));
        }
        // A slice holds only the low bits of its order. The parser takes the rest from the key frame.
        let key_order = self.order_of(key)?;
        Ok(self.order_of(before)? < key_order)
    }

    fn order_of(&mut self, slice: &[u8]) -> Result<Option<i32>> {
        let mut bytes = Vec::new();
        if self.has_setup_in_band {
            for unit in self.sets.units() {
                self.framing.append(unit, &mut bytes);
            }
        }
        self.framing
            .append(&slice[..slice.len().min(32)], &mut bytes);
        Ok(self
            .parser
            .parse(&Packet::copy_of(&bytes)?)
            .map(|headers| headers.order))
    }

    fn recovers(&self, messages: &[u8]) -> bool {
        self.codec == Codec::H264 && sei::has_instant_recovery(messages)
    }

    fn add_parameter_set(&mut self, unit: &[u8]) {
        if self.sets.add(unit) {
            self.has_setup_in_band = true;
            if self.codec == Codec::H264 {
                self.numbers.add_parameter_set(unit);
            }
        }
    }
}
