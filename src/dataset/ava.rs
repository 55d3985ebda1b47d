//! AVA's CSV: `video,timestamp,x1,y1,x2,y2,label,person`, with a record for each video and timestamp.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::files::Root;
use super::rows::TITLE_LINES;
use super::sheet::{Sheet, SheetRow, number, whole_number};
use super::{AvaOptions, Dataset, ListOptions, Records};
use crate::error::{Error, Result, bail, ensure};
use crate::limits::{MAX_CLASSES, MAX_LIST_BYTES, MAX_POSE_FILE_BYTES};
use crate::media::{Pickle, read_text};
use crate::place::Place;
use crate::sample::{Boxes, Label, Record};
use crate::storage::{Origin, if_present};

const COLUMNS: [&str; 7] = [
    "a video",
    "whole seconds",
    "x1",
    "y1",
    "x2",
    "y2",
    "a class's number",
];

type Key = (String, u32);

struct Ava {
    name: PathBuf,
    root: Root,
    moments: IndexMap<Key, Moment>,
    options: AvaOptions,
}

struct Moment {
    first_line: usize,
    boxes: Boxes,
}

fn key_of(video: &str, timestamp: &str) -> Option<Key> {
    Some((video.to_owned(), whole_number(timestamp.trim())?))
}

fn decimal(cell: &str) -> Option<f32> {
    number(cell)
        .map(|number| number as f32)
        .filter(|number| number.is_finite())
}

struct BoxRow {
    key: Key,
    corners: [f32; 4],
    class: u32,
}

impl BoxRow {
    /// Nothing for a moment with nobody in it.
    fn parse(row: &SheetRow) -> Result<Option<Self>> {
        fn cell<T>(row: &SheetRow, column: usize, parse: fn(&str) -> Option<T>) -> Result<T> {
            let text = row.cell(column);
            let name = COLUMNS[column];
            parse(text).ok_or_else(|| {
                Error::config(format_args!(
                    "expected {name} in column {}, but found `{text}`",
                    column + 1
                ))
            })
        }
        let key = (
            cell(row, 0, |name| (!name.is_empty()).then(|| name.to_owned()))?,
            cell(row, 1, whole_number)?,
        );
        if (2..row.cells.len()).all(|column| row.cell(column).is_empty()) {
            return Ok(None);
        }
        let [left, top, right, bottom] = [2, 3, 4, 5].map(|column| cell(row, column, decimal));
        Ok(Some(Self {
            key,
            corners: [left?, top?, right?, bottom?],
            class: cell(row, 6, whole_number)?,
        }))
    }
}

pub(super) fn read(path: &Path, text: String, options: &ListOptions) -> Result<Dataset> {
    let ava = &options.ava;
    let of = if ava.custom_classes.is_empty() {
        options.class_count.unwrap_or(81)
    } else {
        ava.custom_classes.len() + 1
    };
    ensure!(
        of <= MAX_CLASSES,
        config,
        "{of} classes is past the limit of {MAX_CLASSES}"
    );
    let excluded = match &options.exclude {
        Some(file) => read_excluded(file)?,
        None => HashSet::new(),
    };
    let sheet = Sheet {
        path: path.to_owned(),
        separator: separator_of(&text),
        text,
        skipped_lines: 0,
        names: Vec::new(),
    };

    let mut moments = IndexMap::<Key, Moment>::new();
    // Where each moment's rows start in the text.
    let mut row_starts: Vec<Vec<usize>> = Vec::new();
    let is_title = |row: &SheetRow| {
        (1..row.cells.len())
            .filter_map(|column| decimal(row.cell(column)))
            .count()
            < 2
    };
    for row in sheet
        .rows()
        .skip_while(|row| row.as_ref().is_ok_and(is_title))
    {
        let row = row?;
        let at_line = |error: Error| error.at_line(path, row.line);
        let Some(BoxRow {
            key,
            corners,
            class,
        }) = BoxRow::parse(&row).map_err(at_line)?
        else {
            continue;
        };
        let Some(class) = renumbered(class, ava).filter(|_| !excluded.contains(&key)) else {
            continue;
        };
        super::check_classes(&[class], Some(of)).map_err(at_line)?;

        let entry = moments.entry(key);
        row_starts.resize_with(row_starts.len().max(entry.index() + 1), Vec::new);
        row_starts[entry.index()].push(row.start);
        let boxes = &mut entry
            .or_insert_with(|| Moment {
                first_line: row.line,
                boxes: Boxes::default(),
            })
            .boxes;
        match boxes
            .truth
            .iter()
            .position(|own| *own == corners)
            .map(|at| &mut boxes.labels[at])
        {
            Some(Label::Several { classes, .. }) => classes.push(class),
            _ => {
                boxes.truth.push(corners);
                boxes.labels.push(Label::Several {
                    classes: vec![class],
                    of,
                });
            }
        }
    }
    ensure!(
        !moments.is_empty(),
        config,
        "{}: expected rows of video, timestamp, x1, y1, x2, y2 and label, but none has a box to use",
        path.display()
    );
    if let Some(file) = &ava.proposals {
        let mut proposals =
            read_proposals(file, ava).map_err(|error| error.into_config().at(file.display()))?;
        for (key, moment) in &mut moments {
            moment.boxes.proposals =
                Some(proposals.remove(key).unwrap_or(vec![[0.0, 0.0, 1.0, 1.0]]));
        }
    }
    let records = Ava {
        name: path.to_owned(),
        root: options.root_for(path)?,
        moments,
        options: ava.clone(),
    };
    let rows_of = move |index: usize| {
        row_starts[index]
            .iter()
            .map(|&start| sheet.source_row(start))
            .collect()
    };
    Ok(Dataset::new(records)
        .with_classes(options.label_map(path, &[])?)
        .with_source_rows(rows_of))
}

/// Commas come last, since they may be decimal commas.
fn separator_of(text: &str) -> u8 {
    let splits = |separator: &u8| {
        text.lines()
            .take(TITLE_LINES)
            .any(|line| line.split(char::from(*separator)).count() > 6)
    };
    [b';', b'\t', b'|'].into_iter().find(splits).unwrap_or(b',')
}

/// The class's place among the custom ones, from 1, or nothing if it is none of them.
fn renumbered(class: u32, options: &AvaOptions) -> Option<u32> {
    if options.custom_classes.is_empty() {
        return Some(class);
    }
    options
        .custom_classes
        .iter()
        .position(|&custom| custom == class)
        .map(|at| at as u32 + 1)
}

fn read_excluded(path: &Path) -> Result<HashSet<Key>> {
    let text = read_text(path, MAX_LIST_BYTES)?;
    let key = |line: &str| {
        let mut cells = line
            .split([',', ';', '\t'])
            .map(|cell| cell.trim().trim_matches('"'));
        key_of(cells.next()?, cells.next()?)
    };
    Ok(text.lines().filter_map(key).collect())
}

fn read_proposals(path: &Path, options: &AvaOptions) -> Result<HashMap<Key, Vec<[f32; 4]>>> {
    let pickle = Pickle::parse(Origin::from(path).read(MAX_POSE_FILE_BYTES)?)?;
    let Some(entries) = pickle.root().entries() else {
        bail!(config, "expected a map from `video,timestamp` to boxes")
    };
    let read = entries.map(|(name, boxes)| {
        let name = name.text().unwrap_or_default();
        let key = name
            .rsplit_once(',')
            .and_then(|(video, time)| key_of(video, time));
        let (Some(key), Some(&[_, width @ (4 | 5)]), Some(values)) = (
            key,
            boxes.array().map(|array| &array.shape[..]),
            boxes.floats(),
        ) else {
            bail!(
                config,
                "`{name}`: expected `video,timestamp` and an array of [n, 4] or [n, 5]"
            );
        };
        let score = |row: &[f32]| row.get(4).copied().unwrap_or(1.0);
        let least = values
            .chunks(width)
            .map(score)
            .fold(0.0, f32::max)
            .min(options.min_score);
        let kept = values
            .chunks(width)
            .filter(|row| score(row) >= least)
            .filter_map(|row| row.first_chunk().copied());
        Ok((key, kept.take(options.max_proposals).collect()))
    });
    read.collect()
}

/// The seconds in an id of the form `name_start_end`. A bare YouTube id has 11 characters, and may look like one.
fn span_in_id(video: &str) -> Option<Range<f64>> {
    let mut parts = video.rsplit('_');
    let end = parts.next()?.parse().ok()?;
    let start = parts.next()?.parse().ok()?;
    (video.len() > 11).then_some(start..end)
}

/// A video, or a folder of its frames.
struct Footage {
    path: PathBuf,
    is_folder: bool,
}

impl Ava {
    fn find_footage(&self, video: &str) -> Result<Footage> {
        let usual = self.root.resolve(video)?;
        let others = ["mp4", "mkv", "webm"]
            .map(|extension| self.root.folder.join(format!("{video}.{extension}")));
        for path in [usual.clone()].into_iter().chain(others) {
            if let Some(found) = if_present(&path)? {
                return Ok(Footage {
                    is_folder: found.is_folder,
                    path,
                });
            }
        }
        // Opening it will say that it is missing.
        Ok(Footage {
            path: usual,
            is_folder: true,
        })
    }
}

impl Records for Ava {
    fn count(&self) -> usize {
        self.moments.len()
    }

    fn record(&self, index: usize) -> Result<Record> {
        let Some(((video, timestamp), Moment { boxes, .. })) = self.moments.get_index(index) else {
            bail!(config, "there is no record {index}")
        };
        let AvaOptions {
            fps,
            timestamp_start,
            timestamp_end,
            start_index,
            times_in_ids,
            ..
        } = self.options;
        let own_span = span_in_id(video).filter(|_| times_in_ids);
        let Range { start, end } = own_span.unwrap_or(timestamp_start..timestamp_end);
        let footage = self.find_footage(video)?;
        let record = Record {
            boxes: Some(boxes.clone()),
            ..footage.path.into()
        }
        .meta("video_id", &**video)
        .meta("timestamp", *timestamp)
        .meta("timestamp_start", start);
        Ok(
            match fps.or(footage.is_folder.then_some(crate::sample::AVA_RATE)) {
                Some(fps) => record
                    .meta("fps", fps)
                    .meta("start_index", start_index)
                    .meta("total_frames", ((end - start) * fps) as u64),
                None => record
                    .meta("start_index", start_index)
                    .meta("timestamp_end", end),
            },
        )
    }

    fn place(&self, index: usize) -> Option<Place> {
        Some(Place::line(&self.name, self.moments[index].first_line))
    }
}
