//! Exact frames from any video that FFmpeg reads.

mod bitstream;
mod by_decoding;
mod by_headers;
mod container;
#[allow(unsafe_code)]
mod ffmpeg;
mod index;
mod index_fields;
mod index_store;
mod info;
mod losses;
#[cfg(feature = "image")]
mod painter;
mod rate;
mod reader;
mod request;
mod timeline;
mod timing;
mod track;
#[cfg(feature = "image")]
pub(super) mod writer;

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use candle_core::{DType, Tensor};
pub use ffmpeg::forward_ffmpeg_log;
use ffmpeg::{Converter, Frame};
use index::{FrameIndex, VideoIndex};
pub(crate) use index_store::IndexStore;
pub use info::{ColourTags, VideoInfo};
use reader::Reader;
use request::Request;
use track::Track;

use super::VideoOptions;
use super::frame_source::{DecodeHint, FrameSource, Visitor, check_indices, read_thwc};
use super::pack_record::PackRecord;
use crate::device::HostBuffer;
use crate::error::{Error, Result};
use crate::geometry::{Size, TapTables};
use crate::pixels::{FrameTaps, Placement, Resampler, StoredFrame, ValueMap};
use crate::storage::Origin;

/// An open video. Frame `i` is always the `i`-th frame of a decode from the start, upright and RGB.
///
/// ```
/// let mut video = clipwick::Video::open("assets/wave.mp4")?;
/// let frames = video.frames(&[5, 0, 5])?;
/// assert_eq!(frames.dims(), [3, 128, 170, 3]);
/// # Ok::<(), clipwick::Error>(())
/// ```
///
/// Frames that are far apart are decoded on all spare cores. To read by time, see [`frames_at`](Self::frames_at).
pub struct Video {
    origin: Origin,
    index: Arc<VideoIndex>,
    reader: Reader,
    converter: Converter,
    size: Size,
}

impl Video {
    /// Opens a path, or a `Vec<u8>` that holds a whole file.
    pub fn open(origin: impl Into<Origin>) -> Result<Self> {
        Self::open_with(origin, VideoOptions::default())
    }

    /// Like [`open`](Self::open), with options.
    pub fn open_with(origin: impl Into<Origin>, options: VideoOptions) -> Result<Self> {
        let origin = origin.into();
        Self::open_unnamed(&origin, options).map_err(|error| error.at(origin))
    }

    /// Opens a video for a caller that adds the file's name to errors itself.
    pub(crate) fn open_unnamed(origin: &Origin, options: VideoOptions) -> Result<Self> {
        let (index, reader) = VideoIndex::build(Track::open(&origin.open()?, options)?)?;
        Self::new(origin, index, reader)
    }

    /// Like [`open_unnamed`](Self::open_unnamed), with the index from `store` if it has one.
    pub(crate) fn open_from(
        store: &IndexStore,
        origin: &Origin,
        options: VideoOptions,
    ) -> Result<Self> {
        let (index, reader) = store.open(&origin.open()?, options)?;
        Self::new(origin, index, reader)
    }

    fn new(origin: &Origin, index: Arc<VideoIndex>, reader: Reader) -> Result<Self> {
        Ok(Self {
            origin: origin.clone(),
            size: index.upright_size()?,
            converter: Converter::new(reader.track.options.tone_map),
            index,
            reader,
        })
    }

    /// The number of frames. It is at least one.
    pub fn frame_count(&self) -> usize {
        self.index.frame_count
    }

    /// The size of every frame, upright. Frames after a change of size are resized to the first's.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Average frames a second, or 25 if the file gives no hint.
    pub fn rate(&self) -> f64 {
        self.index
            .rate
            .or(self.reader.track.demuxer.claimed_rate())
            .unwrap_or(25.0)
    }

    /// The facts that `clipwick probe` prints. This decodes the first frame.
    pub fn info(&mut self) -> Result<VideoInfo> {
        let colour = self.colour();
        let gop_lens = self.index.frames.gop_lens();
        let demuxer = &self.reader.track.demuxer;
        Ok(VideoInfo {
            frames: self.frame_count(),
            width: self.size.width,
            height: self.size.height,
            rate: self.rate(),
            container: demuxer.format().to_owned(),
            codec: demuxer.codec_name().to_owned(),
            colour: self.named(colour)?,
            original_size: FrameSource::original_size(self),
            key_frames: gop_lens.len(),
            longest_gop: gop_lens.into_iter().max().unwrap_or(0),
            decoded_to_index: matches!(self.index.frames, FrameIndex::ByDecoding(_)),
        })
    }

    fn colour(&mut self) -> Result<ColourTags> {
        self.reader.request(vec![0]);
        let (_, first) = self
            .reader
            .next()?
            .ok_or_else(|| Error::bad_sample("no first frame"))?;
        first.colour_tags()
    }

    /// What a whole file that pack wrote says of itself.
    #[cfg(feature = "image")]
    pub(crate) fn pack_record_of(origin: &Origin) -> Result<Option<PackRecord>> {
        match origin
            .open()
            .and_then(|file| ffmpeg::Demuxer::open(&file, false))
        {
            Err(error) if error.is_bad_sample() => Ok(None),
            demuxer => Ok(PackRecord::find(&demuxer?.comment())),
        }
    }

    /// These frames, in this order and with any repeats, as u8 `[T, H, W, 3]`.
    ///
    /// Each call starts from a key frame, so ask for many frames at once, or use [`stream`](Self::stream).
    pub fn frames(&mut self, indices: &[usize]) -> Result<Tensor> {
        let frames = read_thwc(self, indices);
        self.named(frames)
    }

    /// A range of frames, one at a time as u8 `[H, W, 3]`, in bounded memory. It ends after an error.
    pub fn stream(
        &mut self,
        range: impl RangeBounds<usize>,
    ) -> Result<impl Iterator<Item = Result<Tensor>>> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.frame_count(),
        };
        self.named(check_indices(&[end.saturating_sub(1)], self.frame_count()))?;
        let mut request = Request::new(&self.index, &mut self.reader, (start..end).collect(), Ok);
        let size = self.size;
        let mut resampler = Resampler::default();
        let view = TapTables::whole(size);
        let values = ValueMap::identity(3);
        Ok(std::iter::from_fn(move || {
            let mut tensor = None;
            let visited = self.visit_next(&mut request, &mut |_, frame| {
                let mut buffer = HostBuffer::new(&[size.height, size.width, 3], DType::U8)?;
                let place = Placement::interleaved(0, size, 3);
                resampler.render_frame(
                    frame,
                    &mut FrameTaps::new(&view, size),
                    &values,
                    &mut buffer.values(),
                    place,
                );
                tensor = Some(buffer.into_tensor()?);
                Ok(())
            });
            self.named(visited).map(|_| tensor).transpose()
        }))
    }

    /// Shows the next requested frame to `visit`, if there is one.
    fn visit_next(&mut self, request: &mut Request<Frame>, visit: &mut Visitor) -> Result<bool> {
        let Some((index, frame)) = request.next(&mut self.reader)? else {
            return Ok(false);
        };
        let size = frame.size().checked()?;
        visit(
            index,
            &StoredFrame {
                picture: self.converter.picture(&frame)?,
                size,
                orientation: self.index.orientation,
            },
        )?;
        Ok(true)
    }

    fn named<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.at(&self.origin))
    }
}

impl FrameSource for Video {
    fn frame_count(&self) -> usize {
        self.index.frame_count
    }

    fn size(&self) -> Size {
        self.size
    }

    fn is_truncated(&self) -> bool {
        self.reader.track.demuxer.is_truncated()
    }

    fn original_size(&self) -> Option<Size> {
        Some(PackRecord::find(&self.reader.track.demuxer.comment())?.original_size)
    }

    fn longest_gop(&self) -> Option<usize> {
        self.index.frames.gop_lens().into_iter().max()
    }

    fn rate(&self) -> Option<f64> {
        self.index.rate
    }

    fn times(&mut self, indices: &[usize]) -> Result<Option<Vec<std::time::Duration>>> {
        indices
            .iter()
            .map(|&index| self.time_of(index).map(Some))
            .collect()
    }

    fn visit(&mut self, indices: &[usize], _: DecodeHint, visit: &mut Visitor) -> Result<()> {
        let mut request = Request::new(&self.index, &mut self.reader, indices.to_vec(), Ok);
        while self.visit_next(&mut request, visit)? {}
        Ok(())
    }

    fn verify(&mut self, indices: &[usize]) -> Result<()> {
        let check = |frame: Frame| {
            frame.size().checked()?;
            Converter::new(false).picture(&frame).map(drop)
        };
        let mut request = Request::new(&self.index, &mut self.reader, indices.to_vec(), check);
        while request.next(&mut self.reader)?.is_some() {}
        Ok(())
    }
}

impl std::fmt::Debug for Video {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Video({})", self.origin)
    }
}
