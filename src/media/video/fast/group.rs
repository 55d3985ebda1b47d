//! The packets from one key frame to the next, and the frames that they show.

use std::ops::Range;
use std::sync::Arc;

use ffmpeg_next::Packet;

use super::super::bitstream::{Coded, ParameterSets};
use super::super::ffmpeg::{Landmark, is_discarded, packet_of};
use crate::error::Result;

pub(super) struct Group {
    pub start: Landmark,
    /// Those in force at its key frame.
    pub sets: Option<Arc<ParameterSets>>,
    pub packets: usize,
    pub frames: Range<usize>,
    /// Whether it is known to carry on from the group before, which its leading pictures need.
    pub is_linked: bool,
    /// Known once the packets have been read.
    pub contents: Option<Contents>,
}

impl Group {
    pub fn new(start: Landmark, sets: Option<Arc<ParameterSets>>) -> Self {
        Self { start, sets, packets: 0, frames: 0..0, is_linked: true, contents: None }
    }

    /// Its first packet, for a reader that may hold another group's sets. See "Note: parameter sets".
    pub fn with_parameter_sets(&self, first: &[u8], extradata: &[u8]) -> Result<Packet> {
        let bytes = self.sets.as_ref().and_then(|sets| sets.before(first, extradata));
        packet_of(bytes.as_deref().unwrap_or(first))
    }
}

pub(super) struct Contents {
    /// In decoding order.
    pub pictures: Vec<Listed>,
    /// For each frame, its place in `pictures`.
    pub shown: Vec<usize>,
    /// Each frame's timestamp. Empty if the packets have none.
    pub times: Vec<i64>,
    pub is_entry: bool,
    /// Whether the container and the bitstream disagree on the order.
    pub order_is_doubtful: bool,
}

impl Contents {
    /// Whether the bitstream shows all of these pictures after all of an earlier group's.
    pub fn follows(&self, earlier: &Self) -> bool {
        let first = self.pictures.iter().filter_map(|picture| picture.coded.order).min();
        let last = earlier.pictures.iter().filter_map(|picture| picture.coded.order).max();
        first.is_none() || first > last
    }
}

#[derive(Clone)]
pub(super) struct Listed {
    /// Counted from the group's first packet.
    pub packet: usize,
    pub coded: Coded,
    /// Counted from the group's first frame. `None` if it is hidden or cut by an edit list.
    pub frame: Option<usize>,
    /// Whether it is shown before the key frame, and so may refer to the group before.
    pub is_leading: bool,
}

/// Gathers a group's contents, packet by packet.
#[derive(Default)]
pub(super) struct Listing {
    pictures: Vec<Listed>,
    /// The presentation time of each picture's packet.
    picture_times: Vec<Option<i64>>,
    /// The presentation and decoding times of each slot that a frame is shown in.
    slots: Vec<(Option<i64>, Option<i64>)>,
    pub packets: usize,
    frames: usize,
}

impl Listing {
    pub fn add(&mut self, packet: &Packet, pictures: Vec<Coded>) {
        for coded in pictures {
            let frame = (!coded.is_hidden && !is_discarded(packet)).then_some(self.frames);
            self.frames += usize::from(frame.is_some());
            self.picture_times.push(packet.pts().filter(|_| coded.bytes.is_none()));
            self.pictures.push(Listed { packet: self.packets, coded, frame, is_leading: false });
        }
        if self.slots.len() < self.frames {
            self.slots.push((packet.pts(), packet.dts()));
        }
        self.packets += 1;
    }

    pub fn drop_last_picture(&mut self) {
        self.pictures.pop();
        self.picture_times.pop();
    }

    pub fn finish(mut self) -> Contents {
        let shown_in_order_of = |keys: &[i64]| {
            let mut shown: Vec<usize> =
                (0..keys.len()).filter(|&at| self.pictures[at].frame.is_some()).collect();
            shown.sort_by_key(|&at| keys[at]);
            shown.windows(2).all(|pair| keys[pair[0]] != keys[pair[1]]).then_some(shown)
        };
        let candidate =
            |keys: Option<Vec<i64>>| keys.and_then(|keys| Some((shown_in_order_of(&keys)?, keys)));
        let by_time = candidate(self.picture_times.iter().copied().collect());
        let by_bitstream = candidate(self.pictures.iter().map(|picture| picture.coded.order).collect());

        // A remuxed stream often has timestamps that merely count its packets.
        let reorders = self.pictures.iter().any(|picture| picture.coded.is_bidirectional);
        let order_is_doubtful = match (&by_time, &by_bitstream) {
            (Some(time), Some(bitstream)) => time.0 != bitstream.0 && !(reorders && time.0.is_sorted()),
            (None, Some(bitstream)) => !reorders && !bitstream.0.is_sorted(),
            (_, None) => reorders,
        };
        let has_order = self.pictures.iter().any(|picture| picture.coded.order.is_some());
        let by_time = by_time.filter(|time| has_order && !time.0.is_sorted());
        // Where the two disagree, the decoder goes by the bitstream.
        let (shown, keys) = by_bitstream.filter(|_| reorders).or(by_time).unwrap_or_else(|| {
            let keys: Vec<i64> = (0..self.pictures.len() as i64).collect();
            (shown_in_order_of(&keys).unwrap_or_default(), keys)
        });

        for (frame, &at) in shown.iter().enumerate() {
            self.pictures[at].frame = Some(frame);
        }
        for (picture, key) in self.pictures.iter_mut().zip(&keys) {
            picture.is_leading = *key < keys[0];
        }
        let presentation: Option<Vec<i64>> = self.slots.iter().map(|slot| slot.0).collect();
        let mut times =
            presentation.or_else(|| self.slots.iter().map(|slot| slot.1).collect()).unwrap_or_default();
        times.sort_unstable();
        let is_entry = self.pictures.first().is_some_and(|first| first.coded.is_entry);
        Contents { pictures: self.pictures, shown, times, is_entry, order_is_doubtful }
    }
}
