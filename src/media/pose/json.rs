//! What the JSON formats share.

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::media::whole::whole;

/// A whole number from 0, which may be written as `3.0`, as pandas and NumPy often do.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Whole(pub usize);

impl TryFrom<f64> for Whole {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        whole(number)
            .map(Self)
            .ok_or_else(|| format!("{number} is not a whole number from 0"))
    }
}

/// An id as text, the same for `3`, `3.0` and `[3.0]`.
pub(super) fn text_of(id: &Value) -> String {
    match id {
        Value::String(text) => text.clone(),
        Value::Array(only) if only.len() == 1 => text_of(&only[0]),
        _ => id.to_string().trim_end_matches(".0").to_owned(),
    }
}

/// Numbers in which `null` stands for one that is not finite.
pub(super) fn numbers<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<f32>, D::Error> {
    Ok(Vec::<Option<f32>>::deserialize(deserializer)?
        .into_iter()
        .map(|value| value.unwrap_or(f32::NAN))
        .collect())
}

pub(super) fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    // Python and OpenPose write these words where JSON has no number.
    let spelt_out = || {
        ["-Infinity", "Infinity", "NaN", "-nan", "nan"]
            .iter()
            .fold(text.to_owned(), |text, word| text.replace(word, "null"))
    };
    serde_json::from_str(text)
        .or_else(|error| serde_json::from_str(&spelt_out()).map_err(|_| error))
        .map_err(|error| {
            Error::bad_sample(format_args!(
                "{}: {error}",
                if error.is_eof() {
                    "the JSON is truncated"
                } else {
                    "unexpected JSON"
                }
            ))
        })
}
