//! Bare arrays in `.npy` and `.npz` files.

use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::super::array::Array;
use super::super::pickle::{Pickle, Value};
use super::axes::{Axes, Readings, plainly_has_three_channels};
use super::labels::{LabelKind, Labels, Written};
use super::{Clips, Entry, Pose, PoseOptions, from_mtvc, with_scores};
use crate::error::{Error, Result, bail, ensure};
use crate::limits::{MAX_EPOCH_RECORDS, MAX_POSE_FILE_BYTES, MAX_POSE_VALUES, product_within};
use crate::skeleton::Keypoints;
use crate::storage::{Origin, is_file};

const MAX_NAME_LEN: usize = 1024;

pub(super) struct Arrays {
    parts: Vec<Part>,
    /// Of all parts' clips in turn.
    labels: Labels,
    names: Vec<String>,
}

/// One array of clips.
struct Part {
    split: Option<String>,
    bytes: Vec<u8>,
    array: Array,
    axes: Axes,
    /// The two ways to read the array, while nothing has chosen one. `axes` then has three channels.
    undecided: Option<[&'static str; 2]>,
    scores: Option<Vec<f32>>,
}

impl Arrays {
    pub fn from_npy(bytes: Vec<u8>, path: Option<&Path>, options: &PoseOptions) -> Result<Self> {
        let mut part = Part::new(bytes, options)?;
        let mut labels = Vec::new();
        let mut names = Vec::new();
        if let Some(path) = path.and_then(label_file)
            && is_file(&path)?
        {
            part.prefer("CTVM")?;
            (names, labels) =
                read_label_file(&path, &part).map_err(|error| error.at(path.display()))?;
        }
        Ok(Self {
            parts: vec![part],
            labels: Labels::new(labels),
            names,
        })
    }

    pub fn from_npz(bytes: &[u8], options: &PoseOptions) -> Result<Self> {
        let mut members = members(bytes).map_err(|error| match error.kind() {
            io::ErrorKind::OutOfMemory => {
                Error::system("out of memory for the .npz").caused_by(error)
            }
            _ => Error::bad_sample(format_args!("the .npz is damaged or truncated: {error}")),
        })?;
        let names: Vec<String> = members.keys().cloned().collect();
        let mut take = |wanted: &[&str]| {
            let found = members
                .keys()
                .position(|name| wanted.contains(&name.as_str()))?;
            Some(members.shift_remove_index(found)?.1)
        };

        let mut parts = Vec::new();
        let mut labels = Vec::new();
        for split in names.iter().filter_map(|name| name.strip_prefix("x_")) {
            let part = Part::new(take(&[&format!("x_{split}")]).unwrap_or_default(), options)?;
            labels.extend(part.labels_in(take(&[&format!("y_{split}")]))?);
            parts.push(Part {
                split: Some(split.to_owned()),
                ..part
            });
        }
        if parts.is_empty() {
            let only = if let [only] = &names[..] { only } else { "" };
            let Some(bytes) = take(&["keypoint", "keypoints", "data", "x", only]) else {
                bail!(
                    bad_sample,
                    "expected an array called `keypoint`, `data` or `x_train`, but there are {names:?}"
                );
            };
            let mut part = Part::new(bytes, options)?;
            if let Some(scores) = take(&["keypoint_score", "scores"]) {
                part.scores = Some(Array::from_npy(&scores)?.to_floats(&scores));
                // With scores beside them, joints have two channels.
                if let Some([_, two_channels]) = part.undecided {
                    part.prefer(two_channels)?;
                }
            }
            labels = part.labels_in(take(&["label", "labels", "y"]))?;
            parts.push(part);
        }
        Ok(Self {
            parts,
            labels: Labels::new(labels),
            names: Vec::new(),
        })
    }

    fn locate(&self, mut index: usize) -> (&Part, usize) {
        let mut parts = &self.parts[..];
        while parts.len() > 1 && index >= parts[0].count() {
            index -= parts[0].count();
            parts = &parts[1..];
        }
        (&parts[0], index)
    }
}

/// ST-GCN keeps the labels of `train_data.npy`, which has channels first, in `train_label.pkl`.
fn label_file(path: &Path) -> Option<PathBuf> {
    let (split, _) = path.file_name()?.to_str()?.split_once("_data")?;
    Some(path.with_file_name(format!("{split}_label.pkl")))
}

/// The clips' names and their labels.
fn read_label_file(path: &Path, part: &Part) -> Result<(Vec<String>, Vec<Written>)> {
    let pickle = Pickle::parse(Origin::from(path).read(MAX_POSE_FILE_BYTES)?)?;
    let pair: Vec<Value> = pickle.root().items().into_iter().flatten().collect();
    let [names, labels, ..] = pair[..] else {
        bail!(bad_sample, "expected a pair of names and labels")
    };
    let labels = match (labels.items(), labels.array()) {
        (Some(items), _) => Written::from_pickle(&pickle, items.map(Some))?,
        (None, Some(array)) => part.split_labels(array, &pickle.bytes)?,
        (None, None) => Vec::new(),
    };
    let count = part.count();
    ensure!(
        labels.len() == count,
        bad_sample,
        "{} labels do not go with {count} clips",
        labels.len()
    );
    // A pickle can repeat one long name for a few bytes each time.
    let names = names
        .names()
        .into_iter()
        .map(|name| name.chars().take(MAX_NAME_LEN).collect());
    Ok((names.collect(), labels))
}

fn members(bytes: &[u8]) -> io::Result<IndexMap<String, Vec<u8>>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut members = IndexMap::new();
    let mut budget = MAX_POSE_FILE_BYTES;
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        let name = String::from_utf8_lossy(member.name_raw())
            .trim_end_matches(".npy")
            .to_owned();
        let size = member.size();
        // Deflate cannot shrink anything by much more than a thousand times.
        budget = budget
            .checked_sub(size)
            .filter(|_| size / 1100 <= bytes.len() as u64)
            .ok_or(io::ErrorKind::FileTooLarge)?;
        let mut content = Vec::new();
        content.try_reserve_exact(size as usize)?;
        member.take(size + 1).read_to_end(&mut content)?;
        members.insert(name, content);
    }
    Ok(members)
}

impl Part {
    fn new(bytes: Vec<u8>, options: &PoseOptions) -> Result<Self> {
        let mut array = Array::from_npy(&bytes)?;
        let mut undecided = None;
        let names = match (
            options.axes.as_deref(),
            Readings::of(&array.shape),
            &array.shape[..],
        ) {
            (Some(names), ..) | (None, Some(Readings::One(names)), _) => names,
            (
                None,
                Some(Readings::Two {
                    three_channels,
                    two_channels,
                }),
                _,
            ) => {
                undecided = Some([three_channels, two_channels]);
                three_channels
            }
            (None, None, &[clips, frames, 150]) if array.is_row_major() => {
                // CTR-GCN flattens NTU RGB+D's two people.
                array = array.reshaped(vec![clips, frames, 2, 25, 3])?;
                "NTMVC"
            }
            (None, None, shape) => bail!(
                bad_sample,
                "cannot tell the axes of an array of {shape:?}; name them with `axes` under `pose:`, such as NCTVM or MTVC"
            ),
        };
        let shape = &array.shape;
        let axes = Axes::parse(names, shape)?;
        let clip_shape = &shape[usize::from(axes.clips.is_some())..];
        let per_clip =
            product_within(clip_shape, MAX_POSE_VALUES, "keypoint values in one sample")?;
        ensure!(
            per_clip > 0 && shape[0] <= MAX_EPOCH_RECORDS,
            bad_sample,
            "an array of {shape:?} holds no keypoints"
        );
        let mut part = Self {
            split: None,
            bytes,
            array,
            axes,
            undecided,
            scores: None,
        };
        if undecided.is_some()
            && part.count() > 0
            && plainly_has_three_channels(&part.keypoints(axes, 0)?)
        {
            part.undecided = None;
        }
        Ok(part)
    }

    /// Takes the reading that ends in these axes, if there were two.
    fn prefer(&mut self, ending: &str) -> Result<()> {
        if let Some(names) = self
            .undecided
            .take()
            .into_iter()
            .flatten()
            .find(|names| names.ends_with(ending))
        {
            self.axes = Axes::parse(names, &self.array.shape)?;
        }
        Ok(())
    }

    fn count(&self) -> usize {
        self.axes.clips.map_or(1, |dim| self.array.shape[dim])
    }

    /// A label for each clip, from a whole `.npy` file if there is one.
    fn labels_in(&self, file: Option<Vec<u8>>) -> Result<Vec<Written>> {
        match file {
            Some(file) => self.split_labels(&Array::from_npy(&file)?, &file),
            None => Ok((0..self.count()).map(|_| Written::Nothing).collect()),
        }
    }

    /// Takes a number for each clip, or a row for each.
    fn split_labels(&self, labels: &Array, buffer: &[u8]) -> Result<Vec<Written>> {
        let count = self.count();
        let values = labels.to_floats(buffer);
        if values.len() == count {
            return Ok(values
                .into_iter()
                .map(|value| Written::Number(value.into()))
                .collect());
        }
        let row_len = match labels.shape[..] {
            [rows, len] if rows == count && !values.is_empty() => len,
            [len] if count == 1 && len > 0 => len,
            _ => bail!(
                bad_sample,
                "labels of {:?} do not go with {count} clips",
                labels.shape
            ),
        };
        Ok(values
            .chunks(row_len)
            .map(|row| Written::Numbers(row.to_vec()))
            .collect())
    }

    fn keypoints(&self, axes: Axes, index: usize) -> Result<Keypoints> {
        let order: Vec<usize> = axes.within_clip.into_iter().flatten().collect();
        let shape = axes
            .within_clip
            .map(|dim| dim.map_or(1, |dim| self.array.shape[dim]));
        from_mtvc(
            self.array
                .gather(&self.bytes, &order, axes.clips.map(|_| index)),
            &shape,
        )
    }

    fn read(&self, index: usize, options: &PoseOptions) -> Result<Pose> {
        if let Some(readings) = self.undecided {
            return self.read_undecided(readings, index, options);
        }
        let keypoints = self.keypoints(self.axes, index)?;
        let Some(scores) = &self.scores else {
            return Ok(keypoints.into());
        };
        let own = scores
            .chunks(scores.len().div_ceil(self.count()).max(1))
            .nth(index)
            .unwrap_or_default();
        Ok(Pose {
            has_scores_apart: true,
            ..with_scores(&keypoints, own)?.into()
        })
    }

    /// A pipeline may still choose: by its `axes`, or by a step that needs depth.
    fn read_undecided(
        &self,
        readings: [&str; 2],
        index: usize,
        options: &PoseOptions,
    ) -> Result<Pose> {
        let is_named = |names: &&str| {
            options
                .axes
                .as_ref()
                .is_some_and(|own| own.eq_ignore_ascii_case(names))
        };
        let shape = &self.array.shape;
        if let Some(names) = readings.into_iter().find(is_named) {
            return Ok(self.keypoints(Axes::parse(names, shape)?, index)?.into());
        }
        let [three_channels, two_channels] = readings;
        let doubt = Error::config(format_args!(
            "an array of {shape:?} may be two people with three channels ({three_channels}) or three with two ({two_channels}); name its axes with `axes` under `pose:`, or with `probe --axes`"
        ));
        Ok(Pose {
            unless_it_has_depth: Some(doubt),
            ..self.keypoints(self.axes, index)?.into()
        })
    }
}

impl Clips for Arrays {
    fn count(&self) -> usize {
        self.parts.iter().map(Part::count).sum()
    }

    fn name(&self, index: usize) -> String {
        self.names.get(index).cloned().unwrap_or_default()
    }

    fn entry(&self, index: usize) -> Result<Entry> {
        Ok(Entry {
            name: self.name(index),
            classes: self.labels.classes(index)?,
            video: None,
        })
    }

    fn label_kind(&self) -> LabelKind {
        self.labels.kind
    }

    fn read(&self, index: usize, options: &PoseOptions, _: &Path) -> Result<Pose> {
        let (part, index) = self.locate(index);
        part.read(index, options)
    }

    fn splits(&self) -> Vec<(String, Vec<usize>)> {
        let mut splits = Vec::new();
        let mut start = 0;
        for part in &self.parts {
            let end = start + part.count();
            if let Some(name) = &part.split {
                splits.push((name.clone(), (start..end).collect()));
            }
            start = end;
        }
        splits
    }
}
