//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes a temporary file, for [`remove_unfinished_files`], and removes it when dropped.
pub(crate) struct Unfinished(PathBuf);

impl Unfinished {
    /// `create` makes the file and gives its path. No file is made once the others have been removed.
    pub fn create<F>(create: impl FnOnce() -> io::Result<(F, PathBuf)>) -> Result<(F, Self)> {
        let mut paths = unfinished();
        let (file, path) = create().map_err(unwritable)?;
        paths.push(path.clone());
        Ok((file, Self(path)))
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.0);
        unfinished().retain(|path| *path != self.0);
    }
}

/// Removes the temporary files of writes in progress. Call it from a handler of Ctrl-C or SIGTERM, just before
/// exiting: from then on, no write ever returns.
pub fn remove_unfinished_files() {
    let paths = unfinished();
    for path in paths.iter() {
        _ = std::fs::remove_file(path);
    }
    std::mem::forget(paths);
}

/// A new file in the folder, to be renamed once it is whole.
pub(crate) fn temporary_file(folder: &Path, prefix: &str) -> Result<(NamedTempFile, Unfinished)> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(prefix).suffix(".part");
    // Temporary files are private by default. Leave it to the umask, as for any other file.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    Unfinished::create(|| {
        // The temporary name in tempfile's message means nothing to the user.
        let without_name = |error: io::Error| {
            io::Error::new(
                error.kind(),
                error
                    .to_string()
                    .split(" at path")
                    .next()
                    .unwrap_or_default(),
            )
        };
        let file = builder.tempfile_in(folder).map_err(without_name)?;
        let path = file.path().to_owned();
        Ok((file, path))
    })
}

/// Writes a file that appears whole or not at all. A device or a pipe, such as `/dev/stdout`, is written directly.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
) -> Result<()> {
    let fill = |file: &File| {
        let mut writer = BufWriter::with_capacity(1 << 20, file);
        write(&mut writer).and_then(|()| writer.flush().map_err(unwritable))
    };
    let attempt = || {
        if path.metadata().is_ok_and(|own| !own.is_file()) {
            return fill(&File::options().write(true).open(path).map_err(unwritable)?);
        }
        // Renaming onto a link would replace the link.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (file, _unfinished) =
            temporary_file(path.parent().unwrap_or(Path::new("")), ".clipwick-")?;
        fill(file.as_file())?;
        file.persist(path)
            .map(drop)
            .map_err(|failure| unwritable(failure.error))
    };
    attempt().map_err(|error| error.at(path.display()))
}

pub(crate) fn unwritable(error: io::Error) -> Error {
    let described = match error.kind() {
        io::ErrorKind::NotFound => {
            Error::system("cannot write the file: its folder does not exist")
        }
        _ => Error::system(format_args!("cannot write the file: {error}")),
    };
    described.caused_by(error)
}
