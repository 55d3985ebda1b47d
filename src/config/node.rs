//! A config as a tree in which every value knows its file and line.

use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::parameters::{Mistake, from_value};

#[derive(Clone, Debug, Default)]
pub(super) struct Place {
    pub file: Arc<str>,
    /// From 1. It is 0 for what stands on no line.
    pub line: u64,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line == 0 {
            self.file.fmt(f)
        } else {
            write!(f, "{} line {}", self.file, self.line)
        }
    }
}

impl From<&Place> for crate::Place {
    fn from(place: &Place) -> Self {
        match place.line {
            0 => std::path::Path::new(&*place.file).into(),
            line => Self::line(&*place.file, line as usize),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub place: Place,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    /// Null, a truth value, a number or text.
    Scalar(Value),
    List(Vec<Node>),
    Map(indexmap::IndexMap<String, Node>),
}

impl Node {
    /// A value that a dialect has made from the node at `place`.
    pub fn from_json(value: Value, place: &Place) -> Self {
        let content = match value {
            Value::Array(items) => Content::List(
                items
                    .into_iter()
                    .map(|item| Self::from_json(item, place))
                    .collect(),
            ),
            Value::Object(map) => Content::Map(
                map.into_iter()
                    .map(|(key, item)| (key, Self::from_json(item, place)))
                    .collect(),
            ),
            scalar => Content::Scalar(scalar),
        };
        Self {
            place: place.clone(),
            content,
        }
    }

    pub fn map(place: &Place) -> Self {
        Self {
            place: place.clone(),
            content: Content::Map(Default::default()),
        }
    }

    /// A map's keys and values. Anything else has none.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> + use<'_> {
        let map = if let Content::Map(map) = &self.content {
            Some(map)
        } else {
            None
        };
        map.into_iter()
            .flatten()
            .map(|(key, value)| (key.as_str(), value))
    }

    /// Whether this or anything within it passes the test.
    pub fn any(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        let items = if let Content::List(items) = &self.content {
            &items[..]
        } else {
            &[]
        };
        test(self)
            || items
                .iter()
                .chain(self.entries().map(|entry| entry.1))
                .any(|inner| inner.any(test))
    }

    /// This map with a key set.
    pub fn with(mut self, key: &str, value: Self) -> Self {
        if let Content::Map(map) = &mut self.content {
            map.insert(key.to_owned(), value);
        }
        self
    }

    /// Sets a key of this map, unless it has one.
    pub fn set_default(&mut self, key: &str, value: Value) {
        if let Content::Map(map) = &mut self.content {
            map.entry(key.to_owned())
                .or_insert_with(|| Self::from_json(value, &self.place));
        }
    }

    /// Sets the value that keys and list positions lead to. Missing maps on the way are made.
    pub fn set_path(&mut self, path: &[&str], value: Self) -> Result<()> {
        let Some((key, rest)) = path.split_first() else {
            *self = value;
            return Ok(());
        };
        let inner = match &mut self.content {
            Content::Map(map) => Some(
                map.entry((*key).to_owned())
                    .or_insert_with(|| Self::map(&value.place)),
            ),
            Content::List(items) => key.parse().ok().and_then(|at: usize| items.get_mut(at)),
            Content::Scalar(_) => None,
        };
        inner
            .ok_or_else(|| value.error(format_args!("there is no `{key}` to set")))?
            .set_path(rest, value)
    }

    pub fn to_json(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Map(map) => map
                .iter()
                .map(|(key, item)| (key.clone(), item.to_json()))
                .collect(),
        }
    }

    /// The value of a key, unless it is missing or null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Content::Map(map) = &self.content else {
            return None;
        };
        map.get(key)
            .filter(|node| !matches!(node.content, Content::Scalar(Value::Null)))
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Content::Scalar(value) = &self.content {
            value.as_str()
        } else {
            None
        }
    }

    /// A list's items. A lone map counts as a list of one.
    pub fn items(&self, what: &str) -> Result<&[Self]> {
        match &self.content {
            Content::List(items) => Ok(items),
            Content::Map(_) => Ok(std::slice::from_ref(self)),
            Content::Scalar(_) => Err(self.error(format_args!("expected a list of {what}"))),
        }
    }

    /// This map without some of its keys.
    pub fn without(&self, keys: &[&str]) -> Self {
        let mut node = self.clone();
        if let Content::Map(map) = &mut node.content {
            map.retain(|key, _| !keys.contains(&key.as_str()));
        }
        node
    }

    /// The name under `key`, which says what kind of step or section this is.
    pub fn type_name(&self, key: &str) -> Result<&str> {
        self.get(key).and_then(Self::as_str).ok_or_else(|| {
            self.error(format_args!(
                "expected a map with a `{key}`, such as {{{key}: Resize}}"
            ))
        })
    }

    /// Reads this as a `T`. `owner` names it in messages.
    pub fn parse<T: DeserializeOwned>(&self, owner: &str) -> Result<T> {
        from_value(&self.to_json()).map_err(|mistake| self.locate(&mistake, owner))
    }

    /// Reads the value of a key, if it is there.
    pub fn parse_key<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.get(key)
            .map(|node| node.parse(&format!("`{key}`")))
            .transpose()
    }

    pub fn locate(&self, mistake: &Mistake, owner: &str) -> Error {
        mistake
            .key
            .as_ref()
            .and_then(|key| self.get(key))
            .unwrap_or(self)
            .error(mistake.describe(owner))
    }

    pub fn error(&self, cause: impl fmt::Display) -> Error {
        Error::config(cause).at(&self.place)
    }
}
