//! The index of a stream whose headers tell which frame each packet gives.

mod gop;
mod gop_reader;
mod listing;
mod run;
mod table;

use std::sync::Arc;

use gop::Gop;
use listing::{Contents, Listing};
pub(super) use run::HeaderReader;

use super::bitstream::Inspector;
use super::timeline::Timeline;
use super::track::Track;
use crate::error::Result;
use crate::geometry::{Orientation, Size};

pub(super) struct HeaderIndex {
    /// At least one. The first has its contents.
    gops: Vec<Gop>,
    /// Whether packets carry a setup that differs from the header's.
    has_setup_in_band: bool,
    /// Whether a decoder or an inspector may need what the first packet says, before it reads any other.
    needs_first_packet: bool,
    /// How the stream itself says that it is to be shown.
    pub orientation: Option<Orientation>,
}

impl HeaderIndex {
    /// The index and the first frame's size, or `None` if only decoding can tell the frames.
    pub fn build(track: &mut Track) -> Result<Option<(Self, Size)>> {
        let Some((gops, inspector)) = list(track)? else { return Ok(None) };
        let Some(first) = gops[0].contents.clone() else { return Ok(None) };
        let is_doubtful = gops.iter().flat_map(|gop| &gop.contents).any(|gop| gop.order_is_doubtful);
        if !first.can_begin_stream() || is_doubtful || inspector.saw_irregularity {
            return Ok(None);
        }
        let claimed = track.demuxer.claimed_size();
        let index = Self {
            gops,
            has_setup_in_band: inspector.has_setup_in_band(),
            needs_first_packet: inspector.first_size() != Some(claimed) || track.options.square_pixels,
            orientation: inspector.orientation(),
        };
        if !index.ready(track)? {
            return Ok(None);
        }
        if !index.needs_first_packet {
            return Ok(Some((index, claimed)));
        }
        // A decoder that shows the first picture at once does not expect reordering, and repeats a frame.
        let repeats_frame = !first.shown.is_sorted() && track.decoder.has_frame();
        let size = track.decoder.picture_size();
        Ok((!repeats_frame && size.area() > 0).then_some((index, size)))
    }

    /// Readies a new decoder for any GOP. False if that takes the first packet, and it does not decode.
    pub fn ready(&self, track: &mut Track) -> Result<bool> {
        track.decoder.withhold_nothing();
        Ok(!self.needs_first_packet || track.prime(&self.gops[0].start)?)
    }

    pub fn len(&self) -> usize {
        self.gops.last().map_or(0, |gop| gop.frames.end)
    }

    /// The frames from each key frame to the next.
    pub fn gop_lens(&self) -> Vec<usize> {
        self.gops.iter().map(|gop| gop.frames.len()).filter(|&len| len > 0).collect()
    }

    /// The frame of the last picture in the file.
    pub fn last_coded_frame(&self) -> Option<usize> {
        let gop = self.gops.last()?;
        Some(gop.frames.start + gop.contents.as_ref()?.pictures.last()?.frame?)
    }

    fn gop_of(&self, frame: usize) -> usize {
        self.gops.partition_point(|gop| gop.frames.end <= frame)
    }
}

/// The GOPs, and the inspector that has seen their headers.
fn list(track: &mut Track) -> Result<Option<(Vec<Gop>, Inspector)>> {
    let Some(mut inspector) = Inspector::of(&track.demuxer)? else { return Ok(None) };
    if let Some(mut gops) = table::list_gops(&track.demuxer, &mut inspector)? {
        inspector.restart();
        let first = gops[0].read(track, &mut inspector)?;
        gops[0].check(&first)?;
        gops[0].contents = Some(first.into());
        return Ok(Some((gops, inspector)));
    }
    // The survey of a table leaves an inspector with the parameter sets of a later packet.
    let Some(mut inspector) = Inspector::of(&track.demuxer)? else { return Ok(None) };
    let gops = list_by_scanning(track, &mut inspector)?;
    Ok(gops.map(|gops| (gops, inspector)))
}

fn list_by_scanning(track: &mut Track, inspector: &mut Inspector) -> Result<Option<Vec<Gop>>> {
    let mut listings: Vec<(Gop, Listing)> = Vec::new();
    let scan = track.scan(|track, packet, point| {
        let pictures = inspector.inspect(&packet, &track.demuxer.extradata)?;
        let is_entry = packet.is_key() && pictures.first().is_some_and(|first| first.is_entry);
        if listings.is_empty() || is_entry {
            listings.push((Gop::new(point, inspector.parameter_sets()), Listing::default()));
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

    let mut gops = Vec::with_capacity(listings.len());
    let mut timeline = Timeline::default();
    let mut frames = 0;
    let mut earlier: Option<Arc<Contents>> = None;
    for (mut gop, listing) in listings {
        let mut contents = listing.finish();
        contents.order_is_doubtful |= earlier.is_some_and(|earlier| !contents.follows(&earlier));
        timeline.append(&mut contents.times);
        gop.start.position = gop.start.position.filter(|_| scan.positions_are_unique);
        gop.frames = frames..frames + contents.shown.len();
        gop.contents = Some(contents.into());
        frames = gop.frames.end;
        earlier = gop.contents.clone();
        gops.push(gop);
    }
    Ok(Some(gops))
}
