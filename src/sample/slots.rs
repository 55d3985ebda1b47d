use crate::error::{Error, Result, ensure, suggest};

/// Named values in order. A sample holds its fields in one, and an outline their types.
#[derive(Clone, Debug)]
pub(crate) struct Slots<T> {
    entries: Vec<(String, T)>,
    /// The name of the field that steps work on unless they are given keys.
    pub main: String,
    /// The name that stands in for `main` during a step that was given keys.
    pub keyed: Option<String>,
}

impl<T: Clone> Slots<T> {
    pub fn new(main: &str, value: T) -> Self {
        Self { entries: vec![(main.to_owned(), value)], main: main.to_owned(), keyed: None }
    }

    /// The name of the field that the current step works on.
    pub fn focus(&self) -> &str {
        self.keyed.as_deref().unwrap_or(&self.main)
    }

    fn position(&self, name: &str) -> Result<usize> {
        self.entries.iter().position(|entry| entry.0 == name).ok_or_else(|| {
            let hint = suggest(name, self.entries.iter().map(|entry| entry.0.as_str()));
            Error::config(format_args!("the sample has no field `{name}`; {hint}"))
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry.0 == name)
    }

    pub fn get(&self, name: &str) -> Result<&T> {
        Ok(&self.entries[self.position(name)?].1)
    }

    pub fn get_mut(&mut self, name: &str) -> Result<&mut T> {
        let position = self.position(name)?;
        Ok(&mut self.entries[position].1)
    }

    pub fn focused_mut(&mut self) -> Result<&mut T> {
        let position = self.position(self.focus())?;
        Ok(&mut self.entries[position].1)
    }

    /// Replaces the field of this name, or adds it at the end.
    pub fn insert(&mut self, name: &str, value: T) {
        match self.entries.iter_mut().find(|entry| entry.0 == name) {
            Some(entry) => entry.1 = value,
            None => self.entries.push((name.to_owned(), value)),
        }
    }

    /// Adds a field that is made from removed ones. If the main field was among them, this is the new one.
    pub fn insert_for_removed(&mut self, name: &str, value: T) {
        if !self.has(&self.main) {
            self.entries.retain(|entry| entry.0 != name);
            self.entries.insert(0, (name.to_owned(), value));
            return name.clone_into(&mut self.main);
        }
        self.insert(name, value);
    }

    /// Puts a field in the place of another, under `new` unless the step's keys have named it.
    pub fn replace(&mut self, old: &str, new: &str, value: T) -> Result<()> {
        *self.get_mut(old)? = value;
        if self.keyed.as_ref().is_some_and(|key| *key != self.main) || old == new {
            Ok(())
        } else {
            self.rename(old, new)
        }
    }

    /// The focused field's position if it is of the right kind, and else that of the first that is.
    fn position_of_kind(&self, is_kind: impl Fn(&T) -> bool) -> Option<usize> {
        let focused = self.entries.iter().position(|entry| entry.0 == self.focus() && is_kind(&entry.1));
        focused.or_else(|| self.entries.iter().position(|entry| self.keyed.is_none() && is_kind(&entry.1)))
    }

    pub fn of_kind(&mut self, is_kind: impl Fn(&T) -> bool) -> Option<(&str, &mut T)> {
        let position = self.position_of_kind(is_kind)?;
        let (name, value) = &mut self.entries[position];
        Some((name, value))
    }

    pub fn remove(&mut self, name: &str) -> Result<T> {
        Ok(self.entries.remove(self.position(name)?).1)
    }

    /// Renames a field, if it is there.
    pub fn rename(&mut self, old: &str, new: &str) -> Result<()> {
        if self.has(old) {
            ensure!(!self.has(new), config, "cannot rename `{old}` to `{new}`, which already exists");
            let position = self.position(old)?;
            new.clone_into(&mut self.entries[position].0);
            if self.main == old {
                new.clone_into(&mut self.main);
            }
        }
        Ok(())
    }

    /// Keeps only these fields, in this order. Boxes may be missing, since only some records have them.
    pub fn keep(&mut self, names: &[String], skips_missing: bool) -> Result<()> {
        let is_optional = |name: &str| skips_missing || super::BOX_FIELDS.contains(&name);
        let names: Vec<&str> =
            names.iter().map(String::as_str).filter(|name| self.has(name) || !is_optional(name)).collect();
        let kept = names.into_iter().map(|name| Ok((name.to_owned(), self.remove(name)?)));
        self.entries = kept.collect::<Result<_>>()?;
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.entries.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.entries.iter_mut().map(|entry| &mut entry.1)
    }

    /// The fields that a step moves together: the one it was keyed to, or else all of them except
    /// those that `is_separate` picks out besides the main one.
    pub fn in_reach(&mut self, is_separate: impl Fn(&T) -> bool) -> impl Iterator<Item = &mut T> {
        let (focus, is_keyed) = (
            self.keyed.as_ref().unwrap_or(&self.main),
            self.keyed.as_ref().is_some_and(|key| *key != self.main),
        );
        let reached =
            move |(name, value): &&mut (String, T)| name == focus || !(is_keyed || is_separate(value));
        self.entries.iter_mut().filter(reached).map(|entry| &mut entry.1)
    }

    pub fn into_entries(self) -> Vec<(String, T)> {
        self.entries
    }
}
