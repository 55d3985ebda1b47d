use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::node::Node;
use crate::error::{Result, suggest};
use crate::parameters::from_value;
use crate::transform::{Declaration, Keyed, SUBJECTS, Step};

/// The steps that a config may name: the built-in ones, and any of your own.
#[derive(Clone, Default)]
pub struct Registry {
    own: Vec<OwnStep>,
}

#[derive(Clone)]
struct OwnStep {
    declaration: Declaration,
    make: Arc<Maker>,
}

/// Makes a step from its parameters, and blames the node for any mistake in them.
type Maker = dyn Fn(&Value, &Node) -> Result<Arc<dyn Step>> + Send + Sync;

impl Registry {
    /// Adds a step of your own under `name`. Its parameters are read with serde.
    #[must_use]
    pub fn with<S: Step + DeserializeOwned>(self, name: &'static str) -> Self {
        self.with_fn(name, |step: S| Ok(step))
    }

    /// Adds a step that `make` builds from its parameters, which are read with serde. The closure can
    /// hand the step what no config holds, such as a model or a device.
    #[must_use]
    pub fn with_fn<P: DeserializeOwned, S: Step>(
        mut self,
        name: &'static str,
        make: impl Fn(P) -> Result<S> + Send + Sync + 'static,
    ) -> Self {
        let make = move |parameters: &Value, node: &Node| -> Result<Arc<dyn Step>> {
            let parameters =
                from_value(parameters).map_err(|mistake| node.locate(&mistake, name))?;
            let step =
                make(parameters).map_err(|error| error.into_config().at(name).at(&node.place))?;
            Ok(Arc::new(step))
        };
        self.own.push(OwnStep {
            declaration: Declaration::undocumented::<P>(name),
            make: Arc::new(make),
        });
        self
    }

    fn declarations(&self) -> impl Iterator<Item = &Declaration> + Clone {
        let own = self.own.iter().map(|step| &step.declaration);
        own.chain(SUBJECTS.iter().flat_map(|subject| subject.1))
    }

    fn own_step(&self, name: &str) -> Option<&OwnStep> {
        self.own.iter().find(|step| step.declaration.name == name)
    }

    pub(super) fn is_own(&self, name: &str) -> bool {
        self.own_step(name).is_some()
    }

    pub(super) fn find(&self, name: &str) -> Result<&Declaration, String> {
        let names = |declaration: &Declaration| {
            declaration
                .aliases
                .iter()
                .copied()
                .chain([declaration.name])
        };
        let found = self
            .declarations()
            .find(|declaration| names(declaration).any(|known| known == name));
        found.ok_or_else(|| {
            format!(
                "unknown step `{name}`; {}",
                suggest(name, self.declarations().flat_map(names))
            )
        })
    }

    /// The step that a native config's node describes.
    pub(super) fn make(&self, node: &Node) -> Result<Arc<dyn Step>> {
        let name = node.type_name("type")?;
        let declaration = self.find(name).map_err(|message| node.error(message))?;
        let parameters = node.without(&["type", "input_key", "output_key"]).to_json();
        let step = match (self.own_step(name), declaration.make) {
            (Some(own), _) => (own.make)(&parameters, node)?,
            (None, Some(make)) => {
                make(&parameters).map_err(|mistake| node.locate(&mistake, name))?
            }
            (None, None) => return Err(node.error(format_args!("nothing makes the step `{name}`"))),
        };
        let key = |key| {
            Ok::<_, crate::Error>(
                node.parse_key::<String>(key)?
                    .filter(|name| !name.is_empty()),
            )
        };
        Ok(match (key("input_key")?, key("output_key")?) {
            (None, None) => step,
            (input, output) => Arc::new(Keyed::new(step, input, output)),
        })
    }
}

impl std::fmt::Debug for Registry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list()
            .entries(self.own.iter().map(|step| step.declaration.name))
            .finish()
    }
}
