//! Records as the rows of the table that they came from.

use indexmap::IndexSet;

use super::Names;
use crate::dataset::Dataset;
use crate::dataset::sheet::{SourceRow, whole_number, with_text_mark};
use crate::dataset::table::{NO_LABELS, plain_name};
use crate::error::{Error, Result};
use crate::sample::Record;

pub(super) struct Table {
    pub text: String,
    pub path_column: String,
    pub label_column: String,
}

/// A column's name, and which of the columns of that name it is.
type ColumnKey = (String, usize);

fn keyed(row: SourceRow) -> Vec<(ColumnKey, String)> {
    let mut cells: Vec<(ColumnKey, String)> = Vec::new();
    for (name, cell) in row {
        let earlier = cells.iter().filter(|((own, _), _)| *own == name).count();
        cells.push(((name, earlier), cell));
    }
    cells
}

/// Every column is kept. The one of paths gets each file's place as seen from the new table, and where the
/// labels are names a column of their numbers is added, since a class that is left out would shift them.
pub(super) fn table(
    dataset: &Dataset,
    records: &[Record],
    names: &Names,
    separator: u8,
) -> Result<Table> {
    let row_of = |index: usize| keyed(dataset.source_rows(index).pop().unwrap_or_default());
    let class_of = |record: &Record| {
        record
            .label
            .as_ref()
            .and_then(|label| label.classes().first().copied())
    };
    let as_read = &dataset.provenance.options;
    let mut columns = IndexSet::new();
    let mut states_numbers = true;
    for (index, record) in records.iter().enumerate() {
        let row = row_of(index);
        let stated = row
            .iter()
            .find(|((name, _), _)| Some(name) == as_read.label_column.as_ref());
        states_numbers &=
            stated.is_some_and(|(_, cell)| whole_number(cell.trim()) == class_of(record));
        columns.extend(row.into_iter().map(|(key, _)| key));
    }
    let path_column = match &as_read.path_column {
        Some(name) => name.clone(),
        None => add_column(&mut columns, "path"),
    };
    let label_column = match &as_read.label_column {
        _ if records.iter().all(|record| record.label.is_none()) => NO_LABELS.to_owned(),
        Some(name) if states_numbers => name.clone(),
        _ => add_column(&mut columns, "label_id"),
    };

    let mut rows = vec![
        columns
            .iter()
            .map(|(name, _)| name.clone())
            .collect::<Vec<_>>(),
    ];
    for (index, record) in records.iter().enumerate() {
        let mut row = row_of(index);
        row.push(((path_column.clone(), 0), names.of(record)?));
        if label_column != NO_LABELS && !states_numbers {
            row.push((
                (label_column.clone(), 0),
                class_of(record).map_or(-1, i64::from).to_string(),
            ));
        }
        let mut cells = vec![String::new(); columns.len()];
        for (key, cell) in row {
            if let Some(column) = columns.get_index_of(&key) {
                cells[column] = cell;
            }
        }
        rows.push(cells);
    }
    let text = to_text(rows, separator, |cell| with_text_mark(cell).into_owned())?;
    Ok(Table {
        text,
        path_column,
        label_column,
    })
}

fn add_column(columns: &mut IndexSet<ColumnKey>, wanted: &str) -> String {
    let mut name = wanted.to_owned();
    while columns.iter().any(|(own, _)| plain_name(own) == name) {
        name.insert_str(0, "new_");
    }
    columns.insert((name.clone(), 0));
    name
}

/// AVA's own rows, which other tools read too. They would not know an id with an apostrophe before it, and
/// an id of letters, digits and dashes can call no function.
pub(super) fn ava(dataset: &Dataset) -> Result<String> {
    let rows = (0..dataset.len()).flat_map(|index| dataset.source_rows(index));
    let rows = rows.map(|row| row.into_iter().map(|(_, cell)| cell).collect());
    to_text(rows, b',', |cell| {
        let is_id = cell
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
        if is_id {
            cell.to_owned()
        } else {
            with_text_mark(&cell.trim().replace(',', ".")).into_owned()
        }
    })
}

fn to_text(
    rows: impl IntoIterator<Item = Vec<String>>,
    separator: u8,
    spell: fn(&str) -> String,
) -> Result<String> {
    let mut writer = csv::WriterBuilder::new()
        .flexible(true)
        .delimiter(separator)
        .from_writer(Vec::new());
    for row in rows {
        writer
            .write_record(row.iter().map(|cell| spell(cell)))
            .map_err(Error::system)?;
    }
    String::from_utf8(writer.into_inner().map_err(Error::system)?).map_err(Error::system)
}
