//! Listing a stream's GOPs: from the container's table if it has one to trust, or else from every packet.

use super::super::bitstream::Inspector;
use super::super::ffmpeg::Codec;
use super::super::timeline::Timeline;
use super::super::track::Track;
use super::gop::Gop;
use super::listing::{Contents, Listing};
use super::table;
use crate::error::Result;

pub(super) struct Survey {
    pub gops: Vec<Gop>,
    /// The first GOP's.
    pub first: Contents,
    /// The frame of the last picture in the file, if all packets were read.
    pub last_coded_frame: Option<usize>,
    /// It has seen all the headers that were read.
    pub inspector: Inspector,
}

/// `None` if the headers cannot tell the frames.
pub(super) fn survey(track: &mut Track) -> Result<Option<Survey>> {
    match from_table(track)? {
        Some(survey) => Ok(Some(survey)),
        None => from_packets(track),
    }
}

fn from_table(track: &mut Track) -> Result<Option<Survey>> {
    let Some(mut inspector) = Inspector::of(&track.demuxer)? else {
        return Ok(None);
    };
    let Some(mut gops) = table::list_gops(&track.demuxer, &mut inspector)? else {
        return Ok(None);
    };
    inspector.restart();
    let first = gops[0].read(track, &mut inspector)?;
    // The table counts packets, and here they are not frames.
    if first.shown.len() != gops[0].frames.len() {
        track.demuxer.rewind()?;
        return Ok(None);
    }
    gops[0].contents = Some(first.pack()?);
    Ok(Some(Survey {
        gops,
        first,
        last_coded_frame: None,
        inspector,
    }))
}

fn from_packets(track: &mut Track) -> Result<Option<Survey>> {
    let Some(mut inspector) = Inspector::of(&track.demuxer)? else {
        return Ok(None);
    };
    let first_header = track.demuxer.extradata.clone();
    let mut switches_header = false;
    let mut listings: Vec<(Gop, Listing)> = Vec::new();
    let scan = track.scan(|track, packet, point| {
        let extradata = &track.demuxer.extradata;
        let pictures = inspector.inspect(&packet, extradata)?;
        switches_header |= *extradata != first_header;
        let is_entry = packet.is_key() && pictures.first().is_some_and(|first| first.is_entry);
        if listings.is_empty() || is_entry {
            let mut gop = Gop::new(point, inspector.parameter_sets());
            gop.extradata = switches_header.then(|| extradata[..].into());
            listings.push((gop, Listing::default()));
        }
        if let Some((gop, listing)) = listings.last_mut() {
            gop.start.last_time = point.time;
            gop.packets += 1;
            listing.add(&packet, pictures);
        }
        Ok(())
    })?;
    let Some((_, last)) = listings.last_mut().filter(|_| scan.bad_packets.is_empty()) else {
        return Ok(None);
    };
    if inspector.withholds_last_picture() {
        last.drop_last_picture();
    }
    if inspector.is_within_frame() {
        return Ok(None);
    }
    // A program stream leaves out some presentation times. Going by them only where a GOP happens to have
    // them all would make time jump by a frame.
    let lacks_times = listings
        .iter()
        .any(|(_, listing)| listing.lacks_presentation_time());
    let goes_by_decoding_times = lacks_times && track.demuxer.codec() == Codec::Mpeg2;
    for (gop, listing) in &mut listings {
        if goes_by_decoding_times {
            listing.forget_presentation_times();
        }
        gop.start.anchor = gop.start.anchor.filter(|_| scan.positions_are_unique);
        if switches_header {
            gop.extradata.get_or_insert_with(|| first_header[..].into());
        }
    }
    finish(listings, inspector)
}

fn finish(listings: Vec<(Gop, Listing)>, inspector: Inspector) -> Result<Option<Survey>> {
    let mut gops = Vec::with_capacity(listings.len());
    let mut timeline = Timeline::default();
    let mut frames = 0;
    let mut last_coded_frame = None;
    let mut earlier: Option<Contents> = None;
    for (mut gop, listing) in listings {
        let mut contents = listing.finish();
        if contents.order_is_doubtful || earlier.is_some_and(|earlier| !contents.follows(&earlier))
        {
            return Ok(None);
        }
        timeline.append(&mut contents.times);
        last_coded_frame = contents.last_coded_frame().map(|frame| frames + frame);
        gop.frames = frames..frames + contents.shown.len();
        gop.contents = Some(contents.pack()?);
        frames = gop.frames.end;
        earlier = Some(contents);
        gops.push(gop);
    }
    let Some(first) = gops.first().and_then(|gop| gop.contents.as_ref()) else {
        return Ok(None);
    };
    Ok(Some(Survey {
        first: first.unpack()?,
        gops,
        last_coded_frame,
        inspector,
    }))
}
