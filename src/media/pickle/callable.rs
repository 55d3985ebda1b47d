//! The few callables that containers and NumPy arrays are pickled with, done as data.

use std::ops::Range;

use super::{Id, Object, Pickle, Value, damaged, numpy};
use crate::error::{Result, bail};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Callable {
    /// Any kind of `dict`. Its items mostly follow the call.
    Map,
    /// addict's `Dict`, whose items are both its arguments and what follows.
    EmptyMap,
    /// `UserDict`, whose items are in its state.
    UserMap,
    /// Any kind of list or set.
    List,
    Range,
    Path,
    Bytes,
    /// Protocol 2 has no bytes, so it stores them as Latin-1 text.
    Encode,
    /// A type that is named but never called, such as a `defaultdict`'s factory.
    Uncalled,
    /// A date or a time, which no reader asks for.
    Unread,
    Reconstruct,
    Scalar,
    FromBuffer,
    Dtype,
}

impl Callable {
    pub fn named(module: &str, name: &str) -> Result<Self> {
        let current_module = module
            .replace("numpy.core.", "numpy._core.")
            .replace("__builtin__", "builtins");
        Ok(match (current_module.as_str(), name) {
            ("builtins", "dict")
            | ("collections", "OrderedDict" | "defaultdict" | "Counter")
            | ("easydict", "EasyDict")
            | ("mmengine.config.config", "ConfigDict") => Self::Map,
            ("addict.addict", "Dict") | ("mmcv.utils.config", "ConfigDict") => Self::EmptyMap,
            ("collections", "UserDict") | ("UserDict", "IterableUserDict") => Self::UserMap,
            ("datetime", "date" | "time" | "datetime" | "timedelta" | "timezone") => Self::Unread,
            ("builtins", "list" | "tuple" | "set" | "frozenset")
            | ("collections", "deque")
            | ("torch", "Size") => Self::List,
            ("builtins", "range" | "xrange") => Self::Range,
            ("pathlib" | "pathlib._local", "PosixPath" | "PurePosixPath") => Self::Path,
            ("builtins", "bytes" | "bytearray") => Self::Bytes,
            ("_codecs", "encode") => Self::Encode,
            ("builtins", "int" | "long" | "float" | "str" | "unicode" | "bool")
            | ("numpy", "ndarray") => Self::Uncalled,
            ("numpy._core.multiarray", "_reconstruct") => Self::Reconstruct,
            ("numpy._core.multiarray", "scalar") => Self::Scalar,
            ("numpy._core.numeric", "_frombuffer") => Self::FromBuffer,
            ("numpy", "dtype") => Self::Dtype,
            _ => bail!(
                bad_sample,
                "the pickle names `{module}.{name}`, and only plain data and NumPy arrays are read"
            ),
        })
    }
}

/// The object that a call would make.
pub(super) fn call(pickle: &mut Pickle, callable: Id, arguments: Id) -> Result<Object> {
    let &Object::Callable(callable) = pickle.value(callable).object() else {
        return Err(damaged());
    };
    let arguments = pickle.short_tuple(arguments)?;
    match (callable, &arguments[..]) {
        (Callable::Map, []) | (Callable::EmptyMap, _) => Ok(Object::Map(Vec::new())),
        (Callable::UserMap, []) => Ok(Object::Callable(Callable::UserMap)),
        (Callable::Unread, _) => Ok(Object::Other),
        (Callable::Map, &[content]) => map(pickle, content),
        (Callable::List, []) => Ok(Object::List(Vec::new())),
        (Callable::List, &[content, ..]) => {
            let Object::List(items) = pickle.value(content).object() else {
                return Err(damaged());
            };
            let items = items.clone();
            pickle.count_copies(items.len())?;
            Ok(Object::List(items))
        }
        (Callable::Range, &[start, end, step]) => range(pickle, [start, end, step]),
        (Callable::Path, parts) => {
            let parts = parts
                .iter()
                .map(|&part| pickle.value(part).text().ok_or_else(damaged));
            let path: std::path::PathBuf = parts.collect::<Result<_>>()?;
            pickle.count_copies(path.as_os_str().len())?;
            Ok(Object::MadeText(path.to_string_lossy().into()))
        }
        (Callable::Bytes, []) => Ok(Object::Bytes(0..0)),
        (Callable::Bytes | Callable::Encode, &[text, ..]) => {
            Ok(Object::Bytes(encode_latin1(pickle, text)?))
        }
        (Callable::Reconstruct, _) => Ok(Object::Array(None)),
        (Callable::Dtype, &[name, ..]) => numpy::dtype(pickle.value(name)),
        (Callable::Scalar, &[dtype, content]) => numpy::scalar(pickle, dtype, content),
        (Callable::FromBuffer, arguments) => numpy::from_buffer(pickle, arguments),
        _ => Err(damaged()),
    }
}

/// Gives an object the state that follows its call.
pub(super) fn set_state(pickle: &mut Pickle, target: Id, state: Id) -> Result<()> {
    pickle.objects[target as usize] = match pickle.value(target).object() {
        // A map's state is its attributes, which are not its items.
        Object::Map(_) => return Ok(()),
        Object::Callable(Callable::UserMap) => {
            let items = pickle.value(state).get("data").ok_or_else(damaged)?.id;
            map(pickle, items)?
        }
        _ => numpy::with_state(pickle, target, state)?,
    };
    Ok(())
}

/// From another map, from a list of pairs, or empty from a `defaultdict`'s factory.
fn map(pickle: &mut Pickle, content: Id) -> Result<Object> {
    let mut ids = Vec::new();
    match pickle.value(content).object() {
        Object::Map(own) => ids.clone_from(own),
        Object::List(pairs) => {
            for &pair in pairs {
                let [key, value] = pickle.short_tuple(pair)?[..] else {
                    return Err(damaged());
                };
                ids.extend([key, value]);
            }
        }
        Object::Callable(_) | Object::None => {}
        _ => return Err(damaged()),
    }
    pickle.count_copies(ids.len())?;
    Ok(Object::Map(ids))
}

fn range(pickle: &mut Pickle, arguments: [Id; 3]) -> Result<Object> {
    let [Some(start), Some(end), Some(step @ 1..)] =
        arguments.map(|id| Value::count(pickle.value(id)))
    else {
        bail!(
            bad_sample,
            "a `range` is read only if it counts upwards from 0 or more"
        );
    };
    let numbers = (start..end).step_by(step);
    pickle.count_copies(numbers.len())?;
    let items = numbers.map(|number| pickle.add(Object::Number(number as f64)));
    Ok(Object::List(items.collect::<Result<_>>()?))
}

/// Turns UTF-8 text into Latin-1 bytes where it lies, since they are never longer.
fn encode_latin1(pickle: &mut Pickle, text: Id) -> Result<Range<usize>> {
    let object = &mut pickle.objects[text as usize];
    if let Object::Text(range) = object {
        let bytes = &mut pickle.bytes[range.clone()];
        let mut len = 0;
        let mut lead = 0;
        // Array data is like noise, so a branch on each byte would mostly be mispredicted.
        for at in 0..bytes.len() {
            let byte = bytes[at];
            bytes[len] = byte | (lead & 1) << 6;
            lead = byte * u8::from(byte >= 0xC0);
            len += usize::from(byte < 0xC0);
        }
        *object = Object::Bytes(range.start..range.start + len);
    }
    if let Object::Bytes(range) = object {
        Ok(range.clone())
    } else {
        Err(damaged())
    }
}
