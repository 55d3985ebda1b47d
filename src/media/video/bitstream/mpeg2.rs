//! MPEG-1 and MPEG-2 video (ISO 13818-2, section 6.2).
//!
//! A decoder keeps its quantiser matrices from one sequence header to the next. So an I-picture is an entry
//! if it brings a sequence header, or if the stream never changes the matrices.

use super::b_pictures::BPictureOrder;
use super::{Bits, Coded, start_code_units};

const PICTURE: u8 = 0x00;
const SEQUENCE_HEADER: u8 = 0xB3;
const EXTENSION: u8 = 0xB5;
const GOP_HEADER: u8 = 0xB8;

const SEQUENCE_EXTENSION: u8 = 1;
const DISPLAY_EXTENSION: u8 = 2;
const MATRIX_EXTENSION: u8 = 3;
const CODING_EXTENSION: u8 = 8;

const INTRA: u32 = 1;
const BIDIRECTIONAL: u32 = 3;
const FRAME_STRUCTURE: u8 = 3;

#[derive(Default)]
pub(super) struct Reader {
    /// What the latest sequence header and its extensions say of the pictures' shape and colour.
    format: Vec<u8>,
    /// The rest of that header, with the matrices.
    matrices: Vec<u8>,
    matrices_vary: bool,
    has_entry_without_header: bool,
    first_gop_is_closed: bool,
    order: BPictureOrder,
    numbers: DisplayNumbers,
}

/// The headers in one packet.
#[derive(Default)]
struct Headers {
    /// Empty without a sequence header.
    format: Vec<u8>,
    matrices: Vec<u8>,
    has_matrix_extension: bool,
    /// Whether the GOP is closed, if one begins.
    gop_is_closed: Option<bool>,
    /// One, or the two fields of a frame.
    pictures: Vec<Picture>,
}

struct Picture {
    /// `temporal_reference`: its place in the GOP's order of display.
    number: u32,
    kind: u32,
    is_field: bool,
}

impl Reader {
    pub fn inspect(&mut self, data: &[u8]) -> Option<Coded> {
        let headers = Headers::read(data)?;
        let picture = match &headers.pictures[..] {
            [frame] if !frame.is_field => frame,
            [first, second] if first.is_field && second.is_field => first,
            _ => return None,
        };
        let has_header = !headers.format.is_empty();
        if has_header {
            // At a change of format, a decoder may drop a picture, and keeps what the new one leaves out.
            if !self.format.is_empty() && self.format != headers.format {
                return None;
            }
            self.matrices_vary |= self.order.references > 0 && self.matrices != headers.matrices;
            self.format = headers.format;
            self.matrices = headers.matrices;
        }
        self.matrices_vary |= headers.has_matrix_extension;
        if let Some(is_closed) = headers.gop_is_closed {
            self.first_gop_is_closed |= is_closed && self.order.references == 0;
            self.numbers.begin_gop()?;
        }
        self.numbers.add(picture)?;

        let mut coded = self.order.next(picture.kind == BIDIRECTIONAL);
        coded.is_entry = picture.kind == INTRA && (has_header || !self.matrices_vary);
        coded.is_disposable &= !headers.has_matrix_extension;
        // B-pictures right after the first key frame are dropped, unless they need nothing before it.
        if coded.is_bidirectional && self.order.references == 1 {
            coded.is_hidden = !self.first_gop_is_closed;
            coded.needs_no_earlier_gop = self.first_gop_is_closed;
        }
        self.has_entry_without_header |= coded.is_entry && !has_header;
        (!self.has_entry_without_header || !self.matrices_vary).then_some(coded)
    }
}

impl Headers {
    /// `None` if the packet is flawed.
    fn read(data: &[u8]) -> Option<Self> {
        let mut headers = Self::default();
        let mut row = 0;
        for unit in start_code_units(data) {
            let (&code, body) = data[unit.start + 3..unit.end].split_first()?;
            match code {
                PICTURE => {
                    let mut bits = Bits::new(body);
                    let number = bits.number(10)?;
                    let kind = bits
                        .number(3)
                        .filter(|kind| (INTRA..=BIDIRECTIONAL).contains(kind))?;
                    headers.pictures.push(Picture {
                        number,
                        kind,
                        is_field: false,
                    });
                    row = 0;
                }
                // Slices run down a picture. One that jumps back has lost its own picture's header.
                0x01..=0xAF if code < row || headers.pictures.is_empty() => return None,
                0x01..=0xAF => row = code,
                SEQUENCE_HEADER => {
                    // The bit rate and the buffer's size lie between the two, and mean nothing here.
                    headers.format = body.get(..4)?.to_vec();
                    headers.matrices = without_padding(body.get(7..)?).to_vec();
                    if let Some(flags) = headers.matrices.first_mut() {
                        *flags &= 3;
                    }
                }
                EXTENSION => headers.read_extension(body)?,
                GOP_HEADER => headers.gop_is_closed = Some(body.get(3)? & 0x40 != 0),
                _ => {}
            }
        }
        Some(headers)
    }

    fn read_extension(&mut self, body: &[u8]) -> Option<()> {
        match body.first()? >> 4 {
            SEQUENCE_EXTENSION | DISPLAY_EXTENSION => self.format.extend(without_padding(body)),
            MATRIX_EXTENSION => self.has_matrix_extension = true,
            CODING_EXTENSION => {
                self.pictures.last_mut()?.is_field = body.get(2)? & 3 != FRAME_STRUCTURE
            }
            _ => {}
        }
        Some(())
    }
}

fn without_padding(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes
        .iter()
        .rposition(|&byte| byte != 0)
        .map_or(0, |last| last + 1)]
}

/// Pictures are numbered as they are shown, so a gap shows that one is lost. Each method gives `None` at one.
#[derive(Default)]
struct DisplayNumbers {
    /// The number of the next picture to be shown, once one has been.
    expected: Option<u32>,
    /// That of the latest reference picture, which is shown when the next one comes.
    waiting: Option<u32>,
}

impl DisplayNumbers {
    fn add(&mut self, picture: &Picture) -> Option<()> {
        let shown = match picture.kind {
            BIDIRECTIONAL => Some(picture.number),
            _ => self.waiting.replace(picture.number),
        };
        shown.map_or(Some(()), |number| self.show(number))
    }

    fn begin_gop(&mut self) -> Option<()> {
        if let Some(number) = self.waiting.take() {
            self.show(number)?;
            self.expected = Some(0);
        }
        Some(())
    }

    fn show(&mut self, number: u32) -> Option<()> {
        let expected = self.expected.replace((number + 1) % 1024);
        expected
            .is_none_or(|expected| expected == number)
            .then_some(())
    }
}
