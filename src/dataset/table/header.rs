//! A table's header, and what its columns mean by their names.

use std::path::Path;

use crate::dataset::ListOptions;
use crate::dataset::files::{FileKind, Root};
use crate::dataset::rows::{PATH_COLUMNS, TITLE_LINES};
use crate::dataset::sheet::{first_row, number, unwrapped};
use crate::error::{Result, bail, ensure, suggest};

/// As `--label-column`, says that the table has no labels.
pub(in crate::dataset) const NO_LABELS: &str = "none";

const LABEL_WORDS: [&str; 6] = ["label", "class", "target", "action", "category", "activity"];
const LABEL_ENDINGS: [&str; 9] = [
    "", "id", "idx", "index", "num", "number", "no", "code", "name",
];
const SPLIT_COLUMNS: [&str; 5] = ["split", "subset", "set", "partition", "phase"];
const KINETICS_COLUMNS: [&str; 4] = ["youtube_id", "time_start", "time_end", "is_cc"];
/// A column with one of these words in its name says where in a video a sample is.
const TIME_WORDS: [&str; 20] = [
    "begin",
    "beginning",
    "end",
    "endframe",
    "endtime",
    "finish",
    "from",
    "onset",
    "segment",
    "start",
    "startframe",
    "starttime",
    "stop",
    "t0",
    "t1",
    "tend",
    "timestamp",
    "to",
    "tstart",
    "offset",
];
/// A column with only these words in its name holds no labels.
const OTHER_WORDS: [&str; 24] = [
    "0",
    "bytes",
    "caption",
    "comment",
    "count",
    "description",
    "duration",
    "fps",
    "frames",
    "height",
    "id",
    "index",
    "length",
    "note",
    "notes",
    "num",
    "prompt",
    "s",
    "seconds",
    "sentence",
    "size",
    "unnamed",
    "url",
    "width",
];

pub(in crate::dataset) struct Header {
    /// From 1.
    pub line: usize,
    pub separator: u8,
    /// The names as they are written.
    pub written: Vec<String>,
    /// The same in lower case, with underscores between words.
    names: Vec<String>,
}

/// Which column holds what.
pub(super) struct Columns {
    pub path: Option<usize>,
    pub youtube_id: Option<usize>,
    /// Kinetics' start and end, which are part of a file's name.
    pub times: Vec<usize>,
    pub split: Option<usize>,
    /// The columns that are named like labels, the likeliest first.
    pub labels: Vec<usize>,
}

pub(in crate::dataset) fn plain_name(written: &str) -> String {
    let words = written
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

impl Header {
    /// The header, if one of the first lines is one. No line that names a sample is a header, or above one.
    pub fn find(text: &str, root: &Root, options: &ListOptions) -> Result<Option<Self>> {
        let chosen: Vec<String> = [&options.path_column, &options.label_column]
            .into_iter()
            .flatten()
            .map(|name| plain_name(name))
            .collect();
        let is_known = |name: &String| {
            name == "youtube_id" || PATH_COLUMNS.contains(&&**name) || chosen.contains(name)
        };
        for (line, text) in (1..).zip(text.lines().take(TITLE_LINES)) {
            let readings =
                [b',', b';', b'\t', b'|'].map(|separator| Self::parse(line, text, separator));
            for reading in &readings {
                let first = reading.written.first().map_or("", |cell| cell.trim());
                if FileKind::of(Path::new(first)).is_sample() && root.has(first)? {
                    return Ok(None);
                }
            }
            let least_columns = if chosen.is_empty() { 2 } else { 1 };
            let is_header = |header: &Self| {
                let holds_data = header.written.iter().any(|cell| {
                    number(cell).is_some() || FileKind::of(Path::new(cell)).is_sample()
                });
                header.names.len() >= least_columns
                    && header.names.iter().any(is_known)
                    && !holds_data
            };
            if let Some(header) = readings.into_iter().find(is_header) {
                return Ok(Some(header));
            }
        }
        Ok(None)
    }

    fn parse(line: usize, text: &str, separator: u8) -> Self {
        let cells = unwrapped(first_row(text, separator), separator);
        let written: Vec<String> = cells
            .iter()
            .map(|name| name.trim().trim_matches('"').to_owned())
            .collect();
        let names = written.iter().map(|name| plain_name(name)).collect();
        Self {
            line,
            separator,
            written,
            names,
        }
    }

    fn first_of(&self, names: &[&str]) -> Option<usize> {
        names
            .iter()
            .find_map(|name| self.names.iter().position(|own| own == name))
    }

    fn chosen(&self, name: &str) -> Result<usize> {
        let exact = self.written.iter().position(|own| own == name);
        match exact.or_else(|| self.first_of(&[&plain_name(name)])) {
            Some(column) => Ok(column),
            None => bail!(
                config,
                "there is no column `{name}`; {}",
                suggest(name, self.written.iter().map(|own| &**own))
            ),
        }
    }

    pub(super) fn columns(&self, options: &ListOptions) -> Result<Columns> {
        let youtube_id = self.first_of(&["youtube_id"]);
        let times = ["time_start", "time_end"]
            .iter()
            .filter_map(|name| self.first_of(&[name]));
        let mut columns = Columns {
            path: match &options.path_column {
                Some(name) => Some(self.chosen(name)?),
                None => self.first_of(&PATH_COLUMNS),
            },
            youtube_id,
            times: times.filter(|_| youtube_id.is_some()).collect(),
            split: self.first_of(&SPLIT_COLUMNS),
            labels: self.label_columns(),
        };
        ensure!(
            columns.path.is_some() || youtube_id.is_some(),
            config,
            "say which column names the files with `--path-column`: {}",
            self.listed(0..self.names.len())
        );
        ensure!(
            options.part.is_none() || columns.split.is_some(),
            config,
            "there is no `split` column to take a part by"
        );
        if !options.whole_videos {
            self.refuse_times(&columns)?;
        }
        match options.label_column.as_deref() {
            Some(NO_LABELS) => columns.labels.clear(),
            Some(name) => columns.labels.insert(0, self.chosen(name)?),
            None if columns.labels.is_empty() => self.refuse_possible_labels(&columns)?,
            None => {}
        }
        Ok(columns)
    }

    fn label_columns(&self) -> Vec<usize> {
        let mut columns = Vec::new();
        for ending in LABEL_ENDINGS {
            for word in LABEL_WORDS {
                let wanted = format!("{word}{ending}");
                columns.extend(
                    self.names
                        .iter()
                        .position(|name| name.replace('_', "") == wanted),
                );
            }
        }
        columns
    }

    /// The columns that nothing reads.
    fn unread(&self, columns: &Columns) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(|&column| {
            let name = self.names[column].as_str();
            let is_kinetics = columns.youtube_id.is_some() && KINETICS_COLUMNS.contains(&name);
            let is_read = [columns.path, columns.split].contains(&Some(column));
            !name.is_empty() && !is_kinetics && !is_read
        })
    }

    fn is_time(&self, column: usize) -> bool {
        self.names[column]
            .split('_')
            .any(|word| TIME_WORDS.contains(&word))
    }

    fn refuse_times(&self, columns: &Columns) -> Result<()> {
        let times: Vec<usize> = self
            .unread(columns)
            .filter(|&column| self.is_time(column))
            .collect();
        ensure!(
            times.is_empty(),
            config,
            "{} may say where in a video each sample is, but clipwick reads whole files; cut the videos, or pass `--whole-videos` if the times do not matter",
            self.listed(times)
        );
        Ok(())
    }

    fn refuse_possible_labels(&self, columns: &Columns) -> Result<()> {
        let may_be_labels = |&column: &usize| {
            let name = self.names[column].as_str();
            let is_other = name.split('_').all(|word| OTHER_WORDS.contains(&word))
                || PATH_COLUMNS.contains(&name);
            !is_other && !self.is_time(column)
        };
        let possible: Vec<usize> = self.unread(columns).filter(may_be_labels).collect();
        ensure!(
            possible.is_empty(),
            config,
            "{} may hold the labels; name their column with `--label-column`, or pass `--label-column {NO_LABELS}`",
            self.listed(possible)
        );
        Ok(())
    }

    fn listed(&self, columns: impl IntoIterator<Item = usize>) -> String {
        let names: Vec<String> = columns
            .into_iter()
            .map(|column| format!("`{}`", self.written[column]))
            .collect();
        names.join(", ")
    }
}
