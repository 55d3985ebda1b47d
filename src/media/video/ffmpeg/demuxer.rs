use std::ffi::{CStr, c_int};
use std::ptr::null;
use std::sync::Arc;

use ffmpeg_next::format::context::Input;
use ffmpeg_next::packet::side_data::Type as SideData;
use ffmpeg_next::{self as ffmpeg, Stream, ffi};
use serde::{Deserialize, Serialize};

use super::super::container::DeclaredLength;
use super::faults::{ReadFault, minding_memory, status};
use super::opening::{find_stream_info, main_stream, open_input, short_name, stored_size};
use super::time_base::positive;
use super::{Codec, Packet, TimeBase};
use crate::error::{Result, bail, ensure};
use crate::geometry::{Orientation, Size};
use crate::storage::{OpenFile, unreadable};

/// The packets of a file's main video stream, numbered from 0.
pub struct Demuxer {
    input: Input,
    file: OpenFile,
    fault: ReadFault,
    stream: usize,
    pub declared: DeclaredLength,
    /// The number of the packet that `next` gives, unless a seek has failed.
    ordinal: Option<usize>,
    peeked: Option<Packet>,
    /// The codec's out-of-band setup, as of the latest packet.
    pub extradata: Arc<[u8]>,
}

/// What it takes to find a packet again.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct SeekPoint {
    pub ordinal: usize,
    /// `None` if packets have no places of their own in the file.
    pub anchor: Option<Anchor>,
    pub time: Option<i64>,
    /// The timestamp of the last packet before the next key frame.
    pub last_time: Option<i64>,
}

/// The nearest packet at or before a seek point that can be recognised. In a program stream, only the
/// first picture that begins in each of the container's packets has a position.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Anchor {
    pub ordinal: usize,
    pub position: i64,
    pub size: usize,
    /// An earlier packet's position, from which a parser is in step by the time that it gets here.
    pub lead_in: Option<i64>,
}

/// A packet as the container's index lists it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TableEntry {
    pub position: i64,
    pub size: usize,
    pub time: i64,
    pub is_key: bool,
    /// Whether the edit list hides it.
    pub is_discarded: bool,
}

impl TableEntry {
    pub fn end(&self) -> i64 {
        self.position.saturating_add(self.size as i64)
    }
}

impl Demuxer {
    /// `file` is at its first byte.
    pub fn open(file: &OpenFile, allow_truncated: bool) -> Result<Self> {
        let file_len = file.len();
        let mut declared = DeclaredLength::read(&mut file.clone(), file_len).map_err(unreadable)?;
        let fault = ReadFault::default();
        let opened = open_input(fault.watch(file.clone())?);
        fault.check()?;
        let mut input = match opened {
            Err(error) if error.is_system() => return Err(error),
            opened => {
                if let Ok(input) = &opened {
                    settle_length(&mut declared, input, file_len);
                }
                if let Some(promised) = declared
                    .len
                    .filter(|&len| len > file_len && !allow_truncated)
                {
                    bail!(
                        bad_sample,
                        "the file is truncated: its header promises {promised} bytes and it has {file_len}"
                    );
                }
                opened?
            }
        };

        // Probing decodes frames, so it is only for formats whose header does not describe the streams.
        let described = matches!(short_name(&input), "mov" | "matroska" | "avi");
        if !described || main_stream(&input).is_ok_and(|stream| stored_size(&stream).area() == 0) {
            find_stream_info(&mut input)?;
            fault.check()?;
        }
        let stream = main_stream(&input)?.index();
        Ok(Self {
            declared,
            ..Self::of_stream(input, stream, file, fault)
        })
    }

    /// The packets of the file's main sound track, if it has one.
    #[cfg(feature = "image")]
    pub fn open_sound(file: &OpenFile) -> Result<Option<Self>> {
        let fault = ReadFault::default();
        let opened = open_input(fault.watch(file.clone())?);
        fault.check()?;
        let mut input = opened?;
        find_stream_info(&mut input)?;
        fault.check()?;
        let stream = input
            .streams()
            .best(ffmpeg::media::Type::Audio)
            .map(|stream| stream.index());
        Ok(stream.map(|stream| Self::of_stream(input, stream, file, fault)))
    }

    fn of_stream(mut input: Input, stream: usize, file: &OpenFile, fault: ReadFault) -> Self {
        for other in (0..input.nb_streams() as usize).filter(|&other| other != stream) {
            // SAFETY: `other` is one of the context's streams, and `discard` is the caller's to set.
            unsafe {
                (**(*input.as_mut_ptr()).streams.add(other)).discard = ffi::AVDiscard::AVDISCARD_ALL
            };
        }
        let mut demuxer = Self {
            input,
            file: file.clone(),
            stream,
            fault,
            declared: DeclaredLength::default(),
            ordinal: Some(0),
            peeked: None,
            extradata: [].into(),
        };
        let parameters = demuxer.parameters();
        // SAFETY: the stream owns that many bytes of extradata.
        demuxer.extradata =
            unsafe { super::bytes(parameters.extradata, parameters.extradata_size as usize) }
                .into();
        demuxer
    }

    /// The file's comment tag, which need not be UTF-8.
    pub fn comment(&self) -> Vec<u8> {
        self.tag(c"comment")
    }

    /// One of the file's tags. It is empty if there is none.
    pub fn tag(&self, name: &CStr) -> Vec<u8> {
        // SAFETY: the dictionary may be null, and an entry's value is a C string.
        unsafe {
            let entry = ffi::av_dict_get((*self.input.as_ptr()).metadata, name.as_ptr(), null(), 0)
                .as_ref();
            entry.map_or_else(Vec::new, |entry| {
                CStr::from_ptr(entry.value).to_bytes().to_vec()
            })
        }
    }

    pub fn file(&self) -> &OpenFile {
        &self.file
    }

    /// The container's own number for the stream.
    pub fn stream_id(&self) -> u16 {
        self.stream().id() as u16
    }

    /// Whether the format is made to survive lost data, and marks the packets that have lost some.
    pub fn is_broadcast(&self) -> bool {
        matches!(self.format(), "mpegts" | "mpeg")
    }

    fn stream(&self) -> Stream<'_> {
        // SAFETY: the index came from this context, and streams are never removed.
        unsafe { Stream::wrap(&self.input, self.stream) }
    }

    pub(super) fn parameters(&self) -> &ffi::AVCodecParameters {
        // SAFETY: a stream always has parameters, and they live as long as the context.
        unsafe { &*(*self.stream().as_ptr()).codecpar }
    }

    pub(super) fn codec_id(&self) -> ffmpeg::codec::Id {
        self.parameters().codec_id.into()
    }

    pub fn codec(&self) -> Codec {
        Codec::of(self.codec_id())
    }

    pub fn codec_name(&self) -> &'static str {
        self.codec_id().name()
    }

    /// Whether the file ends before its header says that it should.
    pub fn is_truncated(&self) -> bool {
        self.declared.len > Some(self.file.len())
    }

    pub fn format(&self) -> &str {
        short_name(&self.input)
    }

    /// The size in the header, which the stream itself may contradict.
    pub fn claimed_size(&self) -> Size {
        stored_size(&self.stream())
    }

    pub fn time_base(&self) -> TimeBase {
        TimeBase(self.stream().time_base())
    }

    /// Frames a second, as the header has it.
    pub fn claimed_rate(&self) -> Option<f64> {
        [self.stream().avg_frame_rate(), self.stream().rate()]
            .into_iter()
            .find_map(positive)
    }

    /// A pixel's width over its height, if the container says.
    pub fn pixel_aspect(&self) -> Option<f64> {
        // SAFETY: the stream lives as long as the context.
        positive(unsafe { (*self.stream().as_ptr()).sample_aspect_ratio }.into())
    }

    /// The display matrix, to the nearest quarter turn.
    pub fn orientation(&self) -> Orientation {
        let stream = self.stream();
        let matrix = stream
            .side_data()
            .find(|side| side.kind() == SideData::DisplayMatrix);
        let Some(Ok([a, b, _, c, d, ..])) =
            matrix.map(|side| bytemuck::try_pod_read_unaligned::<[i32; 9]>(side.data()))
        else {
            return Orientation::default();
        };
        orientation_of([a, b, c, d])
    }

    /// Every packet, without reading any, if the file has a complete table of them.
    pub fn table(&self) -> Option<impl ExactSizeIterator<Item = TableEntry>> {
        (self.format() == "mov" && !self.declared.fragmented).then(|| self.entries())
    }

    /// The packets that the container's index lists, which need not be all of them.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = TableEntry> {
        entries_of(self.stream())
    }

    /// Where key frames are, for the formats whose demuxer finds that out only as it reads.
    pub fn seek_table(&self) -> Vec<TableEntry> {
        if matches!(self.format(), "matroska" | "flv") {
            self.entries().collect()
        } else {
            Vec::new()
        }
    }

    /// Lets it seek as well as the demuxer that gave the table.
    pub fn restore_seek_table(&mut self, table: &[TableEntry]) -> Result<()> {
        for entry in table {
            let flags = if entry.is_key {
                ffi::AVINDEX_KEYFRAME
            } else {
                0
            };
            // SAFETY: the stream is one of the context's, and `&mut self` keeps out any reader of its table.
            let added = minding_memory(|| unsafe {
                let stream = self.stream().as_ptr().cast_mut();
                status(ffi::av_add_index_entry(
                    stream,
                    entry.position,
                    entry.time,
                    entry.size as c_int,
                    0,
                    flags,
                ))
            })?;
            // An entry that FFmpeg refuses only makes a seek slower.
            _ = added;
        }
        Ok(())
    }

    /// The next packet, or `None` at the end of the file.
    pub fn next(&mut self) -> Result<Option<Packet>> {
        self.peek()?;
        let packet = self.peeked.take();
        self.ordinal = self
            .ordinal
            .filter(|_| packet.is_some())
            .map(|ordinal| ordinal + 1);
        Ok(packet)
    }

    /// The packet that `next` will give.
    pub fn peek(&mut self) -> Result<Option<&Packet>> {
        if self.peeked.is_none() {
            self.peeked = self.read().inspect_err(|_| self.ordinal = None)?;
        }
        Ok(self.peeked.as_ref())
    }

    fn read(&mut self) -> Result<Option<Packet>> {
        // MPEG-TS asks to be called again each time that it has skipped 64 KiB of damage.
        let mut retries = 0..=self.file.len() >> 10;
        loop {
            let mut packet = ffmpeg::Packet::empty();
            let outcome = minding_memory(|| packet.read(&mut self.input))?;
            self.fault.check()?;
            match outcome {
                // A camera's stream stops after a boundary, or wherever the recording did.
                _ if (outcome.is_err() || packet.is_corrupt()) && self.is_at_end_of_multipart() => {
                    return Ok(None);
                }
                // A decoder would take an empty packet for the end of the stream.
                Ok(()) if packet.stream() != self.stream || packet.size() == 0 => {}
                Ok(()) => {
                    if let Some(side) = packet
                        .side_data()
                        .find(|side| side.kind() == SideData::NewExtraData)
                    {
                        self.extradata = side.data().into();
                    }
                    return Ok(Some(Packet(packet)));
                }
                Err(ffmpeg::Error::Eof) => return Ok(None),
                Err(ffmpeg::Error::Other {
                    errno: libc::EAGAIN,
                }) if retries.next().is_some() => {}
                Err(error) => bail!(bad_sample, "the container is damaged: {error}"),
            }
        }
    }

    fn is_at_end_of_multipart(&self) -> bool {
        // SAFETY: the context is open, and has its I/O context.
        self.format() == "mpjpeg" && unsafe { (*(*self.input.as_ptr()).pb).eof_reached } != 0
    }

    /// Makes the seek point's packet the next one.
    ///
    /// Where a seek lands differs by format and is often wrong, so it only counts once the packet
    /// itself turns up. Counting packets from the start always works.
    pub fn go_to(&mut self, point: &SeekPoint) -> Result<()> {
        // FFmpeg does not recover from a failed read, but the storage may have.
        if self.fault.check().is_err() {
            self.rewind()?;
        }
        if self.ordinal == Some(point.ordinal) {
            return Ok(());
        }
        if let Some(anchor) = &point.anchor {
            self.seek_to(anchor, point)?;
        }
        if self.ordinal.is_none_or(|ordinal| ordinal > point.ordinal) {
            self.rewind()?;
        }
        while self.ordinal != Some(point.ordinal) {
            ensure!(
                self.next()?.is_some(),
                bad_sample,
                "the file has become shorter since it was opened"
            );
        }
        Ok(())
    }

    /// Makes the anchor the next packet, if any kind of seek finds it.
    fn seek_to(&mut self, anchor: &Anchor, point: &SeekPoint) -> Result<()> {
        // These have no table, so a seek by time has to search.
        let is_stream = matches!(
            self.format(),
            "mpegts" | "mpeg" | "mpegvideo" | "h264" | "hevc" | "m4v"
        );
        let attempts = [
            (anchor.lead_in.filter(|_| is_stream), ffi::AVSEEK_FLAG_BYTE),
            // Some formats seek by display time, so the key frame's own decoding time is a GOP too early.
            (point.last_time, ffi::AVSEEK_FLAG_BACKWARD),
            (point.time, ffi::AVSEEK_FLAG_BACKWARD),
            (Some(anchor.position), ffi::AVSEEK_FLAG_BYTE),
        ];
        for (target, flags) in attempts {
            if let Some(target) = target
                && self.seek_and_find(target, flags, anchor)?
            {
                self.ordinal = Some(anchor.ordinal);
                break;
            }
        }
        Ok(())
    }

    fn seek_and_find(&mut self, target: i64, flags: c_int, anchor: &Anchor) -> Result<bool> {
        let Anchor { position, size, .. } = *anchor;
        self.ordinal = None;
        self.peeked = None;
        // SAFETY: the context is open and the stream is one of its own.
        let sought = minding_memory(|| unsafe {
            status(ffi::av_seek_frame(
                self.input.as_mut_ptr(),
                self.stream as c_int,
                target,
                flags,
            ))
        })?;
        self.fault.check()?;
        if sought.is_err() {
            return Ok(false);
        }
        loop {
            match self.read() {
                Ok(Some(packet)) if packet.position() < Some(position) => {}
                Ok(Some(packet))
                    if packet.position() == Some(position) && packet.size() == size =>
                {
                    self.peeked = Some(packet);
                    return Ok(true);
                }
                Err(error) if error.is_system() => return Err(error),
                _ => return Ok(false),
            }
        }
    }

    /// Returns to the first packet, with none of the state that reading has built up.
    pub fn rewind(&mut self) -> Result<()> {
        *self = Self::open(&self.file, true)?;
        Ok(())
    }
}

fn entries_of(stream: Stream<'_>) -> impl ExactSizeIterator<Item = TableEntry> {
    // SAFETY: the stream is valid, and the calls below only read it.
    let len = unsafe { ffi::avformat_index_get_entries_count(stream.as_ptr()) };
    (0..len).map(move |index| {
        // SAFETY: the index is in range, and the stream borrows its context, so the table cannot change.
        let entry = unsafe { &*ffi::avformat_index_get_entry(stream.as_ptr().cast_mut(), index) };
        TableEntry {
            position: entry.pos,
            size: entry.size() as usize,
            time: entry.timestamp,
            is_key: entry.flags() & ffi::AVINDEX_KEYFRAME != 0,
            is_discarded: entry.flags() & ffi::AVINDEX_DISCARD_FRAME != 0,
        }
    })
}

/// Some writers give an MP4's last box a size that is a little too large. Only its samples have to be there.
fn settle_length(declared: &mut DeclaredLength, input: &Input, file_len: u64) {
    if declared.ends_with_samples && declared.len > Some(file_len) {
        let last_byte = input
            .streams()
            .flat_map(entries_of)
            .map(|entry| entry.end())
            .max();
        // In a fragmented file, FFmpeg may not yet have read the table of the last fragment.
        let slack = if declared.fragmented { 0 } else { file_len };
        if last_byte.is_some_and(|end| (file_len - slack..=file_len).contains(&(end as u64))) {
            declared.len = Some(file_len);
        }
    }
}

/// The nearest quarter turn, where a stored (x, y) is shown at (a·x + c·y, b·x + d·y).
pub fn orientation_of([a, b, c, d]: [i32; 4]) -> Orientation {
    let transposed = b.unsigned_abs() > a.unsigned_abs();
    let (across, down) = if transposed { (c, b) } else { (a, d) };
    Orientation {
        transposed,
        mirror_rows: down < 0,
        mirror_columns: across < 0,
    }
}
