//! The index of any other stream: decode it once, and note each frame's fingerprint.
//!
//! A frame that is decoded after a seek counts only if it has the fingerprint of the frame that a
//! decode from the start gave. So no rule about a codec or a container has to hold.

use std::collections::{HashSet, VecDeque};

use ffmpeg_next::codec::Id;

use super::bitstream::Inspector;
use super::ffmpeg::{Frame, Landmark, Skip, is_damage};
use super::timing::Timeline;
use super::track::Track;
use crate::error::{Error, Result, ensure};
use crate::geometry::{Orientation, Size};

#[derive(Default)]
pub(super) struct CarefulIndex {
    frames: Vec<Noted>,
    /// Each key frame's packet, and its frame.
    keys: Vec<(Landmark, usize)>,
    /// Each frame's timestamp. Empty if the packets have none.
    times: Vec<i64>,
    packets: usize,
    /// How the stream itself says that it is to be shown.
    pub orientation: Option<Orientation>,
}

struct Noted {
    fingerprint: u64,
    /// The packet that it came from, and how many had been sent when it came out.
    packet: usize,
    ready_after: usize,
    size: Size,
    is_intra: bool,
    is_predicted: bool,
    is_damaged: bool,
}

impl CarefulIndex {
    /// The index and the first frame's size.
    pub fn build(track: &mut Track) -> Result<(Self, Size)> {
        let mut index = Self::default();
        let mut inspector = Inspector::new(track.demuxer.codec(), &track.demuxer.extradata)?;
        let mut keys = Vec::new();
        let mut times = Vec::new();
        let mut bad_packets = Vec::new();
        // Key frames whose leading pictures refer to something that is lost.
        let mut broken_links = Vec::new();
        let scan = track.scan(|track, packet, landmark| {
            keys.extend(packet.is_key().then_some(landmark));
            times.push([packet.pts(), packet.dts()]);
            if let Some(inspector) = &mut inspector
                && let [picture] = &inspector.inspect(&packet, &track.demuxer.extradata)?[..]
                && picture.follows_loss
            {
                let is_key = packet.is_key() && picture.is_entry;
                if is_key { &mut broken_links } else { &mut bad_packets }.push(landmark.ordinal);
            }
            let has_hole = track.has_hole(&packet)?;
            // Errors before the first frame only mean that the stream starts between key frames.
            let fails = is_damage(track.decoder.send(packet, landmark.ordinal, Skip::Never))?;
            if has_hole || (fails && !index.frames.is_empty()) {
                bad_packets.push(landmark.ordinal);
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
        if track.demuxer.codec() != Id::H264 {
            if inspector.is_some() {
                index.drop_false_keys(&mut keys);
            }
            index.drop_frames_before_first_key(&keys);
        }
        let first = index.frames.first();
        let size = first.ok_or_else(|| Error::bad_sample("the video stream has no frame that decodes"))?.size;

        for (number, frame) in index.frames.iter().enumerate() {
            if let Ok(key) = keys.binary_search_by_key(&frame.packet, |key: &Landmark| key.ordinal) {
                let position = keys[key].position.filter(|_| scan.positions_are_unique);
                index.keys.push((Landmark { position, ..keys[key] }, number));
            }
        }
        bad_packets.extend(scan.bad_packets);
        index.spread_damage(bad_packets);
        index.mark_leading_pictures(&broken_links);
        let of_frames = |kind: usize| index.frames.iter().map(|frame| times[frame.packet][kind]).collect();
        index.times = Option::or_else(of_frames(0), || of_frames(1)).unwrap_or_default();
        index.put_times_in_order();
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

    fn drop_false_keys(&self, keys: &mut Vec<Landmark>) {
        let predicted = self.frames.iter().filter(|frame| frame.is_predicted);
        let predicted: HashSet<usize> = predicted.map(|frame| frame.packet).collect();
        keys.retain(|key| !predicted.contains(&key.ordinal));
    }

    /// A recording that starts between key frames lacks the references of its first pictures. Decoders
    /// draw those on grey, and also any later ones that are shown before the key frame.
    fn drop_frames_before_first_key(&mut self, keys: &[Landmark]) {
        let first_intra = self.frames.iter().find(|frame| frame.is_intra).map(|frame| frame.packet);
        let first_key = keys.first().map(|key| key.ordinal);
        let start = first_intra.into_iter().chain(first_key).min().unwrap_or(usize::MAX);
        if self.frames.iter().any(|frame| frame.is_predicted && frame.packet < start) {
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
                let group = &mut self.times[start..=number];
                group.sort_unstable();
                timeline.append(group);
                start = number + 1;
            }
        }
    }

    /// Marks every frame with a bad packet between its key frame and itself. Damage also upsets the
    /// order of display, so the frames after a marked one are marked too, up to the next key frame.
    fn spread_damage(&mut self, mut bad_packets: Vec<usize>) {
        bad_packets.extend(self.frames.iter().filter(|frame| frame.is_damaged).map(|frame| frame.packet));
        bad_packets.sort_unstable();
        let mut damaged_group = None;
        for number in 0..self.frames.len() {
            let from = self.key_for(number).map_or(0, |key| key.ordinal);
            let next_bad = bad_packets.get(bad_packets.partition_point(|&bad| bad < from));
            let frame = &mut self.frames[number];
            frame.is_damaged |=
                damaged_group == Some(from) || next_bad.is_some_and(|&bad| bad <= frame.packet);
            damaged_group = frame.is_damaged.then_some(from);
        }
    }

    fn key_for(&self, frame: usize) -> Option<Landmark> {
        Some(self.keys[self.keys.partition_point(|key| key.1 <= frame).checked_sub(1)?].0)
    }

    pub fn len(&self) -> usize {
        self.frames.len()
    }

    /// The frames in each stretch between key frames.
    pub fn group_lens(&self) -> Vec<usize> {
        let starts: Vec<usize> =
            [0].into_iter().chain(self.keys.iter().map(|key| key.1)).chain([self.len()]).collect();
        starts.windows(2).map(|pair| pair[1] - pair[0]).filter(|&len| len > 0).collect()
    }

    /// The frame of the last packet in the file.
    pub fn last_coded_frame(&self) -> Option<usize> {
        self.frames.iter().rposition(|frame| frame.packet + 1 == self.packets)
    }

    pub fn timestamp(&self, frame: usize) -> Option<i64> {
        self.times.get(frame).copied()
    }
}

/// Gives the wanted frames in order.
pub(super) struct CarefulPass {
    /// Ascending, without repeats.
    wanted: VecDeque<usize>,
    /// The next packet to send, once decoding has begun. One past the end after draining.
    cursor: Option<usize>,
    /// Cleared when a seek has given other pixels. From then on, decoding runs from the start.
    trusts_seeks: bool,
}

impl CarefulPass {
    pub fn new(wanted: Vec<usize>) -> Self {
        Self { wanted: wanted.into(), cursor: None, trusts_seeks: true }
    }

    pub fn next(&mut self, index: &CarefulIndex, track: &mut Track) -> Result<Option<(usize, Frame)>> {
        let Some(target) = self.wanted.pop_front() else { return Ok(None) };
        let noted = &index.frames[target];
        ensure!(!noted.is_damaged, bad_sample, "frame {target}: the stream is damaged at or before it");
        match index.key_for(target).filter(|key| self.trusts_seeks && Some(key.ordinal) > self.cursor) {
            Some(key) if key.ordinal > 0 => {
                track.restart_at(&key)?;
                self.cursor = Some(key.ordinal);
            }
            _ if self.cursor.is_none() => self.start_over(track)?,
            _ => {}
        }
        loop {
            if let Some(frame) = self.find(noted, index.packets, track)? {
                return Ok(Some((target, frame)));
            }
            ensure!(
                self.trusts_seeks,
                bad_sample,
                "frame {target}: it no longer decodes as it did when the file was opened"
            );
            self.trusts_seeks = false;
            self.start_over(track)?;
        }
    }

    fn start_over(&mut self, track: &mut Track) -> Result<()> {
        self.cursor = Some(0);
        track.start_over()
    }

    fn find(&mut self, noted: &Noted, packets: usize, track: &mut Track) -> Result<Option<Frame>> {
        // After a seek, a decoder may hold frames back for longer than it did from the start.
        let give_up_at = packets.min(noted.ready_after + 32);
        let cursor = self.cursor.get_or_insert(0);
        loop {
            while let Some(frame) = track.decoder.receive() {
                if frame.fingerprint()? == noted.fingerprint {
                    return Ok(Some(frame));
                }
            }
            // Damage needs no handling here: the fingerprint judges the outcome.
            if *cursor < give_up_at {
                let packet = match track.expect_packet() {
                    Err(error) if error.is_bad_sample() => return Ok(None),
                    packet => packet?,
                };
                is_damage(track.decoder.send(packet, *cursor, Skip::Never))?;
            } else if *cursor == packets {
                is_damage(track.decoder.drain())?;
            } else {
                return Ok(None);
            }
            *cursor += 1;
        }
    }
}
