//! Records as lines of a path and numbers.

use super::Names;
use crate::dataset::rows::Row;
use crate::dataset::{Dataset, ListFormat};
use crate::error::{Result, ensure};
use crate::sample::{Label, Record};

/// Stands where a label would, for a record that has none.
const NO_LABEL: &str = "-1";

/// The format whose numbers say all that these records hold.
pub(super) fn format_for(dataset: &Dataset, records: &[Record]) -> ListFormat {
    let has_fact = |key: &str| records.iter().any(|record| record.meta.contains_key(key));
    let as_read = dataset.provenance.options.format;
    if records.iter().any(|record| record.boxes.is_some()) {
        ListFormat::Boxes
    } else if has_fact("offset") {
        as_read
            .filter(|&format| format == ListFormat::FramesRange)
            .unwrap_or(ListFormat::FramesOffset)
    } else if has_fact("total_frames") {
        as_read
            .filter(|&format| format == ListFormat::Audio)
            .unwrap_or(ListFormat::Frames)
    } else if records
        .iter()
        .any(|record| matches!(record.label, Some(Label::Several { .. })))
    {
        ListFormat::Labels
    } else {
        ListFormat::Label
    }
}

pub(super) fn text(records: &[Record], format: ListFormat, names: &Names) -> Result<String> {
    let names: Vec<String> = records
        .iter()
        .map(|record| names.of(record))
        .collect::<Result<_>>()?;
    let has_labels = records
        .iter()
        .flat_map(|record| &record.label)
        .any(|label| !label.classes().is_empty());
    // Alone on its line, a quoted name could be taken for a whole line that was saved as one cell. And after
    // a file's name, a lone count of frames could be taken for a label.
    let needs_numbers = |name: &String| Row::parse(name).path != name.as_str();
    let marks_unlabelled =
        has_labels || format != ListFormat::Label || names.iter().any(needs_numbers);

    let mut text = String::new();
    for (record, name) in records.iter().zip(&names) {
        let mut numbers = frame_numbers(record, format)?;
        match record.label.as_ref().map_or(&[][..], Label::classes) {
            [] if marks_unlabelled => numbers.push(NO_LABEL.to_owned()),
            classes => numbers.extend(classes.iter().map(u32::to_string)),
        }
        let boxes = record.boxes.as_ref().map_or(&[][..], |boxes| &boxes.truth);
        ensure!(
            boxes.len() <= 1,
            config,
            "a list holds one box for each file, and {name} has {}",
            boxes.len()
        );
        numbers.extend(boxes.iter().flatten().map(f32::to_string));
        text += &line(name, &numbers);
    }
    Ok(text)
}

fn frame_numbers(record: &Record, format: ListFormat) -> Result<Vec<String>> {
    use ListFormat::*;
    let offset = record.span()?.offset;
    let numbers = match (format, record.frame_count()?) {
        (Frames | Audio, Some(count)) => vec![count],
        (FramesOffset, Some(count)) => vec![offset, count],
        (FramesRange, Some(count)) => vec![offset + 1, offset + count],
        (Label | Labels | Boxes, None) => Vec::new(),
        _ => crate::error::bail!(
            config,
            "{}: in one list, all samples or none state their frames",
            record.input
        ),
    };
    Ok(numbers.iter().map(usize::to_string).collect())
}

fn line(name: &str, numbers: &[String]) -> String {
    let numbers: String = numbers.iter().map(|number| format!(" {number}")).collect();
    let plain = format!("{name}{numbers}");
    if Row::parse(&plain).path == name && !name.starts_with('"') {
        format!("{plain}\n")
    } else {
        format!("\"{}\"{numbers}\n", name.replace('"', "\"\""))
    }
}
