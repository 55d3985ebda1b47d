//! Bare arrays in `.npy` and `.npz` files.

use std::io::{Cursor, Read};
use std::path::Path;

use super::super::Origin;
use super::super::array::Array;
use super::super::looking::is_file;
use super::super::pickle::Pickle;
use super::{Clips, Entry, Pose, PoseOptions, class_of, from_mtvc, with_scores};
use crate::error::{Error, Result, bail, ensure};
use crate::limits::{MAX_EPOCH_RECORDS, MAX_POSE_FILE_BYTES, MAX_POSE_VALUES, product_within};

pub(super) struct Arrays(Vec<Part>);

/// One array of clips.
struct Part {
    split: Option<String>,
    bytes: Vec<u8>,
    array: Array,
    /// The array's dimension for each of N, M, T, V and C that it has.
    axes: [Option<usize>; 5],
    scores: Option<Vec<f32>>,
    labels: Vec<f32>,
}

impl Arrays {
    pub fn from_npy(bytes: Vec<u8>, path: Option<&Path>, options: &PoseOptions) -> Result<Self> {
        let mut part = Part::new(bytes, options)?;
        // ST-GCN keeps the labels of `train_data.npy` in `train_label.pkl`, as (names, labels).
        let sibling =
            path.and_then(|path| {
                Some(path.with_file_name(format!(
                    "{}_label.pkl",
                    path.file_name()?.to_str()?.split_once("_data")?.0
                )))
            });
        if let Some(path) = sibling
            && is_file(&path)?
        {
            let pickle = Origin::from(&path)
                .read(MAX_POSE_FILE_BYTES)
                .and_then(Pickle::parse)
                .map_err(|error| error.at(path.display()))?;
            let labels =
                pickle.root().items().and_then(|mut items| items.nth(1)?.floats()).unwrap_or_default();
            part.set_labels(labels).map_err(|error| error.at(path.display()))?;
        }
        Ok(Self(vec![part]))
    }

    pub fn from_npz(bytes: &[u8], options: &PoseOptions) -> Result<Self> {
        let mut members = members(bytes).map_err(|error| match error.kind() {
            std::io::ErrorKind::OutOfMemory => Error::system("out of memory for the .npz").caused_by(error),
            _ => Error::bad_sample(format_args!("the .npz is damaged or truncated: {error}")),
        })?;
        let names: Vec<String> = members.iter().map(|member| member.0.clone()).collect();
        let mut take = |wanted: &[&str]| {
            Some(members.swap_remove(members.iter().position(|member| wanted.contains(&&*member.0))?).1)
        };
        let floats = |bytes: Vec<u8>| Array::from_npy(&bytes).map(|array| array.to_floats(&bytes));

        let mut parts = Vec::new();
        for split in names.iter().filter_map(|name| name.strip_prefix("x_")) {
            let mut part = Part::new(take(&[&format!("x_{split}")]).unwrap_or_default(), options)?;
            take(&[&format!("y_{split}")]).map(|labels| part.set_labels(floats(labels)?)).transpose()?;
            parts.push(Part { split: Some(split.to_owned()), ..part });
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
            part.scores = take(&["keypoint_score", "scores"]).map(floats).transpose()?;
            take(&["label", "labels", "y"]).map(|labels| part.set_labels(floats(labels)?)).transpose()?;
            parts.push(part);
        }
        Ok(Self(parts))
    }

    fn locate(&self, mut index: usize) -> (&Part, usize) {
        let mut parts = &self.0[..];
        while parts.len() > 1 && index >= parts[0].count() {
            (index, parts) = (index - parts[0].count(), &parts[1..]);
        }
        (&parts[0], index)
    }
}

fn members(bytes: &[u8]) -> std::io::Result<Vec<(String, Vec<u8>)>> {
    let (mut archive, mut members, mut budget) =
        (zip::ZipArchive::new(Cursor::new(bytes))?, Vec::new(), MAX_POSE_FILE_BYTES);
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        let (name, size) =
            (String::from_utf8_lossy(member.name_raw()).trim_end_matches(".npy").to_owned(), member.size());
        // Deflate cannot shrink anything by much more than a thousand times.
        budget = budget
            .checked_sub(size)
            .filter(|_| size / 1100 <= bytes.len() as u64)
            .ok_or(std::io::ErrorKind::FileTooLarge)?;
        let mut content = Vec::new();
        content.try_reserve_exact(size as usize)?;
        member.take(size + 1).read_to_end(&mut content)?;
        members.push((name, content));
    }
    Ok(members)
}

/// The usual axes for an array of this shape.
fn usual_axes(shape: &[usize]) -> Option<&'static str> {
    match shape {
        [_, _, 2 | 3] => Some("TVC"),
        // People first with one or two of them, or channels first with one or two people last.
        [1, _, _, 2 | 3] | [2, _, _, 3] => Some("MTVC"),
        [3, _, _, 1 | 2] | [2, _, _, 1] => Some("CTVM"),
        [_, 1, _, _, 2 | 3] | [_, 2, _, _, 3] => Some("NMTVC"),
        [_, 3, _, _, 1 | 2] | [_, 2, _, _, 1] => Some("NCTVM"),
        _ => None,
    }
}

impl Part {
    fn new(bytes: Vec<u8>, options: &PoseOptions) -> Result<Self> {
        let mut array = Array::from_npy(&bytes)?;
        let mut axes =
            options.axes.as_deref().or(usual_axes(&array.shape)).unwrap_or_default().to_uppercase();
        if let ([clips, frames, 150], true) = (&array.shape[..], array.is_row_major() && axes.is_empty()) {
            // CTR-GCN flattens NTU RGB+D's two people.
            array = array.reshaped(vec![*clips, *frames, 2, 25, 3])?;
            axes = "NTMVC".to_owned();
        }
        let shape = &array.shape;
        ensure!(
            !axes.is_empty(),
            bad_sample,
            "cannot tell the axes of an array of {shape:?}; name them with `axes` under `pose:`, such as NCTVM or MTVC"
        );
        let found = ['N', 'M', 'T', 'V', 'C'].map(|axis| axes.find(axis));
        let is_valid = found.iter().flatten().count() == axes.len()
            && found[0].is_none_or(|at| at == 0)
            && found[3].and(found[4]).is_some();
        ensure!(
            is_valid && axes.len() == shape.len(),
            bad_sample,
            "the axes `{axes}` do not suit an array of {shape:?}: each of N (first), M, T, V and C may come once, and V and C must"
        );
        let per_clip = product_within(
            &shape[usize::from(found[0].is_some())..],
            MAX_POSE_VALUES,
            "keypoint values in one sample",
        )?;
        ensure!(
            per_clip > 0 && shape[0] <= MAX_EPOCH_RECORDS,
            bad_sample,
            "an array of {shape:?} holds no keypoints"
        );
        Ok(Self { split: None, bytes, array, axes: found, scores: None, labels: Vec::new() })
    }

    fn count(&self) -> usize {
        self.axes[0].map_or(1, |dim| self.array.shape[dim])
    }

    /// Takes a class for each clip, or a one-hot row for each.
    fn set_labels(&mut self, values: Vec<f32>) -> Result<()> {
        let count = self.count().max(1);
        ensure!(
            !values.is_empty() && values.len().is_multiple_of(count),
            bad_sample,
            "{} labels do not go with {count} clips",
            values.len()
        );
        let hottest =
            |row: &[f32]| row.iter().position(|&value| value > 0.5).map_or(-1.0, |class| class as f32);
        self.labels = if values.len() == count {
            values
        } else {
            values.chunks(values.len() / count).map(hottest).collect()
        };
        Ok(())
    }
}

impl Clips for Arrays {
    fn count(&self) -> usize {
        self.0.iter().map(Part::count).sum()
    }

    fn entry(&self, index: usize) -> Result<Entry> {
        let (part, index) = self.locate(index);
        Ok(Entry {
            label: part.labels.get(index).map_or(Ok(None), |&label| class_of(label.into()))?,
            ..Entry::default()
        })
    }

    fn read(&self, index: usize, _: &PoseOptions, _: &Path) -> Result<Pose> {
        let (part, index) = self.locate(index);
        let order: Vec<usize> = part.axes[1..].iter().flatten().copied().collect();
        let shape: Vec<usize> =
            part.axes[1..].iter().map(|dim| dim.map_or(1, |dim| part.array.shape[dim])).collect();
        let keypoints =
            from_mtvc(part.array.gather(&part.bytes, &order, part.axes[0].map(|_| index)), &shape)?;
        let Some(scores) = &part.scores else { return Ok(keypoints.into()) };
        let own = scores.chunks(scores.len().div_ceil(part.count()).max(1)).nth(index).unwrap_or_default();
        Ok(Pose { has_scores_apart: true, ..with_scores(&keypoints, own)?.into() })
    }

    fn splits(&self) -> Vec<(String, Vec<usize>)> {
        let mut end = 0;
        let splits = self.0.iter().filter_map(|part| {
            end += part.count();
            Some((part.split.clone()?, (end - part.count()..end).collect()))
        });
        splits.collect()
    }
}
