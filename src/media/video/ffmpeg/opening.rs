//! Opening a container so that it can open nothing else, and choosing its video stream.

use std::ffi::{c_char, c_int};
use std::ptr::{null, null_mut};

use ffmpeg_next::format::context::{Input, StreamIo};
use ffmpeg_next::format::stream::Disposition;
use ffmpeg_next::{Stream, ffi, media};

use super::faults::{minding_memory, out_of_memory, status};
use crate::error::{Error, Result, bail, ensure};
use crate::geometry::Size;

/// Formats whose content names other files or hosts.
const PLAYLISTS: [&str; 6] = ["concat", "dash", "hls", "imf", "sdp", "vobsub"];

pub(super) fn open_input(mut io: StreamIo) -> Result<Input> {
    extern "C" fn refuse(
        _: *mut ffi::AVFormatContext,
        _: *mut *mut ffi::AVIOContext,
        _: *const c_char,
        _: c_int,
        _: *mut *mut ffi::AVDictionary,
    ) -> c_int {
        ffi::AVERROR(libc::EPERM)
    }
    // SAFETY: `io` outlives the context, which ends up owning it. A failed `avformat_open_input`
    // frees the context and leaves custom I/O alone. The whitelist is the context's to free.
    unsafe {
        // FFmpeg never sees the file's name, so only the content decides the format.
        let mut format = null();
        let probed = minding_memory(|| {
            status(ffi::av_probe_input_buffer2(
                io.as_mut_ptr(),
                &mut format,
                c"".as_ptr(),
                null_mut(),
                0,
                0,
            ))
        })?;
        ensure!(
            probed.is_ok(),
            bad_sample,
            "this is not a video in any format that FFmpeg knows"
        );
        let name = super::text((*format).name);
        ensure!(
            !PLAYLISTS.contains(&&*name),
            bad_sample,
            "this is a playlist ({name}), and what it names is never opened"
        );

        let mut context = ffi::avformat_alloc_context();
        if context.is_null() {
            return Err(out_of_memory());
        }
        (*context).pb = io.as_mut_ptr();
        (*context).flags |= ffi::AVFMT_FLAG_CUSTOM_IO;
        (*context).io_open = Some(refuse);
        (*context).protocol_whitelist = ffi::av_strdup(c"none".as_ptr());
        let opened = minding_memory(|| {
            status(ffi::avformat_open_input(
                &mut context,
                c"".as_ptr(),
                format,
                null_mut(),
            ))?;
            Ok(Input::wrap_with_custom_io(context, io))
        })?;
        match opened {
            Ok(input) => Ok(input),
            _ if name.starts_with("mov") => {
                bail!(
                    bad_sample,
                    "the MP4 index (its moov box) is missing or damaged, as in an unfinished download"
                )
            }
            Err(error) => bail!(
                bad_sample,
                "the {name} header is damaged or cut short: {error}"
            ),
        }
    }
}

/// Reads and decodes the first packets, to learn what the header leaves out.
pub(super) fn find_stream_info(input: &mut Input) -> Result<()> {
    let found = minding_memory(|| {
        // SAFETY: the context is open.
        status(unsafe { ffi::avformat_find_stream_info(input.as_mut_ptr(), null_mut()) })
    });
    // If it fails, the streams that it did find are judged as they are.
    found.map(drop)
}

pub(super) fn short_name(input: &Input) -> &'static str {
    // SAFETY: an open context has a format, whose name is a static string.
    let names = unsafe { std::ffi::CStr::from_ptr((*(*input.as_ptr()).iformat).name) };
    names
        .to_str()
        .unwrap_or_default()
        .split(',')
        .next()
        .unwrap_or_default()
}

pub(super) fn stored_size(stream: &Stream) -> Size {
    // SAFETY: a stream always has parameters.
    let parameters = unsafe { &*(*stream.as_ptr()).codecpar };
    Size::new(
        parameters.height.max(0) as usize,
        parameters.width.max(0) as usize,
    )
}

/// The stream that the `ffmpeg` tool would pick: the largest, with a bonus for the default one.
pub(super) fn main_stream(input: &Input) -> Result<Stream<'_>> {
    let is = |stream: &Stream, medium| stream.parameters().medium() == medium;
    let best = input
        .streams()
        .filter(|stream| {
            is(stream, media::Type::Video)
                && !stream.disposition().contains(Disposition::ATTACHED_PIC)
        })
        .min_by_key(|stream| {
            let bonus = if stream.disposition().contains(Disposition::DEFAULT) {
                5_000_000
            } else {
                0
            };
            std::cmp::Reverse(stored_size(stream).area() + bonus)
        });
    best.ok_or_else(|| {
        match input
            .streams()
            .filter(|stream| is(stream, media::Type::Audio))
            .count()
        {
            0 => Error::bad_sample("no video stream"),
            1 => Error::bad_sample("no video stream (the file holds one audio stream)"),
            count => Error::bad_sample(format_args!(
                "no video stream (the file holds {count} audio streams)"
            )),
        }
    })
}
