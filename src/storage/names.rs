//! What is at a path. A fault of the file is just a "no", since whoever reads the file will report it. A
//! fault of the machine is an error, since the answer is not known.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Error, Result};

/// What a path names, with links followed. A pipe or a device is neither a file nor a folder.
pub(crate) struct Entry {
    pub is_file: bool,
    pub is_folder: bool,
    pub len: u64,
    #[cfg_attr(not(all(feature = "video", feature = "image")), allow(dead_code))]
    pub modified: Option<SystemTime>,
}

pub(crate) fn if_present(path: &Path) -> Result<Option<Entry>> {
    let found = if_readable(path.metadata().map_err(|error| unreadable(error).at(path)))?;
    Ok(found.map(|found| Entry {
        is_file: found.is_file(),
        is_folder: found.is_dir(),
        len: found.len(),
        modified: found.modified().ok(),
    }))
}

pub(crate) fn exists(path: &Path) -> Result<bool> {
    Ok(if_present(path)?.is_some())
}

pub(crate) fn is_file(path: &Path) -> Result<bool> {
    Ok(if_present(path)?.is_some_and(|entry| entry.is_file))
}

pub(crate) fn is_folder(path: &Path) -> Result<bool> {
    Ok(if_present(path)?.is_some_and(|entry| entry.is_folder))
}

/// The paths in a folder, in no order.
pub(crate) fn list_folder(folder: &Path) -> Result<impl Iterator<Item = Result<PathBuf>> + use<>> {
    let entries = folder.read_dir().map_err(unreadable)?;
    Ok(entries.map(|entry| Ok(entry.map_err(unreadable)?.path())))
}

/// The absolute path with every link and `..` resolved, if it names anything.
pub(crate) fn real_path(path: &Path) -> Result<Option<PathBuf>> {
    if_readable(
        path.canonicalize()
            .map_err(|error| unreadable(error).at(path)),
    )
}

/// What was found, or `None` if the file was at fault.
pub(crate) fn if_readable<T>(found: Result<T>) -> Result<Option<T>> {
    match found {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is_system() => Err(error),
        Err(_) => Ok(None),
    }
}

/// Blames the file only for what is its own fault. Anything else, such as an I/O error or too many open
/// files, would strike a good file too.
pub(crate) fn unreadable(error: io::Error) -> Error {
    use io::ErrorKind::*;
    let message = format!("cannot read the file: {error}");
    let blamed = match error.kind() {
        NotFound => Error::bad_sample("no such file"),
        NotADirectory | IsADirectory | PermissionDenied | InvalidFilename | InvalidInput
        | InvalidData | UnexpectedEof => Error::bad_sample(message),
        _ if error.raw_os_error() == Some(libc::ELOOP) => Error::bad_sample(message),
        _ => Error::system(message),
    };
    blamed.caused_by(error)
}
