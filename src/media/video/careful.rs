//! The index of any other stream: decode it once, and note each frame's fingerprint.
//!
//! A frame that is decoded after a seek counts only if it has the fingerprint of the frame that a
//! decode from the start gave. So no rule about a codec or a container has to hold.

use std::collections::VecDeque;

use super::ffmpeg::{Frame, Landmark, Skip};
use super::track::Track;
use crate::error::{Error, Result, ensure};
use crate::geometry::Size;

pub(super) struct CarefulIndex {
    frames: Vec<Noted>,
    /// Each key frame's packet, and its frame.
    keys: Vec<(Landmark, usize)>,
    /// Each frame's timestamp. Empty if the packets have none.
    times: Vec<i64>,
    packets: usize,
}

struct Noted {
    fingerprint: u64,
    /// The packet that it came from, and how many had been sent when it came out.
    packet: usize,
    ready_after: usize,
    is_damaged: bool,
}

impl CarefulIndex {
    /// The index and the first frame's size.
    pub fn build(track: &mut Track) -> Result<(Self, Size)> {
        let mut index = Self { frames: Vec::new(), keys: Vec::new(), times: Vec::new(), packets: 0 };
        let (mut first_size, mut keys, mut times, mut bad_packets) =
            (None, Vec::new(), Vec::new(), Vec::new());
        let scan = track.scan(|track, packet, landmark| {
            keys.extend(packet.is_key().then_some(landmark));
            times.push([packet.pts(), packet.dts()]);
            let has_hole = track.has_hole(&packet)?;
            // Errors before the first frame only mean that the stream starts between key frames.
            let fails = track.decoder.send(packet, landmark.ordinal, Skip::Never).is_err()
                && !index.frames.is_empty();
            bad_packets.extend((has_hole || fails).then_some(landmark.ordinal));
            index.packets += 1;
            index.note_frames(track, &mut first_size)
        })?;
        if track.decoder.drain().is_err() {
            bad_packets.push(index.packets.saturating_sub(1));
        }
        index.note_frames(track, &mut first_size)?;
        let size =
            first_size.ok_or_else(|| Error::bad_sample("the video stream has no frame that decodes"))?;

        for (number, frame) in index.frames.iter().enumerate() {
            if let Ok(key) = keys.binary_search_by_key(&frame.packet, |key: &Landmark| key.ordinal) {
                let position = keys[key].position.filter(|_| scan.positions_are_unique);
                index.keys.push((Landmark { position, ..keys[key] }, number));
            }
        }
        bad_packets.extend(scan.bad_packets);
        index.spread_damage(bad_packets);
        let of_frames = |kind: usize| index.frames.iter().map(|frame| times[frame.packet][kind]).collect();
        index.times = Option::or_else(of_frames(0), || of_frames(1)).unwrap_or_default();
        index.times.sort_unstable();
        Ok((index, size))
    }

    fn note_frames(&mut self, track: &mut Track, first_size: &mut Option<Size>) -> Result<()> {
        while let Some(frame) = track.decoder.receive() {
            first_size.get_or_insert(frame.size());
            let packet = frame.tag().unwrap_or(usize::MAX).min(self.packets - 1);
            let (fingerprint, is_damaged) = (frame.fingerprint()?, frame.is_damaged());
            self.frames.push(Noted { fingerprint, packet, ready_after: self.packets, is_damaged });
        }
        Ok(())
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
            // Errors need no handling here: the fingerprint judges the outcome.
            if *cursor < give_up_at {
                let Ok(packet) = track.expect_packet() else { return Ok(None) };
                _ = track.decoder.send(packet, *cursor, Skip::Never);
            } else if *cursor == packets {
                _ = track.decoder.drain();
            } else {
                return Ok(None);
            }
            *cursor += 1;
        }
    }
}
