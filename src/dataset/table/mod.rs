//! Tables whose header names their columns: Kinetics' CSV, and users' own.

mod header;
mod labels;

use std::path::Path;

use header::Columns;
pub(super) use header::{Header, NO_LABELS, plain_name};
use labels::{Column, LabelColumns};

use super::listed::{Entry, Listed};
use super::sheet::{Sheet, SheetRow, whole_number};
use super::splits::SplitRole;
use super::{Dataset, LabelMap, ListOptions};
use crate::error::{Result, bail, ensure, suggest};

/// What a pass over the rows gathers. Labels and parts are of all rows, since all parts share one numbering.
struct Gathered {
    lines: Vec<u32>,
    labels: Vec<Column>,
    parts: Column,
    /// The rows of the part that was asked for.
    taken: Vec<TakenRow>,
}

struct TakenRow {
    index: usize,
    start: usize,
    path: Box<str>,
}

pub(super) fn read(path: &Path, text: String, options: &ListOptions) -> Result<Dataset> {
    let root = options.root_for(path)?;
    let Some(header) = Header::find(&text, &root, options)? else {
        bail!(
            config,
            "{}: expected a header with a column such as `path` or `youtube_id`, or the one that `--path-column` names",
            path.display()
        );
    };
    let columns = header
        .columns(options)
        .map_err(|error| error.at_line(path, header.line))?;
    let sheet = Sheet {
        path: path.to_owned(),
        text,
        separator: header.separator,
        skipped_lines: header.line,
        names: header.written,
    };
    let gathered = gather(&sheet, &columns, options.part.as_deref())?;
    let mut entries: Vec<Entry> = Vec::new();
    for row in &gathered.taken {
        entries.push(Entry {
            path: row.path.clone(),
            class: None,
            file: 0,
            line: Some(gathered.lines[row.index]),
        });
    }
    let (label_column, classes) = assign_classes(path, &gathered, &mut entries, options)?;

    let mut listed = Listed::new(path, entries, root);
    if columns.path.is_none() {
        listed.other_places = other_kinetics_places;
    }
    let mut dataset = listed.into_dataset(classes, options)?;
    let as_read = &mut dataset.provenance_mut().options;
    as_read.path_column = columns.path.map(|column| sheet.names[column].clone());
    as_read.label_column = Some(label_column);
    let starts: Vec<usize> = gathered.taken.iter().map(|row| row.start).collect();
    Ok(dataset.with_source_rows(move |index| vec![sheet.source_row(starts[index])]))
}

fn gather(sheet: &Sheet, columns: &Columns, part: Option<&str>) -> Result<Gathered> {
    let mut gathered = Gathered {
        lines: Vec::new(),
        labels: columns
            .labels
            .iter()
            .map(|&column| Column::new(&sheet.names[column]))
            .collect(),
        parts: Column::new("split"),
        taken: Vec::new(),
    };
    for (index, row) in sheet.rows().enumerate() {
        let row = row?;
        let at_line = |error: crate::Error| error.at_line(&sheet.path, row.line);
        check_cells(&row, sheet, columns).map_err(at_line)?;
        gathered.lines.push(row.line as u32);
        for (labels, &column) in gathered.labels.iter_mut().zip(&columns.labels) {
            labels.push(row.cell(column));
        }
        let own_part = columns.split.map_or("", |column| row.cell(column));
        gathered.parts.push(own_part);
        if part.is_none_or(|part| part.eq_ignore_ascii_case(own_part)) {
            let path = file_of(&row, sheet, columns).map_err(at_line)?;
            gathered.taken.push(TakenRow {
                index,
                start: row.start,
                path: path.into(),
            });
        }
    }
    if let Some(part) = part.filter(|_| gathered.taken.is_empty()) {
        let choices = suggest(part, gathered.parts.values.iter().map(|value| &**value));
        bail!(
            config,
            "{}: there is no part `{part}`; {choices}",
            sheet.path.display()
        );
    }
    Ok(gathered)
}

fn check_cells(row: &SheetRow, sheet: &Sheet, columns: &Columns) -> Result<()> {
    ensure!(
        row.cells
            .iter()
            .skip(sheet.names.len())
            .all(|cell| cell.trim().is_empty()),
        config,
        "there are {} cells under a header of {}; quote a cell that holds the separator",
        row.cells.len(),
        sheet.names.len()
    );
    for &column in columns
        .path
        .iter()
        .chain(&columns.split)
        .chain(&columns.labels)
    {
        ensure!(
            !row.cell(column).contains('\n'),
            config,
            "the cell under `{}` runs on over several lines; look for a stray quote",
            sheet.names[column]
        );
    }
    Ok(())
}

/// The row's file. Kinetics names it by its id and times, in a folder for its class.
fn file_of(row: &SheetRow, sheet: &Sheet, columns: &Columns) -> Result<String> {
    let filled = |column: usize| {
        ensure!(
            !row.cell(column).is_empty(),
            config,
            "the column `{}` is empty",
            sheet.names[column]
        );
        Ok(row.cell(column))
    };
    let mut name = filled(columns.path.or(columns.youtube_id).unwrap_or_default())?.to_owned();
    if columns.path.is_some() {
        return Ok(name);
    }
    for &column in &columns.times {
        let text = filled(column)?;
        let Some(seconds) = whole_number(text) else {
            bail!(
                config,
                "`{}` is `{text}`, which is not whole seconds",
                sheet.names[column]
            )
        };
        name += &format!("_{seconds:06}");
    }
    Ok(
        match columns.labels.first().map(|&column| row.cell(column)) {
            None | Some("") => format!("{name}.mp4"),
            Some(class) => format!("{class}/{name}.mp4"),
        },
    )
}

/// Gives the name of the column that the classes are from, and their names.
fn assign_classes(
    table: &Path,
    gathered: &Gathered,
    entries: &mut [Entry],
    options: &ListOptions,
) -> Result<(String, Option<LabelMap>)> {
    let given = options.label_map(table, &[])?;
    // A test part may have no labels where the others do.
    let is_filled = |column: &Column| {
        gathered
            .taken
            .iter()
            .any(|row| !column.cell(row.index).is_empty())
    };
    if !gathered.labels.iter().any(is_filled) {
        return Ok((NO_LABELS.to_owned(), given));
    }
    let is_training =
        |part: &str| SplitRole::in_name(part).is_some_and(|(role, _)| role == SplitRole::Training);
    let training_parts: Vec<&str> = gathered
        .parts
        .values
        .iter()
        .map(|part| &**part)
        .filter(|part| is_training(part))
        .collect();
    let columns = LabelColumns {
        table,
        columns: &gathered.labels,
        is_chosen: options.label_column.is_some(),
        lines: &gathered.lines,
        is_training: &|row| training_parts.contains(&gathered.parts.cell(row)),
    };
    let labels = columns.labels(given)?;
    for (entry, row) in entries.iter_mut().zip(&gathered.taken) {
        let line = gathered.lines[row.index] as usize;
        entry.class = labels
            .class(row.index)
            .map_err(|error| error.at_line(table, line))?;
    }
    Ok((labels.column.name.clone(), labels.classes))
}

/// Downloads have a folder for each class or none, and may leave the times out of the name.
fn other_kinetics_places(usual: &str) -> Vec<String> {
    let (class, name) = usual.rsplit_once('/').unwrap_or((".", usual));
    let names = [
        name.to_owned(),
        format!("{}.mp4", name.rsplitn(3, '_').last().unwrap_or(name)),
    ];
    let with_underscores = class.replace(' ', "_");
    let as_in_torchvision = with_underscores.replace(['(', ')', '\''], "");
    let mut places = Vec::new();
    for folder in [".", &with_underscores, &as_in_torchvision, class] {
        places.extend(names.iter().map(|name| format!("{folder}/{name}")));
    }
    places
}
