//! Lists with a path on each line, and numbers after it.

use std::path::{Path, PathBuf};

use regex::Regex;

use super::rows::{Row, is_blank, names_a_file, title_lines};
use super::{Dataset, LabelMap, ListFormat, ListOptions, Records, resolve};
use crate::error::{Error, Result, bail, ensure};
use crate::limits::MAX_CLASSES;
use crate::sample::{Boxes, Label, Record};

/// A list's text. Lines are parsed again on demand, so that millions of them stay small.
struct List {
    name: PathBuf,
    root: PathBuf,
    text: String,
    /// Each record's line number and first byte.
    lines: Vec<(u32, u32)>,
    format: ListFormat,
    delimiter: Option<Regex>,
    classes: Option<LabelMap>,
    /// Set if labels are multi-hot.
    class_count: Option<usize>,
    default_extension: Option<String>,
}

pub(super) fn read(path: &Path, text: String, format: ListFormat, options: &ListOptions) -> Result<Dataset> {
    let is_comment = |line: &str| line.starts_with('#') && !names_a_file(line);
    let lines = (1..)
        .zip(text.lines())
        .skip(title_lines(&text))
        .filter(|(_, line)| !is_blank(line) && !is_comment(line));
    let lines =
        lines.map(|(number, line)| (number, (line.as_ptr().addr() - text.as_ptr().addr()) as u32)).collect();
    let delimiter = options.delimiter.as_deref().map(Regex::new).transpose();
    let mut list = List {
        name: path.to_owned(),
        root: options.root_for(path)?,
        text,
        lines,
        format,
        delimiter: delimiter.map_err(|error| {
            Error::config(format_args!("the delimiter is not a regular expression: {error}"))
        })?,
        classes: options
            .label_map(path, if format == ListFormat::Ucf101 { &["classInd.txt"] } else { &[] })?,
        class_count: None,
        default_extension: options
            .default_extension
            .clone()
            .or((format == ListFormat::Audio).then(|| "npy".to_owned())),
    };
    let known_count = options.class_count.or(list.classes.as_ref().map(LabelMap::class_count));
    let (mut is_labelled, mut has_several, mut highest) = (None, format == ListFormat::Labels, 0);
    for index in 0..list.lines.len() {
        let checked = list.row(index).and_then(|row| {
            let classes = list.split_numbers(&row)?.1;
            (has_several, highest) =
                (has_several || classes.len() > 1, classes.iter().copied().fold(highest, u32::max));
            if let Some(count) = known_count.filter(|&count| !classes.is_empty() && highest as usize >= count)
            {
                bail!(config, "class {highest} is out of range: there are {count}, numbered from 0");
            }
            match (*is_labelled.get_or_insert(!row.numbers.is_empty()), row.numbers.is_empty()) {
                _ if format == ListFormat::Labels => Ok(()),
                (true, true) => {
                    bail!(config, "`{}` does not end in a label, as the lines before it do", row.path)
                }
                (false, false) => {
                    bail!(config, "this line has a label, but line {} has none", list.lines[0].0)
                }
                _ => Ok(()),
            }
        });
        checked.map_err(|error| error.at(list.place(index).unwrap_or_default()))?;
    }
    list.class_count = has_several.then(|| known_count.unwrap_or(highest as usize + 1));
    ensure!(
        list.class_count.is_none_or(|count| count <= MAX_CLASSES),
        config,
        "{}: there are more than {MAX_CLASSES} classes",
        path.display()
    );
    let classes = list.classes.clone();
    Ok(Dataset::new(list).with_classes(classes))
}

fn whole(number: f64, what: &str) -> Result<u32> {
    ensure!(f64::from(number as u32) == number, config, "the {what} {number} is not a whole number from 0");
    Ok(number as u32)
}

impl List {
    fn row(&self, index: usize) -> Result<Row<'_>> {
        let line = self.text[self.lines[index].1 as usize..].lines().next().unwrap_or_default();
        let row = self.delimiter.as_ref().map_or_else(
            || Ok(Row::parse(line)),
            |delimiter| Row::parse_delimited(line, delimiter, self.classes.as_ref()),
        )?;
        match &self.classes {
            Some(classes) if row.numbers.is_empty() && self.format != ListFormat::Ucf101 => {
                row.with_named_label(classes)
            }
            _ => Ok(row),
        }
    }

    /// The numbers that are not labels, and the classes.
    fn split_numbers<'a>(&self, row: &'a Row) -> Result<(&'a [f64], Vec<u32>)> {
        use ListFormat::*;
        let (facts, labels) = match (self.format, row.numbers.as_slice()) {
            (Label | Ucf101, labels @ ([] | [_])) | (Labels, labels) | (Boxes, labels @ ([] | [_])) => {
                (&[][..], labels)
            }
            (Boxes, numbers @ ([_, _, _, _] | [_, _, _, _, _])) => {
                (&numbers[numbers.len() - 4..], &numbers[..numbers.len() - 4])
            }
            (Frames | Audio, numbers @ [_, ..]) => numbers.split_at(1),
            (FramesOffset | FramesRange, numbers @ [_, _, ..]) => numbers.split_at(2),
            (Label, numbers) => bail!(
                config,
                "there are {} numbers after the path; say what they mean with `--list-format`: labels, frames, frames-offset, frames-range, audio or boxes",
                numbers.len()
            ),
            (format, numbers) => bail!(
                config,
                "{} numbers after the path do not suit the format {}",
                numbers.len(),
                serde_json::json!(format)
            ),
        };
        if self.format == Boxes {
            let is_box = facts.iter().all(|share| (0.0..=1.0).contains(share))
                && facts.first() <= facts.get(2)
                && facts.get(1) <= facts.get(3);
            ensure!(
                is_box,
                config,
                "a box is x1 y1 x2 y2 in shares of the picture, from 0 to 1, but this is {facts:?}"
            );
        } else {
            facts.iter().try_for_each(|&count| whole(count, "number of frames").map(drop))?;
        }
        let classes = match (self.format, labels, &self.classes) {
            (Ucf101, [label], _) => vec![whole(label - 1.0, "label, less 1,")?],
            (Ucf101, _, Some(classes)) => {
                vec![classes.class(row.path.split(['/', '\\']).next().unwrap_or_default())?]
            }
            (Ucf101, _, None) => bail!(
                config,
                "UCF101's test lists have no labels; put classInd.txt beside the list, or name it with `--classes`"
            ),
            (_, [-1.0], _) => Vec::new(),
            _ => labels.iter().map(|&label| whole(label, "label")).collect::<Result<_>>()?,
        };
        Ok((facts, classes))
    }
}

impl Records for List {
    fn count(&self) -> usize {
        self.lines.len()
    }

    fn record(&self, index: usize) -> Result<Record> {
        let row = self.row(index)?;
        let (facts, classes) = self.split_numbers(&row)?;
        let mut record = Record::from(resolve(&self.root, &row.path, self.default_extension.as_deref()));
        record.label = self
            .class_count
            .map_or(classes.first().copied().map(Label::Class), |of| Some(Label::Several { classes, of }));
        Ok(match (self.format, facts) {
            (ListFormat::Boxes, corners) => {
                let truth = corners
                    .as_chunks()
                    .0
                    .iter()
                    .map(|corners| corners.map(|share: f64| share as f32))
                    .collect();
                Record { boxes: Some(Boxes { truth, ..Boxes::default() }), ..record }
            }
            (ListFormat::FramesRange, &[first, last]) => {
                record.meta("offset", (first - 1.0) as u32).meta("total_frames", (last - first + 1.0) as u32)
            }
            (_, &[offset, count]) => record.meta("offset", offset as u32).meta("total_frames", count as u32),
            (_, &[count]) => record.meta("total_frames", count as u32),
            _ => record,
        })
    }

    fn place(&self, index: usize) -> Option<String> {
        Some(format!("{} line {}", self.name.display(), self.lines[index].0))
    }
}
