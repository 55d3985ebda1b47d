//! From a table's columns of labels to classes. A column holds numbers or names, and a table may have both.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use indexmap::IndexSet;

use crate::dataset::LabelMap;
use crate::dataset::label_map::{Numbering, plain_spelling};
use crate::dataset::sheet::{number, whole_number};
use crate::error::{Error, Result, bail, ensure};

/// How tools write a value that is not there, in lower case.
const MISSING: [&str; 9] = [
    "na", "n/a", "#n/a", "<na>", "nan", "null", "?", "-", "#value!",
];

/// A column whose few distinct values are kept once.
pub(super) struct Column {
    pub name: String,
    pub values: IndexSet<Box<str>>,
    value_of_row: Vec<u32>,
}

impl Column {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            values: IndexSet::new(),
            value_of_row: Vec::new(),
        }
    }

    pub fn push(&mut self, cell: &str) {
        let index = self
            .values
            .get_index_of(cell)
            .unwrap_or_else(|| self.values.insert_full(cell.into()).0);
        self.value_of_row.push(index as u32);
    }

    pub fn cell(&self, row: usize) -> &str {
        &self.values[self.value_of_row[row] as usize]
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.value_of_row.len()).map(|row| self.cell(row))
    }

    /// One typo must not turn a column of numbers into names, which would sort as text.
    fn holds_numbers(&self, given: Option<&LabelMap>) -> bool {
        let present = || self.cells().filter(|cell| !is_missing(cell));
        let numbers = present().filter(|cell| number(cell).is_some()).count();
        let names = present().count() - numbers;
        let are_all_known =
            given.is_some_and(|classes| present().all(|cell| classes.find(cell).is_some()));
        numbers > 0 && (names == 0 || (numbers >= names && !are_all_known))
    }
}

fn is_missing(cell: &str) -> bool {
    cell.is_empty()
        || MISSING
            .iter()
            .any(|missing| cell.eq_ignore_ascii_case(missing))
}

/// What a table says about labels.
pub(super) struct LabelColumns<'a> {
    pub table: &'a Path,
    /// Those that are named like labels, the likeliest first. There is at least one.
    pub columns: &'a [Column],
    /// Whether the user named the first.
    pub is_chosen: bool,
    pub lines: &'a [u32],
    pub is_training: &'a dyn Fn(usize) -> bool,
}

/// The column that gives each row's class.
pub(super) struct Labels<'a> {
    pub column: &'a Column,
    holds_numbers: bool,
    pub classes: Option<LabelMap>,
}

impl<'a> LabelColumns<'a> {
    pub fn labels(&self, given: Option<LabelMap>) -> Result<Labels<'a>> {
        let first = &self.columns[0];
        let (numbers, names): (Vec<&Column>, Vec<&Column>) = self
            .columns
            .iter()
            .partition(|column| column.holds_numbers(given.as_ref()));
        if first.holds_numbers(given.as_ref()) {
            let named = || {
                names
                    .iter()
                    .find_map(|names| self.paired(first, names).ok())
            };
            let classes = given
                .or_else(named)
                .filter(|classes| classes.class_count() > 0);
            return Ok(Labels {
                column: first,
                holds_numbers: true,
                classes,
            });
        }
        if let Some(numbers) = numbers.first().filter(|_| !self.is_chosen) {
            let stated = self.paired(numbers, first)?;
            ensure!(
                given.as_ref().is_none_or(|given| stated.is_within(given)),
                config,
                "{}: `{}` numbers the classes otherwise than the label map does; choose it or `{}` with `--label-column`",
                self.table.display(),
                numbers.name,
                first.name
            );
            return Ok(Labels {
                column: numbers,
                holds_numbers: true,
                classes: given.or(Some(stated)),
            });
        }
        let classes = match given {
            Some(classes) => classes,
            None => self.by_names(first)?,
        };
        Ok(Labels {
            column: first,
            holds_numbers: false,
            classes: Some(classes),
        })
    }

    /// The names of the numbers, if each number has one name and each name one number.
    fn paired(&self, numbers: &Column, names: &Column) -> Result<LabelMap> {
        let mut classes = LabelMap::empty(Numbering::stated_in(self.table));
        for (row, name) in names
            .cells()
            .enumerate()
            .filter(|(_, name)| !is_missing(name))
        {
            let Some(class) = whole_number(numbers.cell(row)) else {
                continue;
            };
            if classes.find(name) != Some(class) && classes.insert(class, name.to_owned()).is_err()
            {
                let cause = format!(
                    "`{}` and `{}` do not agree with the rows above; choose one with `--label-column`",
                    names.name, numbers.name
                );
                return Err(Error::config(cause).at_line(self.table, self.lines[row] as usize));
            }
        }
        Ok(classes)
    }

    /// The training part's names in order, and then those that only other parts have.
    fn by_names(&self, names: &Column) -> Result<LabelMap> {
        let mut is_trained_on = BTreeMap::new();
        let mut spellings = HashMap::new();
        for (row, name) in names
            .cells()
            .enumerate()
            .filter(|(_, name)| !is_missing(name))
        {
            if !is_trained_on.contains_key(name)
                && let Some(other) = spellings.insert(plain_spelling(name), name)
            {
                let cause = format!(
                    "`{name}` and `{other}` may be one class or two; spell them alike, or list the classes with `--classes`"
                );
                return Err(Error::config(cause).at_line(self.table, self.lines[row] as usize));
            }
            *is_trained_on.entry(name).or_default() |= (self.is_training)(row);
        }
        let sorted = |names: Vec<&str>| LabelMap::sorted(names, Numbering::by_names_in(self.table));
        let training = is_trained_on
            .iter()
            .filter(|(_, is_trained_on)| **is_trained_on)
            .map(|(name, _)| *name);
        sorted(training.collect())?.extended(&[sorted(is_trained_on.into_keys().collect())?])
    }
}

impl Labels<'_> {
    /// Nothing for a row that is marked as unlabelled with -1.
    pub fn class(&self, row: usize) -> Result<Option<u32>> {
        let cell = self.column.cell(row);
        ensure!(
            !cell.is_empty(),
            config,
            "the column `{}` is empty",
            self.column.name
        );
        if self.holds_numbers {
            return match whole_number(cell) {
                None if number(cell) == Some(-1.0) => Ok(None),
                None => bail!(
                    config,
                    "the label `{cell}` is not a whole number from 0; if the labels are names, list them with `--classes`"
                ),
                class => Ok(class),
            };
        }
        match &self.classes {
            Some(classes) if classes.find(cell).is_some() || !is_missing(cell) => {
                classes.class(cell).map(Some)
            }
            _ => bail!(
                config,
                "the label `{cell}` marks a missing value; if it is a class, list them with `--classes`"
            ),
        }
    }
}
