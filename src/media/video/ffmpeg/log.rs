//! FFmpeg's log, which is one for the whole process and so belongs to the program.

use std::ffi::{CStr, c_char, c_int, c_void};

use ffmpeg_next::ffi;
use tracing::Level;

/// Added to the level of all that clipwick's own codecs say, which turns an error into a verbose message.
/// A decoder complains after any seek, and real damage is returned as an error.
pub(super) const CODEC_LEVEL_OFFSET: c_int = ffi::AV_LOG_VERBOSE - ffi::AV_LOG_ERROR;

/// Sends FFmpeg's messages to [`tracing`], with the target `ffmpeg`, instead of standard error.
///
/// FFmpeg has one log for the whole process, so this replaces any callback that the program has set.
/// clipwick never calls it by itself, and no result depends on it.
pub fn forward_ffmpeg_log() {
    // SAFETY: the callback may be called from any thread.
    unsafe { ffi::av_log_set_callback(Some(forward)) };
}

/// `Arguments` is each platform's own `va_list`, which has no one name in the bindings.
unsafe extern "C" fn forward<Arguments>(
    source: *mut c_void,
    level: c_int,
    format: *const c_char,
    arguments: Arguments,
) {
    let text = || {
        let mut line = [0u8; 1024];
        let mut with_prefix = 1;
        // SAFETY: the arguments are passed on once, as the type that FFmpeg gave. The line is cut to fit.
        unsafe {
            let arguments = std::mem::transmute_copy(&arguments);
            let room = line.len() as c_int;
            let start = line.as_mut_ptr().cast();
            ffi::av_log_format_line2(
                source,
                level,
                format,
                arguments,
                start,
                room,
                &mut with_prefix,
            );
        }
        CStr::from_bytes_until_nul(&line)
            .unwrap_or_default()
            .to_string_lossy()
            .trim_end()
            .to_owned()
    };
    // Bits above the first byte only choose a colour.
    match level.max(0) & 0xFF {
        ..=ffi::AV_LOG_WARNING => tracing::event!(target: "ffmpeg", Level::WARN, "{}", text()),
        ffi::AV_LOG_DEBUG.. => tracing::event!(target: "ffmpeg", Level::TRACE, "{}", text()),
        _ => tracing::event!(target: "ffmpeg", Level::DEBUG, "{}", text()),
    }
}
