//! MPEG-4 part 2, the codec of UCF101 and HMDB51.
//!
//! # Note: packed B-frames
//!
//! AVI cannot reorder, so DivX and Xvid put a B-picture in the same packet as the picture before
//! it, and later fill its slot with a placeholder that codes nothing. Here the packet is split in
//! two and the placeholder dropped, which gives the same frames and lets B-pictures be skipped.
//! A file that is cut before the placeholder never shows its last B-picture.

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
    pictures: i64,
    references: i64,
}

impl Reader {
    pub fn new(extradata: &[u8]) -> Self {
        let mut reader = Self::default();
        start_code_units(extradata).for_each(|unit| reader.read_setup(&extradata[unit.start + 3..unit.end]));
        reader
    }

    pub fn inspect(&mut self, data: &[u8]) -> Option<Vec<Coded>> {
        let mut found = Vec::new();
        for unit in start_code_units(data) {
            match &data[unit.start + 3..unit.end] {
                [PICTURE, header @ ..] => found.push((unit.start, self.picture_kind(header)?)),
                setup => self.read_setup(setup),
            }
        }
        if self.layer_has_changed {
            return None;
        }
        match (found.as_slice(), self.owes_placeholder) {
            // The byte that DivX writes while it waits for its first B-picture.
            ([], false) if data.len() == 1 => Some(Vec::new()),
            (&[(_, (kind, true))], false) | (&[(_, (kind @ BIDIRECTIONAL, true))], true) => {
                Some(vec![self.coded(kind)])
            }
            (&[(_, (first, true)), (split, (BIDIRECTIONAL, true))], false) if self.is_packed => {
                self.owes_placeholder = true;
                let first = Coded { bytes: Some(0..split), ..self.coded(first) };
                Some(vec![first, Coded { bytes: Some(split..data.len()), ..self.coded(BIDIRECTIONAL) }])
            }
            // FFmpeg mistakes any other placeholder for a packed picture.
            (&[(_, (kind, false))], true) if kind == PREDICTED || data.len() < 8 => {
                self.owes_placeholder = false;
                Some(Vec::new())
            }
            _ => None,
        }
    }

    pub fn head(&mut self, bytes: &[u8]) -> Option<Head> {
        let start = memchr::memmem::find(bytes, &[0, 0, 1, PICTURE])?;
        let kind = Bits::new(&bytes[start + 4..]).number(2)?;
        let setup = &bytes[..start];
        for unit in start_code_units(setup) {
            self.read_setup(&setup[unit.start + 3..unit.end]);
        }
        Some(match kind {
            _ if self.layer_has_changed => Head::Irregular,
            INTRA => Head::Entry,
            _ => Head::NoEntry,
        })
    }

    /// B-pictures are shown in order, just before the reference picture that was coded before them.
    fn coded(&mut self, kind: u32) -> Coded {
        let is_bidirectional = kind == BIDIRECTIONAL;
        self.pictures += 1;
        self.references += i64::from(!is_bidirectional);
        let order = (self.references << 32) + if is_bidirectional { self.pictures } else { u32::MAX.into() };
        Coded {
            is_entry: kind == INTRA,
            is_bidirectional,
            is_disposable: is_bidirectional,
            order: Some(order),
            ..Coded::default()
        }
    }

    /// `vop_coding_type` and `vop_coded`.
    fn picture_kind(&self, header: &[u8]) -> Option<(u32, bool)> {
        let mut bits = Bits::new(header);
        let kind = bits.number(2)?;
        while bits.flag()? {} // modulo_time_base
        let (before, _, after) = (bits.flag()?, bits.number(self.time_bits?)?, bits.flag()?);
        (before && after).then_some((kind, bits.flag()?))
    }

    fn read_setup(&mut self, unit: &[u8]) {
        match unit {
            [0x20..=0x2F, layer @ ..] => {
                self.layer_has_changed |= !self.layer.is_empty() && self.layer != layer;
                self.layer = layer.to_vec();
                self.time_bits = time_increment_bits(layer);
            }
            [USER_DATA, b'D', b'i', b'v', b'X', version @ ..] => self.is_packed = version.contains(&b'p'),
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
    let (shape, _marker, resolution) = (bits.number(2)?, bits.flag()?, bits.number(16)?);
    (shape == 0).then_some(resolution.checked_sub(1)?.max(1).ilog2() + 1)
}
