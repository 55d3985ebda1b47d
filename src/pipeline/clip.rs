use candle_core::{DType, Tensor};

use super::builder::check;
use super::promises::Promises;
use crate::error::{Error, Result, ensure};
use crate::geometry::Size;
use crate::media::Pose;
use crate::random::Seed;
use crate::sample::layout::Layout;
use crate::sample::{
    AUDIOS, Audio, DeviceSkeletons, Field, FieldType, Frames, FramesType, KEYPOINT, Meta, Mode,
    Outline, Sample, SkeletonsType,
};
use crate::skeleton::{Channels, Keypoints};
use crate::transform::{Step, StepContext};

/// A tensor with named axes, to apply steps to directly.
///
/// Steps are fused as in a pipeline: nothing is computed until [`to_tensor`](Self::to_tensor), and
/// the result is on the device that the input was on.
///
/// ```
/// use clipwick::candle::{DType, Device, Tensor};
/// use clipwick::{Clip, transform::*};
///
/// let frames = Tensor::zeros((16, 240, 320, 3), DType::U8, &Device::Cpu)?;
/// let clip = Clip::thwc(&frames)?.apply(&VideoToTensor)?.apply(&ResizeVideo::short_side(120))?;
/// assert_eq!(clip.to_tensor()?.dims(), [3, 16, 120, 160]);
/// # Ok::<(), clipwick::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Clip {
    sample: Sample,
    outline: Outline,
    promises: Promises,
    seed: Option<Seed>,
    steps_applied: usize,
}

impl Clip {
    /// Frames as `[T, H, W, C]`, as decoders give them.
    pub fn thwc(tensor: &Tensor) -> Result<Self> {
        Self::from_frames(tensor, "[T, H, W, C]", &[0, 3, 1, 2], Layout::thwc())
    }

    /// Frames as `[C, T, H, W]`.
    pub fn cthw(tensor: &Tensor) -> Result<Self> {
        Self::from_frames(tensor, "[C, T, H, W]", &[1, 0, 2, 3], Layout::cthw())
    }

    /// Frames as `[T, C, H, W]`.
    pub fn tchw(tensor: &Tensor) -> Result<Self> {
        Self::from_frames(tensor, "[T, C, H, W]", &[0, 1, 2, 3], Layout::tchw())
    }

    /// An image as `[H, W, C]`.
    pub fn hwc(tensor: &Tensor) -> Result<Self> {
        Self::from_frames(tensor, "[H, W, C]", &[2, 0, 1], Layout::hwc())
    }

    /// An image as `[C, H, W]`.
    pub fn chw(tensor: &Tensor) -> Result<Self> {
        Self::from_frames(tensor, "[C, H, W]", &[0, 1, 2], Layout::chw())
    }

    /// Keypoints as `[M, T, V, C]`: people, frames, joints, and channels that mean what `channels` says.
    ///
    /// On a device other than the CPU, only JointToBone and FormatGCNInput apply.
    pub fn mtvc(tensor: &Tensor, channels: Channels) -> Result<Self> {
        let dims = tensor.dims();
        let tensor = tensor.to_dtype(DType::F32)?;
        ensure!(
            dims.len() == 4 && dims[3] == channels.count(),
            bad_sample,
            "expected a tensor of [M, T, V, {}], but it has the shape {dims:?}",
            channels.count()
        );
        let field = if tensor.device().is_cpu() {
            let mut keypoints = Keypoints::new(
                tensor.flatten_all()?.to_vec1()?,
                [dims[0], dims[1], dims[2]],
                channels,
            )?;
            keypoints.remove_non_finite();
            Field::Skeletons(Pose::from(keypoints).into())
        } else {
            Field::DeviceSkeletons(DeviceSkeletons::new(&tensor, channels)?)
        };
        Ok(Self::new(
            KEYPOINT,
            FieldType::Skeletons(SkeletonsType::default()),
            field,
        ))
    }

    /// Audio features: `[T, F]` for a video of `video_frames` frames, or clips of them as `[K, T, F]`.
    pub fn audio(tensor: &Tensor, video_frames: usize) -> Result<Self> {
        Ok(match tensor.rank() {
            3 => Self::new(
                AUDIOS,
                FieldType::Tensor(Some(vec![None; 3])),
                Field::Tensor {
                    tensor: tensor.clone(),
                    has_views: true,
                },
            ),
            _ => Self::new(
                AUDIOS,
                FieldType::Audio(None),
                Field::Audio(Audio::new(tensor, Some(video_frames))?),
            ),
        })
    }

    /// Says what size of picture 2-D keypoints lie in.
    pub fn frame_size(mut self, size: impl Into<Size>) -> Result<Self> {
        self.sample.skeletons_mut()?.pose.frame_size = Some(size.into().checked()?);
        Ok(self)
    }

    fn from_frames(tensor: &Tensor, axes: &str, order: &[usize], layout: Layout) -> Result<Self> {
        ensure!(
            tensor.rank() == order.len(),
            bad_sample,
            "expected a tensor of {axes}, but it has the shape {:?}",
            tensor.dims()
        );
        let planar = tensor.permute(order)?;
        let frames = Frames::from_tchw(
            if planar.rank() == 3 {
                planar.unsqueeze(0)?
            } else {
                planar
            },
            layout,
        )?;
        Ok(Self::new(
            "frames",
            FieldType::Frames(FramesType::of(&frames)),
            Field::Frames(frames),
        ))
    }

    fn new(key: &str, kind: FieldType, field: Field) -> Self {
        let sample = Sample::new(key, field, None, Meta::new());
        let outline = Outline::new(key, kind, Mode::Training);
        let promises = Promises::new(&sample, &outline);
        Self {
            sample,
            outline,
            promises,
            seed: None,
            steps_applied: 0,
        }
    }

    /// Reads the time axis as `clips` clips of `clip_len` frames. What is left over counts as crops.
    pub fn clips(mut self, clips: usize, clip_len: usize) -> Result<Self> {
        let (frames, own) = match self.sample.fields.target_mut()? {
            Field::Skeletons(skeletons) => (skeletons.pose.keypoints.frames, &mut skeletons.clips),
            Field::DeviceSkeletons(skeletons) => (skeletons.tensor.dim(1)?, &mut skeletons.clips),
            _ => return self.proposals(1, clips, clip_len),
        };
        ensure!(
            clips.checked_mul(clip_len) == Some(frames),
            bad_sample,
            "{frames} frames are not {clips} clips of {clip_len}"
        );
        *own = clips;
        self.outline.keypoints()?.clips = Some(clips);
        Ok(self)
    }

    /// Reads the time axis as `proposals` proposals, each of `clips` clips of `clip_len` frames.
    pub fn proposals(mut self, proposals: usize, clips: usize, clip_len: usize) -> Result<Self> {
        let frames = self.sample.frames_mut()?;
        frames.regroup(proposals, clips, clip_len)?;
        *self.outline.fields.target_mut()? = FieldType::Frames(FramesType::of(frames));
        Ok(self)
    }

    /// Seeds the steps that draw at random. They refuse to run without a seed.
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self {
            seed: Some(seed.into()),
            ..self
        }
    }

    /// Sets a fact that steps may read, such as `crop_mode`.
    pub fn meta(mut self, key: &str, value: impl Into<serde_json::Value>) -> Self {
        self.sample.meta.insert(key.to_owned(), value.into());
        self
    }

    /// Applies a step.
    pub fn apply(mut self, step: &(impl Step + ?Sized)) -> Result<Self> {
        let mut attempt = || {
            check(step, &mut self.outline).map_err(Error::into_config)?;
            ensure!(
                self.seed.is_some() || !self.outline.step.draws,
                config,
                "draws at random; give the clip a seed first"
            );
            let context = StepContext::new(
                self.seed.unwrap_or_default(),
                self.steps_applied,
                Mode::Training,
            );
            self.promises
                .apply(step, &self.outline, &mut self.sample, context)
        };
        attempt().map_err(|error| error.at(step.name()))?;
        self.steps_applied += 1;
        Ok(self)
    }

    /// Computes the result.
    pub fn to_tensor(&self) -> Result<Tensor> {
        let fields = &self.sample.fields;
        self.sample.tensor(&fields.slot(fields.main())?.name)
    }

    /// Computes a field that a step has written to by [`keys`](Step::keys). The clip's own is `frames` or `keypoint`.
    pub fn field(&self, name: &str) -> Result<Tensor> {
        self.sample.tensor(name)
    }
}
