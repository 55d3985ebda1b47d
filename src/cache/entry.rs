//! What is kept for one sample, and its form on disk.
//!
//! A file holds the pixels, the header as JSON, the header's length, a checksum of those three, and
//! [`MAGIC`]. The pixels come first, so that they need not be moved once the file has been read.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use super::budget::Claim;
use super::region::FrameRegion;
use crate::geometry::Size;
use crate::media::FrameSource;
use crate::sample::{FirstPass, Request};
use crate::storage::Identity;

/// Its last character is the format's version.
const MAGIC: &[u8; 8] = b"cwcache1";

#[derive(Debug)]
pub(crate) struct Entry {
    pub(super) header: Header,
    pub(super) pixels: Vec<u8>,
    /// The entry's share of the budget, for as long as it is in memory. One that is read from disk has none.
    pub(super) claim: Option<Claim>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Header {
    pub video: VideoFacts,
    /// The times that the sample asks for, by frame.
    pub times: BTreeMap<usize, Duration>,
    pub content: Content,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Content {
    /// A part of each of some frames, in order. `rows` and `columns` are those of the upright frame.
    Regions {
        rows: std::ops::Range<usize>,
        columns: std::ops::Range<usize>,
        frames: Vec<FrameRegion>,
    },
    /// The output of the one pass that has this fingerprint.
    Rendered { fingerprint: u64 },
}

/// All that planning asks of a video, but for its times.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct VideoFacts {
    /// Changes when the file does.
    identity: [u8; 16],
    pub frame_count: usize,
    pub size: Size,
    pub original_size: Option<Size>,
    pub is_truncated: bool,
    /// As bits, which JSON keeps exactly.
    rate: Option<u64>,
}

impl VideoFacts {
    pub fn of(video: &dyn FrameSource, identity: Identity) -> Self {
        Self {
            identity: identity.to_bytes(),
            frame_count: video.frame_count(),
            size: video.size(),
            original_size: video.original_size(),
            is_truncated: video.is_truncated(),
            rate: video.rate().map(f64::to_bits),
        }
    }

    pub fn rate(&self) -> Option<f64> {
        self.rate.map(f64::from_bits)
    }
}

/// The bytes of a request's regions, if the video is 8-bit 4:2:0 as nearly all are.
fn usual_region_bytes(request: &Request) -> usize {
    let Size { height, width } = request.region.size;
    request.frames.len() * (height * width + 2 * (height / 2 + 1) * (width / 2 + 1))
}

/// The pass whose output is kept in place of the regions, because it is smaller.
pub(super) fn pass_to_keep(request: &Request) -> Option<&FirstPass> {
    request
        .sole_pass
        .as_ref()
        .filter(|pass| pass.output_bytes() < usual_region_bytes(request))
}

/// What an entry with these many bytes of pixels counts for, with its header.
pub(super) fn charge_for(request: &Request, pixel_bytes: usize) -> u64 {
    (pixel_bytes + 512 + request.frames.len() * (size_of::<FrameRegion>() + 64)) as u64
}

/// What an entry for this request will most likely count for.
pub(crate) fn estimated_bytes(request: &Request) -> u64 {
    charge_for(
        request,
        pass_to_keep(request).map_or_else(|| usual_region_bytes(request), FirstPass::output_bytes),
    )
}

impl Entry {
    pub fn is_from(&self, identity: Identity) -> bool {
        self.header.video.identity == identity.to_bytes()
    }

    /// What follows the pixels in a file. Only the same `run` finds the checksum right.
    pub(super) fn trailer(&self, run: u64) -> io::Result<Vec<u8>> {
        let mut trailer = serde_json::to_vec(&self.header)?;
        trailer.write_all(&(trailer.len() as u64).to_le_bytes())?;
        let mut checksum = Xxh3::with_seed(run);
        checksum.update(&self.pixels);
        checksum.update(&trailer);
        trailer.write_all(&checksum.digest().to_le_bytes())?;
        trailer.write_all(MAGIC)?;
        Ok(trailer)
    }

    /// `None` if the file is not exactly as it was written.
    pub(super) fn from_file(mut file: Vec<u8>, run: u64) -> Option<Self> {
        let (checked, checksum) = file.strip_suffix(MAGIC)?.split_last_chunk()?;
        if xxh3_64_with_seed(checked, run) != u64::from_le_bytes(*checksum) {
            return None;
        }
        let (body, header_len) = checked.split_last_chunk()?;
        let pixels_len = body
            .len()
            .checked_sub(u64::from_le_bytes(*header_len) as usize)?;
        let header = serde_json::from_slice(&body[pixels_len..]).ok()?;
        file.truncate(pixels_len);
        Some(Self {
            header,
            pixels: file,
            claim: None,
        })
    }
}
