//! The keypoints of a sample: how geometry moves them, and how they are laid out for a graph network.

use candle_core::{DType, Tensor};

use super::field::Pending;
use super::{Field, Label, Picks, Sample};
use crate::device::HostBuffer;
use crate::error::{Result, bail, ensure};
use crate::geometry::{Rect, Size};
use crate::media::{LabelKind, Pose, PoseFile, Units, check_indices};
use crate::pixels::Values;
use crate::skeleton::{Channels, JointLayout, Keypoints};

#[derive(Clone, Debug)]
pub(crate) struct Skeletons {
    pub pose: Pose,
    pub clips: usize,
    pub format: Option<GraphFormat>,
}

/// A graph network's input.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GraphFormat {
    /// `[C, T, V, M]`, not `[K, M, T, V, C]`.
    pub channels_first: bool,
    pub people: usize,
    /// Whether a lone person also fills the empty places.
    pub repeats_lone_person: bool,
}

impl GraphFormat {
    /// The person in each place. One past the end stands for nobody.
    pub fn sources(self, present: usize) -> Vec<usize> {
        (0..self.people)
            .map(|place| {
                if self.repeats_lone_person && present == 1 {
                    0
                } else {
                    place.min(present)
                }
            })
            .collect()
    }
}

impl From<Pose> for Skeletons {
    fn from(pose: Pose) -> Self {
        Self {
            pose,
            clips: 1,
            format: None,
        }
    }
}

impl Skeletons {
    pub fn keypoints(&self) -> Result<&Keypoints> {
        ensure!(
            self.pose.detections.is_none(),
            config,
            "the keypoints are compressed; put DecompressPose first"
        );
        Ok(&self.pose.keypoints)
    }

    pub fn keypoints_mut(&mut self) -> Result<&mut Keypoints> {
        self.keypoints()?;
        Ok(&mut self.pose.keypoints)
    }

    /// The keypoints, for a step that works in the picture's plane.
    pub fn flat_mut(&mut self) -> Result<&mut Keypoints> {
        self.pose.check_axes()?;
        let keypoints = self.keypoints_mut()?;
        keypoints.channels = keypoints.channels.or(Channels::XyScore);
        let is_flat = matches!(keypoints.channels, Channels::Xy | Channels::XyScore);
        ensure!(
            is_flat,
            bad_sample,
            "needs 2-D keypoints, but these have depth or are several streams"
        );
        Ok(keypoints)
    }

    /// Like [`flat_mut`](Self::flat_mut), with shares of the picture turned into its pixels.
    pub fn pixels_mut(&mut self) -> Result<&mut Keypoints> {
        self.flat_mut()?;
        if self.pose.settle_units()? == Units::Shares {
            let size = self.size()?;
            self.scale([size.width as f32, size.height as f32]);
            self.pose.units = Some(Units::Pixels);
        }
        Ok(&mut self.pose.keypoints)
    }

    fn scale(&mut self, [across, down]: [f32; 2]) {
        for joint in self.pose.keypoints.joints_mut() {
            joint[0] *= across;
            joint[1] *= down;
        }
    }

    /// Says what a third channel is, unless that is known. Depth also settles an array's axes.
    pub fn expect_third_channel(&mut self, meaning: Channels) {
        let keypoints = &mut self.pose.keypoints;
        keypoints.channels = keypoints.channels.or(meaning);
        if keypoints.channels == Channels::Xyz {
            self.pose.unless_it_has_depth = None;
        }
    }

    pub fn size(&self) -> Result<Size> {
        match self.pose.frame_size {
            _ if self.pose.units == Some(Units::Centred) => {
                bail!(
                    bad_sample,
                    "needs keypoints in pixels, but these are shares of the picture"
                )
            }
            Some(size) => Ok(size),
            None => bail!(
                bad_sample,
                "needs the size of the picture, which the file does not give; set `frame_size` under `pose:`"
            ),
        }
    }

    pub fn select(&mut self, picks: &Picks) -> Result<()> {
        check_indices(&picks.indices, self.keypoints()?.frames)?;
        self.pose.keypoints = self.pose.keypoints.select_frames(&picks.indices)?;
        self.clips = picks.indices.len() / picks.clip_len;
        Ok(())
    }

    /// Moves into the coordinates of `rect`. MMAction2's crops move missing joints too.
    pub fn crop(&mut self, rect: Rect, moves_zeros: bool) -> Result<()> {
        let corner = [rect.left as f32, rect.top as f32];
        for joint in self.pixels_mut()?.joints_mut() {
            for (value, corner) in joint.iter_mut().zip(corner) {
                *value -= if moves_zeros || *value != 0.0 {
                    corner
                } else {
                    0.0
                };
            }
        }
        self.pose.frame_size = Some(rect.size);
        Ok(())
    }

    pub fn resize(&mut self, to: Size) -> Result<()> {
        let factors = self.size()?.factors_to(to);
        self.pixels_mut()?;
        self.scale(factors);
        self.pose.frame_size = Some(to);
        Ok(())
    }

    pub fn mirror(&mut self, horizontally: bool) -> Result<()> {
        let axis = usize::from(!horizontally);
        let has_depth = self.keypoints()?.channels == Channels::Xyz;
        let edge = match if has_depth {
            Units::Centred
        } else {
            self.pose.settle_units()?
        } {
            Units::Centred => 0.0,
            Units::Shares => 1.0,
            Units::Pixels if horizontally => self.size()?.width as f32,
            Units::Pixels => self.size()?.height as f32,
        };
        for joint in self
            .pose
            .keypoints
            .joints_mut()
            .filter(|joint| joint[axis] != 0.0)
        {
            joint[axis] = edge - joint[axis];
        }
        Ok(())
    }

    pub fn to_tensor(&self) -> Result<Tensor> {
        let mut buffer = HostBuffer::new(&self.shape(), DType::F32)?;
        self.write(&mut buffer.values())?;
        buffer.into_tensor()
    }
}

impl Sample {
    /// Fails unless the keypoints that geometry moves have the layout's number of joints.
    pub(crate) fn expect_joints(&mut self, layout: &JointLayout) -> Result<()> {
        for field in self.fields.in_reach() {
            if let Field::Skeletons(skeletons) = field {
                skeletons
                    .pose
                    .keypoints
                    .expect_joints(layout.joints(), layout)?;
            }
        }
        Ok(())
    }
}

/// The metadata key for the number of classes, on a record whose label is in its pose file.
pub(crate) const CLASS_COUNT: &str = "class_count";

pub(crate) fn check_class(class: u32, class_count: Option<usize>) -> Result<()> {
    match class_count {
        Some(count) if class as usize >= count => {
            bail!(
                config,
                "class {class} is out of range: there are {count}, numbered from 0"
            )
        }
        _ => Ok(()),
    }
}

impl Label {
    /// A clip's label. If any clip of the file has several classes, all labels are of that kind, so
    /// that batches agree in shape.
    pub(crate) fn of_clip(
        file: &PoseFile,
        index: usize,
        class_count: Option<usize>,
    ) -> Result<Option<Self>> {
        let classes = file.entry(index)?.classes;
        for &class in &classes {
            check_class(class, class_count)?;
        }
        Ok(match (file.label_kind(), class_count) {
            (LabelKind::Several(_) | LabelKind::Listed, Some(of))
            | (LabelKind::Several(of), None) => Some(Self::Several { classes, of }),
            _ => classes.first().copied().map(Self::Class),
        })
    }
}

impl Pending for Skeletons {
    fn shape(&self) -> Vec<usize> {
        let shape @ [_, frames, joints, channels] = self.pose.keypoints.shape();
        match self.format {
            None => shape.into(),
            Some(format) if format.channels_first => vec![channels, frames, joints, format.people],
            Some(format) => vec![
                self.clips,
                format.people,
                frames / self.clips,
                joints,
                channels,
            ],
        }
    }

    fn dtype(&self) -> DType {
        DType::F32
    }

    fn write(&self, out: &mut Values) -> Result<()> {
        self.pose.check_axes()?;
        let (keypoints, Values::F32(out)) = (self.keypoints()?, out) else {
            bail!(system, "keypoints are f32")
        };
        let Some(format) = self.format else {
            out.copy_from_slice(keypoints.values());
            return Ok(());
        };
        let [people, frames, joints, channels] = keypoints.shape();
        let of_person = |person: usize| {
            keypoints
                .values()
                .chunks_exact(frames * joints * channels)
                .nth(person)
        };
        let sources = format.sources(people);
        if format.channels_first {
            out.fill(0.0);
            for (place, values) in sources
                .iter()
                .enumerate()
                .filter_map(|(place, &person)| Some((place, of_person(person)?)))
            {
                for (channel, plane) in out
                    .chunks_exact_mut(frames * joints * format.people)
                    .enumerate()
                {
                    for (out, joint) in plane
                        .chunks_exact_mut(format.people)
                        .zip(values.chunks_exact(channels))
                    {
                        out[place] = joint[channel];
                    }
                }
            }
            return Ok(());
        }
        let clip_len = frames / self.clips * joints * channels;
        for (at, out) in out.chunks_exact_mut(clip_len).enumerate() {
            match of_person(sources[at % format.people]) {
                Some(values) => {
                    out.copy_from_slice(&values[at / format.people * clip_len..][..clip_len])
                }
                None => out.fill(0.0),
            }
        }
        Ok(())
    }
}
