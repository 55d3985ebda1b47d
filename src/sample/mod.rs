//! A sample on its way through a pipeline, and the outline that stands in for it during checks.

mod audio;
mod boxes;
mod device_skeletons;
mod field;
mod field_type;
mod frames;
mod label;
pub(crate) mod layout;
mod outline;
mod picks;
mod products;
mod record;
mod render;
mod skeletons;
mod slots;
mod source;
#[cfg(test)]
mod tests;
mod u8_frames;

pub(crate) use audio::Audio;
pub use boxes::Boxes;
pub(crate) use boxes::{BOX_FIELDS, PixelBoxes};
use candle_core::Tensor;
pub(crate) use device_skeletons::DeviceSkeletons;
pub(crate) use field::Field;
pub use field_type::FramesType;
pub(crate) use field_type::{FieldType, SkeletonsType, Stage, ValueScale};
pub use frames::Frames;
pub use label::Label;
pub use outline::{Mode, Outline};
pub(crate) use picks::Picks;
pub use record::{Input, InputKind, Record};
pub(crate) use skeletons::{CLASS_COUNT, GraphFormat, Skeletons, check_class};
pub(crate) use slots::Slots;
pub(crate) use source::Encoded;

use crate::error::{Error, Result, bail, ensure};
use crate::geometry::{Filter, PadMode, Rect, Size};
use crate::skeleton::Keypoints;

/// Facts about a sample that are not tensors, such as its own `crop_mode`.
pub type Meta = serde_json::Map<String, serde_json::Value>;

/// The name of the label's field.
pub(crate) const LABEL: &str = "label";

/// The name of the field that keypoints are read into.
pub(crate) const KEYPOINT: &str = "keypoint";

/// The name of the field that audio features are read into.
pub(crate) const AUDIOS: &str = "audios";

/// The metadata key that counts the joints that were made missing because they were not finite.
pub(crate) const NON_FINITE_JOINTS: &str = "non_finite_joints";

/// The frames a second at which AVA's folders of frames are extracted.
pub(crate) const AVA_RATE: f64 = 30.0;

/// Named fields that steps work on. Geometry moves all of them together.
#[derive(Clone, Debug)]
pub struct Sample {
    pub(crate) fields: Slots<Field>,
    /// Facts from the data set, and any that steps add.
    pub meta: Meta,
    /// Frames a second.
    pub(crate) rate: Option<f64>,
    /// The indices that samplers drew.
    pub(crate) drawn: Vec<usize>,
    /// The frame of the whole file or folder that they count from.
    pub(crate) first_frame: usize,
}

impl Sample {
    pub(crate) fn new(main: &str, field: Field, label: Option<Label>, meta: Meta) -> Self {
        let mut fields = Slots::new(main, field);
        fields.insert(LABEL, Field::Label(label));
        Self { fields, meta, rate: None, drawn: Vec::new(), first_frame: 0 }
    }

    pub(crate) fn add_boxes(&mut self, boxes: &Boxes) -> Result<()> {
        let ([truth, labels, proposals], size) = (BOX_FIELDS, self.size()?);
        self.fields.insert(truth, Field::Boxes(PixelBoxes::new(&boxes.truth, size)));
        if let Some(rows) = Label::stack(&boxes.labels.iter().collect::<Vec<_>>())? {
            self.insert(labels, rows);
        }
        if let Some(own) = &boxes.proposals {
            self.fields.insert(proposals, Field::Boxes(PixelBoxes::new(own, size)));
        }
        Ok(())
    }

    /// The frames that the current step works on.
    pub fn frames_mut(&mut self) -> Result<&mut Frames> {
        match self.fields.focused_mut()? {
            Field::Frames(frames) => Ok(frames),
            _ => bail!(config, "this step needs frames"),
        }
    }

    /// The fields whose frames have been drawn and are not yet decoded.
    pub(crate) fn frames_to_decode(&mut self) -> impl Iterator<Item = &mut Frames> {
        self.fields.values_mut().filter_map(|field| match field {
            Field::Frames(frames) if frames.is_sampled && frames.decoder().is_some() => Some(frames),
            _ => None,
        })
    }

    /// The keypoints that the current step works on.
    pub fn keypoints_mut(&mut self) -> Result<&mut Keypoints> {
        self.skeletons_mut()?.keypoints_mut()
    }

    pub(crate) fn skeletons_mut(&mut self) -> Result<&mut Skeletons> {
        self.named_skeletons().map(|found| found.1)
    }

    pub(crate) fn keypoints_name(&mut self) -> Result<String> {
        self.named_skeletons().map(|found| found.0.to_owned())
    }

    fn named_skeletons(&mut self) -> Result<(&str, &mut Skeletons)> {
        match self.fields.of_kind(|field| matches!(field, Field::Skeletons(_))) {
            Some((name, Field::Skeletons(skeletons))) => Ok((name, skeletons)),
            _ => bail!(config, "this step needs keypoints on the CPU"),
        }
    }

    /// The label, if the data has labels.
    pub fn label_mut(&mut self) -> Option<&mut Label> {
        self.fields.in_reach(|_| false).find_map(|field| match field {
            Field::Label(label) => label.as_mut(),
            _ => None,
        })
    }

    /// Adds a field, or replaces the one of this name.
    pub fn insert(&mut self, name: &str, tensor: Tensor) {
        self.fields.insert(name, Field::Tensor { tensor, has_views: false });
    }

    /// The current values of a field. Frames are rendered for this.
    pub fn tensor(&self, name: &str) -> Result<Tensor> {
        self.fields.get(name)?.to_tensor()?.ok_or_else(|| Error::bad_sample("the sample has no label"))
    }

    /// A metadata value, if it is there and not null.
    pub fn meta_as<T: serde::de::DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        read_meta(&self.meta, key)
    }

    /// The fields that move together. Other frames are separate: only a step's keys reach them.
    fn in_reach(&mut self) -> impl Iterator<Item = &mut Field> {
        self.fields.in_reach(|field| matches!(field, Field::Frames(_)))
    }

    /// How many frames a sampler can draw from.
    pub fn frame_count(&self) -> Result<usize> {
        match self.fields.get(self.fields.focus())? {
            Field::Frames(frames) => Ok(frames.picks.indices.len()),
            Field::Skeletons(skeletons) => Ok(skeletons.keypoints()?.frames),
            Field::Audio(audio) => Ok(audio.video_frames),
            _ => bail!(config, "this step needs frames"),
        }
    }

    /// The frame at a time after the first, if the current step works on a video. It may be out of range.
    pub(crate) fn frame_at(&self, seconds: f64) -> Result<Option<isize>> {
        match self.fields.get(self.fields.focus())? {
            Field::Frames(frames) if let Some(decoder) = frames.decoder() => decoder.frame_at(seconds),
            _ => Ok(None),
        }
    }

    /// Like `frame_count`, but also for keypoints that are still compressed.
    pub(crate) fn stored_frame_count(&self) -> usize {
        match self.fields.get(self.fields.focus()) {
            Ok(Field::Skeletons(own)) if let Some(detections) = &own.pose.detections => {
                detections.total_frames
            }
            _ => self.frame_count().unwrap_or(0),
        }
    }

    /// Keeps the frames at `indices`, which are clips of `clip_len` frames, one after another.
    pub fn select_clips(&mut self, indices: Vec<usize>, clip_len: usize) -> Result<()> {
        let count = indices.len();
        ensure!(
            count > 0 && count.checked_rem(clip_len) == Some(0),
            config,
            "{count} indices are not clips of {clip_len}"
        );
        self.select(Picks::clips(indices, clip_len))
    }

    pub(crate) fn select(&mut self, picks: Picks) -> Result<()> {
        for field in self.in_reach() {
            match field {
                Field::Frames(frames) => frames.select(&picks)?,
                Field::Skeletons(skeletons) => skeletons.select(&picks)?,
                Field::Audio(audio) => audio.picks = Some(picks.clone()),
                _ => {}
            }
        }
        self.drawn.extend(picks.indices);
        Ok(())
    }

    /// The size of the frames.
    pub fn size(&self) -> Result<Size> {
        match self.fields.get(self.fields.focus())? {
            Field::Frames(frames) => Ok(frames.size()),
            Field::Skeletons(skeletons) => skeletons.size(),
            _ => bail!(config, "this step needs frames"),
        }
    }

    /// Cuts out `rect`. Whatever lies outside the frame is zero.
    pub fn crop(&mut self, rect: Rect) -> Result<()> {
        self.window(rect, PadMode::Constant, &[0.0])
    }

    /// Cuts out `rect`, which may reach outside the frame. `fill` has one value, or one a channel.
    pub fn window(&mut self, rect: Rect, outside: PadMode, fill: &[f32]) -> Result<()> {
        self.cut(rect, outside, fill, true)
    }

    pub(crate) fn crop_sparing_missing_joints(&mut self, rect: Rect) -> Result<()> {
        self.cut(rect, PadMode::Constant, &[0.0], false)
    }

    fn cut(&mut self, rect: Rect, outside: PadMode, fill: &[f32], moves_missing_joints: bool) -> Result<()> {
        rect.size.checked()?;
        self.in_reach().try_for_each(|field| match field {
            Field::Frames(frames) => frames.window(rect, outside, fill),
            Field::Skeletons(skeletons) => skeletons.crop(rect, moves_missing_joints),
            Field::Boxes(boxes) => {
                boxes.crop(rect);
                Ok(())
            }
            _ => Ok(()),
        })
    }

    /// Resizes to exactly `size`.
    pub fn resize(&mut self, size: Size, filter: Filter) -> Result<()> {
        size.checked()?;
        self.in_reach().try_for_each(|field| match field {
            Field::Frames(frames) => frames.resize(size, filter),
            Field::Skeletons(skeletons) => skeletons.resize(size),
            Field::Boxes(boxes) => {
                boxes.resize(size);
                Ok(())
            }
            _ => Ok(()),
        })
    }

    /// Mirrors left and right, or top and bottom. The joints of `left` and `right` change places.
    pub(crate) fn mirror(&mut self, horizontally: bool, left: &[usize], right: &[usize]) -> Result<()> {
        self.in_reach().try_for_each(|field| match field {
            Field::Frames(frames) => frames.mirror(!horizontally, horizontally),
            Field::Boxes(boxes) => {
                boxes.mirror(horizontally);
                Ok(())
            }
            Field::Skeletons(skeletons) => skeletons
                .mirror(horizontally)
                .and_then(|()| skeletons.keypoints_mut()?.swap_joints(left, right)),
            _ => Ok(()),
        })
    }
}

fn read_meta<T: serde::de::DeserializeOwned>(meta: &Meta, key: &str) -> Result<Option<T>> {
    let value = meta.get(key).unwrap_or(&serde_json::Value::Null);
    serde::Deserialize::deserialize(value)
        .map_err(|error| Error::bad_sample(format_args!("the sample's `{key}`: {error}")))
}
