use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use candle_core::{DType, Tensor};

use super::{Output, Pipeline};
use crate::error::{Result, ensure};
use crate::limits::MAX_SAMPLE_FRAMES;
use crate::random::Seed;
use crate::sample::{Input, InputKind, Record};
use crate::skeleton::{Channels, Keypoints};

/// Runs a pipeline on sliding windows over a stream, for inference. It holds one window of frames.
///
/// Make one with [`Pipeline::windows`]. The pipeline sees each window as a whole video, so its sampler
/// draws within the window. Use [`over`](Self::over) for an iterator of frames, which decodes each of them
/// once however much the windows overlap.
///
/// ```
/// use clipwick::{Config, Split, Video};
///
/// let steps = "test: [{type: SampleFrames, clip_len: 8, frame_interval: 2}, {type: VideoToTensor}]";
/// let windows = Config::parse(steps)?.pipeline(Split::Test)?.windows(16, 24)?;
/// let mut video = Video::open("assets/walk.mp4")?;
/// let spans: Vec<_> = windows.over(video.stream(..)?).map(|window| window.map(|window| window.frames)).collect::<Result<_, _>>()?;
/// assert_eq!(spans, [0..16, 24..40, 48..64, 56..72]);
/// # Ok::<(), clipwick::Error>(())
/// ```
///
/// For a live source, [`push`](Self::push) each frame as it arrives:
///
/// ```
/// use clipwick::candle::{DType, Device, Tensor};
/// use clipwick::{Pipeline, transform::VideoToTensor};
///
/// let mut windows = Pipeline::builder().then(VideoToTensor).build()?.windows(4, 2)?;
/// let mut spans = Vec::new();
/// for _ in 0..7 {
///     let frame = Tensor::zeros((24, 32, 3), DType::U8, &Device::Cpu)?;
///     if let Some(window) = windows.push(frame)? {
///         assert_eq!(window.output.input().dims(), [3, 4, 24, 32]);
///         spans.push(window.frames);
///     }
/// }
/// spans.extend(windows.finish()?.map(|last| last.frames));
/// assert_eq!(spans, [0..4, 2..6, 3..7]);
/// # Ok::<(), clipwick::Error>(())
/// ```
#[derive(Debug)]
pub struct Windows {
    pipeline: Pipeline,
    len: usize,
    stride: usize,
    held: VecDeque<Tensor>,
    seen: usize,
    covered: usize,
}

/// One window's sample.
#[derive(Clone, Debug)]
pub struct Window {
    /// Which frames of the stream it was made from.
    pub frames: Range<usize>,
    /// What the pipeline made of them.
    pub output: Output,
}

impl Pipeline {
    /// Windows of `len` frames, one starting every `stride` frames.
    pub fn windows(&self, len: usize, stride: usize) -> Result<Windows> {
        ensure!(
            (1..=MAX_SAMPLE_FRAMES).contains(&len) && stride > 0,
            config,
            "a window needs from 1 to {MAX_SAMPLE_FRAMES} frames, and a stride of at least 1"
        );
        Ok(Windows {
            pipeline: self.clone(),
            len,
            stride,
            held: VecDeque::new(),
            seen: 0,
            covered: 0,
        })
    }
}

impl Windows {
    /// Takes the next frame, and gives a window if one ends with it.
    ///
    /// A frame is u8 `[H, W, C]`. For a pipeline of keypoints it is `[people, V, C]`, with any number of people.
    pub fn push(&mut self, frame: Tensor) -> Result<Option<Window>> {
        ensure!(
            frame.rank() == 3,
            bad_sample,
            "frame {} must have three dimensions, but is {:?}",
            self.seen,
            frame.dims()
        );
        self.held
            .drain(..(self.held.len() + 1).saturating_sub(self.len));
        self.held.push_back(frame);
        self.seen += 1;
        let is_complete = self
            .seen
            .checked_sub(self.len)
            .is_some_and(|start| start % self.stride == 0);
        is_complete.then(|| self.window()).transpose()
    }

    /// One more window that ends with the last frame, unless one already has. A stream shorter than
    /// a window gives a short one.
    pub fn finish(&mut self) -> Result<Option<Window>> {
        (self.covered < self.seen)
            .then(|| self.window())
            .transpose()
    }

    /// Every window of a stream, such as `Video::stream`, the [last](Self::finish) included.
    pub fn over(
        mut self,
        frames: impl Iterator<Item = Result<Tensor>>,
    ) -> impl Iterator<Item = Result<Window>> {
        frames
            .map(Some)
            .chain([None])
            .filter_map(move |frame| match frame {
                Some(frame) => frame.and_then(|frame| self.push(frame)).transpose(),
                None => self.finish().transpose(),
            })
    }

    fn window(&mut self) -> Result<Window> {
        let frames = self.seen - self.held.len()..self.seen;
        self.covered = self.seen;
        let seed = Seed {
            position: frames.start as u64,
            ..Seed::default()
        };
        let output = self
            .input()
            .and_then(|input| self.pipeline.run(Record::new(input), seed));
        Ok(Window {
            output: output.map_err(|error| error.at(format_args!("frames {frames:?}")))?,
            frames,
        })
    }

    fn input(&mut self) -> Result<Input> {
        let held = self.held.make_contiguous();
        if self.pipeline.input_kind() != InputKind::Pose {
            return Ok(Input::Tensor(Tensor::stack(held, 0)?));
        }
        let (_, joints, channels) = held[0].dims3()?;
        ensure!(
            matches!(channels, 2 | 3)
                && held
                    .iter()
                    .all(|pose| pose.dims()[1..] == [joints, channels]),
            bad_sample,
            "each pose must be [people, {joints}, 2 or 3]"
        );
        let people = held.iter().map(|pose| pose.dims()[0]).max().unwrap_or(0);
        let mut keypoints = Keypoints::zeros(
            [people, held.len(), joints],
            if channels == 2 {
                Channels::Xy
            } else {
                Channels::Unlabelled
            },
        )?;
        for (frame, pose) in held.iter().enumerate() {
            let values = pose.to_dtype(DType::F32)?.flatten_all()?.to_vec1::<f32>()?;
            for (person, values) in values.chunks(joints * channels).enumerate() {
                keypoints.pose_mut(person, frame).copy_from_slice(values);
            }
        }
        Ok(Input::Keypoints(Arc::new(keypoints.into())))
    }
}
