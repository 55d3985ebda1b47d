use std::path::Path;

use crate::error::{Error, Result};
use crate::storage::Origin;

/// A text file of at most `limit` bytes: UTF-8, or what its byte-order mark says, with `\n` line ends.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String> {
    let read = || {
        let bytes = Origin::from(path).read(limit)?;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n")
        } else {
            text.into_owned()
        };
        match text
            .lines()
            .position(|line| (is_malformed && line.contains('\u{FFFD}')) || line.contains('\0'))
        {
            Some(line) => Err(Error::config(format_args!(
                "line {} is not UTF-8 text; save the file as UTF-8",
                line + 1
            ))),
            None => Ok(text),
        }
    };
    read().map_err(|error| error.into_config().at(path.display()))
}
