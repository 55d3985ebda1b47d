//! x264 into an MP4, with the sound of another file copied beside it.

use std::collections::HashMap;
use std::fs::File;

use ffmpeg_next::codec::{self, Context};
use ffmpeg_next::format::context::{Output, StreamIo};
use ffmpeg_next::{self as ffmpeg, Dictionary, Packet, Rational, Rescale, encoder, ffi, format};

use super::faults::{minding_memory, out_of_memory};
use super::log::CODEC_LEVEL_OFFSET;
use super::{Canvas, Demuxer, PixelFormat, TimeBase};
use crate::error::{Error, Result, ensure};
use crate::geometry::Size;

pub struct EncoderSettings<'a> {
    pub size: Size,
    pub format: PixelFormat,
    pub time_base: TimeBase,
    pub rate: f64,
    pub pixel_aspect: Option<f64>,
    /// Options of FFmpeg's libx264 encoder, by name.
    pub options: Vec<(&'a str, &'a str)>,
    pub comment: &'a str,
    pub description: &'a str,
}

/// A sound track to copy, and its time at the first frame, in microseconds.
pub struct Sound {
    pub demuxer: Demuxer,
    pub start: i64,
}

pub struct Encoder {
    encoder: encoder::video::Encoder,
    output: Output,
    time_base: Rational,
    /// How long each frame that x264 still holds is shown.
    durations: HashMap<i64, i64>,
    sound: Option<Sound>,
    /// How far the sound has been copied, in microseconds.
    sound_time: i64,
}

fn failed(error: ffmpeg::Error) -> Error {
    match error {
        ffmpeg::Error::Other { errno } if errno != libc::EINVAL => {
            crate::storage::unwritable(std::io::Error::from_raw_os_error(errno))
        }
        other => Error::bad_sample(format_args!("cannot encode the video: {other}")),
    }
}

impl Encoder {
    pub fn new(file: File, settings: &EncoderSettings, sound: Option<Sound>) -> Result<Self> {
        let name = if settings.format == PixelFormat::Rgb {
            "libx264rgb"
        } else {
            "libx264"
        };
        let missing = || {
            Error::system(format_args!(
                "this FFmpeg has no {name} encoder, which packing needs; install a build that has it"
            ))
        };
        let x264 = encoder::find_by_name(name).ok_or_else(missing)?;
        let mut video = Context::new_with_codec(x264)
            .encoder()
            .video()
            .map_err(failed)?;
        video.set_width(settings.size.width as u32);
        video.set_height(settings.size.height as u32);
        video.set_format(settings.format.into());
        video.set_time_base(settings.time_base.0);
        video.set_frame_rate(Some(Rational::from(settings.rate)));
        video.set_flags(codec::Flags::GLOBAL_HEADER);
        if let Some(aspect) = settings.pixel_aspect {
            video.set_aspect_ratio(Rational::from(aspect));
        }
        // SAFETY: the context is ours, and this field is the caller's to set.
        unsafe { (*video.as_mut_ptr()).log_level_offset = CODEC_LEVEL_OFFSET };
        let options = Dictionary::from_iter(settings.options.iter().copied());
        let encoder = minding_memory(|| video.open_as_with(x264, options))?.map_err(failed)?;

        let mut output = format::output_to_stream(
            StreamIo::from_write_seek(file).map_err(failed)?,
            None,
            Some("mp4"),
        )
        .map_err(failed)?;
        let mut stream = output.add_stream(x264).map_err(failed)?;
        stream.set_parameters(&encoder);
        stream.set_time_base(settings.time_base.0);
        if let Some(sound) = &sound {
            let source = sound.demuxer.parameters();
            // SAFETY: the format, the new stream and both sets of parameters are live.
            unsafe {
                let fits = ffi::avformat_query_codec(
                    output.format().as_ptr(),
                    source.codec_id,
                    ffi::FF_COMPLIANCE_NORMAL,
                ) == 1;
                ensure!(
                    fits,
                    bad_sample,
                    "an MP4 cannot hold its {} sound; pack without sound",
                    sound.demuxer.codec_name()
                );
                let stream = ffi::avformat_new_stream(output.as_mut_ptr(), std::ptr::null());
                if stream.is_null() || ffi::avcodec_parameters_copy((*stream).codecpar, source) < 0
                {
                    return Err(out_of_memory());
                }
                // Each container has its own tags for codecs.
                (*(*stream).codecpar).codec_tag = 0;
            }
        }
        output.set_metadata(Dictionary::from_iter([
            ("comment", settings.comment),
            ("description", settings.description),
        ]));
        output
            .write_header_with(Dictionary::from_iter([("strict", "experimental")]))
            .map_err(failed)?;
        Ok(Self {
            encoder,
            output,
            time_base: settings.time_base.0,
            durations: HashMap::new(),
            sound,
            sound_time: i64::MIN,
        })
    }

    /// `time` and `duration` are in the time base.
    pub fn push(&mut self, Canvas(mut frame): Canvas, time: i64, duration: i64) -> Result<()> {
        frame.set_pts(Some(time));
        self.durations.insert(time, duration);
        minding_memory(|| self.encoder.send_frame(&frame))?.map_err(failed)?;
        self.write_packets()
    }

    pub fn finish(mut self) -> Result<()> {
        minding_memory(|| self.encoder.send_eof())?.map_err(failed)?;
        self.write_packets()?;
        self.copy_sound(i64::MAX)?;
        self.output.write_trailer().map_err(failed)
    }

    fn write_packets(&mut self) -> Result<()> {
        loop {
            let mut packet = Packet::empty();
            match minding_memory(|| self.encoder.receive_packet(&mut packet))? {
                Err(
                    ffmpeg::Error::Eof
                    | ffmpeg::Error::Other {
                        errno: libc::EAGAIN,
                    },
                ) => return Ok(()),
                received => received.map_err(failed)?,
            }
            let time = packet.pts().unwrap_or(0);
            // Without its duration, the last frame falls outside the edit list and is lost.
            packet.set_duration(self.durations.remove(&time).unwrap_or(1));
            self.write(packet, 0, self.time_base)?;
            self.copy_sound(time.rescale(self.time_base, ffi::AV_TIME_BASE_Q))?;
        }
    }

    fn copy_sound(&mut self, until: i64) -> Result<()> {
        while let Some(sound) = self.sound.as_mut().filter(|_| self.sound_time < until) {
            let Some(super::Packet(mut packet)) = sound.demuxer.next()? else {
                self.sound = None;
                break;
            };
            let unit = sound.demuxer.time_base().0;
            let time = packet
                .pts()
                .or(packet.dts())
                .map(|time| time - sound.start.rescale(ffi::AV_TIME_BASE_Q, unit));
            packet.set_pts(time);
            packet.set_dts(time);
            self.sound_time = time.map_or(self.sound_time, |time| {
                time.rescale(unit, ffi::AV_TIME_BASE_Q)
            });
            self.write(packet, 1, unit)?;
        }
        Ok(())
    }

    fn write(&mut self, mut packet: Packet, stream: usize, unit: Rational) -> Result<()> {
        packet.set_stream(stream);
        packet.rescale_ts(
            unit,
            self.output
                .stream(stream)
                .map_or(unit, |own| own.time_base()),
        );
        packet.write_interleaved(&mut self.output).map_err(failed)
    }
}
