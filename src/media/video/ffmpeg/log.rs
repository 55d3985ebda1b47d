//! FFmpeg's log, which is silenced for the whole process.
//!
//! A demuxer that meets damage skips to the next packet that it can read, and says so only in the
//! log. The pictures after the gap would then decode against the wrong references without an error.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};

use ffmpeg_next::ffi;

thread_local! {
    /// The demuxer that this thread is calling, and the places in its file that it has complained of.
    static WATCHED: RefCell<Option<(*mut ffi::AVFormatContext, Vec<i64>)>> = const { RefCell::new(None) };
}

/// The type of the last argument is each platform's own `va_list`.
unsafe extern "C" fn listen<Arguments>(
    source: *mut c_void,
    level: c_int,
    _: *const std::ffi::c_char,
    _: Arguments,
) {
    // Bits above the first byte only choose a colour.
    if level >= 0 && level & 0xFF > ffi::AV_LOG_ERROR {
        return;
    }
    _ = WATCHED.try_with(|watched| {
        if let Some((context, places)) = &mut *watched.borrow_mut()
            && context.cast() == source
        {
            // SAFETY: `watching` vouches for the context. A seek by nothing only tells the position.
            places.push(unsafe { ffi::avio_seek((**context).pb, 0, libc::SEEK_CUR) });
        }
    });
}

pub(super) fn silence() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: the listener may be called from any thread.
    ONCE.call_once(|| unsafe { ffi::av_log_set_callback(Some(listen)) });
}

/// Calls `read`, and adds to `complaints` each place in the file at which the demuxer logged an error.
///
/// # Safety
/// `context` is open for as long as the call lasts.
pub(super) unsafe fn watching<R>(
    context: *mut ffi::AVFormatContext,
    complaints: &mut Vec<i64>,
    read: impl FnOnce() -> R,
) -> R {
    WATCHED.set(Some((context, std::mem::take(complaints))));
    let outcome = read();
    *complaints = WATCHED.take().map_or_else(Vec::new, |watched| watched.1);
    outcome
}
