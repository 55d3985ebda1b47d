//! YAML, and so also JSON, to a tree of nodes.

use std::fmt;
use std::sync::Arc;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::Spanned;

use super::node::{Content, Node, Place};
use crate::error::{Error, Result};

pub(super) fn parse(text: &str, file: &Arc<str>) -> Result<Node> {
    let options = serde_saphyr::options! { with_snippet: false };
    match serde_saphyr::from_str_with_options::<Raw>(text, options) {
        Ok(raw) => Ok(raw.into_node(file, 0)),
        Err(error) => {
            let place = Place {
                file: file.clone(),
                line: error.location().map_or(0, |location| location.line()),
            };
            Err(Error::config(format_args!("this is not valid YAML or JSON: {error}")).at(&place))
        }
    }
}

enum Raw {
    Scalar(Value),
    List(Vec<Spanned<Raw>>),
    Map(Vec<(Spanned<String>, Raw)>),
}

impl Raw {
    fn into_node(self, file: &Arc<str>, line: u64) -> Node {
        let content = match self {
            Self::Scalar(value) => Content::Scalar(value),
            Self::List(items) => Content::List(
                items
                    .into_iter()
                    .map(|item| item.value.into_node(file, item.referenced.line()))
                    .collect(),
            ),
            Self::Map(entries) => Content::Map(
                entries
                    .into_iter()
                    .map(|(key, value)| (key.value, value.into_node(file, key.referenced.line())))
                    .collect(),
            ),
        };
        Node {
            place: Place {
                file: file.clone(),
                line,
            },
            content,
        }
    }
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RawVisitor)
    }
}

struct RawVisitor;

macro_rules! scalars {
    ($($visit:ident($type:ty)),+) => {$(
        fn $visit<E>(self, value: $type) -> Result<Raw, E> {
            Ok(Raw::Scalar(value.into()))
        }
    )+};
}

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    scalars!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_str(&str)
    );

    fn visit_f64<E: serde::de::Error>(self, number: f64) -> Result<Raw, E> {
        // JSON would hold it as null, which means "unset".
        if number.is_finite() {
            Ok(Raw::Scalar(number.into()))
        } else {
            Err(E::custom("a number must be finite"))
        }
    }

    fn visit_unit<E>(self) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Raw::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Raw::Map)
    }
}
