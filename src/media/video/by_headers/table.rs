//! Listing an MP4's GOPs without reading the whole file.
//!
//! # Note: what a table is trusted for
//!
//! The table says where the packets are and which are key frames. Joins and splices are made at key
//! frames, so the first bytes of each one are read: they tell whether it is a key frame at all, which
//! parameter sets it brings, and whether a decoder will drop pictures around it. That is one small
//! read for each GOP. The rest of a GOP is read only when one of its frames is wanted.
//!
//! A short file is also checked for open key frames that do not carry on from the GOP before. In a
//! long one that would treble the reads, so it waits until a frame that depends on it is wanted.

use std::ops::Range;

use super::super::bitstream::{Head, Inspector, ends_sequence};
use super::super::ffmpeg::{Anchor, Demuxer, SeekPoint, TableEntry};
use super::gop::Gop;
use crate::error::Result;
use crate::limits::{MAX_FRAMES, product_within};
use crate::storage::OpenFile;

/// A packet this small may code no picture, which a table cannot tell.
const SUSPICIOUS_PACKET_BYTES: usize = 8;
/// Enough for the headers of most key frames.
const HEAD_BYTES: usize = 256;
/// Enough for the units that end a sequence.
const TAIL_BYTES: usize = 16;
/// Reading this much more costs less than a second read.
const NEAR_BYTES: u64 = 4096;
/// A file of this many packets takes about as long to read through as a clip takes to decode.
const FEW_PACKETS: usize = 5000;

/// The GOPs, or `None` if the file has no table that can be trusted.
pub fn list_gops(demuxer: &Demuxer, inspector: &mut Inspector) -> Result<Option<Vec<Gop>>> {
    let Some(table) = demuxer.table() else {
        return Ok(None);
    };
    let packets = product_within(&[table.len()], MAX_FRAMES, "frames")?;
    // A table without a list of key frames calls every packet one.
    if !inspector.is_intra_only()
        && demuxer
            .table()
            .into_iter()
            .flatten()
            .all(|entry| entry.is_key)
    {
        return Ok(None);
    }
    let file_len = demuxer.file().len();
    let is_short = packets <= FEW_PACKETS;
    let mut keys = KeyFrameReader {
        file: demuxer.file(),
        inspector,
        is_short,
    };
    let mut gops = Vec::<Gop>::new();
    let mut frames = 0;
    let mut previous: Option<TableEntry> = None;
    let mut has_false_key = false;
    for (ordinal, entry) in table.enumerate() {
        let is_in_order = entry.position >= previous.map_or(0, |previous| previous.end());
        if entry.size <= SUSPICIOUS_PACKET_BYTES || !is_in_order || entry.end() as u64 > file_len {
            return Ok(None);
        }
        if entry.is_key || ordinal == 0 {
            match keys.judge(entry, previous)? {
                Head::Entry | Head::OpenEntry => {
                    let anchor = Anchor {
                        ordinal,
                        position: entry.position,
                        size: entry.size,
                        lead_in: None,
                    };
                    let start = SeekPoint {
                        ordinal,
                        anchor: Some(anchor),
                        time: Some(entry.time),
                        last_time: None,
                    };
                    let sets = keys.inspector.parameter_sets();
                    gops.push(Gop {
                        frames: frames..frames,
                        is_linked: is_short,
                        ..Gop::new(start, sets)
                    });
                }
                Head::NoEntry => has_false_key = true,
                Head::Irregular => return Ok(None),
            }
        }
        let Some(gop) = gops.last_mut() else {
            return Ok(None);
        };
        frames += usize::from(!entry.is_discarded);
        gop.packets += 1;
        gop.frames.end = frames;
        gop.start.last_time = Some(entry.time);
        previous = Some(entry);
    }
    // A table that lists false key frames may also leave out the one at a join.
    let needs_reading = has_false_key && (is_short || inspector.has_setup_in_band());
    Ok(Some(gops).filter(|gops| !gops.is_empty() && !needs_reading))
}

struct KeyFrameReader<'a> {
    file: &'a OpenFile,
    inspector: &'a mut Inspector,
    is_short: bool,
}

impl KeyFrameReader<'_> {
    /// What a packet that is listed as a key frame really is.
    fn judge(&mut self, key: TableEntry, previous: Option<TableEntry>) -> Result<Head> {
        if self.inspector.is_intra_only() {
            return Ok(Head::Entry);
        }
        let tail = previous
            .filter(|_| self.inspector.has_sequence_ends())
            .map(tail_of);
        let key_start = key.position as u64;
        let near_tail = tail
            .clone()
            .filter(|tail| key_start - tail.start <= NEAR_BYTES);
        let start = near_tail.as_ref().map_or(key_start, |tail| tail.start);
        let mut bytes = self.file.read_range(start..head_of(key, HEAD_BYTES).end)?;
        let mut key_bytes = bytes.split_off((key_start - start) as usize);
        let head = loop {
            match self.inspector.head(&key_bytes) {
                Some(head) => break head,
                None if key_bytes.len() == key.size => break Head::NoEntry,
                None => key_bytes = self.file.read_range(head_of(key, 16 * key_bytes.len()))?,
            }
        };
        let (Head::OpenEntry, Some(previous)) = (head, previous) else {
            return Ok(head);
        };
        if let Some(tail) = tail {
            if near_tail.is_none() {
                bytes = self.file.read_range(tail.clone())?;
            }
            if ends_sequence(&bytes[..(tail.end - tail.start) as usize]) {
                return Ok(Head::Irregular);
            }
        }
        if self.is_short {
            let before = self.file.read_range(head_of(previous, HEAD_BYTES))?;
            if !self.inspector.continues(&key_bytes, &before)? {
                return Ok(Head::Irregular);
            }
        }
        Ok(head)
    }
}

fn head_of(packet: TableEntry, len: usize) -> Range<u64> {
    packet.position as u64..packet.position as u64 + len.min(packet.size) as u64
}

fn tail_of(packet: TableEntry) -> Range<u64> {
    packet.end() as u64 - TAIL_BYTES.min(packet.size) as u64..packet.end() as u64
}
