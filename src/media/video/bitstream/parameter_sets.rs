//! # Note: parameter sets
//!
//! An H.264 or HEVC packet may replace the parameter sets of the container's header, as the first
//! packet after a join does, and the new sets hold until they are replaced in turn. A seek jumps over
//! such packets, in either direction. So each GOP remembers the sets that are in force at its key
//! frame, and they are put in front of that packet whenever reading starts there.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::super::ffmpeg::Codec;
use super::Bits;
use super::nal::{self, Framing};

/// The parameter sets that are in force at one place in a stream.
pub(super) struct ParameterSets {
    codec: Codec,
    /// The container's header, which they began as.
    pub(super) extradata: Arc<[u8]>,
    units: BTreeMap<Slot, Vec<u8>>,
}

/// The sets that are in force at a key frame, framed to go in front of its packet.
#[derive(Serialize, Deserialize)]
pub struct SetsInForce {
    /// A hash of the container's header, which they began as.
    header: u64,
    bytes: Box<[u8]>,
}

impl SetsInForce {
    /// The sets and then `packet`, unless the container has since switched to another header.
    pub fn before(&self, packet: &[u8], extradata: &[u8]) -> Option<Vec<u8>> {
        (self.header == xxh3_64(extradata)).then(|| [&self.bytes, packet].concat())
    }

    pub fn memory_bytes(&self) -> usize {
        self.bytes.len()
    }
}

/// Sorts each set after those that it refers to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Video(u32),
    Sequence(u32),
    Picture(u32),
}

impl ParameterSets {
    pub(super) fn of_header(codec: Codec, extradata: &Arc<[u8]>) -> Self {
        let mut sets = Self {
            codec,
            extradata: extradata.clone(),
            units: BTreeMap::new(),
        };
        for unit in nal::header_units(codec, extradata) {
            sets.add(unit);
        }
        sets
    }

    /// Whether the unit changed anything.
    pub(super) fn add(&mut self, unit: &[u8]) -> bool {
        let padding = unit.iter().rev().take_while(|&&byte| byte == 0).count();
        let unit = &unit[..unit.len() - padding];
        // Most streams repeat the same sets at every key frame.
        if self.units().any(|known| known == unit) {
            return false;
        }
        let bytes = nal::unescaped(unit, 160);
        let slot = if self.codec == Codec::H264 {
            h264_slot(&bytes)
        } else {
            hevc_slot(&bytes)
        };
        let Some(slot) = slot else { return false };
        self.units.insert(slot, unit.into());
        true
    }

    pub(super) fn units(&self) -> impl Iterator<Item = &[u8]> {
        self.units.values().map(|unit| &**unit)
    }

    pub(super) fn in_force(&self) -> SetsInForce {
        let framing = Framing::of(self.codec, &self.extradata);
        let mut bytes = Vec::with_capacity(self.units().map(|unit| 4 + unit.len()).sum());
        for unit in self.units() {
            framing.append(unit, &mut bytes);
        }
        SetsInForce {
            header: xxh3_64(&self.extradata),
            bytes: bytes.into(),
        }
    }
}

fn h264_slot(unit: &[u8]) -> Option<Slot> {
    match unit.first()? & 31 {
        7 => Bits::new(unit.get(4..)?)
            .golomb_below(32)
            .map(Slot::Sequence),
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
