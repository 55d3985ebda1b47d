//! The lines of a list that are no records: a title, a header and comments.
//!
//! Real names look like each of these: a folder may be called `video`, and some of HMDB51's start with `#`.
//! So a line that names something which is there is always a record.

use super::files::Root;
use super::rows::{PATH_COLUMNS, Row, TITLE_LINES, is_blank, is_filler, names_a_file};
use crate::error::Result;

/// The lines that are records, each with its number from 1.
pub(super) fn record_lines<'a>(text: &'a str, root: &Root) -> Result<Vec<(u32, &'a str)>> {
    let written = || (1..).zip(text.lines()).filter(|(_, line)| !is_blank(line));
    let has_numbers =
        written().any(|(_, line)| !line.starts_with('#') && !Row::parse(line).numbers.is_empty());
    let top: Vec<&str> = written()
        .map(|(_, line)| line)
        .take(TITLE_LINES + 1)
        .collect();
    let mut lines = Vec::new();
    for (number, line) in written().skip(title_lines(&top, root)?) {
        if !looks_like_a_comment(line, has_numbers) || root.has(&Row::parse(line).path)? {
            lines.push((number, line));
        }
    }
    Ok(lines)
}

fn looks_like_a_comment(line: &str, list_has_numbers: bool) -> bool {
    if !line.starts_with('#') || names_a_file(line) {
        return false;
    }
    let is_set_apart = !line
        .trim_start_matches('#')
        .starts_with(|c: char| !c.is_whitespace());
    is_set_apart || (list_has_numbers && Row::parse(line).numbers.is_empty())
}

fn looks_like_a_header(line: &str) -> bool {
    let mut words = line
        .split(|c| is_filler(c) || c == '"' || c == '#')
        .filter(|word| !word.is_empty());
    let first = words.next().unwrap_or_default().to_lowercase();
    PATH_COLUMNS.contains(&first.as_str())
        && !line.contains(|c: char| c.is_ascii_digit() || c == '/')
}

/// How many of the first lines are a title and a header.
fn title_lines(top: &[&str], root: &Root) -> Result<usize> {
    let has_numbers = |line: &&str| !Row::parse(line).numbers.is_empty();
    let above_files = top.iter().take_while(|line| !names_a_file(line)).count();
    let count = match top[..above_files]
        .iter()
        .position(|line| looks_like_a_header(line))
    {
        // Among bare names, a later `video` is one of them.
        Some(header)
            if header == 0
                || header + 1 == above_files
                || top[header].trim().contains(is_filler) =>
        {
            header + 1
        }
        Some(_) => 0,
        // Words above the first labelled file cannot be a record, which would have a label too.
        None if top.get(above_files).is_some_and(has_numbers)
            && !top[..above_files].iter().any(has_numbers) =>
        {
            above_files
        }
        None => 0,
    };
    let first_record = top.get(count).copied().unwrap_or_default();
    for (index, line) in top[..count].iter().enumerate() {
        let path = Row::parse(line).path;
        // The header `video` may stand above `video/a.mp4`.
        let holds_the_records = first_record.starts_with(&format!("{path}/"));
        if !holds_the_records && root.has(&path)? {
            return Ok(index);
        }
    }
    Ok(count)
}
