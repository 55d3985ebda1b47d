//! What is known of a sample before any file is opened.

use candle_core::DType;

use super::boxes::BOX_FIELDS;
use super::layout::Axis;
use super::{Field, FieldId, LABEL, Sample, Slots};
use super::{FieldType, FramesType, Progress, SkeletonsType};
use crate::error::{Result, bail, ensure};
use crate::geometry::Size;
use crate::limits::{MAX_SAMPLE_FRAMES, product_within};

/// What a pipeline is for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    /// Samplers draw at random.
    #[default]
    Training,
    /// Samplers are in test mode, and other random steps are refused unless they are allowed.
    Evaluation,
}

/// The names and types of a sample's fields. Each step checks itself against it, and updates it.
#[derive(Clone, Debug)]
pub struct Outline {
    pub(crate) fields: Slots<FieldType>,
    pub(crate) mode: Mode,
    pub(crate) step: StepTraits,
}

/// What the current step has said of itself.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StepTraits {
    pub draws: bool,
    pub samples: bool,
    pub renders: bool,
}

impl Outline {
    pub(crate) fn new(main: &str, field: FieldType, mode: Mode) -> Self {
        let mut fields = Slots::new(main, field);
        fields.insert(LABEL, FieldType::Label);
        for name in BOX_FIELDS.into_iter().filter(|&name| name != main) {
            fields.insert(name, FieldType::Boxes);
        }
        Self {
            fields,
            mode,
            step: StepTraits::default(),
        }
    }

    /// How a sample differs from this outline, if it does.
    pub(crate) fn mismatch(&self, sample: &Sample) -> Option<String> {
        for (name, promised) in self.fields.iter() {
            let Ok(field) = sample.fields.get(name) else {
                return Some(format!("there is no field `{name}`"));
            };
            let holds = match (promised, field) {
                (FieldType::Frames(promised), Field::Frames(frames)) => {
                    promised.admits(&FramesType::of(frames))
                }
                (FieldType::Frames(_), _) => false,
                (FieldType::Skeletons(promised), Field::Skeletons(skeletons)) => {
                    let keypoints = &skeletons.pose.keypoints;
                    promised
                        .frames
                        .is_none_or(|frames| frames == keypoints.frames)
                        && promised
                            .joints
                            .is_none_or(|joints| joints == keypoints.joints)
                }
                _ => true,
            };
            if !holds {
                let shape = field
                    .as_pending()
                    .map(|pending| format!("{} {:?}", pending.dtype().as_str(), pending.shape()));
                return Some(format!(
                    "`{name}` should be {}, but is {}",
                    promised.describe().unwrap_or_default(),
                    shape.as_deref().unwrap_or("something else")
                ));
            }
        }
        None
    }

    /// What the pipeline is for.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Says that the step draws at random, if `draws` holds.
    pub fn draws_if(&mut self, draws: bool) {
        self.step.draws |= draws;
    }

    /// Says that the step adds a tensor of this name.
    pub fn insert(&mut self, name: &str) {
        self.fields.insert(name, FieldType::Tensor(None));
    }

    /// Like [`insert`](Self::insert), for a fact about the sample, such as its weight. Mixup and
    /// CutMix leave such a field alone.
    pub fn insert_metadata(&mut self, name: &str) {
        self.fields.insert(name, FieldType::Metadata);
    }

    /// Says that the step may render what is pending, as [`Frames::edit`](crate::Frames::edit) does.
    /// Declare what the edit changes on [`frames`](Self::frames) and with [`set_size`](Self::set_size).
    pub fn renders(&mut self) {
        self.step.renders = true;
    }

    /// Fails unless a field of this name exists.
    pub fn require(&self, name: &str) -> Result<()> {
        self.fields.get(name).map(drop)
    }

    /// The frames that the step works on.
    pub fn frames(&mut self) -> Result<&mut FramesType> {
        let name = self.fields.target()?.name.clone();
        let FieldType::Frames(frames) = self.fields.target_mut()? else {
            bail!(config, "needs frames, which `{name}` does not hold")
        };
        if frames.progress < Progress::Edited {
            frames.progress = Progress::Edited;
        }
        Ok(frames)
    }

    /// The frames, for a step that must come before their layout is fixed.
    pub(crate) fn unformatted_frames(&mut self) -> Result<&mut FramesType> {
        let frames = self.frames()?;
        ensure!(
            frames.progress < Progress::Formatted,
            config,
            "must come before FormatShape and Transpose"
        );
        Ok(frames)
    }

    /// The frames, for a step that queues operations on them as u8.
    pub(crate) fn u8_frames(&mut self) -> Result<&mut FramesType> {
        self.renders();
        let frames = self.unformatted_frames()?;
        ensure!(
            frames.dtype == DType::U8,
            config,
            "needs u8 values but gets {}; put it before the step that makes floats",
            frames.dtype.as_str()
        );
        Ok(frames)
    }

    /// Fails unless the step has keypoints to work on, whose layout is not yet fixed.
    pub fn require_keypoints(&mut self) -> Result<()> {
        self.keypoints().map(drop)
    }

    pub(crate) fn keypoints(&mut self) -> Result<&mut SkeletonsType> {
        let keypoints = self.any_keypoints()?;
        ensure!(
            keypoints.format.is_none(),
            config,
            "must come before FormatGCNInput"
        );
        Ok(keypoints)
    }

    pub(crate) fn keypoints_id(&self) -> Result<FieldId> {
        let found = self
            .fields
            .find(|field| matches!(field, FieldType::Skeletons(_)));
        found.ok_or_else(|| {
            crate::Error::config("needs keypoints, and the sample has none at this point")
        })
    }

    pub(crate) fn any_keypoints(&mut self) -> Result<&mut SkeletonsType> {
        match self.fields.value_mut(self.keypoints_id()?)? {
            FieldType::Skeletons(keypoints) => Ok(keypoints),
            _ => bail!(config, "needs keypoints"),
        }
    }

    fn keypoints_in_reach(&mut self) -> impl Iterator<Item = &mut SkeletonsType> {
        self.fields.in_reach().filter_map(|field| {
            if let FieldType::Skeletons(keypoints) = field {
                Some(keypoints)
            } else {
                None
            }
        })
    }

    /// Says that the step picks `clips` clips of `clip_len` frames each.
    pub fn sample_clips(&mut self, clips: usize, clip_len: usize) -> Result<()> {
        self.sample(Some(1), clips, clip_len)
    }

    pub(crate) fn sample(
        &mut self,
        proposals: Option<usize>,
        clips: usize,
        clip_len: usize,
    ) -> Result<()> {
        self.sample_focused(proposals, clips, clip_len)?;
        let clips = proposals.map(|proposals| proposals * clips);
        for keypoints in self.keypoints_in_reach() {
            keypoints.clips = clips.or(Some(1));
            keypoints.frames = clips.map(|clips| clips * clip_len);
        }
        Ok(())
    }

    pub(crate) fn sample_focused(
        &mut self,
        proposals: Option<usize>,
        clips: usize,
        clip_len: usize,
    ) -> Result<()> {
        let count = product_within(
            &[proposals.unwrap_or(1), clips, clip_len],
            MAX_SAMPLE_FRAMES,
            "frames in one sample",
        )?;
        ensure!(
            count > 0,
            config,
            "the numbers of clips and of frames in a clip must be at least 1"
        );
        self.step.samples = true;
        match self.fields.target_mut()? {
            FieldType::Frames(frames) => {
                ensure!(
                    frames.layout.has(Axis::Time),
                    config,
                    "needs a video, but gets an image"
                );
                ensure!(
                    frames.progress != Progress::Sampled,
                    config,
                    "the frames have already been sampled"
                );
                ensure!(
                    frames.progress == Progress::Whole,
                    config,
                    "must come before the steps that work on frames"
                );
                frames.extent[Axis::Proposal] = proposals;
                frames.extent[Axis::Clip] = Some(clips);
                frames.extent[Axis::Time] = Some(clip_len);
                frames.progress = Progress::Sampled;
                Ok(())
            }
            FieldType::Audio(own) => {
                *own = Some(proposals.unwrap_or(1) * clips);
                Ok(())
            }
            FieldType::Skeletons(_) => {
                ensure!(
                    self.keypoints()?.clips.is_none(),
                    config,
                    "the keypoints have already been sampled"
                );
                Ok(())
            }
            _ => bail!(config, "needs frames or keypoints to draw from"),
        }
    }

    /// The frames' size, if earlier steps fix it. For a step that crops, pads, flips or resizes.
    pub fn size(&mut self) -> Result<Option<Size>> {
        match self.fields.target_mut()? {
            FieldType::Skeletons(_) => Ok(self.keypoints()?.size),
            _ => Ok(self.unformatted_frames()?.extent.size()),
        }
    }

    /// Says what size the step gives, or `None` if that depends on the sample.
    pub fn set_size(&mut self, size: Option<Size>) -> Result<()> {
        if let Some(size) = size {
            size.checked()?;
        }
        self.size()?;
        for keypoints in self.keypoints_in_reach() {
            keypoints.size = size;
        }
        if let FieldType::Frames(frames) = self.fields.target_mut()? {
            frames.extent.set_size(size);
        }
        Ok(())
    }
}
