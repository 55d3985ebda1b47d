//! A sample's fields, and the one rule for which of them a step works on.
//!
//! # Note: reach
//!
//! A step is aimed at one field: the one that its keys name, or else the main field. If that is the
//! main field, the step also reaches what goes along with it, such as keypoints, boxes and the label.
//! It never reaches other frames. Fields are told apart by id and kind, so a name decides nothing.

use crate::error::{Error, Result, ensure, suggest};

/// Stays with a field when it is renamed, moved or replaced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FieldId(u32);

/// What the rule needs to know of a field, or of its type.
pub(crate) trait Slotted: Clone {
    fn is_frames(&self) -> bool;

    /// Whether this only holds a place, for boxes that a record may not have.
    fn is_vacant(&self) -> bool;
}

#[derive(Clone, Debug)]
pub(crate) struct Slot<T> {
    pub id: FieldId,
    pub name: String,
    pub value: T,
}

/// Named values in order. A sample holds its fields in one, and an outline their types.
#[derive(Clone, Debug)]
pub(crate) struct Slots<T> {
    slots: Vec<Slot<T>>,
    next_id: u32,
    main: FieldId,
    /// The field that the current step is aimed at.
    target: FieldId,
}

impl<T: Slotted> Slots<T> {
    pub fn new(main: &str, value: T) -> Self {
        let mut fields = Self {
            slots: Vec::with_capacity(8),
            next_id: 0,
            main: FieldId(0),
            target: FieldId(0),
        };
        fields.insert(main, value);
        fields
    }

    pub fn main(&self) -> FieldId {
        self.main
    }

    /// Aims steps at a field.
    pub fn aim_at(&mut self, id: FieldId) {
        self.target = id;
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.slots.iter().position(|slot| slot.name == name)
    }

    fn required_position(&self, name: &str) -> Result<usize> {
        self.position(name).ok_or_else(|| {
            let hint = suggest(name, self.iter().map(|(name, _)| name));
            Error::config(format_args!("the sample has no field `{name}`; {hint}"))
        })
    }

    /// Only the main field's id outlives its field.
    fn position_of(&self, id: FieldId) -> Result<usize> {
        self.slots.iter().position(|slot| slot.id == id).ok_or_else(|| {
            Error::config(
                "an earlier step has left out the sample's main field; name another with `input_key`",
            )
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.iter().any(|(own, _)| own == name)
    }

    pub fn id(&self, name: &str) -> Result<FieldId> {
        Ok(self.slots[self.required_position(name)?].id)
    }

    pub fn get(&self, name: &str) -> Result<&T> {
        Ok(&self.slots[self.required_position(name)?].value)
    }

    pub fn slot(&self, id: FieldId) -> Result<&Slot<T>> {
        Ok(&self.slots[self.position_of(id)?])
    }

    pub fn value_mut(&mut self, id: FieldId) -> Result<&mut T> {
        let position = self.position_of(id)?;
        Ok(&mut self.slots[position].value)
    }

    /// The field that the current step is aimed at.
    pub fn target(&self) -> Result<&Slot<T>> {
        self.slot(self.target)
    }

    pub fn target_mut(&mut self) -> Result<&mut T> {
        self.value_mut(self.target)
    }

    /// See "Note: reach".
    fn reach(&self) -> impl Fn(&Slot<T>) -> bool + use<T> {
        let target = self.target;
        let is_main = target == self.main;
        move |slot| slot.id == target || (is_main && !slot.value.is_frames())
    }

    /// The fields that the current step moves together.
    pub fn in_reach(&mut self) -> impl Iterator<Item = &mut T> {
        let reaches = self.reach();
        self.slots
            .iter_mut()
            .filter(move |slot| reaches(slot))
            .map(|slot| &mut slot.value)
    }

    /// The target if it is of the right kind, and else the first such field in reach.
    pub fn find(&self, is_kind: impl Fn(&T) -> bool) -> Option<FieldId> {
        let reaches = self.reach();
        let candidates = self
            .slots
            .iter()
            .filter(|slot| reaches(slot) && is_kind(&slot.value));
        candidates
            .map(|slot| slot.id)
            .min_by_key(|&id| id != self.target)
    }

    /// Replaces the field of this name, or adds it at the end.
    pub fn insert(&mut self, name: &str, value: T) -> FieldId {
        if let Some(position) = self.position(name) {
            self.slots[position].value = value;
            return self.slots[position].id;
        }
        let id = FieldId(self.next_id);
        self.next_id += 1;
        self.slots.push(Slot {
            id,
            name: name.to_owned(),
            value,
        });
        id
    }

    /// Adds a field that is made from removed ones. If the main field was among them, this is the new one.
    pub fn insert_for_removed(&mut self, name: &str, value: T) {
        if self.slots.iter().any(|slot| slot.id == self.main) {
            self.insert(name, value);
        } else {
            self.slots.retain(|slot| slot.name != name);
            self.slots.insert(
                0,
                Slot {
                    id: self.main,
                    name: name.to_owned(),
                    value,
                },
            );
        }
    }

    /// Puts a field in the place of another. It is called `name`, unless the step's keys have named it.
    pub fn replace(&mut self, id: FieldId, name: &str, value: T) -> Result<()> {
        *self.value_mut(id)? = value;
        let old = self.slot(id)?.name.clone();
        if self.target == self.main && old != name {
            self.rename(&old, name)?;
        }
        Ok(())
    }

    pub fn remove(&mut self, name: &str) -> Result<T> {
        Ok(self.slots.remove(self.required_position(name)?).value)
    }

    /// Renames a field, if it is there.
    pub fn rename(&mut self, old: &str, new: &str) -> Result<()> {
        let Ok(id) = self.id(old) else { return Ok(()) };
        if self.has(new) {
            ensure!(
                !self.has(old),
                config,
                "cannot rename `{old}` to `{new}`, which already exists"
            );
            return Ok(());
        }
        self.slots.retain(|slot| slot.name != new || slot.id == id);
        let position = self.position_of(id)?;
        new.clone_into(&mut self.slots[position].name);
        Ok(())
    }

    /// Keeps only these fields, in this order.
    pub fn keep(&mut self, names: &[String], skips_missing: bool) -> Result<()> {
        let mut kept = Vec::new();
        for name in names {
            if !skips_missing || self.position(name).is_some() {
                kept.push(self.slots.remove(self.required_position(name)?));
            }
        }
        self.slots = kept;
        Ok(())
    }

    /// The fields that are not vacant.
    pub fn slots(&self) -> impl Iterator<Item = &Slot<T>> {
        self.slots.iter().filter(|slot| !slot.value.is_vacant())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.slots().map(|slot| (slot.name.as_str(), &slot.value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.iter_mut().map(|slot| &mut slot.value)
    }

    pub fn into_slots(self) -> Vec<Slot<T>> {
        self.slots
    }
}
