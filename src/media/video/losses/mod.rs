//! Which packets a container shows to be damaged.
//!
//! A demuxer marks lost data and whole recordings that were put end to end alike, or neither, so the
//! bytes of the file have the last word.

mod structure;
mod transport;

use std::ops::Range;

use super::ffmpeg::Demuxer;
use crate::error::Result;
use crate::storage::unreadable;

/// More than any few pictures take.
const MAX_STRETCH_BYTES: u64 = 64 << 20;

/// A packet as the demuxer gave it.
pub(super) struct Seen {
    /// Its place in the file, or else that of the last packet that had one.
    pub position: i64,
    pub pts: Option<i64>,
    pub dts: Option<i64>,
    pub is_key: bool,
    pub is_corrupt: bool,
}

/// The damaged ones among all of a stream's packets.
pub(super) fn bad_packets(demuxer: &Demuxer, packets: &[Seen]) -> Result<Vec<usize>> {
    let mut bad = Vec::new();
    for (ordinal, packet) in packets.iter().enumerate() {
        if packet.is_corrupt && !is_joined_transport_stream(demuxer, packets, ordinal)? {
            // A parser ends a picture when the next begins, so the mark can come a packet early.
            bad.extend([ordinal, ordinal + 1]);
        }
    }
    // The packet before a gap may end in it. The one after it lacks its references, unless it needs none.
    let is_whole = demuxer.declared.len == Some(demuxer.file().len());
    for place in gaps(demuxer, packets)? {
        let after = first_from(packets, place);
        if let Some(before) = after.checked_sub(1)
            && (after < packets.len() || is_whole)
        {
            bad.push(before);
        }
        if packets.get(after).is_some_and(|packet| !packet.is_key) {
            bad.push(after);
        }
    }
    Ok(bad)
}

fn first_from(packets: &[Seen], place: i64) -> usize {
    packets.partition_point(|packet| packet.position < place)
}

/// The places in the file at which packets may have been lost.
fn gaps(demuxer: &Demuxer, packets: &[Seen]) -> Result<Vec<i64>> {
    let file = demuxer.file().clone();
    let positions = || Vec::from_iter(packets.iter().map(|packet| packet.position));
    Ok(match demuxer.format() {
        // This demuxer counts packets in four bits, so it misses one gap in sixteen.
        "mpegts" => transport::blank_stretches(file).map_err(unreadable)?,
        "matroska" => structure::matroska_gaps(file, &positions()).map_err(unreadable)?,
        "flv" => structure::flv_gaps(file, &positions()).map_err(unreadable)?,
        // This demuxer skips damage without a word. Its index names each chunk by its header.
        "avi" => {
            let listed = demuxer
                .entries()
                .map(|entry| entry.position.saturating_add(8));
            let was_read = |place: &i64| {
                packets
                    .binary_search_by_key(place, |packet| packet.position)
                    .is_ok()
            };
            let (read, lost): (Vec<_>, _) = listed.partition(was_read);
            let index_is_sound = read.len() == packets.len();
            if index_is_sound { lost } else { Vec::new() }
        }
        _ => Vec::new(),
    })
}

/// Whether the demuxer marked a packet only because another transport stream begins near it.
fn is_joined_transport_stream(demuxer: &Demuxer, packets: &[Seen], marked: usize) -> Result<bool> {
    if demuxer.format() != "mpegts" {
        return Ok(false);
    }
    let start = packets[marked.saturating_sub(1)].position;
    let last = packets[(marked + 2).min(packets.len() - 1)].position;
    let bytes = read(demuxer, start..last + transport::MAX_PACKET_BYTES as i64)?;
    let breaks = transport::clean_breaks(&bytes, demuxer.stream_id()).unwrap_or_default();
    let is_sound =
        |&offset: &usize| needs_nothing_lost(packets, first_from(packets, start + offset as i64));
    Ok(!breaks.is_empty() && breaks.iter().all(is_sound))
}

/// Whether the packets from `first` on start afresh, or else follow those before them without a gap in time.
fn needs_nothing_lost(packets: &[Seen], first: usize) -> bool {
    let Some(packet) = packets.get(first) else {
        return false;
    };
    let has_leading_picture = packets
        .get(first + 1)
        .is_some_and(|next| next.pts < packet.pts);
    let step_to = |ordinal: usize| {
        packets[ordinal]
            .dts?
            .checked_sub(packets[ordinal.checked_sub(1)?].dts?)
    };
    let keeps_time = match (step_to(first.saturating_sub(1)), step_to(first)) {
        (Some(usual @ 1..), Some(step)) => step.abs_diff(usual) <= usual as u64 / 4,
        _ => false,
    };
    (packet.is_key && !has_leading_picture) || keeps_time
}

/// As much of a stretch as the file has.
fn read(demuxer: &Demuxer, stretch: Range<i64>) -> Result<Vec<u8>> {
    let start = stretch.start.max(0) as u64;
    let end = (stretch.end.max(0) as u64)
        .min(demuxer.file().len())
        .min(start + MAX_STRETCH_BYTES);
    demuxer.file().read_range(start..end)
}
