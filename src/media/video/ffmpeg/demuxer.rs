use std::ffi::c_int;
use std::io::Seek;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use ffmpeg_next::format::context::{Input, StreamIo};
use ffmpeg_next::packet::side_data::Type as SideData;
use ffmpeg_next::{self as ffmpeg, Packet, Rational, Stream, ffi};

use super::super::container::Promise;
use super::super::gaps::gaps_in_transport_stream;
use super::log;
use super::opening::{main_stream, open_input, short_name, stored_size};
use crate::error::{Error, Result, bail, ensure};
use crate::geometry::{Orientation, Size};
use crate::media::origin::{Origin, unreadable};

/// The packets of a file's main video stream, numbered from 0.
pub struct Demuxer {
    input: Input,
    origin: Origin,
    stream: usize,
    pub file_len: u64,
    pub promise: Promise,
    /// The number of the packet that `next` gives, unless a seek has failed.
    ordinal: Option<usize>,
    peeked: Option<Packet>,
    /// The places in the file at which the demuxer has logged an error.
    complaints: Vec<i64>,
    /// The codec's out-of-band setup, as of the latest packet.
    pub extradata: Arc<[u8]>,
}

/// What it takes to find a packet again.
#[derive(Clone, Copy, Debug, Default)]
pub struct Landmark {
    pub ordinal: usize,
    /// The packet's place in the file, if no other packet shares it.
    pub position: Option<i64>,
    pub size: usize,
    /// Its timestamp, and that of the last packet before the next key frame.
    pub times: [Option<i64>; 2],
}

/// A packet as the container's index lists it.
pub struct TableEntry {
    pub position: i64,
    pub size: usize,
    pub time: i64,
    pub is_key: bool,
    /// Whether the edit list hides it.
    pub is_discarded: bool,
}

impl Demuxer {
    pub fn open(origin: &Origin, allow_truncated: bool) -> Result<Self> {
        log::silence();
        let (mut file, file_len) = origin.open()?;
        let promise = Promise::read(&mut file, file_len).map_err(unreadable)?;
        if let Some(promised) = promise.len.filter(|&promised| promised > file_len && !allow_truncated) {
            bail!(
                bad_sample,
                "the file is truncated: its header promises {promised} bytes and it has {file_len}"
            );
        }
        file.rewind().map_err(unreadable)?;
        let mut input = open_input(StreamIo::from_read_seek(file).map_err(Error::system)?)?;

        // Probing decodes frames, so it is only for formats whose header does not describe the streams.
        let described = matches!(short_name(&input), "mov" | "matroska" | "avi");
        let mut complaints = Vec::new();
        if !described || main_stream(&input).is_ok_and(|stream| stored_size(&stream).area() == 0) {
            // SAFETY: the context is open. If this fails, the streams that it found are judged below.
            unsafe {
                let context = input.as_mut_ptr();
                log::watching(context, &mut complaints, || {
                    ffi::avformat_find_stream_info(context, null_mut())
                })
            };
        }
        let stream = main_stream(&input)?.index();
        Ok(Self { complaints, ..Self::of_stream(input, stream, origin, file_len, promise) })
    }

    /// The packets of the file's main sound track, if it has one.
    #[cfg(feature = "image")]
    pub fn open_sound(origin: &Origin) -> Result<Option<Self>> {
        let (file, file_len) = origin.open()?;
        let mut input = open_input(StreamIo::from_read_seek(file).map_err(Error::system)?)?;
        // SAFETY: the context is open.
        unsafe { ffi::avformat_find_stream_info(input.as_mut_ptr(), null_mut()) };
        let stream = input.streams().best(ffmpeg::media::Type::Audio).map(|stream| stream.index());
        Ok(stream.map(|stream| Self::of_stream(input, stream, origin, file_len, Promise::default())))
    }

    fn of_stream(mut input: Input, stream: usize, origin: &Origin, file_len: u64, promise: Promise) -> Self {
        for other in (0..input.nb_streams() as usize).filter(|&other| other != stream) {
            // SAFETY: `other` is one of the context's streams, and `discard` is the caller's to set.
            unsafe { (**(*input.as_mut_ptr()).streams.add(other)).discard = ffi::AVDiscard::AVDISCARD_ALL };
        }
        let origin = origin.clone();
        let mut demuxer = Self {
            input,
            origin,
            stream,
            file_len,
            promise,
            ordinal: Some(0),
            peeked: None,
            complaints: Vec::new(),
            extradata: [].into(),
        };
        let parameters = demuxer.parameters();
        // SAFETY: the stream owns that many bytes of extradata.
        demuxer.extradata =
            unsafe { super::bytes(parameters.extradata, parameters.extradata_size as usize) }.into();
        demuxer
    }

    /// The file's comment tag, which need not be UTF-8.
    pub fn comment(&self) -> Vec<u8> {
        // SAFETY: the dictionary may be null, and an entry's value is a C string.
        unsafe {
            let entry =
                ffi::av_dict_get((*self.input.as_ptr()).metadata, c"comment".as_ptr(), null(), 0).as_ref();
            entry.map_or_else(Vec::new, |entry| std::ffi::CStr::from_ptr(entry.value).to_bytes().to_vec())
        }
    }

    fn stream(&self) -> Stream<'_> {
        // SAFETY: the index came from this context, and streams are never removed.
        unsafe { Stream::wrap(&self.input, self.stream) }
    }

    pub(super) fn parameters(&self) -> &ffi::AVCodecParameters {
        // SAFETY: a stream always has parameters, and they live as long as the context.
        unsafe { &*(*self.stream().as_ptr()).codecpar }
    }

    pub fn codec(&self) -> ffmpeg::codec::Id {
        self.parameters().codec_id.into()
    }

    pub fn format(&self) -> &str {
        short_name(&self.input)
    }

    /// The size in the header, which the stream itself may contradict.
    pub fn claimed_size(&self) -> Size {
        stored_size(&self.stream())
    }

    pub fn time_base(&self) -> Rational {
        self.stream().time_base()
    }

    /// Frames a second, as the header has it.
    pub fn claimed_rate(&self) -> Option<f64> {
        [self.stream().avg_frame_rate(), self.stream().rate()].into_iter().find_map(positive)
    }

    /// A pixel's width over its height, if the container says.
    pub fn pixel_aspect(&self) -> Option<f64> {
        // SAFETY: the stream lives as long as the context.
        positive(unsafe { (*self.stream().as_ptr()).sample_aspect_ratio }.into())
    }

    /// The display matrix, to the nearest quarter turn.
    pub fn orientation(&self) -> Orientation {
        let stream = self.stream();
        let matrix = stream.side_data().find(|side| side.kind() == SideData::DisplayMatrix);
        let Some(Ok([a, b, _, c, d, ..])) =
            matrix.map(|side| bytemuck::try_pod_read_unaligned::<[i32; 9]>(side.data()))
        else {
            return Orientation::default();
        };
        // A stored (x, y) is shown at (a·x + c·y, b·x + d·y).
        let transposed = b.unsigned_abs() > a.unsigned_abs();
        let (across, down) = if transposed { (c, b) } else { (a, d) };
        Orientation { transposed, mirror_rows: down < 0, mirror_columns: across < 0 }
    }

    /// Every packet, without reading any, if the file has a complete table of them.
    pub fn table(&self) -> Option<impl ExactSizeIterator<Item = TableEntry>> {
        (self.format() == "mov" && !self.promise.fragmented).then(|| self.entries())
    }

    /// The places at which packets were lost, once all have been read and lay at `positions`.
    pub fn losses(&self, positions: &[i64]) -> Result<Vec<i64>> {
        Ok(match self.format() {
            // This demuxer counts packets in four bits, so it misses one gap in sixteen.
            "mpegts" => gaps_in_transport_stream(self.origin.open()?.0).map_err(unreadable)?,
            "matroska" | "flv" => self.complaints.clone(),
            // This demuxer skips damage without a word. Its index names each chunk by its header.
            "avi" => {
                let listed = self.entries().map(|entry| entry.position.saturating_add(8));
                let (read, lost): (Vec<_>, _) = listed.partition(|at| positions.binary_search(at).is_ok());
                let index_is_sound = read.len() == positions.len();
                if index_is_sound { lost } else { Vec::new() }
            }
            _ => Vec::new(),
        })
    }

    fn entries(&self) -> impl ExactSizeIterator<Item = TableEntry> {
        // SAFETY: the stream is valid, and the calls below only read it.
        let stream = unsafe { self.stream().as_ptr() }.cast_mut();
        // SAFETY: as above.
        let len = unsafe { ffi::avformat_index_get_entries_count(stream) };
        (0..len).map(move |index| {
            // SAFETY: the index is in range, and the iterator borrows `self`, so the table cannot change.
            let entry = unsafe { &*ffi::avformat_index_get_entry(stream, index) };
            TableEntry {
                position: entry.pos,
                size: entry.size() as usize,
                time: entry.timestamp,
                is_key: entry.flags() & ffi::AVINDEX_KEYFRAME != 0,
                is_discarded: entry.flags() & ffi::AVINDEX_DISCARD_FRAME != 0,
            }
        })
    }

    /// The next packet, or `None` at the end of the file.
    pub fn next(&mut self) -> Result<Option<Packet>> {
        self.peek()?;
        let packet = self.peeked.take();
        self.ordinal = self.ordinal.filter(|_| packet.is_some()).map(|ordinal| ordinal + 1);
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
        let mut retries = 0..=self.file_len >> 10;
        loop {
            let (mut packet, input) = (Packet::empty(), &mut self.input);
            // SAFETY: the context is open.
            match unsafe { log::watching(input.as_mut_ptr(), &mut self.complaints, || packet.read(input)) } {
                // A decoder would take an empty packet for the end of the stream.
                Ok(()) if packet.stream() != self.stream || packet.size() == 0 => {}
                Ok(()) => {
                    if let Some(side) = packet.side_data().find(|side| side.kind() == SideData::NewExtraData)
                    {
                        self.extradata = side.data().into();
                    }
                    return Ok(Some(packet));
                }
                Err(ffmpeg::Error::Eof) => return Ok(None),
                Err(ffmpeg::Error::Other { errno: libc::EAGAIN }) if retries.next().is_some() => {}
                Err(error) => bail!(bad_sample, "the container is damaged: {error}"),
            }
        }
    }

    /// Makes the landmark's packet the next one.
    ///
    /// Where a seek lands differs by format and is often wrong, so it only counts once the packet
    /// itself turns up. Counting packets from the start always works.
    pub fn go_to(&mut self, landmark: &Landmark) -> Result<()> {
        if self.ordinal == Some(landmark.ordinal) {
            return Ok(());
        }
        if let Some(position) = landmark.position {
            // Some formats seek by display time, so the key frame's own decoding time is a group too early.
            let by_time =
                landmark.times.iter().rev().flatten().map(|&time| (time, ffi::AVSEEK_FLAG_BACKWARD));
            for (target, flags) in by_time.chain([(position, ffi::AVSEEK_FLAG_BYTE)]) {
                if self.seek_and_find(target, flags, position, landmark.size) {
                    self.ordinal = Some(landmark.ordinal);
                    return Ok(());
                }
            }
        }
        if self.ordinal.is_none_or(|ordinal| ordinal > landmark.ordinal) {
            self.rewind()?;
        }
        while self.ordinal != Some(landmark.ordinal) {
            ensure!(self.next()?.is_some(), bad_sample, "the file has become shorter since it was opened");
        }
        Ok(())
    }

    fn seek_and_find(&mut self, target: i64, flags: c_int, position: i64, size: usize) -> bool {
        (self.ordinal, self.peeked) = (None, None);
        // SAFETY: the context is open and the stream is one of its own.
        if unsafe { ffi::av_seek_frame(self.input.as_mut_ptr(), self.stream as c_int, target, flags) } < 0 {
            return false;
        }
        let mut packets = std::iter::from_fn(|| self.read().ok().flatten());
        let found = packets.find(|packet| packet.position() as i64 >= position);
        self.peeked = found.filter(|packet| (packet.position() as i64, packet.size()) == (position, size));
        self.peeked.is_some()
    }

    /// Returns to the first packet, with none of the state that reading has built up.
    pub fn rewind(&mut self) -> Result<()> {
        *self = Self::open(&self.origin, true)?;
        Ok(())
    }
}

/// Whether an edit list hides the packet's frame.
pub fn is_discarded(packet: &Packet) -> bool {
    // SAFETY: the packet is valid. `Packet::flags` leaves this flag out.
    unsafe { (*ffmpeg::packet::Ref::as_ptr(packet)).flags & ffi::AV_PKT_FLAG_DISCARD != 0 }
}

pub(super) fn positive(ratio: Rational) -> Option<f64> {
    (ratio.numerator() > 0 && ratio.denominator() > 0).then(|| ratio.into())
}
