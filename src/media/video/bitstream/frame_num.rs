//! H.264 numbers its reference pictures, so a gap in `frame_num` shows that one was lost (7.4.3).
//! FFmpeg puts a copy of another picture in its place, and reports nothing.

use std::collections::BTreeMap;

use super::fields::Field;
use super::{Bits, nal};

/// Follows a stream's units in decoding order.
#[derive(Default)]
pub(super) struct FrameNumbers {
    sequences: BTreeMap<u32, SequenceSet>,
    pictures: BTreeMap<u32, PictureSet>,
    /// `PrevRefFrameNum`, if it is known.
    last_reference: Option<u32>,
    /// The latest picture, if it is a field.
    pub field: Option<Field>,
}

/// What a slice's header needs from a sequence parameter set.
struct SequenceSet {
    has_separate_planes: bool,
    has_chroma: bool,
    frame_num_bits: u32,
    order: OrderCoding,
    allows_gaps: bool,
    may_have_fields: bool,
}

/// How a slice's header gives the picture order count.
enum OrderCoding {
    LowBits(u32),
    Deltas,
    Implied,
}

/// What a slice's header needs from a picture parameter set.
struct PictureSet {
    sequence: u32,
    has_bottom_field_order: bool,
    /// The length of each list of references, unless the slice has its own.
    list_lens: [u32; 2],
    weighs_p_slices: bool,
    weighs_b_slices: bool,
    has_redundant_count: bool,
}

impl FrameNumbers {
    /// Forgets the latest picture, as after a seek.
    pub fn restart(&mut self) {
        self.last_reference = None;
    }

    pub fn add_parameter_set(&mut self, unit: &[u8]) {
        let bytes = nal::unescaped(unit, usize::MAX);
        let Some((header, body)) = bytes.split_first() else {
            return;
        };
        // A set that cannot be read may have replaced any other, so nothing more is judged by those.
        match header & 31 {
            7 => match read_sequence_set(Bits::new(body)) {
                Some((id, set)) => _ = self.sequences.insert(id, set),
                None => self.sequences.clear(),
            },
            8 => match read_picture_set(Bits::new(body)) {
                Some((id, set)) => _ = self.pictures.insert(id, set),
                None => self.pictures.clear(),
            },
            _ => {}
        }
    }

    /// Takes a picture's first slice, and tells whether a reference picture is missing before it.
    pub fn follows_loss(&mut self, slice: &[u8]) -> bool {
        self.read_slice(slice).unwrap_or(false)
    }

    /// 7.3.3.
    fn read_slice(&mut self, slice: &[u8]) -> Option<bool> {
        let last_reference = self.last_reference.take();
        self.field = None;
        let bytes = nal::unescaped(slice, 256);
        let (header, body) = bytes.split_first()?;
        let mut bits = Bits::new(body);
        bits.golomb()?; // first_mb_in_slice
        let kind = bits.golomb()? % 5;
        let picture = self.pictures.get(&bits.golomb()?)?;
        let sequence = self.sequences.get(&picture.sequence)?;
        bits.skip(2 * usize::from(sequence.has_separate_planes));
        let number = bits.number(sequence.frame_num_bits)?;
        let modulus = 1 << sequence.frame_num_bits;

        let is_field = sequence.may_have_fields && bits.flag()?;
        let is_bottom = is_field && bits.flag()?;

        let is_idr = header & 31 == 5;
        let is_reference = header & 0x60 != 0;
        self.field = is_field.then_some(Field {
            frame_num: number,
            is_bottom,
            is_reference,
            is_idr,
        });
        self.last_reference = if is_idr {
            Some(number)
        } else if is_reference {
            let resets = resets_numbers(bits, kind, is_field, sequence, picture);
            resets.map(|resets| if resets { 0 } else { number })
        } else {
            Some((number + modulus - 1) % modulus)
        };
        let last = last_reference?;
        // The fields of a frame share its number, and some encoders leave every number at zero.
        let may_repeat = is_field || number == 0;
        let follows = number == (last + 1) % modulus || (number == last && may_repeat);
        Some(!follows && !is_idr && !sequence.allows_gaps)
    }
}

/// Whether the rest of a slice's header has memory management operation 5.
fn resets_numbers(
    mut bits: Bits,
    kind: u32,
    is_field: bool,
    sequence: &SequenceSet,
    picture: &PictureSet,
) -> Option<bool> {
    let bottom_deltas = u32::from(picture.has_bottom_field_order && !is_field);
    match sequence.order {
        OrderCoding::LowBits(len) => {
            bits.skip(len as usize);
            bits.skip_golombs(bottom_deltas)?;
        }
        OrderCoding::Deltas => bits.skip_golombs(1 + bottom_deltas)?,
        OrderCoding::Implied => {}
    }
    bits.skip_golombs(picture.has_redundant_count.into())?;
    skip_reference_lists(&mut bits, kind, sequence, picture)?;

    let has_operations = bits.flag()?;
    if !has_operations {
        return Some(false);
    }
    loop {
        match bits.golomb()? {
            0 => return Some(false),
            5 => return Some(true),
            3 => bits.skip_golombs(2)?,
            _ => bits.skip_golombs(1)?,
        }
    }
}

/// The lists' lengths, their modifications (7.3.3.1) and their weights (7.3.3.2).
fn skip_reference_lists(
    bits: &mut Bits,
    kind: u32,
    sequence: &SequenceSet,
    picture: &PictureSet,
) -> Option<()> {
    let (lists, has_weights) = match kind {
        0 | 3 => (1, picture.weighs_p_slices),
        1 => (2, picture.weighs_b_slices),
        _ => return Some(()),
    };
    bits.skip(lists - 1); // direct_spatial_mv_pred_flag
    let mut lens = picture.list_lens;
    if bits.flag()? {
        for len in &mut lens[..lists] {
            *len = bits.golomb_below(32)? + 1;
        }
    }
    for _ in 0..lists {
        if bits.flag()? {
            while bits.golomb()? != 3 {
                bits.golomb()?;
            }
        }
    }
    if has_weights {
        bits.skip_golombs(1 + u32::from(sequence.has_chroma))?;
        for _ in 0..lens[..lists].iter().sum() {
            if bits.flag()? {
                bits.skip_golombs(2)?;
            }
            if sequence.has_chroma && bits.flag()? {
                bits.skip_golombs(4)?;
            }
        }
    }
    Some(())
}

/// 7.3.2.1.1.
fn read_sequence_set(mut bits: Bits) -> Option<(u32, SequenceSet)> {
    let profile = bits.number(8)?;
    bits.skip(16); // constraints and level
    let id = bits.golomb_below(32)?;
    let mut chroma_format = 1;
    let mut has_separate_planes = false;
    if !matches!(profile, 66 | 77 | 88) {
        chroma_format = bits.golomb()?;
        has_separate_planes = chroma_format == 3 && bits.flag()?;
        bits.skip_golombs(2)?; // bit depths
        bits.skip(1); // transform bypass
        if bits.flag()? {
            skip_scaling_lists(&mut bits, if chroma_format == 3 { 12 } else { 8 })?;
        }
    }
    let frame_num_bits = bits.golomb_below(13)? + 4;
    let order = match bits.golomb()? {
        0 => OrderCoding::LowBits(bits.golomb_below(13)? + 4),
        1 => {
            let deltas_are_zero = bits.flag()?;
            bits.skip_golombs(2)?;
            let cycle_len = bits.golomb_below(256)?;
            bits.skip_golombs(cycle_len)?;
            if deltas_are_zero {
                OrderCoding::Implied
            } else {
                OrderCoding::Deltas
            }
        }
        _ => OrderCoding::Implied,
    };
    bits.golomb()?; // max_num_ref_frames
    let allows_gaps = bits.flag()?;
    bits.skip_golombs(2)?; // the size
    let may_have_fields = !bits.flag()?;
    let has_chroma = chroma_format != 0 && !has_separate_planes;
    let set = SequenceSet {
        has_separate_planes,
        has_chroma,
        frame_num_bits,
        order,
        allows_gaps,
        may_have_fields,
    };
    Some((id, set))
}

/// 7.3.2.1.1.1. A list ends early when its running value reaches zero.
fn skip_scaling_lists(bits: &mut Bits, lists: usize) -> Option<()> {
    for list in 0..lists {
        if !bits.flag()? {
            continue;
        }
        let mut scale = 8u8;
        for _ in 0..if list < 6 { 16 } else { 64 } {
            let code = bits.golomb()?;
            let step = code.div_ceil(2) as u8;
            scale = if code % 2 == 1 {
                scale.wrapping_add(step)
            } else {
                scale.wrapping_sub(step)
            };
            if scale == 0 {
                break;
            }
        }
    }
    Some(())
}

/// 7.3.2.2. FFmpeg does not decode slice groups, so they are not read.
fn read_picture_set(mut bits: Bits) -> Option<(u32, PictureSet)> {
    let id = bits.golomb_below(256)?;
    let sequence = bits.golomb()?;
    bits.skip(1); // entropy coding
    let has_bottom_field_order = bits.flag()?;
    bits.golomb_below(1)?; // further slice groups
    let list_lens = [bits.golomb_below(32)? + 1, bits.golomb_below(32)? + 1];
    let weighs_p_slices = bits.flag()?;
    let weighs_b_slices = bits.number(2)? == 1;
    bits.skip_golombs(3)?; // quantisers
    bits.skip(2); // deblocking, constrained intra prediction
    let has_redundant_count = bits.flag()?;
    let set = PictureSet {
        sequence,
        has_bottom_field_order,
        list_lens,
        weighs_p_slices,
        weighs_b_slices,
        has_redundant_count,
    };
    Some((id, set))
}
