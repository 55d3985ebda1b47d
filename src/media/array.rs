//! NumPy arrays, as they lie in a `.npy` file or a pickle.

use std::ops::Range;

use half::f16;
use half::slice::HalfFloatSliceExt;

use crate::error::{Error, Result, bail, ensure};

/// A NumPy number type, such as `<f2`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Number {
    kind: u8,
    size: usize,
    pub is_big_endian: bool,
}

impl Number {
    pub fn parse(name: &str) -> Result<Self> {
        match *name.trim_start_matches(['<', '>', '|', '=']).as_bytes() {
            [kind @ b'f', size @ (b'2' | b'4' | b'8')]
            | [
                kind @ (b'i' | b'u' | b'b'),
                size @ (b'1' | b'2' | b'4' | b'8'),
            ] => Ok(Self {
                kind,
                size: usize::from(size - b'0'),
                is_big_endian: name.starts_with('>'),
            }),
            _ => bail!(
                bad_sample,
                "the NumPy type `{name}` does not hold plain numbers"
            ),
        }
    }

    fn bits(self, bytes: &[u8]) -> u64 {
        let push = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        if self.is_big_endian {
            bytes.iter().fold(0, push)
        } else {
            bytes.iter().rfold(0, push)
        }
    }

    fn signed(self, bits: u64) -> i64 {
        let spare_bits = 64 - 8 * self.size;
        (bits << spare_bits) as i64 >> spare_bits
    }

    fn value(self, bytes: &[u8]) -> f64 {
        let bits = self.bits(bytes);
        match (self.kind, self.size) {
            (b'f', 2) => f16::from_bits(bits as u16).into(),
            (b'f', 4) => f32::from_bits(bits as u32).into(),
            (b'f', _) => f64::from_bits(bits),
            (b'i', _) => self.signed(bits) as f64,
            _ => bits as f64,
        }
    }

    /// With every digit, which a float would not keep of a long id.
    fn text(self, bytes: &[u8]) -> String {
        match self.kind {
            b'f' => self.value(bytes).to_string(),
            b'i' => self.signed(self.bits(bytes)).to_string(),
            _ => self.bits(bytes).to_string(),
        }
    }

    fn to_floats(self, bytes: &[u8]) -> Vec<f32> {
        match (self.kind, self.size, self.is_big_endian) {
            (b'f', 2, false) => {
                // The bytes may be unaligned, so they pass through a buffer that is not.
                let mut floats = Vec::with_capacity(bytes.len() / 2);
                let mut halves = [f16::ZERO; 1024];
                for bytes in bytes.chunks(size_of_val(&halves)) {
                    let halves = &mut halves[..bytes.len() / 2];
                    let start = floats.len();
                    bytemuck::cast_slice_mut(halves).copy_from_slice(bytes);
                    floats.resize(start + halves.len(), 0.0);
                    halves.convert_to_f32_slice(&mut floats[start..]);
                }
                floats
            }
            (b'f', 4, false) => bytemuck::pod_collect_to_vec(bytes),
            _ => bytes
                .chunks_exact(self.size)
                .map(|bytes| self.value(bytes) as f32)
                .collect(),
        }
    }
}

/// An array's type and shape, and where its values are in a buffer that someone else owns.
#[derive(Clone, Debug)]
pub(crate) struct Array {
    number: Number,
    pub shape: Vec<usize>,
    /// The bytes from one index to the next, in each dimension.
    strides: Vec<usize>,
    bytes: Range<usize>,
}

impl Array {
    pub fn new(
        number: Number,
        shape: Vec<usize>,
        is_fortran: bool,
        bytes: Range<usize>,
    ) -> Result<Self> {
        let needed = shape
            .iter()
            .fold(number.size, |bytes, &len| bytes.saturating_mul(len));
        ensure!(
            needed == bytes.len(),
            bad_sample,
            "an array of {shape:?} needs {needed} bytes and has {}; the file is truncated or damaged",
            bytes.len()
        );
        let stride = |dim: usize| {
            let faster = if is_fortran {
                &shape[..dim]
            } else {
                &shape[dim + 1..]
            };
            faster
                .iter()
                .fold(number.size, |bytes, &len| bytes.saturating_mul(len))
        };
        let strides = (0..shape.len()).map(stride).collect();
        Ok(Self {
            number,
            shape,
            strides,
            bytes,
        })
    }

    /// The same bytes as a row-major array of another shape.
    pub fn reshaped(&self, shape: Vec<usize>) -> Result<Self> {
        Self::new(self.number, shape, false, self.bytes.clone())
    }

    /// The array with its dimensions in `order`, if that names each once.
    pub fn transposed(&self, order: &[usize]) -> Option<Self> {
        let rank = self.shape.len();
        let is_permutation = order.len() == rank && (0..rank).all(|dim| order.contains(&dim));
        is_permutation.then(|| Self {
            shape: order.iter().map(|&dim| self.shape[dim]).collect(),
            strides: order.iter().map(|&dim| self.strides[dim]).collect(),
            ..self.clone()
        })
    }

    /// The array that a whole `.npy` file holds.
    pub fn from_npy(file: &[u8]) -> Result<Self> {
        // The parser allocates what the header claims, and its time grows fast with nesting.
        let header = match file {
            [0x93, b'N', b'U', b'M', b'P', b'Y', 1, _, a, b, rest @ ..]
            | [
                0x93,
                b'N',
                b'U',
                b'M',
                b'P',
                b'Y',
                _,
                _,
                a,
                b,
                0,
                0,
                rest @ ..,
            ] => rest.get(..u16::from_le_bytes([*a, *b]).into()),
            _ => None,
        };
        let is_plain = header
            .is_some_and(|header| header.iter().filter(|byte| b"([{".contains(byte)).count() <= 2);
        ensure!(
            is_plain,
            bad_sample,
            "this is not a .npy file of plain numbers"
        );
        let mut rest = file;
        let header = npyz::NpyHeader::from_reader(&mut rest).map_err(|error| {
            Error::bad_sample(format_args!("the .npy header is damaged: {error}"))
        })?;
        let number = Number::parse(header.dtype().descr().trim_matches('\''))?;
        let shape = header.shape().iter().map(|&len| len as usize).collect();
        Self::new(
            number,
            shape,
            header.order() == npyz::Order::Fortran,
            file.len() - rest.len()..file.len(),
        )
    }

    pub fn is_row_major(&self) -> bool {
        let mut expected = self.number.size;
        for (&len, &stride) in self.shape.iter().zip(&self.strides).rev() {
            if stride != expected {
                return false;
            }
            expected = expected.saturating_mul(len);
        }
        true
    }

    /// All values in decimal, in the order in which they are stored.
    pub fn to_texts(&self, buffer: &[u8]) -> Vec<String> {
        let values = buffer[self.bytes.clone()].chunks_exact(self.number.size);
        values.map(|bytes| self.number.text(bytes)).collect()
    }

    pub fn value_count(&self) -> usize {
        self.bytes.len() / self.number.size
    }

    /// The only value of an array of one.
    pub fn scalar(&self, buffer: &[u8]) -> Option<f64> {
        (self.bytes.len() == self.number.size)
            .then(|| self.number.value(&buffer[self.bytes.clone()]))
    }

    /// All values, with the last dimension varying fastest.
    pub fn to_floats(&self, buffer: &[u8]) -> Vec<f32> {
        self.gather(buffer, &Vec::from_iter(0..self.shape.len()), None)
    }

    /// The values with their dimensions in `order`. With `item`, only that index of the first
    /// dimension, which `order` then leaves out.
    pub fn gather(&self, buffer: &[u8], order: &[usize], item: Option<usize>) -> Vec<f32> {
        let size = self.number.size;
        let bytes = &buffer[self.bytes.clone()];
        if bytes.is_empty() {
            return Vec::new();
        }
        let start = item.map_or(0, |item| item * self.strides[0]);
        if self.is_row_major() && order.is_sorted() {
            let len = item.map_or(bytes.len(), |_| self.strides[0]);
            return self.number.to_floats(&bytes[start..start + len]);
        }
        let mut offsets = vec![start];
        for &dim in order {
            let len = self.shape[dim];
            let stride = self.strides[dim];
            let along_dim = |offset| (0..len).map(move |index| offset + index * stride);
            offsets = offsets.into_iter().flat_map(along_dim).collect();
        }
        offsets
            .into_iter()
            .map(|offset| self.number.value(&bytes[offset..offset + size]) as f32)
            .collect()
    }
}
