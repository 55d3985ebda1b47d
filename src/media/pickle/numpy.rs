//! NumPy's arrays, scalars and types. Arrays of strings or of objects are read as flat lists.

use std::ops::Range;

use super::{Array, Id, Number, Object, Pickle, Value, damaged};
use crate::error::{Result, ensure};

#[derive(Clone, Copy)]
pub(super) enum Dtype {
    Number(Number),
    /// UTF-32, padded with zeros.
    Unicode {
        is_big_endian: bool,
    },
    /// Bytes, padded with zeros.
    Bytes,
    Object,
    /// Dates, records and the rest, which no reader asks for.
    Other,
}

pub(super) fn dtype(name: Value) -> Result<Object> {
    let name = name.text().ok_or_else(damaged)?;
    Ok(Object::Dtype(match name.bytes().next() {
        Some(b'U') => Dtype::Unicode {
            is_big_endian: false,
        },
        Some(b'S') => Dtype::Bytes,
        Some(b'O') => Dtype::Object,
        _ => Number::parse(name).map_or(Dtype::Other, Dtype::Number),
    }))
}

pub(super) fn scalar(pickle: &mut Pickle, dtype: Id, content: Id) -> Result<Object> {
    array(pickle, dtype, Vec::new(), false, content)
}

/// An array as protocol 5 stores it. One that was transposed has the order of its axes last.
pub(super) fn from_buffer(pickle: &mut Pickle, arguments: &[Id]) -> Result<Object> {
    let &[content, dtype, shape, order, ref rest @ ..] = arguments else {
        return Err(damaged());
    };
    let is_fortran = pickle.value(order).text() == Some("F");
    let shape = counts(pickle, shape)?;
    match (array(pickle, dtype, shape, is_fortran, content)?, rest) {
        (Object::Array(Some(array)), &[axes]) => {
            let transposed = array
                .transposed(&counts(pickle, axes)?)
                .ok_or_else(damaged)?;
            Ok(Object::Array(Some(Box::new(transposed))))
        }
        (made, _) => Ok(made),
    }
}

/// What an array or a type becomes once it has its state.
pub(super) fn with_state(pickle: &mut Pickle, target: Id, state: Id) -> Result<Object> {
    match (
        pickle.value(target).object(),
        &pickle.short_tuple(state)?[..],
    ) {
        (Object::Array(_), &[_, shape, dtype, is_fortran, content]) => {
            let is_fortran = pickle.value(is_fortran).number().ok_or_else(damaged)? != 0.0;
            let shape = counts(pickle, shape)?;
            array(pickle, dtype, shape, is_fortran, content)
        }
        (&Object::Dtype(mut dtype), &[_, order, ..]) => {
            if let Dtype::Number(Number { is_big_endian, .. }) | Dtype::Unicode { is_big_endian } =
                &mut dtype
            {
                *is_big_endian = pickle.value(order).text().ok_or_else(damaged)? == ">";
            }
            Ok(Object::Dtype(dtype))
        }
        _ => Err(damaged()),
    }
}

fn counts(pickle: &Pickle, tuple: Id) -> Result<Vec<usize>> {
    pickle
        .short_tuple(tuple)?
        .into_iter()
        .map(|id| pickle.value(id).count().ok_or_else(damaged))
        .collect()
}

fn array(
    pickle: &mut Pickle,
    dtype: Id,
    shape: Vec<usize>,
    is_fortran: bool,
    content: Id,
) -> Result<Object> {
    let &Object::Dtype(dtype) = pickle.value(dtype).object() else {
        return Err(damaged());
    };
    match (dtype, pickle.value(content).object()) {
        (Dtype::Number(number), Object::Bytes(bytes)) => Ok(Object::Array(Some(Box::new(
            Array::new(number, shape, is_fortran, bytes.clone())?,
        )))),
        (Dtype::Unicode { .. } | Dtype::Bytes, Object::Bytes(bytes)) => {
            let bytes = bytes.clone();
            strings(pickle, dtype, &shape, bytes)
        }
        (Dtype::Object, Object::List(items)) => {
            let items = items.clone();
            pickle.count_copies(items.len())?;
            Ok(Object::List(items))
        }
        (Dtype::Other, _) => Ok(Object::Other),
        _ => Err(damaged()),
    }
}

/// One string for a scalar, or else a list of them.
fn strings(
    pickle: &mut Pickle,
    dtype: Dtype,
    shape: &[usize],
    bytes: Range<usize>,
) -> Result<Object> {
    let count = shape
        .iter()
        .fold(1, |count: usize, &len| count.saturating_mul(len));
    pickle.count_copies(bytes.len().max(count))?;
    if shape.is_empty() {
        return Ok(string(dtype, &pickle.bytes[bytes]));
    }
    ensure!(
        bytes.len().is_multiple_of(count),
        bad_sample,
        "an array of strings is truncated or damaged"
    );
    let width = bytes.len() / count.max(1);
    let mut items = Vec::new();
    for index in 0..count {
        let item = string(dtype, &pickle.bytes[bytes.start + index * width..][..width]);
        items.push(pickle.add(item)?);
    }
    Ok(Object::List(items))
}

fn string(dtype: Dtype, bytes: &[u8]) -> Object {
    let text: String = match dtype {
        Dtype::Unicode { is_big_endian } => {
            let code = if is_big_endian {
                u32::from_be_bytes
            } else {
                u32::from_le_bytes
            };
            let letter =
                |&bytes| char::from_u32(code(bytes)).unwrap_or(char::REPLACEMENT_CHARACTER);
            bytes.as_chunks().0.iter().map(letter).collect()
        }
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    Object::MadeText(text.trim_end_matches('\0').into())
}
