//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::{Error, Result};

pub(crate) const TEMPORARY_PREFIX: &str = ".clipwick-";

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
        // Only the kind, since the temporary name means nothing to the user.
        let (file, path) = create().map_err(|error| unwritable(error.kind().into()))?;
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

/// Removes the temporary files of writes in progress. Call it from a Ctrl-C handler, just before
/// exiting: from then on, no write ever returns.
pub fn remove_unfinished_files() {
    let paths = unfinished();
    paths.iter().for_each(|path| _ = std::fs::remove_file(path));
    std::mem::forget(paths);
}

/// Writes a file that appears whole or not at all. A device or a pipe, such as `/dev/stdout`, is written directly.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    let fill = |file: &File| {
        let mut writer = BufWriter::with_capacity(1 << 20, file);
        write(&mut writer).and_then(|()| writer.flush().map_err(unwritable))
    };
    let attempt = || {
        if path.metadata().is_ok_and(|own| !own.is_file()) {
            return fill(&File::options().write(true).open(path).map_err(unwritable)?);
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(TEMPORARY_PREFIX);
        // Temporary files are private by default. Leave it to the umask, as for any other file.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        // Renaming onto a link would replace the link.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (file, _unfinished) = Unfinished::create(|| {
            let file = builder.tempfile_in(path.parent().unwrap_or(Path::new("")))?;
            let path = file.path().to_owned();
            Ok((file, path))
        })?;
        fill(file.as_file())?;
        file.persist(path).map(drop).map_err(|failure| unwritable(failure.error))
    };
    attempt().map_err(|error| error.at(path.display()))
}

pub(crate) fn unwritable(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound => Error::system("cannot write the file: its folder does not exist"),
        _ => Error::system(format_args!("cannot write the file: {error}")),
    }
}
