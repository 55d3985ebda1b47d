//! The NAL units of H.264 and HEVC, and how packets and headers hold them.

use super::super::ffmpeg::Codec;
use super::start_code_units;

/// What precedes each unit in a packet.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Framing {
    /// As in MPEG-TS.
    StartCodes,
    /// Its length in this many bytes, as in MP4.
    Lengths(usize),
}

/// The units of a packet.
pub(super) struct Units<'a> {
    pub all: Vec<&'a [u8]>,
    /// Whether the last one is shorter than its length says.
    pub is_cut: bool,
}

impl Framing {
    pub fn of(codec: Codec, extradata: &[u8]) -> Self {
        match (
            extradata,
            extradata.get(if codec == Codec::H264 { 4 } else { 21 }),
        ) {
            ([0, 0, 0 | 1, ..], _) | (_, None) => Self::StartCodes,
            (_, Some(byte)) => Self::Lengths(usize::from(byte & 3) + 1),
        }
    }

    pub fn split(self, mut data: &[u8]) -> Units<'_> {
        let mut units = Units {
            all: Vec::new(),
            is_cut: false,
        };
        let Self::Lengths(width) = self else {
            units
                .all
                .extend(start_code_units(data).map(|unit| &data[unit.start + 3..unit.end]));
            return units;
        };
        while data.len() > width {
            let (prefix, rest) = data.split_at(width);
            let len = prefix
                .iter()
                .fold(0, |len, &byte| len << 8 | usize::from(byte));
            let (unit, after) = rest.split_at(len.min(rest.len()));
            data = after;
            units.is_cut = unit.len() < len;
            if !unit.is_empty() {
                units.all.push(unit);
            }
        }
        units
    }

    pub fn append(self, unit: &[u8], packet: &mut Vec<u8>) {
        match self {
            Self::StartCodes => packet.extend([0, 0, 0, 1]),
            Self::Lengths(width) => packet.extend(&(unit.len() as u64).to_be_bytes()[8 - width..]),
        }
        packet.extend(unit);
    }
}

/// The units in a container's header: an `avcC` or `hvcC` record (ISO 14496-15), or plain start codes.
pub(super) fn header_units(codec: Codec, extradata: &[u8]) -> Vec<&[u8]> {
    if Framing::of(codec, extradata) == Framing::StartCodes {
        return Framing::StartCodes.split(extradata).all;
    }
    let mut units = Vec::new();
    // A record that is cut short still has the units before the cut.
    _ = if codec == Codec::H264 {
        read_avcc(extradata, &mut units)
    } else {
        read_hvcc(extradata, &mut units)
    };
    units
}

fn read_avcc<'a>(record: &'a [u8], units: &mut Vec<&'a [u8]>) -> Option<()> {
    let mut rest = record.get(5..)?;
    let sequence_sets = rest.split_off_first()? & 31;
    read_array(&mut rest, sequence_sets.into(), units)?;
    let picture_sets = *rest.split_off_first()?;
    read_array(&mut rest, picture_sets.into(), units)
}

fn read_hvcc<'a>(record: &'a [u8], units: &mut Vec<&'a [u8]>) -> Option<()> {
    let mut rest = record.get(22..)?;
    for _ in 0..*rest.split_off_first()? {
        rest.split_off_first()?; // the units' type
        let count = read_u16(&mut rest)?;
        read_array(&mut rest, count, units)?;
    }
    Some(())
}

fn read_array<'a>(rest: &mut &'a [u8], count: usize, units: &mut Vec<&'a [u8]>) -> Option<()> {
    for _ in 0..count {
        let len = read_u16(rest)?;
        units.push(rest.split_off(..len)?);
    }
    Some(())
}

fn read_u16(rest: &mut &[u8]) -> Option<usize> {
    Some(u16::from_be_bytes(*rest.split_off(..2)?.first_chunk()?).into())
}

/// Up to `limit` bytes of a unit, without those that were put in to avoid start codes.
pub(super) fn unescaped(unit: &[u8], limit: usize) -> Vec<u8> {
    let unit = &unit[..limit.min(unit.len())];
    let mut bytes = Vec::with_capacity(unit.len());
    let mut from = 0;
    for zeros in memchr::memmem::find_iter(unit, &[0, 0, 3]) {
        bytes.extend(&unit[from..zeros + 2]);
        from = zeros + 3;
    }
    bytes.extend(&unit[from..]);
    bytes
}

pub(super) enum Unit<'a> {
    Slice(Slice),
    /// A video, sequence or picture parameter set.
    ParameterSet,
    /// The messages of an SEI unit.
    Messages(&'a [u8]),
    /// HEVC's end of a sequence.
    End,
    /// HEVC's broken link, at which a decoder drops pictures.
    BrokenLink,
    Other,
}

pub(super) struct Slice {
    pub starts_picture: bool,
    pub is_idr: bool,
    /// Whether its type alone makes it a place to start decoding.
    pub is_entry: bool,
    pub is_disposable: bool,
    pub layer: u8,
}

pub(super) fn classify(codec: Codec, unit: &[u8]) -> Option<Unit<'_>> {
    if codec == Codec::H264 {
        h264_unit(unit)
    } else {
        hevc_unit(unit)
    }
}

pub(super) fn is_slice(codec: Codec, unit: &[u8]) -> bool {
    matches!(classify(codec, unit), Some(Unit::Slice(_)))
}

/// H.264, table 7-1.
fn h264_unit(unit: &[u8]) -> Option<Unit<'_>> {
    let (header, body) = unit.split_first()?;
    Some(match header & 31 {
        kind @ (1 | 2 | 5) => Unit::Slice(Slice {
            starts_picture: body.first()? & 0x80 != 0,
            is_idr: kind == 5,
            is_entry: kind == 5,
            is_disposable: header & 0x60 == 0,
            layer: 0,
        }),
        6 => Unit::Messages(body),
        7 | 8 => Unit::ParameterSet,
        _ => Unit::Other,
    })
}

/// H.265, table 7-1.
fn hevc_unit(unit: &[u8]) -> Option<Unit<'_>> {
    let ([first, second], body) = unit.split_first_chunk()?;
    let is_base_layer = first & 1 == 0 && second >> 3 == 0;
    Some(match first >> 1 & 63 {
        _ if !is_base_layer => Unit::Other,
        kind @ (0..=9 | 19..=21) => Unit::Slice(Slice {
            starts_picture: body.first()? & 0x80 != 0,
            is_idr: matches!(kind, 19 | 20),
            is_entry: kind >= 19,
            is_disposable: kind <= 8 && kind % 2 == 0,
            layer: second & 7,
        }),
        16..=18 => Unit::BrokenLink,
        32..=34 => Unit::ParameterSet,
        36 | 37 => Unit::End,
        39 => Unit::Messages(body),
        _ => Unit::Other,
    })
}
