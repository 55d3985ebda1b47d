//! Records back to lines of a list.

use std::io::Write;
use std::path::Path;

use super::rows::Row;
use crate::error::{Error, Result, bail, ensure};
use crate::media::{unwritable, write_atomically};
use crate::sample::{Input, Record};

/// Writes a list whose lines have the columns that the records came with: a folder's offset and
/// frames, labels from 0, and a box. Paths within the list's own folder are written relative to it.
pub fn write_list(path: &Path, records: impl IntoIterator<Item = Result<Record>>) -> Result<()> {
    let folder = std::path::absolute(path).map_err(Error::system)?.with_file_name("");
    write_atomically(path, |file| {
        records
            .into_iter()
            .try_for_each(|record| writeln!(file, "{}", line(&record?, &folder)?).map_err(unwritable))
    })
}

fn line(record: &Record, folder: &Path) -> Result<String> {
    let (Input::File(_), Some(path), None) =
        (&record.input, record.input.path(), record.meta.get("timestamp"))
    else {
        bail!(config, "a list has a file on each line, and cannot hold {}", record.input);
    };
    let path = std::path::absolute(path).map_err(Error::system)?;
    let name =
        path.strip_prefix(folder).unwrap_or(&path).to_str().filter(|name| !name.contains(['\n', '\r']));
    let Some(name) = name else { bail!(config, "a list cannot hold the name {path:?}") };
    // A spreadsheet would run such a name as a formula, and a list would take it for a comment.
    let name =
        if name.starts_with(['=', '+', '-', '@', '#']) { format!("./{name}") } else { name.to_owned() };
    let mut numbers: Vec<String> = ["offset", "total_frames"]
        .iter()
        .filter_map(|key| Some(record.meta.get(*key)?.to_string()))
        .collect();
    numbers.extend(record.label.iter().flat_map(|label| label.classes()).map(u32::to_string));
    let boxes = record.boxes.as_ref().map_or(&[][..], |boxes| &boxes.truth);
    ensure!(boxes.len() <= 1, config, "a list holds one box for each file, and {name} has {}", boxes.len());
    numbers.extend(boxes.iter().flatten().map(f32::to_string));

    let numbers: String = numbers.iter().map(|number| format!(" {number}")).collect();
    let is_plain = Row::parse(&format!("{name}{numbers}")).path == name;
    Ok(if is_plain {
        format!("{name}{numbers}")
    } else {
        format!("\"{}\"{numbers}", name.replace('"', "\"\""))
    })
}
