//! The names of classes, and where their numbers come from.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Result, ensure, suggest};
use crate::limits::MAX_CLASSES;

/// The names of a data set's classes.
#[derive(Clone, Debug, Default)]
pub struct LabelMap {
    names: BTreeMap<u32, String>,
    classes: HashMap<String, u32>,
    /// Classes by their names' plain spelling. `None` where two names have the same.
    by_plain_spelling: HashMap<String, Option<u32>>,
    numbering: Numbering,
}

/// Where the numbers of a [`LabelMap`] come from. It prints as a phrase that says so.
#[derive(Clone, Debug, Default)]
pub struct Numbering {
    /// The file that states numbers, if one does.
    pub(super) stated_in: Option<PathBuf>,
    /// The lists whose names were sorted to get the rest, the training split first.
    pub(super) sorted_from: Vec<PathBuf>,
}

impl Numbering {
    pub(super) fn stated_in(file: &Path) -> Self {
        Self {
            stated_in: Some(file.to_owned()),
            sorted_from: Vec::new(),
        }
    }

    pub(super) fn by_names_in(list: &Path) -> Self {
        Self {
            stated_in: None,
            sorted_from: vec![list.to_owned()],
        }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.stated_in.iter().chain(&self.sorted_from)
    }
}

impl fmt::Display for Numbering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut files = self.files().map(|file| file.display().to_string());
        match files.next() {
            None => f.write_str("as the program gave them")?,
            Some(first) if self.stated_in.is_some() => write!(f, "as stated in {first}")?,
            Some(first) => write!(f, "in the order of their names in {first}")?,
        }
        let others: Vec<String> = files.collect();
        if !others.is_empty() {
            write!(f, ", with those that only {} has", others.join(" or "))?;
        }
        Ok(())
    }
}

impl PartialEq for LabelMap {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

/// A name without what changes when it becomes a folder's: `petting_animal_not_cat` and
/// `Petting animal (not cat)` are one class. macOS also stores accents apart from their letters.
pub(super) fn plain_spelling(name: &str) -> String {
    name.replace(['(', ')', '\''], "")
        .replace('_', " ")
        .to_lowercase()
        .nfc()
        .collect()
}

impl LabelMap {
    /// Classes numbered from 0, in this order.
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let mut map = Self::default();
        for (class, name) in (0..).zip(names) {
            map.insert(class, name.into())?;
        }
        Ok(map)
    }

    pub(super) fn empty(numbering: Numbering) -> Self {
        Self {
            numbering,
            ..Self::default()
        }
    }

    pub(super) fn sorted<'a>(
        names: impl IntoIterator<Item = &'a str>,
        numbering: Numbering,
    ) -> Result<Self> {
        Ok(Self {
            numbering,
            ..Self::new(names.into_iter().collect::<BTreeSet<_>>())?
        })
    }

    /// This map, and after its classes those that only `others` have, in order of their names.
    pub(super) fn extended(&self, others: &[Self]) -> Result<Self> {
        let mut map = self.clone();
        let mut missing = BTreeSet::new();
        for other in others {
            let own: Vec<&str> = other
                .names()
                .filter(|name| self.find(name).is_none())
                .collect();
            let is_new = |file: &&PathBuf| !map.numbering.files().any(|known| known == *file);
            let source = other
                .numbering
                .files()
                .next()
                .filter(is_new)
                .filter(|_| !own.is_empty());
            map.numbering.sorted_from.extend(source.cloned());
            missing.extend(own);
        }
        for name in missing {
            map.insert(map.class_count() as u32, name.to_owned())?;
        }
        Ok(map)
    }

    /// Whether they have a class in common.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.names().any(|name| other.find(name).is_some())
    }

    /// Whether `other` gives each of this map's classes the same number.
    pub(super) fn is_within(&self, other: &Self) -> bool {
        self.names
            .iter()
            .all(|(&class, name)| other.find(name) == Some(class))
    }

    pub(super) fn insert(&mut self, class: u32, name: String) -> Result<()> {
        ensure!(
            (class as usize) < MAX_CLASSES,
            config,
            "class {class} is past the limit of {MAX_CLASSES}"
        );
        ensure!(
            !self.classes.contains_key(&name),
            config,
            "the class `{name}` is listed twice"
        );
        ensure!(
            !self.names.contains_key(&class),
            config,
            "the class number {class} is listed twice"
        );
        self.by_plain_spelling
            .entry(plain_spelling(&name))
            .and_modify(|own| *own = None)
            .or_insert(Some(class));
        self.classes.insert(name.clone(), class);
        self.names.insert(class, name);
        Ok(())
    }

    /// Where the numbers come from.
    pub fn numbering(&self) -> &Numbering {
        &self.numbering
    }

    /// Whether the numbers only follow from the order of the names.
    pub(crate) fn is_inferred(&self) -> bool {
        self.numbering.stated_in.is_none() && !self.numbering.sorted_from.is_empty()
    }

    /// One more than the highest class.
    pub fn class_count(&self) -> usize {
        self.names
            .last_key_value()
            .map_or(0, |(&class, _)| class as usize + 1)
    }

    /// A class's name.
    pub fn name(&self, class: u32) -> Option<&str> {
        self.names.get(&class).map(String::as_str)
    }

    /// The names, in order of their numbers.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.values().map(String::as_str)
    }

    pub(super) fn by_number(&self) -> &BTreeMap<u32, String> {
        &self.names
    }

    pub(super) fn find(&self, name: &str) -> Option<u32> {
        match self.classes.get(name) {
            Some(&class) => Some(class),
            None => *self.by_plain_spelling.get(&plain_spelling(name))?,
        }
    }

    /// The class of this name.
    pub fn class(&self, name: &str) -> Result<u32> {
        let unknown = || {
            Error::config(format_args!(
                "unknown class `{name}`; {}",
                suggest(name, self.names())
            ))
        };
        self.find(name).ok_or_else(unknown)
    }
}
