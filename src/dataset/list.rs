use std::path::{Path, PathBuf};

use super::Records;
use super::rows::{Row, is_blank, is_header, names_a_file};
use crate::error::{Result, bail, ensure};
use crate::limits::MAX_LIST_BYTES;
use crate::media::read_text;
use crate::sample::{Label, Record};

/// How to read a list.
#[derive(Clone, Debug, Default)]
pub struct ListOptions {
    /// The folder that paths are relative to. If unset, the list's own.
    pub root: Option<PathBuf>,
    /// Which of the file's own splits to take, such as `xsub_train`. If unset, all of it.
    pub part: Option<String>,
    /// A file that names samples to leave out, such as NTU RGB+D's list of missing skeletons.
    pub exclude: Option<PathBuf>,
    /// How pose files are read.
    pub pose: crate::PoseOptions,
    /// In a compressed Kinetics pickle, leave out clips with a detection in a smaller share of their frames.
    pub min_valid_share: f64,
}

/// A list's text. Lines are parsed again on demand, so that millions of them stay small.
pub(super) struct List {
    name: PathBuf,
    root: PathBuf,
    text: String,
    /// Each record's line number and first byte.
    lines: Vec<(u32, u32)>,
}

impl List {
    pub fn read(path: &Path, options: &ListOptions) -> Result<Self> {
        let text = read_text(path, MAX_LIST_BYTES)?;
        let root = options.root.clone().unwrap_or_else(|| path.parent().unwrap_or(Path::new("")).to_owned());
        ensure!(
            root.as_os_str().is_empty() || root.is_dir(),
            config,
            "{}: the data root is not a folder",
            root.display()
        );
        let title_lines = text
            .lines()
            .take(10)
            .position(is_header)
            .filter(|&at| !text.lines().take(at).any(names_a_file))
            .map_or(0, |at| at + 1);
        let is_comment = |line: &str| line.starts_with('#') && !names_a_file(line);
        let lines = (1..)
            .zip(text.lines())
            .skip(title_lines)
            .filter(|(_, line)| !is_blank(line) && !is_comment(line));
        let lines = lines
            .map(|(number, line)| (number, (line.as_ptr().addr() - text.as_ptr().addr()) as u32))
            .collect();
        let list = Self { name: path.to_owned(), root, text, lines };

        let mut is_labelled = None;
        for index in 0..list.lines.len() {
            let row = list.row(index);
            let checked = label(&row).and_then(|_| {
                match (*is_labelled.get_or_insert(!row.numbers.is_empty()), row.numbers.is_empty()) {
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
        Ok(list)
    }

    fn row(&self, index: usize) -> Row<'_> {
        Row::parse(self.text[self.lines[index].1 as usize..].lines().next().unwrap_or_default())
    }
}

fn label(row: &Row) -> Result<Option<Label>> {
    match row.numbers[..] {
        [] | [-1.0] => Ok(None),
        [class] if f64::from(class as u32) == class => Ok(Some(Label::Class(class as u32))),
        [other] => bail!(config, "the label {other} is not a whole number from 0"),
        _ => {
            bail!(config, "there are {} numbers after the path, and a list has one label", row.numbers.len())
        }
    }
}

impl Records for List {
    fn count(&self) -> usize {
        self.lines.len()
    }

    fn record(&self, index: usize) -> Result<Record> {
        let row = self.row(index);
        Ok(Record { label: label(&row)?, ..self.root.join(&*row.path).into() })
    }

    fn place(&self, index: usize) -> Option<String> {
        Some(format!("{} line {}", self.name.display(), self.lines[index].0))
    }
}
