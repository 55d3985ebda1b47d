//! H.264 and HEVC: NAL unit headers here, and the picture order count from FFmpeg's parser.

use std::sync::Arc;

use ffmpeg_next::Packet;
use ffmpeg_next::codec::Id;

use super::super::ffmpeg::Parser;
use super::{Coded, start_code_units};
use crate::geometry::Size;

pub(super) struct Reader {
    id: Id,
    extradata: Arc<[u8]>,
    parser: Option<Parser>,
    /// Picture order counts start again at each IDR picture.
    idr_count: i64,
    is_first: bool,
    pub has_setup_in_band: bool,
    pub first_size: Option<Size>,
}

enum Unit {
    Slice {
        starts_picture: bool,
        is_idr: bool,
        is_entry: bool,
        is_disposable: bool,
        layer: u8,
    },
    /// A sequence or picture parameter set.
    Setup {
        is_sequence: bool,
    },
    /// The next picture decodes exactly, with nothing before it.
    RecoveryPoint,
    /// After this, a decoder may drop pictures.
    Splice,
    Other,
}

impl Reader {
    pub fn new(id: Id, extradata: &Arc<[u8]>) -> Self {
        let (extradata, parser) = (extradata.clone(), Parser::new(id, extradata));
        Self {
            id,
            extradata,
            parser,
            idr_count: 0,
            is_first: true,
            has_setup_in_band: false,
            first_size: None,
        }
    }

    pub fn inspect(&mut self, packet: &Packet, extradata: &Arc<[u8]>) -> Option<Vec<Coded>> {
        if self.extradata != *extradata {
            (self.extradata, self.parser) = (extradata.clone(), Parser::new(self.id, extradata));
        }
        let mut picture = Coded { is_disposable: true, ..Coded::default() };
        let (mut starts, mut recovers, mut has_setup) = (0, false, false);
        for unit in units(self.id, extradata, packet.data()?)? {
            match classify(self.id, unit)? {
                Unit::Slice { starts_picture, is_idr, is_entry, is_disposable, layer } => {
                    starts += usize::from(starts_picture);
                    self.idr_count += i64::from(is_idr && starts_picture);
                    picture.is_entry = is_entry || recovers;
                    picture.is_disposable &= is_disposable;
                    picture.layer = layer;
                }
                Unit::Setup { is_sequence } => {
                    let unit = &unit[..unit.iter().rposition(|&byte| byte != 0)? + 1];
                    self.has_setup_in_band |= memchr::memmem::find(extradata, unit).is_none();
                    has_setup |= is_sequence;
                }
                Unit::RecoveryPoint => recovers = true,
                Unit::Splice => return None,
                Unit::Other => {}
            }
        }
        let headers = self.parser.as_mut()?.parse(packet)?;
        if starts != 1 || (headers.is_field && self.id == Id::H264) {
            return None;
        }
        // FFmpeg decodes 4:4:4 from old x264 correctly only once it has seen the first packet's version note.
        if std::mem::take(&mut self.is_first) && !headers.is_444 {
            self.first_size = Some(headers.size);
        }
        picture.is_entry &= has_setup || !self.has_setup_in_band;
        picture.is_bidirectional = headers.is_bidirectional;
        picture.order = Some((self.idr_count << 32) + i64::from(headers.order));
        Some(vec![picture])
    }
}

/// The NAL units, which follow either lengths (as in MP4) or start codes (as in MPEG-TS).
fn units<'a>(id: Id, extradata: &[u8], mut data: &'a [u8]) -> Option<Vec<&'a [u8]>> {
    let width = match *extradata {
        [] | [0, 0, 0 | 1, ..] => {
            return Some(start_code_units(data).map(|unit| &data[unit.start + 3..unit.end]).collect());
        }
        _ => usize::from(extradata.get(if id == Id::H264 { 4 } else { 21 })? & 3) + 1,
    };
    let mut units = Vec::new();
    while data.len() > width {
        let len = data.split_off(..width)?.iter().fold(0, |len, &byte| len << 8 | usize::from(byte));
        units.extend(Some(data.split_off(..len)?).filter(|unit| !unit.is_empty()));
    }
    Some(units)
}

/// The units of a packet that hold a picture's data.
pub(super) fn slices<'a>(
    id: Id,
    extradata: &[u8],
    data: &'a [u8],
) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    let all = units(id, extradata, data).into_iter().flatten();
    all.filter(move |unit| matches!(classify(id, unit), Some(Unit::Slice { .. })))
}

fn classify(id: Id, unit: &[u8]) -> Option<Unit> {
    if id == Id::H264 { h264_unit(unit) } else { hevc_unit(unit) }
}

/// H.264, table 7-1.
fn h264_unit(unit: &[u8]) -> Option<Unit> {
    let (header, body) = unit.split_first()?;
    Some(match header & 31 {
        kind @ (1 | 2 | 5) => Unit::Slice {
            starts_picture: body.first()? & 0x80 != 0,
            is_idr: kind == 5,
            is_entry: kind == 5,
            is_disposable: header & 0x60 == 0,
            layer: 0,
        },
        6 if has_instant_recovery(body) => Unit::RecoveryPoint,
        kind @ (7 | 8) => Unit::Setup { is_sequence: kind == 7 },
        _ => Unit::Other,
    })
}

/// Whether an SEI unit has a recovery point with `recovery_frame_cnt` 0 and `exact_match_flag` set.
/// Intra refresh has a higher count, so its key frames are no entries.
fn has_instant_recovery(body: &[u8]) -> bool {
    let is_escape = |at: usize| body[..=at].ends_with(&[0, 0, 3]);
    let mut bytes = (0..body.len()).filter(|&at| !is_escape(at)).map(|at| usize::from(body[at]));
    while let (Some(kind @ ..255), Some(len @ ..255)) = (bytes.next(), bytes.next()) {
        if kind == 6 {
            return bytes.next().is_some_and(|first| first & 0xC0 == 0xC0);
        }
        bytes.by_ref().take(len).for_each(drop);
    }
    false
}

/// H.265, table 7-1.
fn hevc_unit(unit: &[u8]) -> Option<Unit> {
    let ([first, second], body) = unit.split_first_chunk()?;
    let is_base_layer = first & 1 == 0 && second >> 3 == 0;
    Some(match first >> 1 & 63 {
        _ if !is_base_layer => Unit::Other,
        16..=18 | 36 => Unit::Splice,
        kind @ (0..=9 | 19..=21) => Unit::Slice {
            starts_picture: body.first()? & 0x80 != 0,
            is_idr: matches!(kind, 19 | 20),
            is_entry: kind >= 19,
            is_disposable: kind <= 8 && kind % 2 == 0,
            layer: second & 7,
        },
        kind @ (33 | 34) => Unit::Setup { is_sequence: kind == 33 },
        _ => Unit::Other,
    })
}
