//! Tables whose header names their columns: Kinetics' CSV, and users' own.

use std::path::Path;

use super::listed::{Entry, Listed};
use super::rows::{PATH_COLUMNS, is_blank};
use super::{Dataset, LabelMap, ListOptions};
use crate::error::{Error, Result, bail, ensure};

const LABEL_COLUMNS: [&str; 7] = ["label", "class", "target", "action", "category", "class_id", "label_id"];

pub(super) struct Header {
    line: usize,
    separator: u8,
    names: Vec<String>,
}

impl Header {
    /// The header, if one of the first lines is one.
    pub fn find(text: &str) -> Option<Self> {
        let is_known = |name: &String| name == "youtube_id" || PATH_COLUMNS.contains(&&**name);
        let lines = text
            .lines()
            .take(20)
            .enumerate()
            .flat_map(|(line, text)| [b',', b';', b'\t', b'|'].map(|separator| (line, text, separator)));
        let headers = lines.map(|(line, text, separator)| {
            let names = text.split(char::from(separator)).map(|name| {
                name.trim().trim_matches(['"', '#', ' ']).to_lowercase().replace([' ', '-'], "_")
            });
            Self { line, separator, names: names.collect() }
        });
        headers.into_iter().find(|header| header.names.len() > 1 && header.names.iter().any(is_known))
    }

    fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.names.iter().position(|own| own == name))
    }
}

/// Each row that is not blank, with its line number.
pub(super) fn rows(
    text: &str,
    skipped_lines: usize,
    separator: u8,
) -> impl Iterator<Item = Result<(u32, csv::StringRecord)>> {
    let body = &text[text.split_inclusive('\n').take(skipped_lines).map(str::len).sum::<usize>()..];
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .delimiter(separator)
        .from_reader(body.as_bytes());
    let numbered = reader.into_records().map(move |row| {
        let row = row.map_err(Error::config)?;
        // The reader places a row where the one before it ended, before any empty lines.
        let line = row.position().map_or(0, |at| {
            at.line() as usize + body[at.byte() as usize..].bytes().take_while(|&byte| byte == b'\n').count()
        });
        Ok(((skipped_lines + line) as u32, row))
    });
    numbered.filter(|row| !row.as_ref().is_ok_and(|(_, row)| row.iter().all(is_blank)))
}

/// `12`, or `12.0`, `12,0` or `1.2E+01` as spreadsheets write it.
pub(super) fn whole_number(cell: &str) -> Option<u32> {
    let number = cell.replacen(',', ".", 1).parse::<f64>().ok()?;
    (f64::from(number as u32) == number).then_some(number as u32)
}

pub(super) fn read(path: &Path, text: &str, options: &ListOptions) -> Result<Dataset> {
    let Some(header) = Header::find(text) else {
        bail!(config, "{}: expected a header with a column such as `path` or `youtube_id`", path.display());
    };
    let (label, youtube_id) = (header.column(&LABEL_COLUMNS), header.column(&["youtube_id"]));
    let (file, split) = (header.column(&PATH_COLUMNS), header.column(&["split", "subset"]));
    let times = [header.column(&["time_start"]), header.column(&["time_end"])];
    ensure!(
        options.part.is_none() || split.is_some(),
        config,
        "{}: there is no `split` column to take a part by",
        path.display()
    );
    let has_other_columns =
        header.names.iter().filter(|name| !name.is_empty()).count() > 1 + usize::from(split.is_some());
    ensure!(
        label.is_some() || youtube_id.is_some() || !has_other_columns || header.names.len() > 2,
        config,
        "{} line {}: name the column of labels one of {}",
        path.display(),
        header.line + 1,
        LABEL_COLUMNS.join(", ")
    );

    let (mut entries, mut labels) = (Vec::new(), Vec::new());
    let at_line = |line: u32| move |error: Error| error.at(format_args!("{} line {line}", path.display()));
    for row in rows(text, header.line + 1, header.separator) {
        let (line, row) = row?;
        let cell = |column: usize| {
            let cell = row.get(column).map(|cell| cell.trim_matches('"')).filter(|cell| !cell.is_empty());
            cell.ok_or_else(|| {
                at_line(line)(Error::config(format_args!("the column `{}` is empty", header.names[column])))
            })
        };
        if row.iter().skip(header.names.len()).any(|cell| !cell.is_empty()) {
            return Err(at_line(line)(Error::config(format_args!(
                "there are {} cells under a header of {}; quote a cell that holds the separator",
                row.len(),
                header.names.len()
            ))));
        }
        if options.part.as_deref().zip(split).is_some_and(|(part, split)| row.get(split) != Some(part)) {
            continue;
        }
        let label = label.map(cell).transpose()?;
        let name = match (file, youtube_id) {
            (Some(file), _) => cell(file)?.to_owned(),
            (None, id) => {
                let mut name = cell(id.unwrap_or_default())?.to_owned();
                for column in times.into_iter().flatten() {
                    let (text, column) = (cell(column)?, &header.names[column]);
                    let not_whole =
                        || Error::config(format_args!("`{column}` is `{text}`, which is not whole seconds"));
                    name += &format!("_{:06}", whole_number(text).ok_or_else(|| at_line(line)(not_whole()))?);
                }
                label.map_or_else(|| format!("{name}.mp4"), |label| format!("{label}/{name}.mp4"))
            }
        };
        labels.extend(label.map(Box::<str>::from));
        entries.push(Entry { path: name.into(), class: None, file: 0, line: Some(line) });
    }

    let mut classes = options.label_map(path, &[])?;
    let is_numeric = labels.first().is_none_or(|first| first.parse::<f64>().is_ok());
    if classes.is_none() && !is_numeric {
        classes = Some(LabelMap::sorted(labels.iter().map(|label| &**label))?);
    }
    for (entry, label) in entries.iter_mut().zip(&labels) {
        let class = match (classes.as_ref(), whole_number(label)) {
            (_, Some(number)) if is_numeric => Ok(number),
            (Some(classes), _) => classes.class(label),
            (None, _) => Err(Error::config(format_args!("the label `{label}` is not a whole number from 0"))),
        };
        entry.class = Some(class.map_err(at_line(entry.line.unwrap_or(0)))?);
    }
    let mut listed = Listed {
        default_extension: options.default_extension.clone(),
        ..Listed::new(path, entries, options.root_for(path)?)
    };
    if file.is_none() {
        listed.other_places = other_kinetics_places;
    }
    Ok(Dataset::new(listed).with_classes(classes))
}

/// Downloads have a folder for each class or none, and may leave the times out of the name.
fn other_kinetics_places(usual: &str) -> Vec<String> {
    let (folder, name) = usual.rsplit_once('/').unwrap_or((".", usual));
    let names = [name.to_owned(), format!("{}.mp4", name.rsplitn(3, '_').last().unwrap_or(name))];
    [".", &folder.replace(' ', "_"), folder]
        .iter()
        .flat_map(|folder| names.iter().map(move |name| format!("{folder}/{name}")))
        .collect()
}
