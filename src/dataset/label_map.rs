use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde_json::Value;

use crate::error::{Error, Result, bail, ensure, suggest};
use crate::limits::{MAX_CLASSES, MAX_CONFIG_BYTES};
use crate::media::read_text;

/// The names of a data set's classes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LabelMap {
    names: BTreeMap<u32, String>,
    classes: HashMap<String, u32>,
}

impl LabelMap {
    /// Classes numbered from 0, in this order.
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let mut map = Self::default();
        (0..).zip(names).try_for_each(|(class, name)| map.insert(class, name.into()))?;
        Ok(map)
    }

    pub(super) fn sorted<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        Self::new(names.into_iter().collect::<std::collections::BTreeSet<_>>())
    }

    /// Reads any of these:
    ///
    /// - a name on each line, where the class is the line's number, from 0;
    /// - `1 Name` lines that count from 1, as in UCF101's `classInd.txt`, where the class is one less;
    /// - `12: name` lines or a `.pbtxt`, as in AVA, where the class is the number;
    /// - JSON: a list of names, a map from name to number, or a map from number to name.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = read_text(path, 16 * MAX_CONFIG_BYTES)?;
        let mut map = Self::default();
        if text.trim_start().starts_with(['{', '[']) {
            return map.read_json(&text).map(|()| map).map_err(|error| error.at(path.display()));
        }
        let lines: Vec<&str> = text.trim_end().lines().map(str::trim).collect();
        let numbered = |line: &'_ str, separator| {
            line.split_once(separator)
                .and_then(|(number, name)| Some((number.parse::<u32>().ok()?, name.trim().to_owned())))
        };
        let written = || lines.iter().filter(|line| !line.is_empty());
        let is_pbtxt = written().next().is_some_and(|line| line.ends_with('{'));
        let has_colons = written().all(|line| numbered(line, &[':'][..]).is_some());
        let counts_from_one = written()
            .zip(1..)
            .all(|(line, count)| numbered(line, &[' ', '\t']).is_some_and(|entry| entry.0 == count));
        let mut pending_name = String::new();
        for (at, line) in lines.iter().enumerate().filter(|(_, line)| !line.is_empty()) {
            let entry = match line.split_once(':').map(|(key, value)| (key, value.trim())) {
                Some(("name", name)) if is_pbtxt => {
                    name.trim_matches('"').clone_into(&mut pending_name);
                    None
                }
                Some(("id" | "label_id", class)) if is_pbtxt => {
                    class.parse().ok().map(|class| (class, pending_name.clone()))
                }
                _ if is_pbtxt => None,
                _ if has_colons => numbered(line, &[':']),
                _ if counts_from_one => numbered(line, &[' ', '\t']).map(|(number, name)| (number - 1, name)),
                _ => Some((at as u32, (*line).to_owned())),
            };
            if let Some((class, name)) = entry {
                map.insert(class, name)
                    .map_err(|error| error.at(format_args!("{} line {}", path.display(), at + 1)))?;
            }
        }
        Ok(map)
    }

    fn read_json(&mut self, text: &str) -> Result<()> {
        let number = |value: &Value| {
            value.as_u64().and_then(|class| class.try_into().ok()).or_else(|| value.as_str()?.parse().ok())
        };
        let entries: Vec<(Value, Value)> = match serde_json::from_str(text).map_err(Error::config)? {
            Value::Object(map) => map.into_iter().map(|(key, value)| (key.into(), value)).collect(),
            list => list
                .as_array()
                .into_iter()
                .flatten()
                .cloned()
                .enumerate()
                .map(|(class, name)| (class.into(), name))
                .collect(),
        };
        entries.iter().try_for_each(|(key, value)| {
            // ImageNet's index gives [folder, name], and only the folder is unique.
            match (number(key), value.get(0).unwrap_or(value).as_str(), number(value), key.as_str()) {
                (Some(class), Some(name), ..) | (_, _, Some(class), Some(name)) => {
                    self.insert(class, name.to_owned())
                }
                _ => bail!(config, "expected a class's name and its number, but found {key}: {value}"),
            }
        })
    }

    fn insert(&mut self, class: u32, name: String) -> Result<()> {
        ensure!((class as usize) < MAX_CLASSES, config, "class {class} is past the limit of {MAX_CLASSES}");
        ensure!(
            self.classes.insert(name.clone(), class).is_none(),
            config,
            "the class `{name}` is listed twice"
        );
        ensure!(self.names.insert(class, name).is_none(), config, "the class number {class} is listed twice");
        Ok(())
    }

    /// One more than the highest class.
    pub fn class_count(&self) -> usize {
        self.names.last_key_value().map_or(0, |(&class, _)| class as usize + 1)
    }

    /// A class's name.
    pub fn name(&self, class: u32) -> Option<&str> {
        self.names.get(&class).map(String::as_str)
    }

    pub(super) fn find(&self, name: &str) -> Option<u32> {
        // Downloads of Kinetics have underscores in their folders' names.
        self.classes.get(name).or_else(|| self.classes.get(&name.replace('_', " "))).copied()
    }

    /// The class of this name.
    pub fn class(&self, name: &str) -> Result<u32> {
        self.find(name).ok_or_else(|| {
            Error::config(format_args!(
                "unknown class `{name}`; {}",
                suggest(name, self.names.values().map(String::as_str))
            ))
        })
    }
}
