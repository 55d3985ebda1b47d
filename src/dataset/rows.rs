//! The lines of a list as people save them: a path, and then numbers.

use std::borrow::Cow;

const SEPARATORS: [char; 3] = ['\t', ',', ';'];

/// One line. Numbers are taken from the right, so a path may hold spaces and separators.
#[derive(Debug, PartialEq)]
pub(super) struct Row<'a> {
    pub path: Cow<'a, str>,
    pub numbers: Vec<f64>,
}

fn is_filler(c: char) -> bool {
    c.is_whitespace() || SEPARATORS.contains(&c)
}

pub(super) fn is_blank(line: &str) -> bool {
    line.chars().all(|c| is_filler(c) || c == '"')
}

fn number(text: &str) -> Option<f64> {
    let text = text.trim_matches('"');
    text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.".contains(&byte)).then(|| text.parse().ok())?
}

impl<'a> Row<'a> {
    pub fn parse(line: &'a str) -> Self {
        let (mut path, mut numbers) = (line.trim_matches(is_filler), Vec::new());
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
        let quoted = path.strip_prefix('"').and_then(|path| path.strip_suffix('"'));
        Self { path: quoted.map_or(path.into(), |path| path.replace("\"\"", "\"").into()), numbers }
    }
}

/// Whether some word of the line ends in a file's extension.
pub(super) fn names_a_file(line: &str) -> bool {
    line.split(|c| is_filler(c) || c == '"').filter_map(|word| word.rsplit_once('.')).any(|(_, extension)| {
        (2..=8).contains(&extension.len())
            && extension.chars().all(|c| c.is_ascii_alphanumeric())
            && number(extension).is_none()
    })
}

/// Whether the line is a header: it starts with a usual name for a column of paths.
pub(super) fn is_header(line: &str) -> bool {
    let first =
        line.split(|c| is_filler(c) || "\"#_".contains(c)).find(|word| !word.is_empty()).unwrap_or_default();
    let is_column = ["path", "file", "filename", "filepath", "name", "video", "clip", "image", "folder"]
        .contains(&&*first.to_lowercase());
    is_column && !names_a_file(line) && !line.contains(|c: char| c.is_ascii_digit() || c == '/')
}
