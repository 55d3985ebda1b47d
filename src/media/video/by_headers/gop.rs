//! A group of pictures: the packets from one key frame to the next, and the frames that they show.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::super::bitstream::{Inspector, SetsInForce};
use super::super::ffmpeg::{Packet, SeekPoint};
use super::super::track::Track;
use super::listing::{Contents, Listing, PackedContents};
use crate::error::{Result, ensure};

#[derive(Serialize, Deserialize)]
pub(super) struct Gop {
    pub start: SeekPoint,
    /// Those in force at its key frame.
    pub sets: Option<SetsInForce>,
    /// The container's header at its key frame, if the container switches headers. A seek can miss a switch.
    pub extradata: Option<Box<[u8]>>,
    pub packets: usize,
    pub frames: Range<usize>,
    /// Whether it is known to carry on from the GOP before, which its leading pictures need.
    pub is_linked: bool,
    /// Known if its packets were read to build the index.
    pub contents: Option<PackedContents>,
}

impl Gop {
    pub fn new(start: SeekPoint, sets: Option<SetsInForce>) -> Self {
        Self {
            start,
            sets,
            extradata: None,
            packets: 0,
            frames: 0..0,
            is_linked: true,
            contents: None,
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let sets = self.sets.as_ref().map_or(0, SetsInForce::memory_bytes);
        let extradata = self.extradata.as_ref().map_or(0, |bytes| bytes.len());
        let contents = self
            .contents
            .as_ref()
            .map_or(0, PackedContents::memory_bytes);
        size_of::<Self>() + sets + extradata + contents
    }

    /// Makes its first packet the next one.
    pub fn go_to(&self, track: &mut Track) -> Result<()> {
        track.demuxer.go_to(&self.start)?;
        if let Some(extradata) = &self.extradata {
            track.demuxer.extradata = extradata[..].into();
        }
        Ok(())
    }

    /// Its first packet, for a reader that may hold another GOP's sets. See "Note: parameter sets".
    pub fn with_parameter_sets(&self, first: &[u8], extradata: &[u8]) -> Result<Packet> {
        let bytes = self
            .sets
            .as_ref()
            .and_then(|sets| sets.before(first, extradata));
        Packet::copy_of(bytes.as_deref().unwrap_or(first))
    }

    /// Reads its packets. The inspector takes them to follow those that it saw last.
    pub fn read(&self, track: &mut Track, inspector: &mut Inspector) -> Result<Contents> {
        self.go_to(track)?;
        let mut listing = Listing::default();
        for ordinal in 0..self.packets {
            let packet = track.expect_packet()?;
            let extradata = &track.demuxer.extradata;
            let pictures = if ordinal == 0 && inspector.has_setup_in_band() {
                inspector.inspect(
                    &self.with_parameter_sets(packet.data(), extradata)?,
                    extradata,
                )?
            } else {
                inspector.inspect(&packet, extradata)?
            };
            listing.add(&packet, pictures);
        }
        Ok(listing.finish())
    }

    /// Fails unless the packets hold as many frames as the container's table has promised.
    pub fn check(&self, contents: &Contents) -> Result<()> {
        let found = contents.shown.len();
        ensure!(
            found == self.frames.len(),
            bad_sample,
            "the index lists {} frames from frame {} on, but the packets hold {found}",
            self.frames.len(),
            self.frames.start
        );
        Ok(())
    }
}
