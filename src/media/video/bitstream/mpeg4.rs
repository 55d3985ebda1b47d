//! MPEG-4 part 2, the codec of UCF101 and HMDB51.
//!
//! # Note: packed B-frames
//!
//! AVI cannot reorder, so DivX and Xvid put a B-picture in the same packet as the picture before
//! it, and later fill its slot with a placeholder that codes nothing. Here the packet is split in
//! two and the placeholder dropped, which gives the same frames and lets B-pictures be skipped.
//! A file that is cut before the placeholder never shows its last B-picture.

use super::b_pictures::BPictureOrder;
use super::{Bits, Coded, Head, start_code_units};

const PICTURE: u8 = 0xB6;
const USER_DATA: u8 = 0xB2;
const INTRA: u32 = 0;
const PREDICTED: u32 = 1;
const BIDIRECTIONAL: u32 = 2;

#[derive(Default)]
pub(super) struct Reader {
    time_bits: Option<u32>,
    /// The latest header of the video object layer.
    layer: Vec<u8>,
    /// At a change, a decoder may drop a picture. After one, a seek may leave it with the wrong header.
    layer_has_changed: bool,
    is_packed: bool,
    pub owes_placeholder: bool,
    order: BPictureOrder,
}

/// The header of a picture, which the standard calls a VOP.
#[derive(Clone, Copy)]
struct Picture {
    /// Its place in the packet.
    start: usize,
    kind: u32,
    /// A placeholder is not.
    is_coded: bool,
}

impl Reader {
    pub fn new(extradata: &[u8]) -> Self {
        let mut reader = Self::default();
        reader.read_all_setup(extradata);
        reader
    }

    pub fn inspect(&mut self, data: &[u8]) -> Option<Vec<Coded>> {
        let mut found = Vec::new();
        for unit in start_code_units(data) {
            match &data[unit.start + 3..unit.end] {
                [PICTURE, header @ ..] => found.push(self.picture(unit.start, header)?),
                setup => self.read_setup(setup),
            }
        }
        if self.layer_has_changed {
            return None;
        }
        match found[..] {
            // The byte that DivX writes while it waits for its first B-picture.
            [] if !self.owes_placeholder && data.len() == 1 => Some(Vec::new()),
            [only] if only.is_coded && (!self.owes_placeholder || only.kind == BIDIRECTIONAL) => {
                Some(vec![self.coded(only.kind)])
            }
            [
                first,
                second @ Picture {
                    kind: BIDIRECTIONAL,
                    is_coded: true,
                    ..
                },
            ] if first.is_coded && self.is_packed && !self.owes_placeholder => {
                self.owes_placeholder = true;
                let first = Coded {
                    bytes: Some(0..second.start),
                    ..self.coded(first.kind)
                };
                let second = Coded {
                    bytes: Some(second.start..data.len()),
                    ..self.coded(BIDIRECTIONAL)
                };
                Some(vec![first, second])
            }
            // FFmpeg mistakes any other placeholder for a packed picture.
            [only]
                if !only.is_coded
                    && self.owes_placeholder
                    && (only.kind == PREDICTED || data.len() < 8) =>
            {
                self.owes_placeholder = false;
                Some(Vec::new())
            }
            _ => None,
        }
    }

    pub fn head(&mut self, bytes: &[u8]) -> Option<Head> {
        let start = memchr::memmem::find(bytes, &[0, 0, 1, PICTURE])?;
        let kind = Bits::new(&bytes[start + 4..]).number(2)?;
        self.read_all_setup(&bytes[..start]);
        Some(match kind {
            _ if self.layer_has_changed => Head::Irregular,
            INTRA => Head::Entry,
            _ => Head::NoEntry,
        })
    }

    fn coded(&mut self, kind: u32) -> Coded {
        Coded {
            is_entry: kind == INTRA,
            ..self.order.next(kind == BIDIRECTIONAL)
        }
    }

    fn picture(&self, start: usize, header: &[u8]) -> Option<Picture> {
        let mut bits = Bits::new(header);
        let kind = bits.number(2)?;
        while bits.flag()? {} // modulo_time_base
        let marker_before = bits.flag()?;
        bits.number(self.time_bits?)?; // vop_time_increment
        let marker_after = bits.flag()?;
        let is_coded = bits.flag()?;
        (marker_before && marker_after).then_some(Picture {
            start,
            kind,
            is_coded,
        })
    }

    fn read_all_setup(&mut self, bytes: &[u8]) {
        for unit in start_code_units(bytes) {
            self.read_setup(&bytes[unit.start + 3..unit.end]);
        }
    }

    fn read_setup(&mut self, unit: &[u8]) {
        match unit {
            [0x20..=0x2F, layer @ ..] => {
                self.layer_has_changed |= !self.layer.is_empty() && self.layer != layer;
                self.layer = layer.to_vec();
                self.time_bits = time_increment_bits(layer);
            }
            [USER_DATA, b'D', b'i', b'v', b'X', version @ ..] => {
                self.is_packed = version.contains(&b'p')
            }
            _ => {}
        }
    }
}

/// The width of `vop_time_increment`, from a rectangular video object layer's header.
fn time_increment_bits(header: &[u8]) -> Option<u32> {
    let mut bits = Bits::new(header);
    bits.skip(9); // random access, object type
    if bits.flag()? {
        bits.skip(7); // version, priority
    }
    if bits.number(4)? == 15 {
        bits.skip(16); // a custom pixel aspect
    }
    if bits.flag()? {
        bits.skip(3); // chroma format, low delay
        if bits.flag()? {
            bits.skip(79); // buffer model
        }
    }
    let shape = bits.number(2)?;
    bits.skip(1); // a marker
    let resolution = bits.number(16)?;
    (shape == 0).then_some(resolution.checked_sub(1)?.max(1).ilog2() + 1)
}
