//! Typed parameters from untyped values, with mistakes that name the key.

use serde::de::{DeserializeOwned, Deserializer, Error as _, Visitor};
use serde_json::Value;

use crate::error::suggest;

/// What is wrong with a map of parameters.
#[derive(Debug)]
pub(crate) struct Mistake {
    /// The key at fault, if it is there.
    pub key: Option<String>,
    pub cause: Cause,
}

#[derive(Debug)]
pub(crate) enum Cause {
    UnknownKey { hint: String },
    Other(String),
}

impl Mistake {
    /// The message, for parameters that belong to `owner`.
    pub fn describe(&self, owner: &str) -> String {
        match (&self.key, &self.cause) {
            (Some(key), Cause::UnknownKey { hint }) => {
                format!("unknown key `{key}` in {owner}; {hint}")
            }
            (Some(key), Cause::Other(cause)) => format!("`{key}` in {owner}: {cause}"),
            (None, Cause::Other(cause) | Cause::UnknownKey { hint: cause }) => {
                format!("{owner}: {cause}")
            }
        }
    }
}

/// The names of `T`'s fields, if it is a struct.
pub(crate) fn keys_of<T: DeserializeOwned>() -> Option<&'static [&'static str]> {
    let mut known = None;
    _ = T::deserialize(FieldNames(&mut known));
    known
}

/// Reads `T`. If it is a struct, every key must be one of its fields.
pub(crate) fn from_value<T: DeserializeOwned>(value: &Value) -> Result<T, Mistake> {
    if let (Some(known), Some(map)) = (keys_of::<T>(), value.as_object()) {
        if let Some(key) = map.keys().find(|key| !known.contains(&key.as_str())) {
            let hint = if known.is_empty() {
                "it takes none".to_owned()
            } else {
                suggest(key, known.iter().copied())
            };
            return Err(Mistake {
                key: Some(key.clone()),
                cause: Cause::UnknownKey { hint },
            });
        }
        // A unit struct is read from null.
        if let (true, Ok(unit)) = (known.is_empty(), T::deserialize(&Value::Null)) {
            return Ok(unit);
        }
    }
    serde_path_to_error::deserialize(value).map_err(|error| {
        let key = error.path().iter().next().map(ToString::to_string);
        let cause = error
            .inner()
            .to_string()
            .replace("usize", "a whole number, 0 or more")
            .replace("f64", "a number");
        Mistake {
            key,
            cause: Cause::Other(
                cause
                    .replace("missing field", "missing key")
                    .replace("unknown variant", "unknown value"),
            ),
        }
    })
}

/// A deserializer that only learns the names of a struct's fields.
struct FieldNames<'a>(&'a mut Option<&'static [&'static str]>);

impl<'de> Deserializer<'de> for FieldNames<'_> {
    type Error = serde::de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(Self::Error::custom("only the names are read"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = Some(fields);
        self.deserialize_any(visitor)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        self.deserialize_struct(name, &[], visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
