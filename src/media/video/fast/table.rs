//! Listing an MP4's groups without reading the whole file.
//!
//! # Note: what a table is trusted for
//!
//! The table says where the packets are and which are key frames. Joins and splices are made at key
//! frames, so the first bytes of each one are read: they tell whether it is a key frame at all, which
//! parameter sets it brings, and whether a decoder will drop pictures around it. That is one small
//! read for each group. The rest of a group is read only when one of its frames is wanted.

use std::io::{Read, Seek, SeekFrom};

use super::super::bitstream::{Head, Inspector};
use super::super::ffmpeg::{Demuxer, Landmark, TableEntry};
use super::group::Group;
use crate::error::Result;
use crate::limits::{MAX_FRAMES, product_within};
use crate::media::origin::{ReadSeek, unreadable};

/// A packet this small may code no picture, which a table cannot tell.
const SUSPICIOUS_PACKET_BYTES: usize = 8;
/// Enough for the headers of most key frames.
const HEAD_BYTES: usize = 256;
/// A file of this many packets takes about as long to read through as a clip takes to decode.
const FEW_PACKETS: usize = 5000;

/// The groups, or `None` if the file has no table that can be trusted.
pub fn list_groups(demuxer: &Demuxer, inspector: &mut Inspector) -> Result<Option<Vec<Group>>> {
    let Some(table) = demuxer.table() else { return Ok(None) };
    let packets = product_within(&[table.len()], MAX_FRAMES, "frames")?;
    // A table without a list of key frames calls every packet one.
    if !inspector.is_intra_only() && demuxer.table().into_iter().flatten().all(|entry| entry.is_key) {
        return Ok(None);
    }
    let mut survey = Survey { file: demuxer.origin().open()?.0, inspector };
    let mut groups = Vec::<Group>::new();
    let mut frames = 0;
    let mut previous: Option<TableEntry> = None;
    let mut has_false_key = false;
    for (ordinal, entry) in table.enumerate() {
        let is_in_order = entry.position >= previous.map_or(0, |previous| previous.end());
        if entry.size <= SUSPICIOUS_PACKET_BYTES || !is_in_order || entry.end() as u64 > demuxer.file_len {
            return Ok(None);
        }
        if entry.is_key || ordinal == 0 {
            match survey.judge(entry, previous)? {
                Head::Entry | Head::OpenEntry => {
                    let position = Some(entry.position);
                    let times = [Some(entry.time), None];
                    let start = Landmark { ordinal, position, size: entry.size, times };
                    let sets = survey.inspector.parameter_sets();
                    groups.push(Group { start, sets, packets: 0, frames: frames..frames, contents: None });
                }
                Head::NoEntry => has_false_key = true,
                Head::Irregular => return Ok(None),
            }
        }
        let Some(group) = groups.last_mut() else { return Ok(None) };
        frames += usize::from(!entry.is_discarded);
        group.packets += 1;
        group.frames.end = frames;
        group.start.times[1] = Some(entry.time);
        previous = Some(entry);
    }
    // A table that lists false key frames may also leave out the one at a join.
    let needs_reading = has_false_key && (packets <= FEW_PACKETS || inspector.has_setup_in_band());
    Ok(Some(groups).filter(|groups| !groups.is_empty() && !needs_reading))
}

struct Survey<'a> {
    file: Box<dyn ReadSeek>,
    inspector: &'a mut Inspector,
}

impl Survey<'_> {
    /// What a packet that is listed as a key frame really is.
    fn judge(&mut self, key: TableEntry, previous: Option<TableEntry>) -> Result<Head> {
        if self.inspector.is_intra_only() {
            return Ok(Head::Entry);
        }
        let mut bytes = self.read(key, 0, HEAD_BYTES)?;
        let head = loop {
            match self.inspector.head(&bytes) {
                Some(head) => break head,
                None if bytes.len() == key.size => break Head::NoEntry,
                None => bytes = self.read(key, 0, 16 * bytes.len())?,
            }
        };
        let (Head::OpenEntry, Some(previous)) = (head, previous) else { return Ok(head) };
        let before = self.read(previous, 0, HEAD_BYTES)?;
        let tail = self.read(previous, previous.size.saturating_sub(16), 16)?;
        Ok(if self.inspector.continues(&bytes, &before, &tail)? { head } else { Head::Irregular })
    }

    /// Up to `len` of a packet's bytes, from `offset` on.
    fn read(&mut self, packet: TableEntry, offset: usize, len: usize) -> Result<Vec<u8>> {
        let mut bytes = crate::device::zeroed(len.min(packet.size - offset))?;
        self.file.seek(SeekFrom::Start(packet.position as u64 + offset as u64)).map_err(unreadable)?;
        self.file.read_exact(&mut bytes).map_err(unreadable)?;
        Ok(bytes)
    }
}
