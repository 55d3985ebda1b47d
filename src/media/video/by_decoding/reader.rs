use std::collections::VecDeque;
use std::sync::Arc;

use super::super::ffmpeg::{Frame, Skip, is_damage};
use super::super::track::Track;
use super::{DecodedIndex, Noted};
use crate::error::{Result, ensure};

/// Gives the wanted frames in order.
pub struct DecodedReader {
    index: Arc<DecodedIndex>,
    /// Ascending, without repeats.
    wanted: VecDeque<usize>,
    /// The next packet to send, once decoding has begun. One past the end after draining.
    cursor: Option<usize>,
    /// Cleared when a seek has given other pixels. From then on, decoding runs from the start.
    trusts_seeks: bool,
}

impl DecodedReader {
    pub fn new(index: Arc<DecodedIndex>) -> Self {
        Self {
            index,
            wanted: VecDeque::new(),
            cursor: None,
            trusts_seeks: true,
        }
    }

    pub fn request(&mut self, wanted: Vec<usize>) {
        *self = Self {
            wanted: wanted.into(),
            ..Self::new(self.index.clone())
        };
    }

    pub fn timestamp(&self, frame: usize) -> Option<i64> {
        self.index.times.get(frame).copied()
    }

    pub fn next(&mut self, track: &mut Track) -> Result<Option<(usize, Frame)>> {
        let index = self.index.clone();
        let Some(target) = self.wanted.pop_front() else {
            return Ok(None);
        };
        let noted = &index.frames[target];
        ensure!(
            !noted.is_damaged,
            bad_sample,
            "frame {target}: the stream is damaged at or before it"
        );
        match index
            .key_for(target)
            .filter(|key| self.trusts_seeks && Some(key.ordinal) > self.cursor)
        {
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
