use std::collections::VecDeque;
use std::ffi::c_int;
use std::sync::Arc;

use ffmpeg_next::codec::{Context, Id};
use ffmpeg_next::packet::Mut;
use ffmpeg_next::{self as ffmpeg, Discard, decoder, ffi};

use super::faults::{minding_memory, out_of_memory};
use super::log::CODEC_LEVEL_OFFSET;
use super::time_base::positive;
use super::{Demuxer, Frame, Packet};
use crate::error::{Error, Result};
use crate::geometry::Size;
use crate::limits::MAX_PIXELS;

/// Whether the decoder may leave a packet's picture out.
#[derive(Clone, Copy, PartialEq)]
pub enum Skip {
    Never,
    UnlessReferenced,
}

/// A decoder that takes out every frame as soon as it is ready, so sending never has to wait.
pub struct Decoder {
    opened: decoder::Opened,
    /// The setup that the decoder last saw, unless the stream has replaced it in band.
    extradata: Option<Arc<[u8]>>,
    frames: VecDeque<Frame>,
}

impl Decoder {
    pub fn open(demuxer: &Demuxer, threads: usize) -> Result<Self> {
        let id = demuxer.codec_id();
        let codec = decoder::find(id).ok_or_else(|| {
            Error::bad_sample(format_args!(
                "this FFmpeg has no decoder for the codec `{}`",
                id.name()
            ))
        })?;
        let mut context = Context::new_with_codec(codec);
        // SAFETY: the context is ours and not yet open. These fields are the caller's to set.
        unsafe {
            let raw = context.as_mut_ptr();
            let copied = !raw.is_null()
                && ffi::avcodec_parameters_to_context(raw, demuxer.parameters()) >= 0;
            if !copied {
                return Err(out_of_memory());
            }
            (*raw).thread_count = threads.clamp(1, 64) as c_int;
            (*raw).log_level_offset = CODEC_LEVEL_OFFSET;
            (*raw).max_pixels = MAX_PIXELS as i64;
            // Cropping on the left is otherwise rounded to an aligned address.
            (*raw).flags |= ffi::AV_CODEC_FLAG_UNALIGNED as c_int;
            match id {
                // Take the reordering depth from the stream. Guessing it drops frames until it is right.
                Id::H264 => (*raw).strict_std_compliance = ffi::FF_COMPLIANCE_STRICT,
                // These hide damage without marking the frame, unless told to fail.
                Id::HEVC | Id::MJPEG => (*raw).err_recognition |= ffi::AV_EF_EXPLODE,
                // Its threads keep stale quantisers when the stream's header changes, as it may at a join.
                Id::MPEG4 => (*raw).thread_count = 1,
                _ => {}
            }
        }
        let opened = minding_memory(|| context.decoder().open_as(codec))?.map_err(|error| {
            let message = format!("cannot start the {} decoder: {error}", id.name());
            match error {
                // A thread could not be created.
                ffmpeg::Error::Other {
                    errno: errno @ (libc::EAGAIN | libc::ENOMEM),
                } => Error::system(message).caused_by(std::io::Error::from_raw_os_error(errno)),
                _ => Error::bad_sample(message),
            }
        })?;
        Ok(Self {
            opened,
            extradata: Some(demuxer.extradata.clone()),
            frames: VecDeque::new(),
        })
    }

    /// Decodes a packet. Its frame comes out of `receive` with the same `tag`, perhaps much later.
    pub fn send(&mut self, Packet(mut packet): Packet, tag: usize, skip: Skip) -> Result<()> {
        packet.set_pts(Some(tag as i64));
        packet.set_dts(None);
        self.opened.skip_frame(if skip == Skip::Never {
            Discard::Default
        } else {
            Discard::NonReference
        });
        self.feed(|decoder| decoder.send_packet(&packet))
    }

    /// Attaches `extradata` to the packet if the decoder holds another setup, as it may after a seek.
    pub fn refresh_setup(&mut self, packet: &mut Packet, extradata: &Arc<[u8]>) -> Result<()> {
        if extradata.is_empty()
            || self.extradata.replace(extradata.clone()).as_ref() == Some(extradata)
        {
            return Ok(());
        }
        let kind = ffi::AVPacketSideDataType::AV_PKT_DATA_NEW_EXTRADATA;
        // SAFETY: the packet is ours, and the new side data has room for all of the bytes.
        unsafe {
            let side = ffi::av_packet_new_side_data(packet.0.as_mut_ptr(), kind, extradata.len());
            if side.is_null() {
                return Err(out_of_memory());
            }
            side.copy_from_nonoverlapping(extradata.as_ptr(), extradata.len());
        }
        Ok(())
    }

    /// Gives every picture's frame, not only those that the decoder knows to be whole. Before
    /// FFmpeg 7, H.264 loses whole frames when it is drained soon after an open key frame.
    pub fn withhold_nothing(&mut self) {
        // SAFETY: the context is ours, and decoders read this flag afresh for each picture.
        unsafe { (*self.opened.as_mut_ptr()).flags |= ffi::AV_CODEC_FLAG_OUTPUT_CORRUPT as c_int };
    }

    /// Notes that packets may have overwritten the setup from the header.
    pub fn forget_setup(&mut self) {
        self.extradata = None;
    }

    /// Releases the frames that are waiting for later ones. Only `reset` may follow.
    pub fn drain(&mut self) -> Result<()> {
        self.feed(decoder::Opened::send_eof)
    }

    fn feed(
        &mut self,
        send: impl FnOnce(&mut decoder::Opened) -> Result<(), ffmpeg::Error>,
    ) -> Result<()> {
        let outcome = minding_memory(|| {
            let sent = send(&mut self.opened);
            sent.and(self.collect())
        })?;
        outcome.map_err(|error| Error::bad_sample(format_args!("the stream is damaged: {error}")))
    }

    fn collect(&mut self) -> Result<(), ffmpeg::Error> {
        // Good frames can follow an error. The bound is for a decoder that fails for ever.
        let mut errors = Vec::new();
        while errors.len() < 100 {
            let mut frame = ffmpeg::frame::Video::empty();
            // SAFETY: the pointer is only compared.
            if unsafe { frame.as_ptr() }.is_null() {
                return Err(ffmpeg::Error::Other {
                    errno: libc::ENOMEM,
                });
            }
            match self.opened.receive_frame(&mut frame) {
                Ok(()) => self.frames.push_back(Frame(frame)),
                Err(
                    ffmpeg::Error::Eof
                    | ffmpeg::Error::Other {
                        errno: libc::EAGAIN,
                    },
                ) => break,
                Err(error) => errors.push(error),
            }
        }
        errors.first().copied().map_or(Ok(()), Err)
    }

    pub fn receive(&mut self) -> Option<Frame> {
        self.frames.pop_front()
    }

    pub fn has_frame(&self) -> bool {
        !self.frames.is_empty()
    }

    /// Forgets all pictures, ready for a key frame.
    pub fn reset(&mut self) {
        self.opened.flush();
        self.frames.clear();
    }

    /// The size of the picture that was decoded last.
    pub fn picture_size(&self) -> Size {
        let size = Size::new(
            self.raw().height.max(0) as usize,
            self.raw().width.max(0) as usize,
        );
        self.frames.front().map_or(size, Frame::size)
    }

    /// That picture's pixel width over its pixel height, if the stream says.
    pub fn pixel_aspect(&self) -> Option<f64> {
        positive(self.raw().sample_aspect_ratio.into())
    }

    fn raw(&self) -> &ffi::AVCodecContext {
        // SAFETY: the context is open, and `&self` keeps it still.
        unsafe { &*self.opened.as_ptr() }
    }
}
