//! AVA's CSV: `video,timestamp,x1,y1,x2,y2,label,person`, with a record for each video and timestamp.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use csv::StringRecord;
use indexmap::IndexMap;

use super::table::{rows, whole_number};
use super::{AvaOptions, Dataset, ListOptions, Records};
use crate::error::{Error, Result, bail, ensure};
use crate::limits::{MAX_CLASSES, MAX_LIST_BYTES, MAX_POSE_FILE_BYTES};
use crate::media::{Origin, Pickle, read_text};
use crate::sample::{Boxes, Label, Record};

const COLUMNS: [&str; 7] = ["a video", "whole seconds", "x1", "y1", "x2", "y2", "a class's number"];

type Key = (String, u32);

struct Ava {
    name: PathBuf,
    root: PathBuf,
    /// Each moment's first line, and its boxes.
    moments: IndexMap<Key, (u32, Boxes)>,
    options: AvaOptions,
}

fn key_of(video: &str, timestamp: &str) -> Option<Key> {
    Some((video.to_owned(), whole_number(timestamp.trim())?))
}

fn decimal(cell: &str) -> Option<f32> {
    cell.replacen(',', ".", 1).parse().ok().filter(|number: &f32| number.is_finite())
}

struct BoxRow {
    key: Key,
    corners: [f32; 4],
    class: u32,
}

impl BoxRow {
    /// Nothing for a moment with nobody in it.
    fn parse(row: &StringRecord) -> Result<Option<Self>> {
        fn cell<T>(row: &StringRecord, column: usize, parse: fn(&str) -> Option<T>) -> Result<T> {
            let (text, name) = (row.get(column).unwrap_or_default(), COLUMNS[column]);
            parse(text).ok_or_else(|| {
                Error::config(format_args!("expected {name} in column {}, but found `{text}`", column + 1))
            })
        }
        let key =
            (cell(row, 0, |name| (!name.is_empty()).then(|| name.to_owned()))?, cell(row, 1, whole_number)?);
        if row.iter().skip(2).all(str::is_empty) {
            return Ok(None);
        }
        let [left, top, right, bottom] = [2, 3, 4, 5].map(|column| cell(row, column, decimal));
        Ok(Some(Self { key, corners: [left?, top?, right?, bottom?], class: cell(row, 6, whole_number)? }))
    }
}

pub(super) fn read(path: &Path, text: &str, options: &ListOptions) -> Result<Dataset> {
    let (ava, mut moments) = (&options.ava, IndexMap::<Key, (u32, Boxes)>::new());
    let of = if ava.custom_classes.is_empty() {
        options.class_count.unwrap_or(81)
    } else {
        ava.custom_classes.len() + 1
    };
    ensure!(of <= MAX_CLASSES, config, "{of} classes is past the limit of {MAX_CLASSES}");
    let excluded =
        options.exclude.as_ref().map(|path| read_text(path, MAX_LIST_BYTES)).transpose()?.unwrap_or_default();
    let excluded: HashSet<Key> = excluded
        .lines()
        .filter_map(|line| line.split_once([',', ';', '\t']))
        .filter_map(|(video, time)| key_of(video, time))
        .collect();

    // Commas come last, since they may be decimal commas.
    let splits =
        |separator: &u8| text.lines().take(20).any(|line| line.split(char::from(*separator)).count() > 6);
    let separator = [b';', b'\t', b'|'].into_iter().find(splits).unwrap_or(b',');
    let is_title = |row: &StringRecord| row.iter().skip(1).filter_map(decimal).count() < 2;
    for row in rows(text, 0, separator).skip_while(|row| row.as_ref().is_ok_and(|(_, row)| is_title(row))) {
        let (line, row) = row?;
        let at_line = |error: Error| error.at(format_args!("{} line {line}", path.display()));
        let Some(BoxRow { key, corners, class }) = BoxRow::parse(&row).map_err(at_line)? else { continue };
        let renumbered =
            ava.custom_classes.iter().position(|&custom| custom == class).map(|at| at as u32 + 1);
        let Some(class) = renumbered
            .or(ava.custom_classes.is_empty().then_some(class))
            .filter(|_| !excluded.contains(&key))
        else {
            continue;
        };
        ensure!(
            (class as usize) < of,
            config,
            "{} line {line}: class {class} is out of range: there are {of}",
            path.display()
        );
        let boxes = &mut moments.entry(key).or_insert_with(|| (line, Boxes::default())).1;
        match boxes.truth.iter().position(|own| *own == corners).map(|at| &mut boxes.labels[at]) {
            Some(Label::Several { classes, .. }) => classes.push(class),
            _ => {
                boxes.truth.push(corners);
                boxes.labels.push(Label::Several { classes: vec![class], of });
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
            read_proposals(file, ava).map_err(|error| Error::config(error).at(file.display()))?;
        moments.iter_mut().for_each(|(key, (_, boxes))| {
            boxes.proposals = Some(proposals.remove(key).unwrap_or(vec![[0.0, 0.0, 1.0, 1.0]]))
        });
    }
    let records = Ava { name: path.to_owned(), root: options.root_for(path)?, moments, options: ava.clone() };
    Ok(Dataset::new(records).with_classes(options.label_map(path, &[])?))
}

fn read_proposals(path: &Path, options: &AvaOptions) -> Result<HashMap<Key, Vec<[f32; 4]>>> {
    let pickle = Pickle::parse(Origin::from(path).read(MAX_POSE_FILE_BYTES)?)?;
    let Some(entries) = pickle.root().entries() else {
        bail!(config, "expected a map from `video,timestamp` to boxes")
    };
    let read = entries.map(|(name, boxes)| {
        let name = name.text().unwrap_or_default();
        let key = name.rsplit_once(',').and_then(|(video, time)| key_of(video, time));
        let (Some(key), Some(&[_, width @ (4 | 5)]), Some(values)) =
            (key, boxes.array().map(|array| &array.shape[..]), boxes.floats())
        else {
            bail!(config, "`{name}`: expected `video,timestamp` and an array of [n, 4] or [n, 5]");
        };
        let score = |row: &[f32]| row.get(4).copied().unwrap_or(1.0);
        let least = values.chunks(width).map(score).fold(0.0, f32::max).min(options.min_score);
        let kept = values
            .chunks(width)
            .filter(|row| score(row) >= least)
            .filter_map(|row| row.first_chunk().copied());
        Ok((key, kept.take(options.max_proposals).collect()))
    });
    read.collect()
}

/// A video, or a folder of its frames.
struct Footage {
    path: PathBuf,
    is_folder: bool,
}

impl Ava {
    fn find_footage(&self, video: &str) -> Result<Footage> {
        for ending in ["", ".mp4", ".mkv", ".webm"] {
            let path = self.root.join(format!("{video}{ending}"));
            match path.metadata().map_err(crate::media::unreadable) {
                Ok(metadata) => return Ok(Footage { is_folder: metadata.is_dir(), path }),
                Err(error) if error.is_system() => return Err(error.at(path.display())),
                Err(_) => {}
            }
        }
        // Opening it will say that it is missing.
        Ok(Footage { path: self.root.join(video), is_folder: true })
    }
}

impl Records for Ava {
    fn count(&self) -> usize {
        self.moments.len()
    }

    fn record(&self, index: usize) -> Result<Record> {
        let Some(((video, timestamp), (_, boxes))) = self.moments.get_index(index) else {
            bail!(config, "there is no record {index}")
        };
        let AvaOptions { fps, timestamp_start, timestamp_end, start_index, times_in_ids, .. } = self.options;
        let mut times = video
            .rsplit('_')
            .map(|time| time.parse::<f64>().ok().filter(|_| times_in_ids && video.len() > 11));
        let (end, start) =
            times.next().flatten().zip(times.next().flatten()).unwrap_or((timestamp_end, timestamp_start));
        let footage = self.find_footage(video)?;
        let record = Record { boxes: Some(boxes.clone()), ..footage.path.into() }
            .meta("video_id", &**video)
            .meta("timestamp", *timestamp)
            .meta("timestamp_start", start);
        Ok(match fps.or(footage.is_folder.then_some(crate::sample::AVA_RATE)) {
            Some(fps) => record
                .meta("fps", fps)
                .meta("start_index", start_index)
                .meta("total_frames", ((end - start) * fps) as u64),
            None => record.meta("start_index", start_index).meta("timestamp_end", end),
        })
    }

    fn place(&self, index: usize) -> Option<String> {
        Some(format!("{} line {}", self.name.display(), self.moments[index].0))
    }
}
