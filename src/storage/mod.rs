//! Where bytes come from, and how files are written.
//!
//! Readers know an [`Origin`], which opens to a [`ByteSource`], and ask `names` what is at a path. None goes
//! to the file system itself, so another kind of storage is an addition here alone.

mod atomic;
mod local;
mod names;
mod open_file;
mod origin;
mod output;
mod source;

pub(crate) use atomic::unwritable;
#[cfg(all(feature = "video", feature = "image"))]
pub(crate) use atomic::{Unfinished, temporary_file};
pub use atomic::{remove_unfinished_files, write_atomically};
pub(crate) use names::{
    exists, if_present, if_readable, is_file, is_folder, list_folder, real_path, unreadable,
};
pub(crate) use open_file::OpenFile;
pub use origin::Origin;
pub use output::check_output;
pub use source::{ByteSource, Identity};
