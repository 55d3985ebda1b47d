use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::super::node::{Content, Node};
use crate::error::{Error, Result, suggest};

/// One step of another family, being translated. A key that the translation never asks for is an error.
pub(super) struct ForeignStep<'a> {
    node: &'a Node,
    pub name: &'a str,
    known_keys: Vec<&'static str>,
    native: Vec<Node>,
}

impl<'a> ForeignStep<'a> {
    pub fn new(node: &'a Node, type_key: &'static str) -> Result<Self> {
        Ok(Self {
            node,
            name: node.type_name(type_key)?.trim_start_matches("mmaction."),
            known_keys: vec![type_key],
            native: Vec::new(),
        })
    }

    pub fn optional<T: DeserializeOwned>(&mut self, key: &'static str) -> Result<Option<T>> {
        self.known_keys.push(key);
        self.node
            .get(key)
            .map(|value| value.parse(&format!("`{key}` in {}", self.name)))
            .transpose()
    }

    pub fn or<T: DeserializeOwned>(&mut self, key: &'static str, default: T) -> Result<T> {
        Ok(self.optional(key)?.unwrap_or(default))
    }

    pub fn required<T: DeserializeOwned>(&mut self, key: &'static str) -> Result<T> {
        self.optional(key)?.ok_or_else(|| {
            let is_close = |other: &&str| {
                strsim::jaro_winkler(&other.to_lowercase(), &key.to_lowercase()) > 0.8
                    || key.contains(*other)
            };
            match self.unknown_keys().find(is_close) {
                Some(other) => {
                    self.error(format_args!("unknown key `{other}`; did you mean `{key}`?"))
                }
                None => self.error(format_args!("missing key `{key}`")),
            }
        })
    }

    /// Accepts keys that cannot change the tensors.
    pub fn ignore(&mut self, keys: &[&'static str]) {
        self.known_keys.extend(keys);
    }

    /// Accepts a key only with the value that changes nothing.
    pub fn only(&mut self, key: &'static str, supported: impl Into<Value>) -> Result<()> {
        let supported = supported.into();
        match self.optional::<Value>(key)? {
            Some(value) if value != supported => Err(self.error(format_args!(
                "`{key}: {value}` is not supported, only {supported}"
            ))),
            _ => Ok(()),
        }
    }

    /// Adds a native step, with these parameters and with the `same` keys copied over in lower case. Nulls are left out.
    pub fn emit(&mut self, name: &str, parameters: Value, same: &[&'static str]) {
        let mut all = Map::from_iter([("type".to_owned(), name.into())]);
        all.extend(
            parameters
                .as_object()
                .into_iter()
                .flatten()
                .filter(|entry| !entry.1.is_null())
                .map(|(key, value)| (key.clone(), value.clone())),
        );
        let mut node = Node::from_json(all.into(), &self.node.place);
        if let Content::Map(map) = &mut node.content {
            map.extend(
                same.iter()
                    .filter_map(|&key| Some((key.to_lowercase(), self.node.get(key)?.clone()))),
            );
        }
        self.known_keys.extend(same);
        self.native.push(node);
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        self.node.error(format_args!("{}: {cause}", self.name))
    }

    fn unknown_keys(&self) -> impl Iterator<Item = &'a str> {
        self.node
            .entries()
            .map(|entry| entry.0)
            .filter(|key| !self.known_keys.contains(key))
    }

    /// The native steps.
    pub fn finish(self) -> Result<Vec<Node>> {
        if let Some(key) = self.unknown_keys().next() {
            let hint = suggest(key, self.known_keys[1..].iter().copied());
            return Err(self
                .node
                .get(key)
                .unwrap_or(self.node)
                .error(format_args!("unknown key `{key}` in {}; {hint}", self.name)));
        }
        Ok(self.native)
    }
}

/// Translates one kind of step. `C` is what a family carries from step to step.
pub(super) type Translation<C> = (&'static str, fn(&mut ForeignStep, &mut C) -> Result<()>);

/// Translates a list of steps by a family's tables. Users' own steps pass through.
pub(super) fn translate_all<C>(
    steps: &[Node],
    type_key: &'static str,
    tables: &[&[Translation<C>]],
    carried: &mut C,
    registry: &super::Registry,
) -> Result<Vec<Node>> {
    let mut native = Vec::new();
    let translations = tables.iter().copied().flatten();
    for node in steps {
        let mut step = ForeignStep::new(node, type_key)?;
        match translations
            .clone()
            .find(|translation| translation.0 == step.name)
        {
            _ if registry.is_own(step.name) => {
                let mut own = node.without(&[type_key]);
                if let Content::Map(map) = &mut own.content {
                    map.shift_insert(
                        0,
                        "type".to_owned(),
                        Node::from_json(step.name.into(), &node.place),
                    );
                }
                native.push(own);
            }
            Some((_, translate)) => {
                translate(&mut step, carried)?;
                native.extend(step.finish()?);
            }
            None => {
                let hint = suggest(
                    step.name,
                    translations.clone().map(|translation| translation.0),
                );
                return Err(node.error(format_args!(
                    "unknown or unsupported step `{}`; {hint}",
                    step.name
                )));
            }
        }
    }
    Ok(native)
}
