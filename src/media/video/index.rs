//! All that opening learns of a video. It is plain data: any number of readers can attach to it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::by_decoding::DecodedIndex;
use super::by_headers::HeaderIndex;
use super::ffmpeg::{TableEntry, is_damage};
use super::index_fields::{BothSides, shared};
use super::rate::find_rate;
use super::reader::Reader;
use super::track::Track;
use crate::error::{Result, ensure};
use crate::geometry::{Orientation, Size};
use crate::media::VideoOptions;
use crate::storage::OpenFile;

#[derive(Serialize, Deserialize)]
pub(super) struct VideoIndex {
    pub frames: FrameIndex,
    pub frame_count: usize,
    /// The first frame's size, as stored.
    #[serde(with = "BothSides")]
    pub size: Size,
    /// A pixel's width over its height, if the options ask for square pixels and the file says.
    pub pixel_aspect: Option<f64>,
    /// How frames are to be shown: as the container says, or else as the stream does.
    pub orientation: Orientation,
    /// Average frames a second, if the file gives any hint.
    pub rate: Option<f64>,
    /// What the demuxer has learnt of seeking by reading the file through.
    seek_table: Vec<TableEntry>,
}

/// Which packets give each frame.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum FrameIndex {
    ByHeaders(#[serde(with = "shared")] Arc<HeaderIndex>),
    ByDecoding(#[serde(with = "shared")] Arc<DecodedIndex>),
}

impl VideoIndex {
    /// Indexes a track that has just been opened, and gives it back as a reader.
    pub fn build(mut track: Track) -> Result<(Arc<Self>, Reader)> {
        let (frames, size) = FrameIndex::build(&mut track)?;
        let seek_table = track.demuxer.seek_table();
        let in_container =
            Some(track.demuxer.orientation()).filter(|&own| own != Orientation::default());
        let orientation = in_container.or(frames.orientation()).unwrap_or_default();
        let mut reader = Reader::resume(track, &frames);
        let frame_count = count_whole_frames(&frames, &mut reader)?;
        ensure!(
            frame_count > 0,
            bad_sample,
            "the video stream has no frame that decodes"
        );
        let rate = find_rate(&mut reader, frame_count)?;
        let pixel_aspect = reader
            .pixel_aspect()
            .filter(|_| reader.track.options.square_pixels);
        let index = Self {
            frames,
            frame_count,
            size,
            pixel_aspect,
            orientation,
            rate,
            seek_table,
        };
        Ok((index.into(), reader))
    }

    /// Another reader of the file that this was built from.
    pub fn attach(&self, file: &OpenFile, options: VideoOptions) -> Result<Reader> {
        let mut track = Track::open(file, options)?;
        track.demuxer.restore_seek_table(&self.seek_table)?;
        if let FrameIndex::ByHeaders(index) = &self.frames {
            ensure!(
                index.ready(&mut track)?,
                bad_sample,
                "the file has changed since it was indexed"
            );
        }
        Ok(Reader::resume(track, &self.frames))
    }

    /// About how much memory it holds.
    pub fn memory_bytes(&self) -> usize {
        let frames = match &self.frames {
            FrameIndex::ByHeaders(index) => index.memory_bytes(),
            FrameIndex::ByDecoding(index) => index.memory_bytes(),
        };
        2 * size_of::<Self>() + size_of_val(&self.seek_table[..]) + frames
    }

    /// The size of the frames that are given out.
    pub fn upright_size(&self) -> Result<Size> {
        let width = (self.size.width as f64 * self.pixel_aspect.unwrap_or(1.0)).round() as usize;
        self.orientation
            .upright(Size::new(self.size.height, width))
            .checked()
    }
}

/// A stream that does not frame its packets can stop in the middle of its last picture.
fn count_whole_frames(frames: &FrameIndex, reader: &mut Reader) -> Result<usize> {
    let frames_packets = matches!(
        reader.track.demuxer.format(),
        "mov" | "matroska" | "avi" | "flv" | "ivf"
    );
    if !frames_packets && let Some(last) = frames.last_coded_frame() {
        reader.request(vec![last]);
        if is_damage(reader.next())? {
            return Ok(last);
        }
    }
    Ok(frames.len())
}

impl FrameIndex {
    /// The index and the first frame's size.
    fn build(track: &mut Track) -> Result<(Self, Size)> {
        if let Some((index, size)) = HeaderIndex::build(track)? {
            return Ok((Self::ByHeaders(index.into()), size));
        }
        track.start_over()?;
        let (index, size) = DecodedIndex::build(track)?;
        Ok((Self::ByDecoding(index.into()), size))
    }

    fn len(&self) -> usize {
        match self {
            Self::ByHeaders(index) => index.len(),
            Self::ByDecoding(index) => index.len(),
        }
    }

    fn last_coded_frame(&self) -> Option<usize> {
        match self {
            Self::ByHeaders(index) => index.last_coded_frame,
            Self::ByDecoding(index) => index.last_coded_frame(),
        }
    }

    fn orientation(&self) -> Option<Orientation> {
        match self {
            Self::ByHeaders(index) => index.orientation,
            Self::ByDecoding(index) => index.orientation,
        }
    }

    /// The frames from each key frame to the next.
    pub fn gop_lens(&self) -> Vec<usize> {
        match self {
            Self::ByHeaders(index) => index.gop_lens(),
            Self::ByDecoding(index) => index.gop_lens(),
        }
    }
}
