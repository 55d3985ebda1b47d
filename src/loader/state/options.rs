//! Named options beside their defaults.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::transform::{Declaration, Step, parameters_by_name};

pub(super) struct Options {
    pub values: Map<String, Value>,
    pub defaults: Map<String, Value>,
}

impl Options {
    pub fn new<T: Serialize>(values: &T, defaults: &T) -> Self {
        Self {
            values: map_of(values),
            defaults: map_of(defaults),
        }
    }

    pub fn of<T: Serialize + Default>(values: &T) -> Self {
        Self::new(values, &T::default())
    }

    /// A step's parameters. Only built-in steps have known defaults.
    pub fn of_step(step: &dyn Step) -> Self {
        let defaults = Declaration::built_in(step.name()).map(Declaration::defaults);
        Self {
            values: parameters_by_name(step),
            defaults: defaults.unwrap_or_default(),
        }
    }

    /// The options that are not at their defaults, by name. An option that a later release adds is
    /// not among them until someone sets it.
    pub fn changed(&self) -> Map<String, Value> {
        let mut changed = self.values.clone();
        changed.retain(|key, value| self.defaults.get(key) != Some(value));
        changed.sort_keys();
        changed
    }
}

fn map_of(options: &impl Serialize) -> Map<String, Value> {
    match json!(options) {
        Value::Object(map) => map,
        _ => Map::new(),
    }
}
