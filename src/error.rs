//! One error type that gathers the file, sample and step as it rises.

use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;

use crate::place::Place;

/// The result of anything in clipwick that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, printed as its places, outermost first, and then its cause:
/// `train.txt line 212: clips/abc.mp4: no video stream`. Each part is also there as data.
///
/// ```
/// use std::error::Error as _;
///
/// let error = clipwick::Dataset::from_list("gone.txt").unwrap_err();
/// assert_eq!(error.to_string(), "gone.txt: no such file");
/// assert_eq!(error.file(), Some("gone.txt".as_ref()));
/// assert!(error.is_config() && error.source().is_some_and(|source| source.is::<std::io::Error>()));
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: Kind,
    cause: String,
    /// Innermost first, as they are gathered.
    places: Vec<Place>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    BadSample,
    Config,
    System,
}

impl Error {
    fn new(kind: Kind, cause: impl Display) -> Self {
        Self(Box::new(Details {
            kind,
            cause: cause.to_string(),
            places: Vec::new(),
            source: None,
        }))
    }

    /// A fault of one input. Other inputs may still work.
    pub fn bad_sample(cause: impl Display) -> Self {
        Self::new(Kind::BadSample, cause)
    }

    /// A fault of a config, a list or an argument. No input can work until it is mended.
    pub fn config(cause: impl Display) -> Self {
        Self::new(Kind::Config, cause)
    }

    /// A fault of the machine: memory, open files, storage or a device. It says nothing about the input.
    pub fn system(cause: impl Display) -> Self {
        Self::new(Kind::System, cause)
    }

    /// Whether one input is at fault, so that skipping it may help.
    pub fn is_bad_sample(&self) -> bool {
        self.0.kind == Kind::BadSample
    }

    /// Whether a config, a list or an argument is at fault.
    pub fn is_config(&self) -> bool {
        self.0.kind == Kind::Config
    }

    /// Whether the machine is at fault, so that the work must stop and no input may be blamed.
    pub fn is_system(&self) -> bool {
        self.0.kind == Kind::System
    }

    /// Keeps the error of a lower level, for [`source`](std::error::Error::source).
    #[must_use]
    pub fn caused_by(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    /// For a file that every sample depends on, such as a list. The machine's faults stay its own.
    pub(crate) fn into_config(mut self) -> Self {
        if self.is_bad_sample() {
            self.0.kind = Kind::Config;
        }
        self
    }

    /// Puts the place where the error happened in front of its message.
    #[must_use]
    pub fn at(mut self, place: impl Into<Place>) -> Self {
        self.0.places.push(place.into());
        self
    }

    /// Like [`at`](Self::at), for a line of a file, from 1.
    #[must_use]
    pub fn at_line(self, file: &Path, line: usize) -> Self {
        self.at(Place::line(file, line))
    }

    /// What is wrong, without the places.
    pub fn reason(&self) -> &str {
        &self.0.cause
    }

    /// The places, outermost first: a list's line, then its video, then a step.
    pub fn places(&self) -> impl DoubleEndedIterator<Item = &Place> {
        self.0.places.iter().rev()
    }

    /// The innermost file that it names, which is the one at fault.
    pub fn file(&self) -> Option<&Path> {
        self.places().rev().find_map(|place| match place {
            Place::File(file) | Place::Line { file, .. } => Some(file.as_path()),
            _ => None,
        })
    }

    /// The innermost line that it names, from 1, with its file: for a bad sample, the list's.
    pub fn line(&self) -> Option<(&Path, usize)> {
        self.places().rev().find_map(|place| match place {
            Place::Line { file, line } => Some((file.as_path(), *line)),
            _ => None,
        })
    }

    /// The step that failed: its number from 1, and its name.
    pub fn step(&self) -> Option<(usize, &str)> {
        self.places().find_map(|place| match place {
            Place::Step { number, name } => Some((*number, name.as_str())),
            _ => None,
        })
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for place in self.places() {
            write!(f, "{place}: ")?;
        }
        f.write_str(self.reason())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &self.0.source {
            Some(source) => Some(source.as_ref()),
            None => None,
        }
    }
}

// `fn main() -> Result<()>` and `unwrap` print this form, so it is the message too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Self {
        match error {
            candle_core::Error::WithBacktrace { inner, .. } => Self::from(*inner),
            candle_core::Error::Io(error) => error.downcast().unwrap_or_else(Self::system),
            error => Self::system(error),
        }
    }
}

impl From<Error> for candle_core::Error {
    fn from(error: Error) -> Self {
        // Of candle's variants only this one prints an error unchanged and can give it back, with its kind.
        Self::Io(std::io::Error::other(error))
    }
}

/// Returns an error of the named kind, with a formatted message.
macro_rules! bail {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::Error::$kind(format_args!($($message)+)))
    };
}

/// Like `bail!`, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::bail!($kind, $($message)+);
        }
    };
}

pub(crate) use {bail, ensure};

/// The end of a message about an unknown name: the closest choice, or else all of them.
pub(crate) fn suggest<'a>(unknown: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let choices: Vec<&str> = choices.into_iter().collect();
    let likeness =
        |choice: &str| strsim::jaro_winkler(&unknown.to_lowercase(), &choice.to_lowercase());
    match choices
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    {
        Some(best) if likeness(best) > 0.8 => format!("did you mean `{best}`?"),
        Some(_) if choices.len() > 20 => {
            format!(
                "the {} choices begin with {}",
                choices.len(),
                choices[..8].join(", ")
            )
        }
        Some(_) => format!("the choices are {}", choices.join(", ")),
        None => "there are none to choose from".to_owned(),
    }
}
