//! Telling the machine's faults from a file's.
//!
//! FFmpeg's error codes cannot do that. Demuxers take a failed read for the end of the file, decoders
//! report a failed allocation as invalid data or not at all, and both say "out of memory" of a size in a
//! damaged header that they never tried to allocate. So reads and allocations are watched directly.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, OnceLock};

use ffmpeg_next as ffmpeg;
use ffmpeg_next::format::context::StreamIo;

use crate::error::{Error, Result};
use crate::storage::OpenFile;

/// A process that cannot allocate this much is out of memory.
const HEADROOM_BYTES: usize = 64 << 20;

/// The first failure of a file that FFmpeg reads.
#[derive(Clone, Default)]
pub(super) struct ReadFault(Arc<OnceLock<Error>>);

impl ReadFault {
    /// The file as FFmpeg reads it.
    pub fn watch(&self, file: OpenFile) -> Result<StreamIo> {
        StreamIo::from_read_seek(WatchedFile {
            file,
            fault: self.clone(),
        })
        .map_err(|_| out_of_memory())
    }

    pub fn check(&self) -> Result<()> {
        self.0.get().cloned().map_or(Ok(()), Err)
    }

    fn note(&self, error: io::Error) -> io::Error {
        let kind = error.kind();
        // An interrupted call is tried again, and an invalid offset comes from the file's own content.
        if !matches!(
            kind,
            io::ErrorKind::Interrupted | io::ErrorKind::InvalidInput
        ) {
            self.0.get_or_init(|| {
                Error::system(format_args!("cannot read the file: {error}")).caused_by(error)
            });
        }
        kind.into()
    }
}

struct WatchedFile {
    file: OpenFile,
    fault: ReadFault,
}

impl Read for WatchedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file
            .read(buffer)
            .map_err(|error| self.fault.note(error))
    }
}

impl Seek for WatchedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to).map_err(|error| self.fault.note(error))
    }
}

/// Calls FFmpeg. The outer error says that memory ran out, and the inner one is any other failure.
pub(super) fn minding_memory<T>(
    call: impl FnOnce() -> Result<T, ffmpeg::Error>,
) -> Result<Result<T, ffmpeg::Error>> {
    errno::set_errno(errno::Errno(0));
    let outcome = call();
    let was_refused = errno::errno().0 == libc::ENOMEM;
    let has_failed = match outcome {
        Ok(_)
        | Err(
            ffmpeg::Error::Eof
            | ffmpeg::Error::Other {
                errno: libc::EAGAIN,
            },
        ) => false,
        Err(_) => true,
    };
    // An allocator may succeed after a refusal, and a decoder's own threads have an `errno` each.
    let ran_out = (was_refused && has_failed) || ((was_refused || has_failed) && !has_headroom());
    if ran_out {
        Err(out_of_memory())
    } else {
        Ok(outcome)
    }
}

fn has_headroom() -> bool {
    let mut room = Vec::<u8>::new();
    let is_granted = room.try_reserve_exact(HEADROOM_BYTES).is_ok();
    std::hint::black_box(&room);
    is_granted
}

pub(super) fn out_of_memory() -> Error {
    Error::system("out of memory").caused_by(io::Error::from_raw_os_error(libc::ENOMEM))
}

/// What one of FFmpeg's C functions returned.
pub(super) fn status(code: std::ffi::c_int) -> Result<(), ffmpeg::Error> {
    if code < 0 { Err(code.into()) } else { Ok(()) }
}

/// Whether something failed for the file's fault. The machine's faults remain errors.
pub fn is_damage<T>(outcome: Result<T>) -> Result<bool> {
    match outcome {
        Err(error) if error.is_system() => Err(error),
        outcome => Ok(outcome.is_err()),
    }
}
