//! One error type that gathers the file, sample and step as it rises.

use std::fmt::{self, Display};

/// The result of anything in clipwick that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, printed as its places, outermost first, and then its cause:
/// `train.txt line 212: clips/abc.mp4: no video stream`.
#[derive(Clone, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: Kind,
    message: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    BadSample,
    Config,
    System,
}

impl Error {
    fn new(kind: Kind, cause: impl Display) -> Self {
        Self(Box::new(Details { kind, message: cause.to_string() }))
    }

    /// A fault of one input. Other inputs may still work.
    pub fn bad_sample(cause: impl Display) -> Self {
        Self::new(Kind::BadSample, cause)
    }

    /// A fault of a config, a list or an argument. No input can work until it is mended.
    pub fn config(cause: impl Display) -> Self {
        Self::new(Kind::Config, cause)
    }

    /// A fault of the machine: memory, a device, or a file being written.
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

    /// Puts the place where the error happened in front of its message.
    #[must_use]
    pub fn at(mut self, place: impl Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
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
            candle_core::Error::WithBacktrace { inner, .. } => Self::system(inner),
            error => Self::system(error),
        }
    }
}

impl From<Error> for candle_core::Error {
    fn from(error: Error) -> Self {
        Self::wrap(error)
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
    let likeness = |choice: &str| strsim::jaro_winkler(&unknown.to_lowercase(), &choice.to_lowercase());
    match choices.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(best) if likeness(best) > 0.8 => format!("did you mean `{best}`?"),
        Some(_) if choices.len() > 20 => {
            format!("the {} choices begin with {}", choices.len(), choices[..8].join(", "))
        }
        Some(_) => format!("the choices are {}", choices.join(", ")),
        None => "there are none to choose from".to_owned(),
    }
}
