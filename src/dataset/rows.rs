//! The lines of a list as people save them: a path, and then numbers.

use std::borrow::Cow;

use regex::Regex;

use super::LabelMap;
use crate::error::Result;

/// What headers call a column of paths.
pub(super) const PATH_COLUMNS: [&str; 13] = [
    "path",
    "video_path",
    "image_path",
    "file_path",
    "filepath",
    "filename",
    "file_name",
    "file",
    "video",
    "clip",
    "image",
    "folder",
    "name",
];

/// How many lines at the top of a file may be a title and a header.
pub(super) const TITLE_LINES: usize = 20;

const SEPARATORS: [char; 3] = ['\t', ',', ';'];

/// One line. Numbers are taken from the right, so a path may hold spaces and separators.
#[derive(Debug, PartialEq)]
pub(super) struct Row<'a> {
    pub path: Cow<'a, str>,
    pub numbers: Vec<f64>,
}

pub(super) fn is_filler(c: char) -> bool {
    c.is_whitespace() || SEPARATORS.contains(&c)
}

pub(super) fn is_blank(line: &str) -> bool {
    line.chars().all(|c| is_filler(c) || c == '"')
}

fn number(text: &str) -> Option<f64> {
    let text = text.trim_matches('"');
    text.bytes()
        .all(|byte| byte.is_ascii_digit() || b"+-.".contains(&byte))
        .then(|| text.parse().ok())?
}

impl<'a> Row<'a> {
    pub fn parse(line: &'a str) -> Self {
        let line = line.trim_matches(is_filler);
        Self::parse_quoted(line).unwrap_or_else(|| Self::parse_plain(line))
    }

    /// A line that is a quoted path and numbers. Nothing within the quotes is a label.
    fn parse_quoted(line: &'a str) -> Option<Self> {
        let rest = line.strip_prefix('"')?;
        // A doubled quote stands for one, and does not close the path.
        let end = rest.replace("\"\"", "  ").find('"')?;
        let numbers = rest[end + 1..]
            .split(is_filler)
            .filter(|word| !word.is_empty())
            .map(number);
        Some(Self {
            path: rest[..end].replace("\"\"", "\"").into(),
            numbers: numbers.collect::<Option<_>>()?,
        })
    }

    fn parse_plain(line: &'a str) -> Self {
        let mut path = line;
        let mut numbers = Vec::new();
        // Once a tab, comma or semicolon has separated a number, a space is part of the path.
        let mut spaces_separate = true;
        while let Some((before, last)) = path.rsplit_once(is_filler)
            && let Some(value) = number(last)
            && let rest = before.trim_end_matches(is_filler)
            && let has_separator = path[rest.len()..].contains(SEPARATORS)
            && (has_separator || spaces_separate)
        {
            spaces_separate &= !has_separator;
            numbers.push(value);
            path = rest;
        }
        numbers.reverse();
        Self {
            path: path.into(),
            numbers,
        }
    }

    pub fn into_owned(self) -> Row<'static> {
        Row {
            path: self.path.into_owned().into(),
            numbers: self.numbers,
        }
    }

    /// A path, and after the first delimiter labels that it or commas separate.
    pub fn parse_delimited(
        line: &'a str,
        delimiter: &Regex,
        classes: Option<&LabelMap>,
    ) -> Result<Self> {
        let mut fields = delimiter.splitn(line.trim(), 2);
        let path = fields.next().unwrap_or_default().trim();
        let labels = fields.next().unwrap_or_default().trim();
        if let Some(class) = classes.and_then(|classes| classes.find(labels)) {
            return Ok(Self {
                path: path.into(),
                numbers: vec![class.into()],
            });
        }
        let labels = delimiter
            .split(labels)
            .flat_map(|field| field.split(','))
            .map(str::trim)
            .filter(|label| !label.is_empty());
        let numbers = labels.map(|label| match (number(label), classes) {
            (Some(number), _) => Ok(number),
            (None, Some(classes)) => classes.class(label).map(f64::from),
            (None, None) => {
                crate::error::bail!(
                    config,
                    "the label `{label}` is not a number, and there is no label map"
                )
            }
        });
        Ok(Self {
            path: path.into(),
            numbers: numbers.collect::<Result<_>>()?,
        })
    }

    /// This row with the class that its last words name, if they follow a file's name.
    pub fn with_named_label(self, classes: &LabelMap) -> Result<Self> {
        let splits = self
            .path
            .match_indices(is_filler)
            .map(|(at, _)| self.path.split_at(at));
        let mut splits = splits.map(|(path, name)| {
            (
                path.trim_end_matches(is_filler).trim_matches('"'),
                name.trim_matches(is_filler).trim_matches('"'),
            )
        });
        let labelled = splits
            .clone()
            .find(|(_, name)| classes.find(name).is_some())
            .or_else(|| splits.find(|(path, name)| names_a_file(path) && !names_a_file(name)));
        match labelled {
            Some((path, name)) => Ok(Self {
                path: path.to_owned().into(),
                numbers: vec![classes.class(name)?.into()],
            }),
            None => Ok(self),
        }
    }
}

/// Whether some word of the line ends in a file's extension.
pub(super) fn names_a_file(line: &str) -> bool {
    line.split(|c| is_filler(c) || c == '"')
        .filter_map(|word| word.rsplit_once('.'))
        .any(|(_, extension)| {
            (2..=8).contains(&extension.len())
                && extension.chars().all(|c| c.is_ascii_alphanumeric())
                && number(extension).is_none()
        })
}
