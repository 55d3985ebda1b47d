//! Where something went wrong.

use std::fmt;
use std::path::{Path, PathBuf};

/// One of the places that an [`Error`](crate::Error) names. Paths and text convert to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// A file or a folder.
    File(PathBuf),
    /// A line of a list, a config or another text file.
    Line {
        /// The file.
        file: PathBuf,
        /// From 1.
        line: usize,
    },
    /// A step of a pipeline.
    Step {
        /// From 1.
        number: usize,
        /// Its `type` in a config.
        name: String,
    },
    /// Anything else, such as `frame 12`.
    Other(String),
}

impl Place {
    /// A line of a file, from 1.
    pub fn line(file: impl Into<PathBuf>, line: usize) -> Self {
        Self::Line {
            file: file.into(),
            line,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => file.display().fmt(f),
            Self::Line { file, line } => write!(f, "{} line {line}", file.display()),
            Self::Step { number, name } => write!(f, "step {number} ({name})"),
            Self::Other(text) => f.write_str(text),
        }
    }
}

impl From<&Path> for Place {
    fn from(file: &Path) -> Self {
        Self::File(file.to_owned())
    }
}

impl From<&PathBuf> for Place {
    fn from(file: &PathBuf) -> Self {
        Self::File(file.clone())
    }
}

impl From<std::path::Display<'_>> for Place {
    fn from(file: std::path::Display<'_>) -> Self {
        Self::File(file.to_string().into())
    }
}

impl From<&Self> for Place {
    fn from(place: &Self) -> Self {
        place.clone()
    }
}

impl From<String> for Place {
    fn from(text: String) -> Self {
        Self::Other(text)
    }
}

impl From<&String> for Place {
    fn from(text: &String) -> Self {
        Self::Other(text.clone())
    }
}

impl From<&str> for Place {
    fn from(text: &str) -> Self {
        Self::Other(text.to_owned())
    }
}

impl From<fmt::Arguments<'_>> for Place {
    fn from(text: fmt::Arguments<'_>) -> Self {
        Self::Other(text.to_string())
    }
}
