use std::ffi::c_int;
use std::ptr::{NonNull, null_mut};

use ffmpeg_next::codec::Context;
use ffmpeg_next::ffi;

use super::faults::out_of_memory;
use super::log::CODEC_LEVEL_OFFSET;
use super::{Codec, Packet};
use crate::error::Result;
use crate::geometry::Size;

/// FFmpeg's H.264 or HEVC parser, which reads a packet's headers without decoding it.
pub struct Parser {
    raw: NonNull<ffi::AVCodecParserContext>,
    context: Context,
}

// SAFETY: the parser has no tie to a thread, and every use is through `&mut self`.
unsafe impl Send for Parser {}

pub struct Headers {
    /// The picture order count, which sorts pictures for display between two IDR pictures.
    pub order: i32,
    pub is_bidirectional: bool,
    pub is_field: bool,
    pub size: Size,
    pub is_444: bool,
}

impl Parser {
    pub fn new(codec: Codec, extradata: &[u8]) -> Result<Self> {
        Self::allocate(codec, extradata).ok_or_else(out_of_memory)
    }

    fn allocate(codec: Codec, extradata: &[u8]) -> Option<Self> {
        use ffi::AVCodecID::{AV_CODEC_ID_H264, AV_CODEC_ID_HEVC};
        let id = if codec == Codec::H264 {
            AV_CODEC_ID_H264
        } else {
            AV_CODEC_ID_HEVC
        };
        let mut context = Context::new();
        // SAFETY: every allocation is checked. The context frees the padded copy of the extradata.
        unsafe {
            let raw_context = context.as_mut_ptr().as_mut()?;
            let copy = NonNull::new(ffi::av_mallocz(
                extradata.len() + ffi::AV_INPUT_BUFFER_PADDING_SIZE as usize,
            ))?;
            raw_context.extradata = copy.as_ptr().cast();
            raw_context
                .extradata
                .copy_from_nonoverlapping(extradata.as_ptr(), extradata.len());
            raw_context.extradata_size = extradata.len() as c_int;
            raw_context.codec_id = id;
            raw_context.log_level_offset = CODEC_LEVEL_OFFSET;
            let mut raw = NonNull::new(ffi::av_parser_init(id as _))?;
            raw.as_mut().flags |= ffi::PARSER_FLAG_COMPLETE_FRAMES;
            Some(Self { raw, context })
        }
    }

    /// The headers of the packet's first picture, if they can be read.
    pub fn parse(&mut self, packet: &Packet) -> Option<Headers> {
        use ffi::AVPictureStructure::{
            AV_PICTURE_STRUCTURE_BOTTOM_FIELD, AV_PICTURE_STRUCTURE_TOP_FIELD,
        };
        let data = packet.data();
        // SAFETY: a packet's data has the padding that parsers need, and both contexts are ours.
        let parsed = unsafe {
            self.raw.as_mut().output_picture_number = c_int::MIN;
            let context = self.context.as_mut_ptr();
            let len = data.len() as c_int;
            let none = ffi::AV_NOPTS_VALUE;
            ffi::av_parser_parse2(
                self.raw.as_ptr(),
                context,
                &mut null_mut(),
                &mut 0,
                data.as_ptr(),
                len,
                none,
                none,
                -1,
            );
            self.raw.as_ref()
        };
        (parsed.output_picture_number != c_int::MIN).then(|| Headers {
            order: parsed.output_picture_number,
            is_bidirectional: parsed.pict_type == ffi::AVPictureType::AV_PICTURE_TYPE_B as c_int,
            is_field: [
                AV_PICTURE_STRUCTURE_TOP_FIELD,
                AV_PICTURE_STRUCTURE_BOTTOM_FIELD,
            ]
            .contains(&parsed.picture_structure),
            size: Size::new(parsed.height.max(0) as usize, parsed.width.max(0) as usize),
            is_444: super::frame::describe(parsed.format)
                .is_none_or(|format| format.log2_chroma_w == 0),
        })
    }
}

impl Drop for Parser {
    fn drop(&mut self) {
        // SAFETY: the parser came from `av_parser_init` and is closed once.
        unsafe { ffi::av_parser_close(self.raw.as_ptr()) };
    }
}
