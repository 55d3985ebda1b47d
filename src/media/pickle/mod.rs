//! Python pickles of plain data and NumPy arrays, protocols 2 to 5. Nothing in one is ever run.
//!
//! The file stays in memory once, and strings and arrays are ranges of it.

mod machine;
mod numpy;

use std::ops::Range;

use super::array::{Array, Number};
use crate::error::Result;

/// An index into a pickle's objects. Objects refer to each other only by these, so neither deep
/// nesting nor a cycle needs recursion.
pub(crate) type Id = u32;

pub(crate) struct Pickle {
    pub bytes: Vec<u8>,
    objects: Vec<Object>,
    root: Id,
}

enum Object {
    None,
    Number(f64),
    Text(Range<usize>),
    Bytes(Range<usize>),
    /// A list or a tuple.
    List(Vec<Id>),
    /// Keys and values in turn.
    Map(Vec<Id>),
    Callable(numpy::Callable),
    Type(Number),
    /// Empty until its state is set.
    Array(Option<Box<Array>>),
}

impl Pickle {
    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        machine::run(bytes)
    }

    pub fn root(&self) -> Value<'_> {
        self.value(self.root)
    }

    pub fn value(&self, id: Id) -> Value<'_> {
        Value { pickle: self, id }
    }
}

/// One object of a pickle.
#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    pickle: &'a Pickle,
    pub id: Id,
}

impl<'a> Value<'a> {
    fn object(self) -> &'a Object {
        &self.pickle.objects[self.id as usize]
    }

    /// Python 2's strings are bytes, so those count too.
    pub fn text(self) -> Option<&'a str> {
        let (Object::Text(range) | Object::Bytes(range)) = self.object() else { return None };
        str::from_utf8(&self.pickle.bytes[range.clone()]).ok()
    }

    pub fn number(self) -> Option<f64> {
        match self.object() {
            Object::Number(number) => Some(*number),
            _ => self.array()?.scalar(&self.pickle.bytes),
        }
    }

    pub fn count(self) -> Option<usize> {
        self.number().filter(|&number| number as usize as f64 == number).map(|number| number as usize)
    }

    pub fn array(self) -> Option<&'a Array> {
        if let Object::Array(array) = self.object() { array.as_deref() } else { None }
    }

    /// An array's values, or a flat list's.
    pub fn floats(self) -> Option<Vec<f32>> {
        match self.items() {
            Some(items) => items.map(|item| Some(item.number()? as f32)).collect(),
            None => Some(self.array()?.to_floats(&self.pickle.bytes)),
        }
    }

    pub fn items(self) -> Option<impl ExactSizeIterator<Item = Self>> {
        let Object::List(items) = self.object() else { return None };
        Some(items.iter().map(move |&id| self.pickle.value(id)))
    }

    pub fn entries(self) -> Option<impl DoubleEndedIterator<Item = (Self, Self)>> {
        let Object::Map(ids) = self.object() else { return None };
        Some(
            ids.as_chunks()
                .0
                .iter()
                .map(move |&[key, value]| (self.pickle.value(key), self.pickle.value(value))),
        )
    }

    /// The value of a key, unless it is missing or `None`.
    pub fn get(self, key: &str) -> Option<Self> {
        let is_key = |own: Self| matches!(own.object(), Object::Text(range) | Object::Bytes(range) if self.pickle.bytes[range.clone()] == *key.as_bytes());
        Some(self.entries()?.rfind(|entry| is_key(entry.0))?.1)
            .filter(|value| !matches!(value.object(), Object::None))
    }
}
