//! What a packed file says of its origin. It is a comment in the file itself, so it appears with it.

use serde::{Deserialize, Serialize};

use crate::geometry::Size;

const VERSION: u32 = 1;
const OPENING: &[u8] = br#"{"clipwick_pack":"#;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PackRecord {
    #[serde(rename = "clipwick_pack")]
    version: u32,
    /// The source's upright size, as (height, width).
    pub original_size: Size,
    /// A hash of the source's length and time, and of the settings.
    pub stamp: String,
    /// Absent from files of the first release, which passes over it in later ones.
    #[serde(default)]
    pub source: Option<PackSource>,
}

/// Which file a copy was made from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PackSource {
    /// A hash of its path, with links resolved.
    pub path: String,
    /// A hash of its length and first bytes.
    pub content: String,
}

impl PackRecord {
    pub fn new(original_size: Size, stamp: &str, source: Option<PackSource>) -> Self {
        Self {
            version: VERSION,
            original_size,
            stamp: stamp.to_owned(),
            source,
        }
    }

    /// The first record within these bytes.
    pub fn find(bytes: &[u8]) -> Option<Self> {
        let record = &bytes[memchr::memmem::find(bytes, OPENING)?..];
        Self::deserialize(&mut serde_json::Deserializer::from_slice(record))
            .ok()
            .filter(|record| record.version == VERSION)
    }

    pub fn to_json(&self) -> String {
        serde_json::json!(self).to_string()
    }
}
