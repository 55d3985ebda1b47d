//! Frames by number, through whichever index suits the stream.

use super::careful::{CarefulIndex, CarefulPass};
use super::fast::{FastIndex, FastPass};
use super::ffmpeg::{Frame, is_damage};
use super::track::Track;
use crate::error::{Result, ensure};
use crate::geometry::{Orientation, Size};
use crate::media::VideoOptions;
use crate::storage::Origin;

pub(super) struct Reader {
    pub track: Track,
    index: Index,
    pub len: usize,
    /// The first frame's size, as stored.
    pub size: Size,
}

/// An index with the request that it is serving.
enum Index {
    Fast(FastIndex, Box<FastPass>),
    Careful(CarefulIndex, CarefulPass),
}

impl Reader {
    pub fn open(origin: &Origin, options: VideoOptions) -> Result<Self> {
        let mut track = Track::open(origin, options)?;
        let (len, size, last_coded, index) = match FastIndex::build(&mut track, options.square_pixels)? {
            Some((index, size)) => (
                index.len(),
                size,
                index.last_coded_frame(),
                Index::Fast(index, FastPass::new(Vec::new()).into()),
            ),
            None => {
                track.start_over()?;
                let (index, size) = CarefulIndex::build(&mut track)?;
                (
                    index.len(),
                    size,
                    index.last_coded_frame(),
                    Index::Careful(index, CarefulPass::new(Vec::new())),
                )
            }
        };
        let mut reader = Self { track, index, len, size };
        // A stream that does not frame its packets can stop in the middle of its last picture.
        let frames_packets =
            matches!(reader.track.demuxer.format(), "mov" | "matroska" | "avi" | "flv" | "ivf");
        if let Some(last) = last_coded.filter(|_| !frames_packets) {
            reader.request(vec![last]);
            if is_damage(reader.next())? {
                reader.len = last;
            }
        }
        ensure!(reader.len > 0, bad_sample, "the video stream has no frame that decodes");
        Ok(reader)
    }

    /// Sets the frames that `next` gives. They are in range and ascending, without repeats.
    pub fn request(&mut self, wanted: Vec<usize>) {
        match &mut self.index {
            Index::Fast(_, pass) => **pass = FastPass::new(wanted),
            Index::Careful(_, pass) => *pass = CarefulPass::new(wanted),
        }
    }

    pub fn next(&mut self) -> Result<Option<(usize, Frame)>> {
        let next = match &mut self.index {
            Index::Fast(index, pass) => pass.next(index, &mut self.track),
            Index::Careful(index, pass) => pass.next(index, &mut self.track),
        };
        next.inspect_err(|_| self.request(Vec::new()))
    }

    /// A frame's timestamp in the stream's time base, if it has one.
    pub fn timestamp(&mut self, frame: usize) -> Result<Option<i64>> {
        match &mut self.index {
            Index::Fast(index, _) => index.timestamp(&mut self.track, frame),
            Index::Careful(index, _) => Ok(index.timestamp(frame)),
        }
    }

    /// The frames in each stretch between key frames.
    pub fn group_lens(&self) -> Vec<usize> {
        match &self.index {
            Index::Fast(index, _) => index.group_lens(),
            Index::Careful(index, _) => index.group_lens(),
        }
    }

    /// How frames are to be shown: as the container says, or else as the stream does.
    pub fn orientation(&self) -> Orientation {
        let in_stream = match &self.index {
            Index::Fast(index, _) => index.orientation(),
            Index::Careful(index, _) => index.orientation,
        };
        let in_container =
            Some(self.track.demuxer.orientation()).filter(|&own| own != Orientation::default());
        in_container.or(in_stream).unwrap_or_default()
    }

    pub fn was_decoded_to_index(&self) -> bool {
        matches!(self.index, Index::Careful(..))
    }
}
