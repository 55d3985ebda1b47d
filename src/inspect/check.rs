use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use crate::dataset::Dataset;
use crate::error::Result;
use crate::geometry::Size;
use crate::media::{PoseFile, open};
use crate::parallel::for_each_index;
use crate::pipeline::{Pipeline, catching_panics};
use crate::place::Place;
use crate::random::Seed;
use crate::sample::{Encoded, Input, InputKind, Record, Sample};

/// What [`check`] found.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How many records were tried.
    pub samples: usize,
    /// Those that failed, in order.
    pub bad: Vec<BadSample>,
    /// The good ones' numbers of frames.
    pub frames: Option<Spread>,
    /// Their widths, where they have one.
    pub width: Option<Spread>,
    /// Their heights.
    pub height: Option<Spread>,
    /// How many good ones each class has.
    pub classes: BTreeMap<u32, usize>,
    /// Where the numbers of the classes come from, if they have names.
    pub numbering: Option<String>,
    /// How many files in class folders were taken for thumbnails and the like.
    pub passed_over: usize,
}

/// A record that cannot be used.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BadSample {
    /// Its index in the data set.
    pub index: usize,
    /// The line that lists it, if it is on one.
    pub line: Option<usize>,
    /// Its file.
    pub path: String,
    /// What is wrong.
    pub cause: String,
    /// All of that as one message.
    pub message: String,
}

/// The least, the middle and the greatest of some numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Spread {
    pub min: usize,
    pub median: usize,
    pub max: usize,
}

impl Spread {
    pub(super) fn of(values: impl Iterator<Item = usize>) -> Option<Self> {
        let mut values: Vec<_> = values.collect();
        values.sort_unstable();
        Some(Self {
            min: *values.first()?,
            median: values[values.len() / 2],
            max: *values.last()?,
        })
    }
}

struct Facts {
    frames: usize,
    size: Option<Size>,
    classes: Vec<u32>,
}

/// Reads every frame that a loader could draw from each record, and runs the pipeline on it if there
/// is one. `progress` is called after each record.
pub fn check(
    dataset: &Dataset,
    pipeline: Option<&Pipeline>,
    workers: usize,
    progress: impl Fn() + Sync,
) -> Result<Report> {
    let outcomes = for_each_index(dataset.len(), workers, |index| {
        let record = dataset.unlocated_record(index);
        let outcome =
            catching_panics(|| examine(record.as_ref().map_err(Clone::clone)?, pipeline, index));
        progress();
        match outcome {
            Ok(facts) => Ok(Ok(facts)),
            Err(error) => {
                let input = record.ok().map(|record| record.input);
                let named = match &input {
                    Some(input) => error.clone().at(input),
                    None => error.clone(),
                };
                let located = dataset.locate(index, named);
                if !error.is_bad_sample() {
                    return Err(located);
                }
                let line = match dataset.place(index) {
                    Some(Place::Line { line, .. }) => Some(line),
                    _ => None,
                };
                let path = input.map(|input| input.to_string()).unwrap_or_default();
                Ok(Err(BadSample {
                    index,
                    line,
                    path,
                    cause: error.to_string(),
                    message: located.to_string(),
                }))
            }
        }
    })?;
    let good = || outcomes.iter().flatten();
    let mut report = Report {
        samples: dataset.len(),
        bad: outcomes
            .iter()
            .filter_map(|outcome| outcome.as_ref().err().cloned())
            .collect(),
        frames: Spread::of(good().map(|facts| facts.frames)),
        width: Spread::of(good().filter_map(|facts| Some(facts.size?.width))),
        height: Spread::of(good().filter_map(|facts| Some(facts.size?.height))),
        classes: BTreeMap::new(),
        numbering: dataset
            .classes()
            .map(|classes| classes.numbering().to_string()),
        passed_over: dataset.passed_over(),
    };
    for &class in good().flat_map(|facts| &facts.classes) {
        *report.classes.entry(class).or_default() += 1;
    }
    Ok(report)
}

/// A record is bad if the loader can fail on it, whatever it draws.
fn examine(record: &Record, pipeline: Option<&Pipeline>, index: usize) -> Result<Facts> {
    let (sample, decoder) = open_as_expected(record, pipeline)?;
    if let Some(label) = &record.label {
        label.check()?;
    }
    if let Some(decoder) = decoder {
        let count = decoder.lock().frame_count();
        let frames = super::reach::frames_in_reach(&sample, count, pipeline)?;
        decoder.lock().verify(&frames)?;
    }
    if let Some(pipeline) = pipeline {
        pipeline.run_opened(
            sample.clone(),
            Seed {
                position: index as u64,
                ..Seed::default()
            },
        )?;
    }
    let classes = record
        .label
        .as_ref()
        .map_or_else(Vec::new, |label| label.classes().to_vec());
    Ok(Facts {
        frames: sample.stored_frame_count(),
        size: sample.size().ok(),
        classes,
    })
}

/// Opens a record as the pipeline would, or else as what it looks like.
pub(super) fn open_as_expected(
    record: &Record,
    pipeline: Option<&Pipeline>,
) -> Result<(Sample, Option<Arc<Encoded>>)> {
    let sample = match pipeline {
        Some(pipeline) => pipeline.open(record)?,
        None => Pipeline::builder()
            .input(likely_kind(record)?)
            .build()?
            .open(record)?,
    };
    let decoder = sample.decoder.clone();
    Ok((sample, decoder))
}

/// What a record holds, when no pipeline says what to expect.
pub(super) fn likely_kind(record: &Record) -> Result<InputKind> {
    Ok(match (&record.input, record.input.path()) {
        (Input::Pose(..) | Input::Keypoints(_), _) => InputKind::Pose,
        (_, Some(path))
            if path.extension().is_some_and(|own| own == "npy")
                && record.meta.contains_key("total_frames") =>
        {
            InputKind::Audio
        }
        (_, Some(path)) if PoseFile::is_likely(path)? => InputKind::Pose,
        (_, Some(path)) if open::is_image(path)? => InputKind::Image,
        _ => InputKind::Video,
    })
}
