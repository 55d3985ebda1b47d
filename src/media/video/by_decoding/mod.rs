//! The index of any other stream: decode it once, and note each frame's fingerprint.
//!
//! A frame that is decoded after a seek counts only if it has the fingerprint of the frame that a
//! decode from the start gave. So no rule about a codec or a container has to hold.

mod reader;

use std::collections::HashSet;

pub(super) use reader::DecodedReader;
use serde::{Deserialize, Serialize};

use super::bitstream::Inspector;
use super::ffmpeg::{Codec, SeekPoint, Skip, is_damage};
use super::index_fields::BothSides;
use super::timeline::Timeline;
use super::track::Track;
use crate::error::{Error, Result};
use crate::geometry::{Orientation, Size};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct DecodedIndex {
    frames: Vec<Noted>,
    keys: Vec<KeyFrame>,
    /// Each frame's timestamp. Empty if the packets have none.
    times: Vec<i64>,
    packets: usize,
    /// How the stream itself says that it is to be shown.
    pub orientation: Option<Orientation>,
}

#[derive(Serialize, Deserialize)]
struct KeyFrame {
    packet: SeekPoint,
    frame: usize,
}

#[derive(Serialize, Deserialize)]
struct Noted {
    fingerprint: u64,
    /// The packet that it came from, and how many had been sent when it came out.
    packet: usize,
    ready_after: usize,
    #[serde(with = "BothSides")]
    size: Size,
    is_intra: bool,
    is_predicted: bool,
    is_damaged: bool,
}

impl DecodedIndex {
    /// The index and the first frame's size.
    pub fn build(track: &mut Track) -> Result<(Self, Size)> {
        let mut index = Self::default();
        let mut inspector = Inspector::of(&track.demuxer)?;
        let mut keys = Vec::new();
        let mut presentation_times = Vec::new();
        let mut decoding_times = Vec::new();
        let mut bad_packets = Vec::new();
        // Key frames whose leading pictures refer to something that is lost.
        let mut broken_links = Vec::new();
        let scan = track.scan(|track, packet, point| {
            if packet.is_key() {
                keys.push(point);
            }
            presentation_times.push(packet.pts());
            decoding_times.push(packet.dts());
            if let Some(inspector) = &mut inspector
                && let [picture] = &inspector.inspect(&packet, &track.demuxer.extradata)?[..]
                && picture.follows_loss
            {
                if packet.is_key() && picture.is_entry {
                    broken_links.push(point.ordinal);
                } else {
                    bad_packets.push(point.ordinal);
                }
            }
            let has_hole = track.has_hole(&packet)?;
            // Errors before the first frame only mean that the stream starts between key frames.
            let fails = is_damage(track.decoder.send(packet, point.ordinal, Skip::Never))?;
            if has_hole || (fails && !index.frames.is_empty()) {
                bad_packets.push(point.ordinal);
            }
            index.packets += 1;
            index.note_frames(track)
        })?;
        if is_damage(track.decoder.drain())? {
            bad_packets.push(index.packets.saturating_sub(1));
        }
        index.note_frames(track)?;
        index.orientation = inspector.as_ref().and_then(Inspector::orientation);

        // H.264's decoder holds such frames back itself, and knows when intra refresh has made one whole.
        if track.demuxer.codec() != Codec::H264 {
            if inspector.is_some() {
                index.drop_false_keys(&mut keys);
            }
            index.drop_frames_before_first_key(&keys);
        }
        let first = index.frames.first();
        let size = first
            .ok_or_else(|| Error::bad_sample("the video stream has no frame that decodes"))?
            .size;

        for (number, frame) in index.frames.iter().enumerate() {
            if let Ok(key) = keys.binary_search_by_key(&frame.packet, |key: &SeekPoint| key.ordinal)
            {
                let anchor = keys[key].anchor.filter(|_| scan.positions_are_unique);
                index.keys.push(KeyFrame {
                    packet: SeekPoint {
                        anchor,
                        ..keys[key]
                    },
                    frame: number,
                });
            }
        }
        bad_packets.extend(scan.bad_packets);
        index.spread_damage(bad_packets);
        index.mark_leading_pictures(&broken_links);
        let of_frames = |times: &[Option<i64>]| -> Option<Vec<i64>> {
            index
                .frames
                .iter()
                .map(|frame| times[frame.packet])
                .collect()
        };
        index.times = of_frames(&presentation_times)
            .or_else(|| of_frames(&decoding_times))
            .unwrap_or_default();
        index.put_times_in_order();
        index.frames.shrink_to_fit();
        index.keys.shrink_to_fit();
        index.times.shrink_to_fit();
        Ok((index, size))
    }

    fn note_frames(&mut self, track: &mut Track) -> Result<()> {
        while let Some(frame) = track.decoder.receive() {
            self.frames.push(Noted {
                fingerprint: frame.fingerprint()?,
                packet: frame.tag().unwrap_or(usize::MAX).min(self.packets - 1),
                ready_after: self.packets,
                size: frame.size(),
                is_intra: frame.is_intra(),
                is_predicted: frame.is_predicted(),
                is_damaged: frame.is_damaged(),
            });
        }
        Ok(())
    }

    fn drop_false_keys(&self, keys: &mut Vec<SeekPoint>) {
        let predicted = self.frames.iter().filter(|frame| frame.is_predicted);
        let predicted: HashSet<usize> = predicted.map(|frame| frame.packet).collect();
        keys.retain(|key| !predicted.contains(&key.ordinal));
    }

    /// A recording that starts between key frames lacks the references of its first pictures. Decoders
    /// draw those on grey, and also any later ones that are shown before the key frame.
    fn drop_frames_before_first_key(&mut self, keys: &[SeekPoint]) {
        let first_intra = self
            .frames
            .iter()
            .find(|frame| frame.is_intra)
            .map(|frame| frame.packet);
        let first_key = keys.first().map(|key| key.ordinal);
        let start = first_intra
            .into_iter()
            .chain(first_key)
            .min()
            .unwrap_or(usize::MAX);
        if self
            .frames
            .iter()
            .any(|frame| frame.is_predicted && frame.packet < start)
        {
            let own = self.frames.iter().position(|frame| frame.packet == start);
            self.frames.drain(..own.unwrap_or(0));
            self.frames.retain(|frame| frame.packet >= start);
        }
    }

    /// Marks the frames that are coded after one of these key packets and shown before it.
    fn mark_leading_pictures(&mut self, keys: &[usize]) {
        let mut next_key = usize::MAX;
        for frame in self.frames.iter_mut().rev() {
            if keys.binary_search(&frame.packet).is_ok() {
                next_key = frame.packet;
            }
            frame.is_damaged |= frame.packet > next_key;
        }
    }

    /// Timestamps that merely count packets are out of order wherever frames were reordered. So they are
    /// sorted, but not past a key frame that starts afresh, where another recording may begin.
    fn put_times_in_order(&mut self) {
        let mut timeline = Timeline::default();
        let mut start = 0;
        let mut latest_packet = 0;
        for number in 0..self.times.len() {
            latest_packet = latest_packet.max(self.frames[number].packet);
            let next = self.frames.get(number + 1);
            if next.is_none_or(|next| !next.is_predicted && next.packet > latest_packet) {
                let gop = &mut self.times[start..=number];
                gop.sort_unstable();
                timeline.append(gop);
                start = number + 1;
            }
        }
    }

    /// Marks every frame with a bad packet between its key frame and itself. Damage also upsets the
    /// order of display, so the frames after a marked one are marked too, up to the next key frame.
    fn spread_damage(&mut self, mut bad_packets: Vec<usize>) {
        bad_packets.extend(
            self.frames
                .iter()
                .filter(|frame| frame.is_damaged)
                .map(|frame| frame.packet),
        );
        bad_packets.sort_unstable();
        let mut damaged_gop = None;
        for number in 0..self.frames.len() {
            let from = self.key_for(number).map_or(0, |key| key.ordinal);
            let next_bad = bad_packets.get(bad_packets.partition_point(|&bad| bad < from));
            let frame = &mut self.frames[number];
            frame.is_damaged |=
                damaged_gop == Some(from) || next_bad.is_some_and(|&bad| bad <= frame.packet);
            damaged_gop = frame.is_damaged.then_some(from);
        }
    }

    fn key_for(&self, frame: usize) -> Option<SeekPoint> {
        let keys_up_to = self.keys.partition_point(|key| key.frame <= frame);
        Some(self.keys[..keys_up_to].last()?.packet)
    }

    pub fn memory_bytes(&self) -> usize {
        size_of_val(&self.frames[..]) + size_of_val(&self.keys[..]) + size_of_val(&self.times[..])
    }

    pub fn len(&self) -> usize {
        self.frames.len()
    }

    /// The frames from each key frame to the next.
    pub fn gop_lens(&self) -> Vec<usize> {
        let starts: Vec<usize> = [0]
            .into_iter()
            .chain(self.keys.iter().map(|key| key.frame))
            .chain([self.len()])
            .collect();
        starts
            .windows(2)
            .map(|pair| pair[1] - pair[0])
            .filter(|&len| len > 0)
            .collect()
    }

    /// The frame of the last packet in the file.
    pub fn last_coded_frame(&self) -> Option<usize> {
        self.frames
            .iter()
            .rposition(|frame| frame.packet + 1 == self.packets)
    }
}
