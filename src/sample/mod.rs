//! A sample on its way through a pipeline, and the outline that stands in for it during checks.

mod audio;
mod boxes;
mod device_skeletons;
mod edit;
mod facts;
mod field;
mod field_type;
mod frames;
mod label;
pub(crate) mod layout;
mod operation;
mod outline;
mod picks;
mod plan;
mod products;
mod record;
mod render;
mod request;
mod skeletons;
mod slots;
mod source;
#[cfg(test)]
mod tests;
mod u8_frames;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use candle_core::Tensor;

pub(crate) use audio::Audio;
pub use boxes::Boxes;
pub(crate) use boxes::PixelBoxes;
use boxes::{BOX_FIELDS, BOX_LABELS, PROPOSED_BOXES, TRUE_BOXES};
pub(crate) use device_skeletons::DeviceSkeletons;
pub(crate) use facts::Moment;
pub(crate) use field::{Field, Pending};
pub use field_type::FramesType;
pub(crate) use field_type::{FieldType, Progress, SkeletonsType, ValueScale};
pub use frames::Frames;
pub use label::Label;
pub(crate) use operation::{Noise, Operation};
pub(crate) use outline::StepTraits;
pub use outline::{Mode, Outline};
pub(crate) use picks::Picks;
pub use record::{Input, InputKind, Record};
pub(crate) use render::Renderer;
pub(crate) use request::{FirstPass, Request};
pub(crate) use skeletons::{CLASS_COUNT, GraphFormat, Skeletons, check_class};
pub(crate) use slots::{FieldId, Slot, Slots, Slotted};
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
    pub(crate) path: Option<PathBuf>,
    /// The open file that the frames come from.
    pub(crate) decoder: Option<Arc<Encoded>>,
    /// The indices that samplers drew.
    pub(crate) drawn: Vec<usize>,
    /// The frame of the whole file or folder that they count from.
    pub(crate) first_frame: usize,
}

impl Sample {
    pub(crate) fn new(main: &str, field: Field, label: Option<Label>, meta: Meta) -> Self {
        let mut fields = Slots::new(main, field);
        fields.insert(LABEL, Field::Label(label));
        for name in BOX_FIELDS.into_iter().filter(|&name| name != main) {
            fields.insert(name, Field::NoBoxes);
        }
        Self {
            fields,
            meta,
            path: None,
            decoder: None,
            drawn: Vec::new(),
            first_frame: 0,
        }
    }

    pub(crate) fn add_boxes(&mut self, boxes: &Boxes) -> Result<()> {
        let size = self.size()?;
        self.fields.insert(
            TRUE_BOXES,
            Field::Boxes(PixelBoxes::new(&boxes.truth, size, true)),
        );
        if let Some(rows) = Label::stack(&boxes.labels.iter().collect::<Vec<_>>())? {
            self.fields.insert(BOX_LABELS, Field::BoxLabels(rows));
        }
        if let Some(proposals) = &boxes.proposals {
            self.fields.insert(
                PROPOSED_BOXES,
                Field::Boxes(PixelBoxes::new(proposals, size, false)),
            );
        }
        Ok(())
    }

    /// The file or folder that the sample is read from, if it is on disk.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Frames a second, if the input is a video that tells.
    pub fn rate(&self) -> Option<f64> {
        self.decoder.as_ref()?.lock().rate()
    }

    /// The frames that samplers have drawn so far, clip by clip.
    pub fn frame_indices(&self) -> &[usize] {
        &self.drawn
    }

    /// When each of those frames appears, counted from the file's first frame, if the input is a video.
    pub fn frame_times(&self) -> Result<Option<Vec<Duration>>> {
        let Some(decoder) = &self.decoder else {
            return Ok(None);
        };
        decoder.times(&self.drawn)
    }

    /// The frames that the current step works on.
    pub fn frames_mut(&mut self) -> Result<&mut Frames> {
        match self.fields.target_mut()? {
            Field::Frames(frames) => Ok(frames),
            _ => bail!(config, "this step needs frames"),
        }
    }

    /// The fields whose frames have been drawn, and would each decode them for itself.
    pub(crate) fn frames_to_decode(&mut self) -> impl Iterator<Item = &mut Frames> {
        self.fields.values_mut().filter_map(|field| match field {
            Field::Frames(frames) if frames.would_decode() => Some(frames),
            _ => None,
        })
    }

    pub(crate) fn frame_fields(&self) -> impl Iterator<Item = (&Slot<Field>, &Frames)> {
        self.fields.slots().filter_map(|slot| match &slot.value {
            Field::Frames(frames) => Some((slot, frames)),
            _ => None,
        })
    }

    /// Whether a pass over some field's pixels has been ended since the sample was `before`.
    pub(crate) fn has_more_passes_than(&self, before: &Self) -> bool {
        self.has_more_than(before, Frames::earlier_passes)
    }

    /// Whether a user's closure has edited some field's pixels since the sample was `before`.
    pub(crate) fn has_more_edits_than(&self, before: &Self) -> bool {
        self.has_more_than(before, |frames| frames.passes_run)
    }

    fn has_more_than(&self, before: &Self, count: fn(&Frames) -> usize) -> bool {
        // A new field is a copy of an earlier one.
        let most = before
            .frame_fields()
            .map(|(_, frames)| count(frames))
            .max()
            .unwrap_or(0);
        self.frame_fields().any(|(slot, frames)| {
            let earlier = before.frame_fields().find(|(other, _)| other.id == slot.id);
            count(frames) > earlier.map_or(most, |(_, frames)| count(frames))
        })
    }

    /// The keypoints that the current step works on.
    pub fn keypoints_mut(&mut self) -> Result<&mut Keypoints> {
        self.skeletons_mut()?.keypoints_mut()
    }

    pub(crate) fn skeletons_mut(&mut self) -> Result<&mut Skeletons> {
        match self.fields.value_mut(self.keypoints_id()?)? {
            Field::Skeletons(skeletons) => Ok(skeletons),
            _ => bail!(config, "this step needs keypoints"),
        }
    }

    pub(crate) fn keypoints_id(&self) -> Result<FieldId> {
        let found = self
            .fields
            .find(|field| matches!(field, Field::Skeletons(_)));
        found.ok_or_else(|| Error::config("this step needs keypoints on the CPU"))
    }

    /// The label, if the data has labels.
    pub fn label_mut(&mut self) -> Option<&mut Label> {
        self.fields.in_reach().find_map(|field| match field {
            Field::Label(label) => label.as_mut(),
            _ => None,
        })
    }

    /// Adds a field, or replaces the one of this name.
    pub fn insert(&mut self, name: &str, tensor: Tensor) {
        self.fields.insert(
            name,
            Field::Tensor {
                tensor,
                has_views: false,
            },
        );
    }

    /// Like [`insert`](Self::insert), for a tensor whose first dimension counts views.
    /// [`Batch::folded`](crate::Batch::folded) folds those into the batch, as it does for frames.
    pub fn insert_views(&mut self, name: &str, tensor: Tensor) {
        self.fields.insert(
            name,
            Field::Tensor {
                tensor,
                has_views: true,
            },
        );
    }

    /// The current values of a field. Frames are rendered for this.
    pub fn tensor(&self, name: &str) -> Result<Tensor> {
        let values = self.fields.get(name)?.to_tensor()?;
        values.ok_or_else(|| Error::bad_sample(format_args!("the sample has no {name}")))
    }

    /// A metadata value, if it is there and not null.
    pub fn meta_as<T: serde::de::DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        read_meta(&self.meta, key)
    }

    /// How many frames a sampler can draw from.
    pub fn frame_count(&self) -> Result<usize> {
        match &self.fields.target()?.value {
            Field::Frames(frames) => Ok(frames.plan.last.picks.indices.len()),
            Field::Skeletons(skeletons) => Ok(skeletons.keypoints()?.frames),
            Field::Audio(audio) => Ok(audio.video_frames),
            _ => bail!(config, "this step needs frames"),
        }
    }

    /// The frame at a time after the first, if the current step works on a video. It may be out of range.
    pub(crate) fn frame_at(&self, seconds: f64) -> Result<Option<isize>> {
        match &self.fields.target()?.value {
            Field::Frames(_) if let Some(decoder) = &self.decoder => decoder.frame_at(seconds),
            _ => Ok(None),
        }
    }

    /// Like `frame_count`, but also for keypoints that are still compressed.
    pub(crate) fn stored_frame_count(&self) -> usize {
        match self.fields.target().map(|slot| &slot.value) {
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
        for field in self.fields.in_reach() {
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
        match &self.fields.target()?.value {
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

    fn cut(
        &mut self,
        rect: Rect,
        outside: PadMode,
        fill: &[f32],
        moves_missing_joints: bool,
    ) -> Result<()> {
        rect.size.checked()?;
        for field in self.fields.in_reach() {
            match field {
                Field::Frames(frames) => frames.window(rect, outside, fill)?,
                Field::Skeletons(skeletons) => skeletons.crop(rect, moves_missing_joints)?,
                Field::Boxes(boxes) => boxes.crop(rect),
                _ => {}
            }
        }
        Ok(())
    }

    /// Resizes to exactly `size`.
    pub fn resize(&mut self, size: Size, filter: Filter) -> Result<()> {
        size.checked()?;
        for field in self.fields.in_reach() {
            match field {
                Field::Frames(frames) => frames.resize(size, filter)?,
                Field::Skeletons(skeletons) => skeletons.resize(size)?,
                Field::Boxes(boxes) => boxes.resize(size),
                _ => {}
            }
        }
        Ok(())
    }

    /// Mirrors left and right, or else top and bottom. The joints of `left` and `right` change places.
    pub fn mirror(&mut self, horizontally: bool, left: &[usize], right: &[usize]) -> Result<()> {
        ensure!(
            left.len() == right.len(),
            config,
            "there must be as many left joints as right ones"
        );
        for field in self.fields.in_reach() {
            match field {
                Field::Frames(frames) => frames.mirror(!horizontally, horizontally)?,
                Field::Boxes(boxes) => boxes.mirror(horizontally),
                Field::Skeletons(skeletons) => {
                    skeletons.mirror(horizontally)?;
                    skeletons.keypoints_mut()?.swap_joints(left, right)?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn read_meta<T: serde::de::DeserializeOwned>(meta: &Meta, key: &str) -> Result<Option<T>> {
    let value = meta.get(key).unwrap_or(&serde_json::Value::Null);
    serde::Deserialize::deserialize(value)
        .map_err(|error| Error::bad_sample(format_args!("the sample's `{key}`: {error}")))
}
