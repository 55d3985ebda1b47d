//! Lists with a path on each line, and numbers after it.

use std::path::{Path, PathBuf};

use regex::Regex;

use super::files::Root;
use super::rows::Row;
use super::sheet::whole;
use super::title::record_lines;
use super::{Dataset, LabelMap, ListFormat, ListOptions, Records, check_classes};
use crate::error::{Error, Result, bail, ensure};
use crate::limits::MAX_CLASSES;
use crate::place::Place;
use crate::sample::{Boxes, Label, Record};
use crate::storage::is_file;

/// A list's text. Lines are parsed again on demand, so that millions of them stay small.
struct List {
    name: PathBuf,
    root: Root,
    text: String,
    lines: Vec<Line>,
    format: ListFormat,
    delimiter: Option<Regex>,
    classes: Option<LabelMap>,
    /// Set if labels are multi-hot.
    class_count: Option<usize>,
}

struct Line {
    number: u32,
    /// Its first byte in the text.
    start: u32,
}

/// The numbers of a line.
struct Numbers<'a> {
    /// Those that are not labels: counts of frames, or a box.
    facts: &'a [f64],
    classes: Vec<u32>,
    /// True also of a line that is marked as unlabelled with -1.
    has_label: bool,
}

pub(super) fn read(
    path: &Path,
    text: String,
    format: ListFormat,
    options: &ListOptions,
) -> Result<Dataset> {
    let mut root = options.root_for(path)?;
    if format == ListFormat::Audio {
        root.default_extension
            .get_or_insert_with(|| "npy".to_owned());
    }
    let locate = |(number, line): (u32, &str)| Line {
        number,
        start: (line.as_ptr().addr() - text.as_ptr().addr()) as u32,
    };
    let lines = record_lines(&text, &root)?
        .into_iter()
        .map(locate)
        .collect();
    let delimiter = options.delimiter.as_deref().map(Regex::new).transpose();
    let delimiter = delimiter.map_err(|error| {
        Error::config(format_args!(
            "the delimiter is not a regular expression: {error}"
        ))
    })?;
    let classes = options.label_map(
        path,
        if format == ListFormat::Ucf101 {
            &["classInd.txt"]
        } else {
            &[]
        },
    )?;
    let mut list = List {
        name: path.to_owned(),
        root,
        text,
        lines,
        format,
        delimiter,
        classes,
        class_count: None,
    };

    let known_count = options
        .class_count
        .or(list.classes.as_ref().map(LabelMap::class_count));
    let mut has_several = options.multi_label || format == ListFormat::Labels;
    let mut highest = 0;
    let mut first_has_label = None;
    for (index, line) in list.lines.iter().enumerate() {
        let at_line = |error: Error| error.at_line(path, line.number as usize);
        let row = list.row(index).map_err(at_line)?;
        let numbers = list.numbers(&row).map_err(at_line)?;
        check_classes(&numbers.classes, known_count).map_err(at_line)?;
        list.check_label(&row, &numbers, &mut first_has_label)
            .map_err(at_line)?;
        has_several |= numbers.classes.len() > 1;
        highest = numbers.classes.iter().copied().fold(highest, u32::max);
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

fn whole_or_error(number: f64, what: &str) -> Result<u32> {
    whole(number).ok_or_else(|| {
        Error::config(format_args!(
            "the {what} {number} is not a whole number from 0"
        ))
    })
}

impl List {
    fn row(&self, index: usize) -> Result<Row<'_>> {
        let line = self.text[self.lines[index].start as usize..]
            .lines()
            .next()
            .unwrap_or_default();
        let mut row = match &self.delimiter {
            Some(delimiter) => Row::parse_delimited(line, delimiter, self.classes.as_ref())?,
            None => Row::parse(line),
        };
        // A spreadsheet that holds whole lines in its first column saves them as quoted cells.
        if row.numbers.is_empty()
            && line.trim_start().starts_with('"')
            && !self.root.has(&row.path)?
        {
            row = Row::parse(&row.path).into_owned();
        }
        match &self.classes {
            Some(classes) if row.numbers.is_empty() && self.format != ListFormat::Ucf101 => {
                row.with_named_label(classes)
            }
            _ => Ok(row),
        }
    }

    /// A line that lacks a number would give its others the wrong meanings, so all have a label or none does.
    fn check_label(
        &self,
        row: &Row,
        numbers: &Numbers,
        first_has_label: &mut Option<bool>,
    ) -> Result<()> {
        use ListFormat::*;
        let counts_frames = matches!(self.format, Frames | FramesOffset | FramesRange);
        if first_has_label.is_none() && counts_frames && !numbers.has_label {
            ensure!(
                !is_file(&self.root.resolve(&row.path)?)?,
                config,
                "`{}` is a file and not a folder of frames, so its number may be a label; read the list in the format `label`",
                row.path
            );
        }
        match (
            *first_has_label.get_or_insert(numbers.has_label),
            numbers.has_label,
        ) {
            _ if self.format == Labels => Ok(()),
            (true, false) if counts_frames => {
                bail!(
                    config,
                    "`{}` has fewer numbers than the lines before it",
                    row.path
                )
            }
            (true, false) => {
                bail!(
                    config,
                    "`{}` does not end in a label, as the lines before it do",
                    row.path
                )
            }
            (false, true) => {
                bail!(
                    config,
                    "this line has a label, but line {} has none",
                    self.lines[0].number
                )
            }
            _ => Ok(()),
        }
    }

    fn numbers<'a>(&self, row: &'a Row) -> Result<Numbers<'a>> {
        use ListFormat::*;
        let (facts, labels) = match (self.format, row.numbers.as_slice()) {
            (Label | Ucf101, labels @ ([] | [_]))
            | (Labels, labels)
            | (Boxes, labels @ ([] | [_])) => (&[][..], labels),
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
            for &count in facts {
                whole_or_error(count, "number of frames")?;
            }
        }
        if let (FramesRange, &[first, last]) = (self.format, facts) {
            ensure!(
                1.0 <= first && first <= last,
                config,
                "frames {first} to {last} are no range from 1"
            );
        }
        let classes = match (self.format, labels, &self.classes) {
            (Ucf101, [label], _) => vec![whole_or_error(label - 1.0, "label, less 1,")?],
            (Ucf101, _, Some(classes)) => {
                vec![classes.class(row.path.split(['/', '\\']).next().unwrap_or_default())?]
            }
            (Ucf101, _, None) => bail!(
                config,
                "UCF101's test lists have no labels; put classInd.txt beside the list, or name it with `--classes`"
            ),
            (_, [-1.0], _) => Vec::new(),
            _ => labels
                .iter()
                .map(|&label| whole_or_error(label, "label"))
                .collect::<Result<_>>()?,
        };
        Ok(Numbers {
            facts,
            classes,
            has_label: !labels.is_empty(),
        })
    }
}

impl Records for List {
    fn count(&self) -> usize {
        self.lines.len()
    }

    fn record(&self, index: usize) -> Result<Record> {
        let row = self.row(index)?;
        let Numbers { facts, classes, .. } = self.numbers(&row)?;
        let mut record = Record::from(self.root.resolve(&row.path)?);
        record.label = match self.class_count {
            Some(of) => Some(Label::Several { classes, of }),
            None => classes.first().copied().map(Label::Class),
        };
        Ok(match (self.format, facts) {
            (ListFormat::Boxes, corners) => {
                let truth = corners
                    .as_chunks()
                    .0
                    .iter()
                    .map(|corners| corners.map(|share: f64| share as f32))
                    .collect();
                Record {
                    boxes: Some(Boxes {
                        truth,
                        ..Boxes::default()
                    }),
                    ..record
                }
            }
            (ListFormat::FramesRange, &[first, last]) => record
                .meta("offset", (first - 1.0) as u32)
                .meta("total_frames", (last - first + 1.0) as u32),
            (_, &[offset, count]) => record
                .meta("offset", offset as u32)
                .meta("total_frames", count as u32),
            (_, &[count]) => record.meta("total_frames", count as u32),
            _ => record,
        })
    }

    fn place(&self, index: usize) -> Option<Place> {
        Some(Place::line(&self.name, self.lines[index].number as usize))
    }
}
