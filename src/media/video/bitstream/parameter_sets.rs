//! # Note: parameter sets
//!
//! An H.264 or HEVC packet may replace the parameter sets of the container's header, as the first
//! packet after a join does, and the new sets hold until they are replaced in turn. A seek jumps over
//! such packets, in either direction. So each GOP remembers the sets that are in force at its key
//! frame, and they are put in front of that packet whenever reading starts there.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::super::ffmpeg::Codec;
use super::Bits;
use super::nal::{self, Framing};

/// The parameter sets that are in force at one place in a stream.
#[derive(Clone)]
pub struct ParameterSets {
    codec: Codec,
    /// The container's header, which they began as.
    pub(super) extradata: Arc<[u8]>,
    units: BTreeMap<Slot, Arc<[u8]>>,
}

/// Sorts each set after those that it refers to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Video(u32),
    Sequence(u32),
    Picture(u32),
}

impl ParameterSets {
    pub(super) fn of_header(codec: Codec, extradata: &Arc<[u8]>) -> Arc<Self> {
        let mut sets = Arc::new(Self { codec, extradata: extradata.clone(), units: BTreeMap::new() });
        for unit in nal::header_units(codec, extradata) {
            Self::add(&mut sets, unit);
        }
        sets
    }

    /// Whether the unit changed anything. Other holders of `sets` keep them as they were.
    pub(super) fn add(sets: &mut Arc<Self>, unit: &[u8]) -> bool {
        let padding = unit.iter().rev().take_while(|&&byte| byte == 0).count();
        let unit = &unit[..unit.len() - padding];
        let bytes = nal::unescaped(unit, 160);
        let slot = if sets.codec == Codec::H264 { h264_slot(&bytes) } else { hevc_slot(&bytes) };
        let Some(slot) = slot else { return false };
        let is_new = sets.units.get(&slot).is_none_or(|known| **known != *unit);
        if is_new {
            Arc::make_mut(sets).units.insert(slot, unit.into());
        }
        is_new
    }

    pub(super) fn units(&self) -> impl Iterator<Item = &[u8]> {
        self.units.values().map(|unit| &**unit)
    }

    /// The sets and then `packet`, unless the container has since switched to another header.
    pub fn before(&self, packet: &[u8], extradata: &[u8]) -> Option<Vec<u8>> {
        if *self.extradata != *extradata {
            return None;
        }
        let mut bytes = Vec::new();
        for unit in self.units() {
            Framing::of(self.codec, extradata).append(unit, &mut bytes);
        }
        bytes.extend(packet);
        Some(bytes)
    }
}

fn h264_slot(unit: &[u8]) -> Option<Slot> {
    match unit.first()? & 31 {
        7 => Bits::new(unit.get(4..)?).golomb_below(32).map(Slot::Sequence),
        8 => Bits::new(&unit[1..]).golomb_below(256).map(Slot::Picture),
        _ => None,
    }
}

fn hevc_slot(unit: &[u8]) -> Option<Slot> {
    let mut bits = Bits::new(unit.get(2..)?);
    match unit[0] >> 1 & 63 {
        32 => bits.number(4).map(Slot::Video),
        33 => {
            bits.skip(4); // the video parameter set
            let sub_layers = bits.number(3)?;
            bits.skip(1 + 96); // nesting, and the general profile, tier and level
            let mut sub_layer_bits = 0;
            for _ in 0..sub_layers {
                sub_layer_bits += 88 * usize::from(bits.flag()?); // its profile
                sub_layer_bits += 8 * usize::from(bits.flag()?); // its level
            }
            if sub_layers > 0 {
                bits.skip(2 * (8 - sub_layers as usize) + sub_layer_bits);
            }
            bits.golomb_below(16).map(Slot::Sequence)
        }
        34 => bits.golomb_below(64).map(Slot::Picture),
        _ => None,
    }
}
