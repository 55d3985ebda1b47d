//! The index of a stream whose headers tell which frame each packet gives.

mod gop;
mod gop_reader;
mod listing;
mod run;
mod survey;
mod table;

use gop::Gop;
pub(super) use run::HeaderReader;
use serde::{Deserialize, Serialize};
use survey::{Survey, survey};

use super::track::Track;
use crate::error::Result;
use crate::geometry::{Orientation, Size};

#[derive(Serialize, Deserialize)]
pub(super) struct HeaderIndex {
    /// At least one. The first has its contents.
    gops: Vec<Gop>,
    /// The frame of the last picture in the file, if all packets were read.
    pub last_coded_frame: Option<usize>,
    /// Whether packets carry a setup that differs from the header's.
    has_setup_in_band: bool,
    /// Whether a decoder or an inspector may need what the first packet says, before it reads any other.
    needs_first_packet: bool,
    /// How the stream itself says that it is to be shown.
    pub orientation: Option<Orientation>,
}

/// A number of wanted frames, and about how many have to be decoded for them.
pub(super) struct Work {
    pub wanted: usize,
    pub decoded: usize,
}

impl HeaderIndex {
    /// The index and the first frame's size, or `None` if only decoding can tell the frames.
    pub fn build(track: &mut Track) -> Result<Option<(Self, Size)>> {
        let Some(Survey {
            mut gops,
            first,
            last_coded_frame,
            inspector,
        }) = survey(track)?
        else {
            return Ok(None);
        };
        if !first.can_begin_stream() || first.order_is_doubtful || inspector.saw_irregularity {
            return Ok(None);
        }
        gops.shrink_to_fit();
        let claimed = track.demuxer.claimed_size();
        let index = Self {
            gops,
            last_coded_frame,
            has_setup_in_band: inspector.has_setup_in_band(),
            needs_first_packet: inspector.first_size() != Some(claimed)
                || track.options.square_pixels,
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
        self.gops
            .iter()
            .map(|gop| gop.frames.len())
            .filter(|&len| len > 0)
            .collect()
    }

    pub fn memory_bytes(&self) -> usize {
        self.gops.iter().map(Gop::memory_bytes).sum()
    }

    /// The first GOPs that `wanted` has frames in: as few as take `min_frames` of decoding, or else all.
    pub fn first_gops(&self, wanted: &[usize], min_frames: usize) -> Work {
        let mut work = Work {
            wanted: 0,
            decoded: 0,
        };
        while let Some(&first) = wanted
            .get(work.wanted)
            .filter(|_| work.decoded < min_frames.max(1))
        {
            let frames = &self.gops[self.gop_of(first)].frames;
            work.wanted = wanted.partition_point(|&frame| frame < frames.end);
            work.decoded += wanted[work.wanted - 1] + 1 - frames.start;
        }
        work
    }

    fn gop_of(&self, frame: usize) -> usize {
        self.gops.partition_point(|gop| gop.frames.end <= frame)
    }
}
