//! A decoder that is attached to an index, and gives frames by number.

use super::by_decoding::DecodedReader;
use super::by_headers::HeaderReader;
use super::ffmpeg::Frame;
use super::index::FrameIndex;
use super::track::Track;
use crate::error::Result;

pub(super) struct Reader {
    pub track: Track,
    method: Method,
}

enum Method {
    ByHeaders(Box<HeaderReader>),
    ByDecoding(DecodedReader),
}

impl Reader {
    /// Takes a track that is ready for this index: the one that built it, or a new one that was readied.
    pub fn resume(track: Track, index: &FrameIndex) -> Self {
        let method = match index {
            FrameIndex::ByHeaders(index) => {
                Method::ByHeaders(HeaderReader::new(index.clone()).into())
            }
            FrameIndex::ByDecoding(index) => Method::ByDecoding(DecodedReader::new(index.clone())),
        };
        Self { track, method }
    }

    /// Sets the frames that `next` gives. They are in range and ascending, without repeats.
    pub fn request(&mut self, wanted: Vec<usize>) {
        match &mut self.method {
            Method::ByHeaders(reader) => reader.request(wanted),
            Method::ByDecoding(reader) => reader.request(wanted),
        }
    }

    /// The next frame and its number. An error ends the request.
    pub fn next(&mut self) -> Result<Option<(usize, Frame)>> {
        let next = match &mut self.method {
            Method::ByHeaders(reader) => reader.next(&mut self.track),
            Method::ByDecoding(reader) => reader.next(&mut self.track),
        };
        next.inspect_err(|_| self.request(Vec::new()))
    }

    /// How many of these frames, at least one, to decode apart from the rest. See "Note: stretches".
    pub fn stretch_len(&mut self, wanted: &[usize], min_frames: usize) -> Result<usize> {
        match &mut self.method {
            Method::ByHeaders(reader) => reader.stretch_len(&mut self.track, wanted, min_frames),
            Method::ByDecoding(_) => Ok(wanted.len()),
        }
    }

    /// A frame's timestamp in the stream's time base, if it has one.
    pub fn timestamp(&mut self, frame: usize) -> Result<Option<i64>> {
        match &mut self.method {
            Method::ByHeaders(reader) => reader.timestamp(&mut self.track, frame),
            Method::ByDecoding(reader) => Ok(reader.timestamp(frame)),
        }
    }

    /// A pixel's width over its height: as the container says, or else as the latest picture did.
    pub fn pixel_aspect(&self) -> Option<f64> {
        self.track
            .demuxer
            .pixel_aspect()
            .or(self.track.decoder.pixel_aspect())
    }
}
