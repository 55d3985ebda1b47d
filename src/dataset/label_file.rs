//! Label maps, in the forms that people keep them.

use std::path::Path;

use serde_json::Value;

use super::LabelMap;
use super::label_map::Numbering;
use crate::error::{Error, Result, bail};
use crate::limits::MAX_CONFIG_BYTES;
use crate::media::read_text;

/// A line of only these words is a header.
const HEADER_WORDS: [&str; 18] = [
    "actions",
    "activities",
    "categories",
    "category",
    "class",
    "classes",
    "classname",
    "id",
    "idx",
    "index",
    "label",
    "labels",
    "list",
    "map",
    "name",
    "names",
    "number",
    "of",
];
/// These head a column too, but are also the names of classes.
const DOUBTFUL_WORDS: [&str; 4] = ["action", "activity", "gesture", "target"];
const SEPARATORS: [char; 3] = [',', ';', '\t'];

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a str,
}

struct Entry<'a> {
    line: usize,
    class: u32,
    name: &'a str,
}

impl LabelMap {
    /// Reads any of these. Empty lines, comments and a header count for nothing.
    ///
    /// - a name on each line, numbered from 0;
    /// - `1 Name` lines that count from 1, as in UCF101's `classInd.txt`, where the class is one less;
    /// - `0 name`, `12: name`, `12,name` or `name,12` lines, or a `.pbtxt`, where the class is the number;
    /// - JSON: a list of names, a map from name to number, or a map from number to name.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = read_text(path, 16 * MAX_CONFIG_BYTES)?;
        let mut map = Self::empty(Numbering::stated_in(path));
        if text.trim_start().starts_with(['{', '[']) {
            read_json(&text, &mut map).map_err(|error| error.at(path.display()))?;
            return Ok(map);
        }
        let lines = written_lines(&text);
        let entries = if lines.first().is_some_and(|line| line.text.ends_with('{')) {
            pbtxt_entries(&lines)
        } else {
            entries(&lines, path)?
        };
        for Entry { line, class, name } in entries {
            map.insert(class, name.to_owned())
                .map_err(|error| error.at_line(path, line))?;
        }
        Ok(map)
    }
}

fn written_lines(text: &str) -> Vec<Line<'_>> {
    let is_comment = |text: &str| {
        let words = text.trim_start_matches('#');
        let has_mark = words.len() < text.len() && !words.starts_with(|c: char| !c.is_whitespace());
        has_mark || text.starts_with("//")
    };
    let lines = (1..).zip(text.lines()).map(|(number, text)| {
        // A spreadsheet fills its empty cells with separators.
        Line {
            number,
            text: text.trim().trim_end_matches(SEPARATORS),
        }
    });
    lines
        .filter(|line| !unquoted(line.text).is_empty() && !is_comment(unquoted(line.text)))
        .collect()
}

fn unquoted(text: &str) -> &str {
    let text = text.trim();
    let inner = text
        .strip_prefix('"')
        .and_then(|text| text.strip_suffix('"'));
    inner.filter(|inner| !inner.contains('"')).unwrap_or(text)
}

fn entries<'a>(lines: &[Line<'a>], path: &Path) -> Result<Vec<Entry<'a>>> {
    if let Some(entries) = numbered_entries(lines) {
        return Ok(entries);
    }
    // Lines above numbered ones are a title, if one is a header or the numbered ones are the most by far.
    for title in 1..lines.len().min(6) {
        let (above, below) = lines.split_at(title);
        let is_title = is_header(above[title - 1].text) || below.len() > 2 * title;
        if let Some(entries) = numbered_entries(below).filter(|_| is_title) {
            return Ok(entries);
        }
    }
    let names = match lines {
        [first, rest @ ..] if is_header(first.text) => rest,
        [first, rest @ ..] if may_be_header(first.text, rest) => {
            let cause = format!(
                "`{}` may be a header or class 0; delete the line, or number the lines, as in `0: name`",
                first.text
            );
            return Err(Error::config(cause).at_line(path, first.number));
        }
        all => all,
    };
    let entry = |(class, line): (u32, &Line<'a>)| Entry {
        line: line.number,
        class,
        name: unquoted(line.text),
    };
    Ok((0..).zip(names).map(entry).collect())
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

fn is_header(text: &str) -> bool {
    let words = words(text);
    let has_only_header_words =
        !words.is_empty() && words.iter().all(|word| HEADER_WORDS.contains(&&**word));
    // `class 0` and `label_1` are classes.
    (has_only_header_words && !text.contains(|c: char| c.is_ascii_digit())) || text.ends_with(':')
}

fn may_be_header(text: &str, rest: &[Line]) -> bool {
    let is_only_mark = text.starts_with('#') && !rest.iter().any(|line| line.text.starts_with('#'));
    let speaks_of_classes = words(text)
        .iter()
        .any(|word| word == "classes" || word == "labels");
    let is_above_header = rest.first().is_some_and(|line| is_header(line.text));
    is_only_mark
        || speaks_of_classes
        || is_above_header
        || DOUBTFUL_WORDS.contains(&&*text.to_lowercase())
}

/// The entries, if every line states its number in the same way.
fn numbered_entries<'a>(lines: &[Line<'a>]) -> Option<Vec<Entry<'a>>> {
    let all_by = |split: &dyn Fn(&'a str) -> Option<(&'a str, &'a str)>| {
        let entry = |line: &Line<'a>| {
            let (number, name) = split(line.text)?;
            Some(Entry {
                line: line.number,
                class: unquoted(number).parse().ok()?,
                name: unquoted(name),
            })
        };
        lines.iter().map(entry).collect::<Option<Vec<Entry>>>()
    };
    // After a space a number may be a part of the name, so these must count.
    if let Some(mut entries) = all_by(&|text| text.split_once([' ', '\t'])) {
        let counts_from = |first: u32| {
            entries
                .iter()
                .zip(first..)
                .all(|(entry, count)| entry.class == count)
        };
        if let Some(first) = [0, 1].into_iter().find(|&first| counts_from(first)) {
            for entry in &mut entries {
                entry.class -= first;
            }
            return Some(entries);
        }
    }
    let number_first = all_by(&|text| text.split_once([':', ',', ';', '\t']));
    number_first.or_else(|| {
        all_by(&|text| {
            text.rsplit_once(SEPARATORS)
                .map(|(name, number)| (number, name))
        })
    })
}

fn pbtxt_entries<'a>(lines: &[Line<'a>]) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    let mut name = None;
    let mut class = None;
    for line in lines {
        match line.text.split_once(':') {
            Some(("name", text)) => name = Some(text.trim().trim_matches(['"', '\''])),
            Some(("id" | "label_id", text)) => class = text.trim().parse().ok(),
            _ => {}
        }
        // An item may give them in either order.
        if let (Some(own_name), Some(own_class)) = (name, class) {
            entries.push(Entry {
                line: line.number,
                class: own_class,
                name: own_name,
            });
            name = None;
            class = None;
        }
    }
    entries
}

fn read_json(text: &str, map: &mut LabelMap) -> Result<()> {
    let number = |value: &Value| {
        value
            .as_u64()
            .and_then(|class| class.try_into().ok())
            .or_else(|| value.as_str()?.parse().ok())
    };
    let entries: Vec<(Value, Value)> = match serde_json::from_str(text).map_err(Error::config)? {
        Value::Object(entries) => entries
            .into_iter()
            .map(|(key, value)| (key.into(), value))
            .collect(),
        Value::Array(names) => names
            .into_iter()
            .enumerate()
            .map(|(class, name)| (class.into(), name))
            .collect(),
        _ => Vec::new(),
    };
    for (key, value) in &entries {
        // ImageNet's index gives [folder, name], and only the folder is unique.
        let name = value.get(0).unwrap_or(value).as_str();
        match number(key).zip(name).or(number(value).zip(key.as_str())) {
            Some((class, name)) => map.insert(class, name.to_owned())?,
            None => bail!(
                config,
                "expected a class's name and its number, but found {key}: {value}"
            ),
        }
    }
    Ok(())
}
