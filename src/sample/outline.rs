//! What is known of a sample before any file is opened.

use candle_core::DType;

use super::layout::Axis;
use super::{BOX_FIELDS, LABEL, Slots};
use super::{FieldType, FramesType, SkeletonsType, Stage};
use crate::error::{Result, bail, ensure};
use crate::geometry::{Filter, Size};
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
    /// The fields that were made from metadata.
    metadata: Vec<String>,
    /// What the current step has said of itself.
    pub(crate) step_draws: bool,
    pub(crate) step_samples: bool,
    pub(crate) step_renders: bool,
}

impl Outline {
    pub(crate) fn new(main: &str, field: FieldType, mode: Mode) -> Self {
        let mut fields = Slots::new(main, field);
        fields.insert(LABEL, FieldType::Label);
        Self {
            fields,
            mode,
            metadata: Vec::new(),
            step_draws: false,
            step_samples: false,
            step_renders: false,
        }
    }

    /// What the pipeline is for.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Says that the step draws at random, if `draws` holds.
    pub fn draws_if(&mut self, draws: bool) {
        self.step_draws |= draws;
    }

    /// Says that the step adds a tensor of this name.
    pub fn insert(&mut self, name: &str) {
        self.fields.insert(name, FieldType::Tensor(None));
    }

    /// Like [`insert`](Self::insert), for a fact about the sample, such as its weight. Mixup and
    /// CutMix leave such a field alone.
    pub fn insert_metadata(&mut self, name: &str) {
        self.insert(name);
        self.metadata.push(name.to_owned());
    }

    pub(crate) fn is_metadata(&self, name: &str) -> bool {
        self.metadata.iter().any(|own| own == name)
    }

    /// Fails unless a field of this name exists.
    pub fn require(&self, name: &str) -> Result<()> {
        if BOX_FIELDS.contains(&name) { Ok(()) } else { self.fields.get(name).map(drop) }
    }

    /// The frames that the step works on.
    pub fn frames(&mut self) -> Result<&mut FramesType> {
        let name = self.fields.focus().to_owned();
        match self.fields.focused_mut()? {
            FieldType::Frames(frames) => {
                frames.stage = if frames.stage < Stage::Edited { Stage::Edited } else { frames.stage };
                Ok(frames)
            }
            _ => bail!(config, "needs frames, which `{name}` does not hold"),
        }
    }

    /// The frames, for a step that must come before their layout is fixed.
    pub(crate) fn unformatted_frames(&mut self) -> Result<&mut FramesType> {
        let frames = self.frames()?;
        ensure!(frames.stage < Stage::Formatted, config, "must come before FormatShape and Transpose");
        Ok(frames)
    }

    /// The frames, for a step that renders them as u8 and changes them.
    pub(crate) fn edit_levels(&mut self) -> Result<&mut FramesType> {
        self.step_renders = true;
        let frames = self.unformatted_frames()?;
        ensure!(
            frames.dtype == DType::U8,
            config,
            "needs u8 values but gets {}; put it before the step that makes floats",
            frames.dtype.as_str()
        );
        frames.needs_clamping = false;
        Ok(frames)
    }

    /// Fails unless the step has keypoints to work on, whose layout is not yet fixed.
    pub fn require_keypoints(&mut self) -> Result<()> {
        self.keypoints().map(drop)
    }

    pub(crate) fn keypoints(&mut self) -> Result<&mut SkeletonsType> {
        let keypoints = self.any_keypoints()?.1;
        ensure!(keypoints.format.is_none(), config, "must come before FormatGCNInput");
        Ok(keypoints)
    }

    pub(crate) fn keypoints_name(&mut self) -> Result<String> {
        self.any_keypoints().map(|found| found.0.to_owned())
    }

    pub(crate) fn any_keypoints(&mut self) -> Result<(&str, &mut SkeletonsType)> {
        match self.fields.of_kind(|field| matches!(field, FieldType::Skeletons(_))) {
            Some((name, FieldType::Skeletons(keypoints))) => Ok((name, keypoints)),
            _ => bail!(config, "needs keypoints, and the sample has none at this point"),
        }
    }

    fn keypoints_in_reach(&mut self) -> impl Iterator<Item = &mut SkeletonsType> {
        self.fields.in_reach(|_| false).filter_map(|field| {
            if let FieldType::Skeletons(keypoints) = field { Some(keypoints) } else { None }
        })
    }

    /// Says that the step picks `clips` clips of `clip_len` frames each.
    pub fn sample_clips(&mut self, clips: usize, clip_len: usize) -> Result<()> {
        self.sample(Some(1), clips, clip_len)
    }

    pub(crate) fn sample(&mut self, proposals: Option<usize>, clips: usize, clip_len: usize) -> Result<()> {
        self.sample_focused(proposals, clips, clip_len)?;
        let clips = proposals.map(|proposals| proposals * clips);
        self.keypoints_in_reach().for_each(|keypoints| {
            (keypoints.clips, keypoints.frames) = (clips.or(Some(1)), clips.map(|clips| clips * clip_len))
        });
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
        ensure!(count > 0, config, "the numbers of clips and of frames in a clip must be at least 1");
        self.step_samples = true;
        match self.fields.focused_mut()? {
            FieldType::Frames(frames) => {
                ensure!(frames.layout.has(Axis::Time), config, "needs a video, but gets an image");
                ensure!(frames.stage != Stage::Sampled, config, "the frames have already been sampled");
                ensure!(
                    frames.stage == Stage::Whole,
                    config,
                    "must come before the steps that work on frames"
                );
                (frames.extent[Axis::Proposal], frames.extent[Axis::Clip], frames.extent[Axis::Time]) =
                    (proposals, Some(clips), Some(clip_len));
                frames.stage = Stage::Sampled;
                Ok(())
            }
            FieldType::Audio(own) => {
                *own = Some(proposals.unwrap_or(1) * clips);
                Ok(())
            }
            FieldType::Skeletons(_) => {
                ensure!(self.keypoints()?.clips.is_none(), config, "the keypoints have already been sampled");
                Ok(())
            }
            _ => bail!(config, "needs frames or keypoints to draw from"),
        }
    }

    /// The frames' size, if earlier steps fix it. For a step that crops, pads, flips or resizes.
    pub fn size(&mut self) -> Result<Option<Size>> {
        match self.fields.focused_mut()? {
            FieldType::Skeletons(_) => Ok(self.keypoints()?.size),
            _ => Ok(self.unformatted_frames()?.extent.size()),
        }
    }

    /// Says what size the step gives, or `None` if that depends on the sample.
    pub fn set_size(&mut self, size: Option<Size>) -> Result<()> {
        size.map(Size::checked).transpose()?;
        self.size()?;
        self.keypoints_in_reach().for_each(|keypoints| keypoints.size = size);
        if let FieldType::Frames(frames) = self.fields.focused_mut()? {
            frames.extent.set_size(size);
        }
        Ok(())
    }

    /// Like [`set_size`](Self::set_size), for a resize.
    pub(crate) fn resize(&mut self, size: Option<Size>, filter: Filter) -> Result<()> {
        self.set_size(size)?;
        if let (FieldType::Frames(frames), true) = (self.fields.focused_mut()?, filter.blends()) {
            let overshoots = frames.dtype == DType::U8 && filter.overshoots();
            self.step_renders |= std::mem::replace(&mut frames.needs_clamping, overshoots);
        }
        Ok(())
    }
}
