//! Python pickles of plain data and NumPy arrays, protocols 2 to 5. Nothing in one is ever run.
//!
//! The file stays in memory once, and strings and arrays are ranges of it.

mod callable;
mod machine;
mod numpy;

use std::borrow::Cow;
use std::ops::Range;

use super::array::{Array, Number};
use super::whole::whole;
use crate::error::{Error, Result, ensure};
use crate::limits::{MAX_PICKLE_OBJECTS, product_within};

/// An index into a pickle's objects. Objects refer to each other only by these, so neither deep
/// nesting nor a cycle needs recursion.
pub(crate) type Id = u32;

pub(crate) struct Pickle {
    pub bytes: Vec<u8>,
    objects: Vec<Object>,
    root: Id,
    /// How many items and bytes calls have copied or made.
    copies: usize,
}

enum Object {
    None,
    Number(f64),
    /// One of more than 32 bits, such as an id, which a float might round.
    Integer(i64),
    Text(Range<usize>),
    /// Text that the file has in another form than UTF-8.
    MadeText(Box<str>),
    Bytes(Range<usize>),
    /// A list, a tuple or a set.
    List(Vec<Id>),
    /// Keys and values in turn.
    Map(Vec<Id>),
    Callable(callable::Callable),
    Dtype(numpy::Dtype),
    /// Empty until its state is set.
    Array(Option<Box<Array>>),
    /// A date, or an array of a type that is not read.
    Other,
}

fn damaged() -> Error {
    Error::bad_sample("the pickle is damaged")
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

    fn add(&mut self, object: Object) -> Result<Id> {
        let id = product_within(&[self.objects.len()], MAX_PICKLE_OBJECTS, "objects")?;
        self.objects.push(object);
        Ok(id as Id)
    }

    /// A call of a few bytes can copy a large object, so all copies together are bounded by the file's size.
    fn count_copies(&mut self, count: usize) -> Result<()> {
        self.copies = self.copies.saturating_add(count);
        let limit = 4 * self.bytes.len() + (1 << 20);
        ensure!(
            self.copies <= limit,
            bad_sample,
            "the pickle builds far more than it holds"
        );
        Ok(())
    }

    /// The items of a call's arguments, or of a shape.
    fn short_tuple(&self, id: Id) -> Result<Vec<Id>> {
        /// NumPy's own limit for a shape.
        const MAX_LEN: usize = 64;
        match self.value(id).object() {
            Object::List(items) if items.len() <= MAX_LEN => Ok(items.clone()),
            _ => Err(damaged()),
        }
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
        str::from_utf8(self.text_bytes()?).ok()
    }

    fn text_bytes(self) -> Option<&'a [u8]> {
        match self.object() {
            Object::Text(range) | Object::Bytes(range) => Some(&self.pickle.bytes[range.clone()]),
            Object::MadeText(text) => Some(text.as_bytes()),
            _ => None,
        }
    }

    /// Text, or a number in decimal.
    pub fn name(self) -> Option<Cow<'a, str>> {
        match self.object() {
            Object::Number(number) => Some(number.to_string().into()),
            Object::Integer(number) => Some(number.to_string().into()),
            Object::Array(Some(array)) if array.shape.is_empty() => {
                array.to_texts(&self.pickle.bytes).pop().map(Cow::Owned)
            }
            _ => self.text().map(Cow::Borrowed),
        }
    }

    /// The names in a list or an array, or a map's keys. An item that is no name is an empty one.
    pub fn names(self) -> Vec<Cow<'a, str>> {
        let name = |&id: &Id| self.pickle.value(id).name().unwrap_or_default();
        match self.object() {
            Object::List(items) => items.iter().map(name).collect(),
            Object::Map(keys_and_values) => keys_and_values.iter().step_by(2).map(name).collect(),
            Object::Array(Some(array)) => array
                .to_texts(&self.pickle.bytes)
                .into_iter()
                .map(Cow::Owned)
                .collect(),
            _ => Vec::new(),
        }
    }

    pub fn number(self) -> Option<f64> {
        match self.object() {
            Object::Number(number) => Some(*number),
            Object::Integer(number) => Some(*number as f64),
            _ => self.array()?.scalar(&self.pickle.bytes),
        }
    }

    pub fn count(self) -> Option<usize> {
        whole(self.number()?)
    }

    pub fn array(self) -> Option<&'a Array> {
        if let Object::Array(array) = self.object() {
            array.as_deref()
        } else {
            None
        }
    }

    /// How many values an array or a list has.
    pub fn value_count(self) -> usize {
        match self.array() {
            Some(array) => array.value_count(),
            None => self.items().map_or(1, |items| items.len()),
        }
    }

    /// An array's values, or a flat list's.
    pub fn floats(self) -> Option<Vec<f32>> {
        match self.items() {
            Some(items) => items.map(|item| Some(item.number()? as f32)).collect(),
            None => Some(self.array()?.to_floats(&self.pickle.bytes)),
        }
    }

    pub fn items(self) -> Option<impl ExactSizeIterator<Item = Self>> {
        let Object::List(items) = self.object() else {
            return None;
        };
        Some(items.iter().map(move |&id| self.pickle.value(id)))
    }

    pub fn entries(self) -> Option<impl DoubleEndedIterator<Item = (Self, Self)>> {
        let Object::Map(ids) = self.object() else {
            return None;
        };
        Some(
            ids.as_chunks()
                .0
                .iter()
                .map(move |&[key, value]| (self.pickle.value(key), self.pickle.value(value))),
        )
    }

    /// The value of a key, unless it is missing or `None`.
    pub fn get(self, key: &str) -> Option<Self> {
        let (_, value) = self
            .entries()?
            .rfind(|(own, _)| own.text_bytes() == Some(key.as_bytes()))?;
        (!matches!(value.object(), Object::None)).then_some(value)
    }
}
