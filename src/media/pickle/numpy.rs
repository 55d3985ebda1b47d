//! The few callables that NumPy arrays are pickled with, done as data.

use std::ops::Range;

use super::machine::damaged;
use super::{Array, Id, Number, Object, Pickle, Value};
use crate::error::{Result, bail};

/// NumPy's own limit.
const MAX_RANK: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Callable {
    Reconstruct,
    Scalar,
    FromBuffer,
    Dtype,
    Ndarray,
    /// Protocol 2 has no bytes, so it stores them as Latin-1 text.
    Encode,
    EmptyBytes,
}

impl Callable {
    pub fn named(module: &str, name: &str) -> Result<Self> {
        Ok(match (module.replace("._core.", ".core.").as_str(), name) {
            ("numpy.core.multiarray", "_reconstruct") => Self::Reconstruct,
            ("numpy.core.multiarray", "scalar") => Self::Scalar,
            ("numpy.core.numeric", "_frombuffer") => Self::FromBuffer,
            ("numpy", "dtype") => Self::Dtype,
            ("numpy", "ndarray") => Self::Ndarray,
            ("_codecs", "encode") => Self::Encode,
            ("__builtin__" | "builtins", "bytes") => Self::EmptyBytes,
            _ => bail!(
                bad_sample,
                "the pickle names `{module}.{name}`, and only plain data and NumPy arrays are read"
            ),
        })
    }
}

fn few_items(tuple: Value) -> Option<Vec<Value>> {
    tuple.items().filter(|items| items.len() <= MAX_RANK).map(Iterator::collect)
}

pub(super) fn call(pickle: &mut Pickle, callable: Id, arguments: Id) -> Result<Object> {
    let (&Object::Callable(callable), Some(arguments)) =
        (pickle.value(callable).object(), few_items(pickle.value(arguments)))
    else {
        return Err(damaged());
    };
    let made = match (callable, arguments.as_slice()) {
        (Callable::Reconstruct, _) => Some(Ok(Object::Array(None))),
        (Callable::Dtype, [name, ..]) => name.text().map(|name| Number::parse(name).map(Object::Type)),
        (Callable::Scalar, &[number, bytes]) => array(number, None, false, bytes),
        (Callable::FromBuffer, &[bytes, number, shape, order]) => {
            array(number, Some(shape), order.text() == Some("F"), bytes)
        }
        (Callable::FromBuffer, [_, _, _, _, _]) => bail!(
            bad_sample,
            "an array is stored with its axes permuted; save it after `np.ascontiguousarray`"
        ),
        (Callable::EmptyBytes, []) => Some(Ok(Object::Bytes(0..0))),
        (Callable::Encode, &[Value { id, .. }, _]) => {
            encode_latin1(pickle, id).map(|bytes| Ok(Object::Bytes(bytes)))
        }
        _ => None,
    };
    made.ok_or_else(damaged)?
}

/// What an array or a type becomes once it has its state.
pub(super) fn set_state(pickle: &Pickle, target: Id, state: Id) -> Option<Result<Object>> {
    match (pickle.value(target).object(), few_items(pickle.value(state))?.as_slice()) {
        (Object::Array(_), &[_, shape, number, is_fortran, bytes]) => {
            array(number, Some(shape), is_fortran.number()? != 0.0, bytes)
        }
        (&Object::Type(mut number), [_, order, ..]) => {
            number.is_big_endian = order.text()? == ">";
            Some(Ok(Object::Type(number)))
        }
        _ => None,
    }
}

fn array(number: Value, shape: Option<Value>, is_fortran: bool, bytes: Value) -> Option<Result<Object>> {
    let (Object::Type(number), Object::Bytes(bytes)) = (number.object(), bytes.object()) else { return None };
    let shape =
        shape.map_or(Some(Vec::new()), few_items)?.into_iter().map(Value::count).collect::<Option<_>>()?;
    Some(
        Array::new(*number, shape, is_fortran, bytes.clone())
            .map(|array| Object::Array(Some(Box::new(array)))),
    )
}

/// Turns UTF-8 text into Latin-1 bytes where it lies, since they are never longer.
fn encode_latin1(pickle: &mut Pickle, text: Id) -> Option<Range<usize>> {
    let object = &mut pickle.objects[text as usize];
    if let Object::Text(range) = object {
        let (bytes, mut len, mut lead) = (&mut pickle.bytes[range.clone()], 0, 0);
        // Array data is like noise, so a branch on each byte would mostly be mispredicted.
        for at in 0..bytes.len() {
            let byte = bytes[at];
            bytes[len] = byte | (lead & 1) << 6;
            lead = byte * u8::from(byte >= 0xC0);
            len += usize::from(byte < 0xC0);
        }
        *object = Object::Bytes(range.start..range.start + len);
    }
    if let Object::Bytes(range) = object { Some(range.clone()) } else { None }
}
