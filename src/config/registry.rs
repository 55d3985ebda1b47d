use std::sync::Arc;

use super::node::Node;
use crate::error::{Result, suggest};
use crate::transform::{Declaration, Keyed, SUBJECTS, Step};

/// The steps that a config may name: the built-in ones, and any of your own.
#[derive(Clone, Default)]
pub struct Registry {
    own: Vec<Declaration>,
}

impl Registry {
    /// Adds a step of your own under `name`. Its parameters are read with serde.
    #[must_use]
    pub fn with<S: Step + serde::de::DeserializeOwned>(mut self, name: &'static str) -> Self {
        self.own.push(Declaration::undocumented::<S>(name));
        self
    }

    fn declarations(&self) -> impl Iterator<Item = &Declaration> + Clone {
        self.own.iter().chain(SUBJECTS.iter().flat_map(|subject| subject.1))
    }

    pub(super) fn is_own(&self, name: &str) -> bool {
        self.own.iter().any(|declaration| declaration.name == name)
    }

    pub(super) fn find(&self, name: &str) -> Result<&Declaration, String> {
        let names = |declaration: &Declaration| declaration.aliases.iter().copied().chain([declaration.name]);
        let found = self.declarations().find(|declaration| names(declaration).any(|known| known == name));
        found.ok_or_else(|| {
            format!("unknown step `{name}`; {}", suggest(name, self.declarations().flat_map(names)))
        })
    }

    /// The step that a native config's node describes.
    pub(super) fn make(&self, node: &Node) -> Result<Arc<dyn Step>> {
        let name = node.type_name("type")?;
        let declaration = self.find(name).map_err(|message| node.error(message))?;
        let parameters = node.without(&["type", "input_key", "output_key"]).to_json();
        let step = (declaration.make)(&parameters).map_err(|mistake| node.locate(&mistake, name))?;
        let key = |key| Ok::<_, crate::Error>(node.parse_key::<String>(key)?.filter(|name| !name.is_empty()));
        Ok(match (key("input_key")?, key("output_key")?) {
            (None, None) => step,
            (input, output) => Arc::new(Keyed::new(step, input, output)),
        })
    }
}

impl std::fmt::Debug for Registry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.own.iter().map(|step| step.name)).finish()
    }
}
