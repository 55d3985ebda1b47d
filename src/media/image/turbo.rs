//! An owning wrapper around libjpeg-turbo.

use std::ffi::{CStr, c_int};

use turbojpeg_sys as tj;

use crate::device::zeroed;
use crate::error::{Error, Result, ensure};
use crate::geometry::{Rect, Size};

/// Bytes that the decoder passed over before an end or restart marker: padding, or a trace of damage.
#[derive(Clone, Copy)]
pub(super) struct Leftover {
    pub len: usize,
    pub marker: u8,
}

impl Leftover {
    fn from_warning(message: &str) -> Option<Self> {
        let words = message.strip_prefix("Corrupt JPEG data: ")?;
        let (len, marker) = words.split_once(" extraneous bytes before marker 0x")?;
        let leftover = Self {
            len: len.parse().ok()?,
            marker: u8::from_str_radix(marker, 16).ok()?,
        };
        matches!(leftover.marker, 0xD0..=0xD7 | 0xD9).then_some(leftover)
    }

    pub fn is_at_end(self) -> bool {
        self.marker == 0xD9
    }
}

struct Handle {
    raw: tj::tjhandle,
}

// SAFETY: a handle has no tie to a thread, and every use is through `&mut self`.
unsafe impl Send for Handle {}

impl Handle {
    fn new(purpose: tj::TJINIT) -> Result<Self> {
        // SAFETY: it takes no pointer.
        let handle = unsafe { tj::tj3Init(purpose as c_int) };
        ensure!(!handle.is_null(), system, "out of memory");
        Ok(Self { raw: handle })
    }

    fn get(&mut self, parameter: tj::TJPARAM) -> c_int {
        // SAFETY: the handle is live.
        unsafe { tj::tj3Get(self.raw, parameter as c_int) }
    }

    fn set(&mut self, parameter: tj::TJPARAM, value: c_int) -> Result<()> {
        // SAFETY: the handle is live.
        let status = unsafe { tj::tj3Set(self.raw, parameter as c_int, value) };
        self.check(status)
    }

    fn check(&mut self, status: c_int) -> Result<()> {
        match self.warning(status)? {
            Some(message) => Err(undecodable(&message)),
            None => Ok(()),
        }
    }

    /// The first warning about the data, if the call gave one and ran to its end.
    fn warning(&mut self, status: c_int) -> Result<Option<String>> {
        if status == 0 {
            return Ok(None);
        }
        // SAFETY: the handle is live, and its message is a C string.
        let (code, message) = unsafe {
            (
                tj::tj3GetErrorCode(self.raw),
                CStr::from_ptr(tj::tj3GetErrorStr(self.raw)).to_string_lossy(),
            )
        };
        let is_out_of_memory = ["Insufficient memory", "Memory allocation failure"]
            .iter()
            .any(|words| message.contains(words));
        ensure!(
            !is_out_of_memory,
            system,
            "out of memory for a JPEG: {message}"
        );
        // After a warning the code stays that of a warning, but a fatal error replaces the message.
        let is_warning = ["Premature end", "Corrupt JPEG data"]
            .iter()
            .any(|start| message.starts_with(start));
        match is_warning && code == tj::TJERR_TJERR_WARNING as c_int {
            true => Ok(Some(message.into_owned())),
            false => Err(undecodable(&message)),
        }
    }
}

fn undecodable(message: &str) -> Error {
    Error::bad_sample(format_args!("cannot decode the JPEG: {message}"))
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle came from `tj3Init` and is destroyed once.
        unsafe { tj::tj3Destroy(self.raw) };
    }
}

/// A JPEG whose header has been read.
pub(super) struct Decompressor {
    handle: Handle,
    bytes: Vec<u8>,
    pub size: Size,
}

impl Decompressor {
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        let mut handle = Handle::new(tj::TJINIT_TJINIT_DECOMPRESS)?;
        // Colour profiles are not applied, so a flawed one, which would draw a warning, is not even read.
        handle.set(tj::TJPARAM_TJPARAM_SAVEMARKERS, 0)?;
        // Real files have about ten scans. A crafted one has thousands, each over the whole picture.
        handle.set(tj::TJPARAM_TJPARAM_SCANLIMIT, 200)?;
        // SAFETY: the pointer and the length are those of `bytes`.
        let status =
            unsafe { tj::tj3DecompressHeader(handle.raw, bytes.as_ptr(), bytes.len() as _) };
        handle.check(status)?;
        let [height, width] = [
            tj::TJPARAM_TJPARAM_JPEGHEIGHT,
            tj::TJPARAM_TJPARAM_JPEGWIDTH,
        ]
        .map(|side| handle.get(side).max(0) as usize);
        Ok(Self {
            handle,
            bytes,
            size: Size::new(height, width).checked()?,
        })
    }

    pub fn file(&self) -> &[u8] {
        &self.bytes
    }

    /// The library ignores a scaling factor for these, and would write the whole picture.
    pub fn is_lossless(&mut self) -> bool {
        self.handle.get(tj::TJPARAM_TJPARAM_LOSSLESS) == 1
    }

    pub fn is_cmyk(&mut self) -> bool {
        [tj::TJCS_TJCS_CMYK, tj::TJCS_TJCS_YCCK]
            .contains(&(self.handle.get(tj::TJPARAM_TJPARAM_COLORSPACE) as tj::TJCS))
    }

    /// Whether a part can be decoded alone. It cannot with unusual chroma subsampling.
    pub fn can_crop(&mut self) -> bool {
        self.handle.get(tj::TJPARAM_TJPARAM_SUBSAMP) != tj::TJSAMP_TJSAMP_UNKNOWN
            && !self.is_lossless()
    }

    /// Decodes `region` of the picture at `1 / shrink` of its size, as grey, RGB or CMYK: 1, 3 or 4
    /// channels. The region's left edge must lie on a block's. Any warning but one of leftover bytes is damage.
    pub fn decode(
        &mut self,
        region: Option<Rect>,
        shrink: usize,
        channels: usize,
        allows_damage: bool,
    ) -> Result<(Vec<u8>, Option<Leftover>)> {
        ensure!(
            shrink == 1 || !self.is_lossless(),
            system,
            "a lossless JPEG cannot be decoded smaller"
        );
        let whole = Size::new(
            self.size.height.div_ceil(shrink),
            self.size.width.div_ceil(shrink),
        );
        let (format, channels) = match channels {
            1 => (tj::TJPF_TJPF_GRAY, 1),
            4 => (tj::TJPF_TJPF_CMYK, 4),
            _ => (tj::TJPF_TJPF_RGB, 3),
        };
        let size = region.map_or(whole, |region| region.size).checked()?;
        let crop = region.map_or(
            tj::tjregion {
                x: 0,
                y: 0,
                w: 0,
                h: 0,
            },
            |region| tj::tjregion {
                x: region.left as c_int,
                y: region.top as c_int,
                w: size.width as c_int,
                h: size.height as c_int,
            },
        );
        let mut pixels = zeroed(size.area() * channels)?;
        // SAFETY: the library checks the factor and the region against the header. It then writes
        // exactly the region's rows, packed, which is the length of `pixels`.
        let status = unsafe {
            let status = tj::tj3SetScalingFactor(
                self.handle.raw,
                tj::tjscalingfactor {
                    num: 1,
                    denom: shrink as c_int,
                },
            );
            self.handle.check(status)?;
            let status = tj::tj3SetCroppingRegion(self.handle.raw, crop);
            self.handle.check(status)?;
            tj::tj3Decompress8(
                self.handle.raw,
                self.bytes.as_ptr(),
                self.bytes.len() as _,
                pixels.as_mut_ptr(),
                0,
                format,
            )
        };
        let leftover = match self.handle.warning(status)? {
            Some(message) if !allows_damage => {
                Some(Leftover::from_warning(&message).ok_or_else(|| undecodable(&message))?)
            }
            _ => None,
        };
        Ok((pixels, leftover))
    }
}

/// Encodes packed RGB.
#[cfg(feature = "video")]
pub(crate) fn encode_jpeg(rgb: &[u8], size: Size, quality: u8) -> Result<Vec<u8>> {
    ensure!(
        rgb.len() == size.checked()?.area() * 3,
        system,
        "{} bytes are not an RGB picture of {size}",
        rgb.len()
    );
    let mut handle = Handle::new(tj::TJINIT_TJINIT_COMPRESS)?;
    handle.set(tj::TJPARAM_TJPARAM_QUALITY, quality.into())?;
    handle.set(tj::TJPARAM_TJPARAM_SUBSAMP, tj::TJSAMP_TJSAMP_420)?;
    let mut data = std::ptr::null_mut();
    let mut len = 0;
    // SAFETY: `rgb` holds the whole picture. The library allocates `len` bytes, which are freed here.
    unsafe {
        let status = tj::tj3Compress8(
            handle.raw,
            rgb.as_ptr(),
            size.width as c_int,
            0,
            size.height as c_int,
            tj::TJPF_TJPF_RGB,
            &mut data,
            &mut len,
        );
        let bytes = handle
            .check(status)
            .map(|()| std::slice::from_raw_parts(data, len as _).to_vec());
        tj::tj3Free(data.cast());
        bytes
    }
}
