//! Printing. File names and labels are users' text, so nothing in them may steer the terminal.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use clipwick::{Error, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Control characters, and those that reorder the text around them.
fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

fn spell_out(text: impl Display, spelling: fn(char) -> String) -> String {
    text.to_string()
        .chars()
        .map(|c| {
            if steers(c) {
                spelling(c)
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// The text on one line, with its control characters spelt out.
pub fn plain(text: impl Display) -> String {
    spell_out(text, |c| c.escape_default().to_string())
}

/// Prints JSON on one line. serde_json itself escapes only the first 32 control characters.
pub fn print_json(value: &serde_json::Value) -> Result<()> {
    print(spell_out(value, |c| format!("\\u{:04x}", u32::from(c))))
}

/// Prints to standard output. If nobody reads it any more, the command still writes its files and
/// gives its status.
pub fn print(text: impl Display) -> Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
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
    ProgressBar::new(total as u64)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}
