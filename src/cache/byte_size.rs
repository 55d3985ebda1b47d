use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};

const UNITS: [(&str, u64); 9] = [
    ("B", 1),
    ("kB", 1_000),
    ("MB", 1_000_000),
    ("GB", 1_000_000_000),
    ("TB", 1_000_000_000_000),
    ("KiB", 1 << 10),
    ("MiB", 1 << 20),
    ("GiB", 1 << 30),
    ("TiB", 1 << 40),
];

/// A number of bytes as people write it, such as `72MB` or `1.5 GiB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(try_from = "Written")]
pub struct ByteSize(pub u64);

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a number of bytes, or a size such as 20GB"
)]
enum Written {
    Bytes(u64),
    WithUnit(String),
}

impl TryFrom<Written> for ByteSize {
    type Error = Error;

    fn try_from(written: Written) -> Result<Self> {
        match written {
            Written::Bytes(bytes) => Ok(Self(bytes)),
            Written::WithUnit(text) => text.parse(),
        }
    }
}

impl FromStr for ByteSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = text
            .trim()
            .trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let unit = match &text.trim()[number.len()..] {
            "" => "B",
            unit => unit,
        };
        let factor = UNITS
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(unit));
        match (number.trim().parse::<f64>(), factor) {
            (Ok(number), Some(&(_, factor))) if (0.0..1e18).contains(&(number * factor as f64)) => {
                Ok(Self((number * factor as f64).round() as u64))
            }
            _ => Err(Error::config(format_args!(
                "`{text}` is not a size such as 500MB, 20GB or 1.5TiB"
            ))),
        }
    }
}

impl fmt::Display for ByteSize {
    /// Rounded up, so that the size that is printed is enough.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimal = &UNITS[..5];
        let (unit, factor) = decimal
            .iter()
            .rfind(|(_, factor)| self.0 >= *factor)
            .unwrap_or(&UNITS[0]);
        write!(
            f,
            "{}{unit}",
            (self.0 as f64 * 10.0 / *factor as f64).ceil() / 10.0
        )
    }
}

#[test]
fn sizes_are_read_and_written_with_units() {
    for (text, bytes) in [
        ("72MB", 72_000_000),
        (" 1.5 gib ", 3 << 29),
        ("0", 0),
        ("12", 12),
        ("1e3kB", 1_000_000),
    ] {
        assert_eq!(text.parse::<ByteSize>().unwrap(), ByteSize(bytes));
    }
    for text in ["", "MB", "-1MB", "12M", "inf", "1e30", "1,5GB", "١MB"] {
        assert!(text.parse::<ByteSize>().is_err(), "{text}");
    }
    assert_eq!(
        [0, 999, 1_210_000].map(|bytes| ByteSize(bytes).to_string()),
        ["0B", "999B", "1.3MB"]
    );
}
