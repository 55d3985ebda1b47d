//! Which frame each picture of a GOP gives.
//!
//! # Note: the order of frames
//!
//! Pictures are stored in the order in which they are decoded, and B-pictures are shown before pictures
//! that precede them in the file. To skip a picture without decoding it, the index must know where a
//! decoder would have shown it. Two witnesses can tell. A decoder goes by the bitstream's order count and
//! ignores timestamps, so the bitstream decides wherever there are B-pictures. The container's timestamps
//! are a check on that, unless they merely count the packets, as they do after many a remux.
//!
//! Without B-pictures a decoder may show each picture at once or wait for a reordering, as the stream's
//! setup leads it to expect. There the stored order stands, unless both witnesses agree on another.
//!
//! In any other case the order is doubtful, and the file is indexed by decoding it. A wrong guess would
//! still give no wrong frame: a run checks that frames come back in the order that is listed here.

use serde::{Deserialize, Serialize};

use super::super::bitstream::Coded;
use super::super::ffmpeg::Packet;
use crate::error::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(super) struct Contents {
    /// In decoding order.
    pub pictures: Vec<Listed>,
    /// For each frame, its place in `pictures`.
    pub shown: Vec<usize>,
    /// Each frame's timestamp. Empty if the packets have none.
    pub times: Vec<i64>,
    /// See "Note: the order of frames".
    pub order_is_doubtful: bool,
}

/// Contents in a quarter of the memory, as an index keeps them.
#[derive(Serialize, Deserialize)]
pub(super) struct PackedContents(Box<[u8]>);

impl PackedContents {
    pub fn unpack(&self) -> Result<Contents> {
        postcard::from_bytes(&self.0).map_err(Error::system)
    }

    pub fn memory_bytes(&self) -> usize {
        self.0.len()
    }
}

impl Contents {
    pub fn pack(&self) -> Result<PackedContents> {
        let bytes = postcard::to_allocvec(self).map_err(Error::system)?;
        Ok(PackedContents(bytes.into()))
    }

    /// The frame that the last packet is part of.
    pub fn last_coded_frame(&self) -> Option<usize> {
        self.pictures
            .iter()
            .rfind(|picture| !picture.coded.is_second_field)?
            .frame
    }

    /// Whether decoding can start here.
    pub fn is_entry(&self) -> bool {
        self.pictures
            .first()
            .is_some_and(|first| first.coded.is_entry)
    }

    /// Whether all its frames decode with nothing before them, and its first packet is one picture.
    pub fn can_begin_stream(&self) -> bool {
        let has_leading_frame = self.shown.iter().any(|&at| self.pictures[at].is_leading);
        self.is_entry() && !has_leading_frame && self.pictures[0].coded.bytes.is_none()
    }

    /// Whether the bitstream shows all of these pictures after all of an earlier GOP's.
    pub fn follows(&self, earlier: &Self) -> bool {
        let first = self
            .pictures
            .iter()
            .filter_map(|picture| picture.coded.order)
            .min();
        let last = earlier
            .pictures
            .iter()
            .filter_map(|picture| picture.coded.order)
            .max();
        first.is_none() || first > last
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Listed {
    /// Counted from the GOP's first packet.
    pub packet: usize,
    pub coded: Coded,
    /// Counted from the GOP's first frame. `None` if it is hidden or cut by an edit list.
    pub frame: Option<usize>,
    /// Whether it is shown before the key frame, and so may refer to the GOP before.
    pub is_leading: bool,
}

/// Gathers a GOP's contents, packet by packet.
#[derive(Default)]
pub(super) struct Listing {
    pictures: Vec<Listed>,
    /// The presentation time of each picture that has a packet to itself.
    picture_times: Vec<Option<i64>>,
    /// The times of the packets that each let a frame be shown.
    slots: Vec<Slot>,
    packets: usize,
    frames: usize,
}

struct Slot {
    pts: Option<i64>,
    dts: Option<i64>,
}

/// One witness's account of the order.
struct Order {
    /// A number for each picture, by which they sort.
    keys: Vec<i64>,
    /// The places of the pictures that give frames, sorted by key.
    shown: Vec<usize>,
}

impl Order {
    fn reorders(&self) -> bool {
        !self.shown.is_sorted()
    }
}

impl Listing {
    pub fn add(&mut self, packet: &Packet, pictures: Vec<Coded>) {
        for coded in pictures {
            let is_shown = !coded.is_hidden && !packet.is_discarded();
            let frame = is_shown.then_some(self.frames);
            self.frames += usize::from(is_shown);
            self.picture_times
                .push(packet.pts().filter(|_| coded.bytes.is_none()));
            self.pictures.push(Listed {
                packet: self.packets,
                coded,
                frame,
                is_leading: false,
            });
        }
        if self.slots.len() < self.frames {
            self.slots.push(Slot {
                pts: packet.pts(),
                dts: packet.dts(),
            });
        }
        self.packets += 1;
    }

    pub fn lacks_presentation_time(&self) -> bool {
        self.slots.iter().any(|slot| slot.pts.is_none())
    }

    /// Makes the frames' times those of decoding.
    pub fn forget_presentation_times(&mut self) {
        for slot in &mut self.slots {
            slot.pts = None;
        }
    }

    pub fn drop_last_picture(&mut self) {
        self.pictures.pop();
        self.picture_times.pop();
    }

    pub fn finish(mut self) -> Contents {
        let (Order { keys, shown }, order_is_doubtful) = self.settle_order();
        for (frame, &at) in shown.iter().enumerate() {
            self.pictures[at].frame = Some(frame);
        }
        for (picture, key) in self.pictures.iter_mut().zip(&keys) {
            picture.is_leading = *key < keys[0] && !picture.coded.needs_no_earlier_gop;
        }
        let presentation: Option<Vec<i64>> = self.slots.iter().map(|slot| slot.pts).collect();
        let decoding = || self.slots.iter().map(|slot| slot.dts).collect();
        let mut times = presentation.or_else(decoding).unwrap_or_default();
        times.sort_unstable();
        Contents {
            pictures: self.pictures,
            shown,
            times,
            order_is_doubtful,
        }
    }

    /// The order, and whether it is doubtful. See "Note: the order of frames".
    fn settle_order(&self) -> (Order, bool) {
        let by_time = self.order_by(self.picture_times.iter().copied());
        let by_bitstream = self.order_by(self.pictures.iter().map(|picture| picture.coded.order));
        let has_b_pictures = self
            .pictures
            .iter()
            .any(|picture| picture.coded.is_bidirectional);
        let has_order_counts = self
            .pictures
            .iter()
            .any(|picture| picture.coded.order.is_some());

        let is_doubtful = match (&by_time, &by_bitstream) {
            (Some(time), Some(bitstream)) => {
                let times_count_packets = has_b_pictures && !time.reorders();
                time.shown != bitstream.shown && !times_count_packets
            }
            (None, Some(bitstream)) => !has_b_pictures && bitstream.reorders(),
            (_, None) => has_b_pictures,
        };
        let order = match (by_bitstream, by_time) {
            (Some(bitstream), _) if has_b_pictures => bitstream,
            (_, Some(time)) if has_order_counts && time.reorders() => time,
            _ => self.sorted_by((0..self.pictures.len() as i64).collect()),
        };
        (order, is_doubtful)
    }

    /// `None` unless every picture has a key, and no two frames share one.
    fn order_by(&self, keys: impl Iterator<Item = Option<i64>>) -> Option<Order> {
        let order = self.sorted_by(keys.collect::<Option<_>>()?);
        let has_tie = order
            .shown
            .windows(2)
            .any(|pair| order.keys[pair[0]] == order.keys[pair[1]]);
        (!has_tie).then_some(order)
    }

    fn sorted_by(&self, keys: Vec<i64>) -> Order {
        let mut shown: Vec<usize> = (0..keys.len())
            .filter(|&at| self.pictures[at].frame.is_some())
            .collect();
        shown.sort_by_key(|&at| keys[at]);
        Order { keys, shown }
    }
}
