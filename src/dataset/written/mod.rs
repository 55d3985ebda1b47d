//! A data set as a list that reads back with the same meaning.

mod description;
mod lines;
mod tables;

use std::io::Write;
use std::path::{Path, PathBuf};

pub(crate) use description::Description;
use description::{VERSION, checksum};

use super::sheet::FORMULA_SIGNS;
use super::{Dataset, ListFormat};
use crate::error::{Error, Result, bail, ensure};
use crate::sample::{Input, Label, Record};
use crate::storage::{if_present, unwritable, write_atomically};

/// Writes the data set as a list that reads back with no options, and with the same meaning: a table with
/// all of its columns if it came from one, and else lines of a path and numbers. What a list cannot say,
/// such as the names of the classes, goes into a file beside it whose name ends in `.clipwick`.
pub fn write_list(path: impl AsRef<Path>, dataset: &Dataset) -> Result<()> {
    let path = path.as_ref();
    check_writable(path, dataset)?;
    // Whoever named a root will name it again, and only absolute paths are right both with it and without.
    let names = Names::new(path, dataset.provenance.options.root.as_deref())?;
    let list = if dataset.source_rows.is_some() {
        WrittenList::as_rows(path, dataset, &names)?
    } else {
        WrittenList::as_lines(path, dataset, &names)?
    };
    let is_a_stream = if_present(path)?.is_some_and(|found| !found.is_file);
    for (file, text) in list.files()? {
        if file == path || !is_a_stream {
            write_atomically(&file, |file| {
                file.write_all(text.as_bytes()).map_err(unwritable)
            })?;
        }
    }
    Ok(())
}

/// Says, before any long work, whether [`write_list`] could write this data set or a part of it there.
pub fn check_writable(path: impl AsRef<Path>, dataset: &Dataset) -> Result<()> {
    let path = path.as_ref();
    dataset.check_output(path)?;
    ensure!(
        path.extension()
            .is_none_or(|own| own != description::EXTENSION),
        config,
        "{}: that extension is for the description beside a list",
        path.display()
    );
    if !dataset.is_empty() {
        file_of(&dataset.record(0)?)?;
    }
    Ok(())
}

fn file_of(record: &Record) -> Result<&Path> {
    match (&record.input, record.input.path()) {
        (Input::File(_), Some(path)) => Ok(path),
        _ => bail!(
            config,
            "a list has a file on each line, and cannot hold {}",
            record.input
        ),
    }
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(Path::new(".").join(path)).map_err(Error::system)
}

/// How a list names files.
pub(crate) struct Names {
    /// Files within this folder are named relative to it.
    folder: Option<PathBuf>,
}

impl Names {
    /// For a list that may be read with this root.
    pub fn new(list: &Path, root: Option<&Path>) -> Result<Self> {
        let folder = absolute(list)?.with_file_name("");
        let is_also_the_root = root
            .map(absolute)
            .transpose()?
            .is_none_or(|root| root == folder);
        Ok(Self {
            folder: is_also_the_root.then_some(folder),
        })
    }

    fn of(&self, record: &Record) -> Result<String> {
        let path = absolute(file_of(record)?)?;
        let relative = self
            .folder
            .as_ref()
            .and_then(|folder| path.strip_prefix(folder).ok());
        let Some(name) = relative.unwrap_or(&path).to_str() else {
            bail!(config, "a list cannot hold the name {path:?}")
        };
        ensure!(
            !name.contains(['\n', '\r']),
            config,
            "a list cannot hold the name {path:?}"
        );
        // A spreadsheet would run such a name as a formula, and a reader would trim it or take it for a comment.
        let starts_oddly =
            |c: char| FORMULA_SIGNS.contains(&c) || "#\"'\u{FEFF}".contains(c) || c.is_whitespace();
        Ok(if name.starts_with(starts_oddly) {
            format!("./{name}")
        } else {
            name.to_owned()
        })
    }
}

/// A list that is ready to be saved.
pub(crate) struct WrittenList {
    pub path: PathBuf,
    pub text: String,
    pub description: Description,
}

impl WrittenList {
    /// Lines of a path and numbers.
    pub fn as_lines(path: &Path, dataset: &Dataset, names: &Names) -> Result<Self> {
        let records = all_records(dataset)?;
        let format = lines::format_for(dataset, &records);
        Self::new(
            path,
            lines::text(&records, format, names)?,
            format,
            dataset,
            &records,
        )
    }

    /// The rows that the data set came from.
    fn as_rows(path: &Path, dataset: &Dataset, names: &Names) -> Result<Self> {
        let records = all_records(dataset)?;
        let as_read = &dataset.provenance.options;
        match as_read.format {
            Some(ListFormat::Ava) => {
                let mut list = Self::new(
                    path,
                    tables::ava(dataset)?,
                    ListFormat::Ava,
                    dataset,
                    &records,
                )?;
                let mut ava = as_read.ava.clone();
                ava.proposals = ava.proposals.as_deref().map(absolute).transpose()?;
                list.description.ava = Some(ava);
                list.description.root = Some(absolute(
                    &as_read.root_for(&dataset.provenance.files[0])?.folder,
                )?);
                list.description
                    .default_extension
                    .clone_from(&as_read.default_extension);
                list.description.multi_label_classes = as_read.class_count;
                Ok(list)
            }
            Some(ListFormat::Table) => {
                let is_tsv = path
                    .extension()
                    .is_some_and(|own| own.eq_ignore_ascii_case("tsv"));
                let table =
                    tables::table(dataset, &records, names, if is_tsv { b'\t' } else { b',' })?;
                let mut list = Self::new(path, table.text, ListFormat::Table, dataset, &records)?;
                list.description.path_column = Some(table.path_column);
                list.description.label_column = Some(table.label_column);
                Ok(list)
            }
            _ => Self::as_lines(path, dataset, names),
        }
    }

    /// For a list of lines that came from a table, that table, which clipwick then reads in its place.
    #[cfg(all(feature = "video", feature = "image"))]
    pub fn add_table(&mut self, dataset: &Dataset, names: &Names) -> Result<Option<Self>> {
        if dataset.provenance.options.format != Some(ListFormat::Table) {
            return Ok(None);
        }
        let table = Self::as_rows(&description::table_beside(&self.path), dataset, names)?;
        self.description.table = Some(description::TableBeside {
            checksum: table.description.checksum.clone(),
        });
        Ok(Some(table))
    }

    fn new(
        path: &Path,
        text: String,
        format: ListFormat,
        dataset: &Dataset,
        records: &[Record],
    ) -> Result<Self> {
        let class_counts = records.iter().filter_map(|record| match record.label {
            Some(Label::Several { of, .. }) => Some(of),
            _ => None,
        });
        let source = match dataset.provenance.files.first() {
            Some(list) => crate::storage::real_path(list)?,
            None => None,
        };
        let description = Description {
            version: VERSION,
            checksum: checksum(text.as_bytes()),
            made_from: source.map(|list| checksum(list.as_os_str().as_encoded_bytes())),
            format,
            part: dataset.provenance.options.part.clone(),
            multi_label_classes: class_counts.max(),
            path_column: None,
            label_column: None,
            root: None,
            default_extension: None,
            ava: None,
            table: None,
            classes: dataset
                .classes()
                .map(|classes| classes.by_number().clone())
                .unwrap_or_default(),
        };
        Ok(Self {
            path: path.to_owned(),
            text,
            description,
        })
    }

    /// Each file to write and its text, in order. The list is last, so that it never appears undescribed.
    pub fn files(self) -> Result<[(PathBuf, String); 2]> {
        let description = serde_json::to_string_pretty(&self.description).map_err(Error::config)?;
        Ok([
            (Description::path_for(&self.path), description + "\n"),
            (self.path, self.text),
        ])
    }
}

fn all_records(dataset: &Dataset) -> Result<Vec<Record>> {
    (0..dataset.len())
        .map(|index| dataset.record(index))
        .collect()
}

/// The path and the numbers on each line of a written list.
#[cfg(all(feature = "video", feature = "image"))]
pub(crate) fn entries(text: &str) -> impl Iterator<Item = (PathBuf, Vec<f64>)> {
    use super::rows::{Row, is_blank};
    text.lines()
        .filter(|line| !is_blank(line))
        .map(Row::parse)
        .map(|mut row| {
            row.numbers.retain(|&number| number != -1.0);
            (
                row.path.strip_prefix("./").unwrap_or(&row.path).into(),
                row.numbers,
            )
        })
}
