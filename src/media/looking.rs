//! Looking at a path before reading it. A fault of the file is just a "no", since whoever reads the
//! file will report it. A fault of the machine is an error, since the answer is not known.

use std::path::Path;

use super::if_present;
use crate::error::Result;

/// What was found, or `None` if the file was at fault.
pub(crate) fn if_readable<T>(found: Result<T>) -> Result<Option<T>> {
    match found {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is_system() => Err(error),
        Err(_) => Ok(None),
    }
}

pub(super) fn is_file(path: &Path) -> Result<bool> {
    Ok(if_present(path)?.is_some_and(|metadata| metadata.is_file()))
}

pub(super) fn is_folder(path: &Path) -> Result<bool> {
    Ok(if_present(path)?.is_some_and(|metadata| metadata.is_dir()))
}
