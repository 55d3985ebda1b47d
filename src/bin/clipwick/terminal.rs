//! Printing. File names and labels are users' text, so nothing in them may steer the terminal.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use clipwick::{Error, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The text on one line, with its control characters spelt out.
pub fn plain(text: impl Display) -> String {
    text.to_string()
        .chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// Prints to standard output. A closed pipe ends the command quietly.
pub fn print(text: impl Display) -> Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => std::process::exit(0),
        outcome => outcome.map_err(|error| Error::system(format_args!("cannot print: {error}"))),
    }
}

pub fn report(level: &str, message: impl Display) {
    _ = writeln!(std::io::stderr(), "{level}: {}", plain(message));
}

/// A bar on standard error, if that is a terminal.
pub fn progress(total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(total as u64).with_style(style).with_finish(ProgressFinish::AndClear)
}
