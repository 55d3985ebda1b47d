//! Text in rows and cells, as spreadsheets save it.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use csv::StringRecord;

use super::files::FileKind;
use super::rows::is_blank;
use crate::error::{Error, Result};

/// A spreadsheet runs a cell that starts with one of these as a formula.
pub(super) const FORMULA_SIGNS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

pub(super) struct Sheet {
    pub path: PathBuf,
    pub text: String,
    pub separator: u8,
    /// The lines above the rows: a title and the header.
    pub skipped_lines: usize,
    /// The columns' names as they are written. Empty if there is no header.
    pub names: Vec<String>,
}

pub(super) struct SheetRow {
    pub line: usize,
    /// Its first byte in the sheet's text.
    pub start: usize,
    pub cells: StringRecord,
}

/// A row as its list has it, for writing it again. A cell's name is empty if the list has no header.
pub(super) type SourceRow = Vec<(String, String)>;

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes())
}

/// The cells of the first row of the text.
pub(super) fn first_row(text: &str, separator: u8) -> StringRecord {
    // Reading text from memory, with rows of any length, has no way to fail.
    reader(text, separator)
        .into_records()
        .flatten()
        .next()
        .unwrap_or_default()
}

/// The cells of a line that a spreadsheet held in its first column, and so saved as one quoted cell.
pub(super) fn unwrapped(cells: StringRecord, separator: u8) -> StringRecord {
    let is_wrapped = cells.len() == 1 && cells[0].contains(char::from(separator));
    if is_wrapped {
        first_row(&cells[0], separator)
    } else {
        cells
    }
}

impl Sheet {
    /// Each row that is not blank.
    pub fn rows(&self) -> impl Iterator<Item = Result<SheetRow>> {
        let body_start: usize = self
            .text
            .split_inclusive('\n')
            .take(self.skipped_lines)
            .map(str::len)
            .sum();
        let body = &self.text[body_start..];
        let rows = reader(body, self.separator).into_records().map(move |cells| {
            let cells = cells.map_err(|error| Error::config(error).at(self.path.display()))?;
            let position = cells.position().cloned().unwrap_or_else(csv::Position::new);
            // The reader places a row where the one before it ended, before any empty lines.
            let empty_lines =
                body[position.byte() as usize..].bytes().take_while(|&byte| byte == b'\n').count();
            let line = self.skipped_lines + position.line() as usize + empty_lines;
            let start = body_start + position.byte() as usize + empty_lines;
            if self.swallows_rows(&cells, start) {
                let cause = "a quote opens a cell that runs on into the rows below; close it, or remove it";
                return Err(Error::config(cause).at_line(&self.path, line));
            }
            Ok(SheetRow { line, start, cells: self.unwrapped(cells) })
        });
        rows.filter(|row| !row.as_ref().is_ok_and(|row| row.cells.iter().all(is_blank)))
    }

    fn unwrapped(&self, cells: StringRecord) -> StringRecord {
        if self.names.len() == 1 {
            cells
        } else {
            unwrapped(cells, self.separator)
        }
    }

    /// A caption may hold line breaks, but then it is quoted properly, and its lines are no rows.
    fn swallows_rows(&self, cells: &StringRecord, start: usize) -> bool {
        let is_row = |line: &str| {
            let cells: Vec<&str> = line.split(char::from(self.separator)).collect();
            let names_media = cells
                .iter()
                .any(|cell| FileKind::of(Path::new(cell.trim())).is_sample());
            cells.len() >= self.names.len() && (names_media || self.names.is_empty())
        };
        cells.iter().filter(|cell| cell.contains('\n')).any(|cell| {
            let quoted = format!("\"{}\"", cell.replace('"', "\"\""));
            !self.text[start..].contains(&quoted) || cell.lines().skip(1).any(is_row)
        })
    }

    /// The row that starts at this byte.
    pub fn source_row(&self, start: usize) -> SourceRow {
        let cells = self.unwrapped(first_row(&self.text[start..], self.separator));
        let named = cells.iter().enumerate().map(|(column, cell)| {
            (
                self.names.get(column).cloned().unwrap_or_default(),
                without_text_mark(cell).to_owned(),
            )
        });
        named.collect()
    }
}

impl SheetRow {
    /// A cell without the spaces and quotes around it. Empty if the row ends before it.
    pub fn cell(&self, column: usize) -> &str {
        let cell = self.cells.get(column).unwrap_or_default().trim();
        // The reader leaves the quotes of a cell that has a space before it.
        let inner = cell
            .strip_prefix('"')
            .and_then(|cell| cell.strip_suffix('"'));
        without_text_mark(inner.unwrap_or(cell))
    }
}

/// The cell with an apostrophe in front, if a spreadsheet would otherwise run it.
pub(super) fn with_text_mark(cell: &str) -> Cow<'_, str> {
    let is_formula =
        cell.trim_start_matches('\'').starts_with(FORMULA_SIGNS) && number(cell).is_none();
    if is_formula {
        format!("'{cell}").into()
    } else {
        cell.into()
    }
}

fn without_text_mark(cell: &str) -> &str {
    let is_marked = |rest: &&str| rest.trim_start_matches('\'').starts_with(FORMULA_SIGNS);
    cell.strip_prefix('\'').filter(is_marked).unwrap_or(cell)
}

/// `12`, or `12.5`, `12,5` or `1.25E+01` as spreadsheets write it.
pub(super) fn number(cell: &str) -> Option<f64> {
    cell.replacen(',', ".", 1)
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}

/// The number, if it is whole and not negative.
pub(super) fn whole(number: f64) -> Option<u32> {
    (f64::from(number as u32) == number).then_some(number as u32)
}

pub(super) fn whole_number(cell: &str) -> Option<u32> {
    whole(number(cell)?)
}
