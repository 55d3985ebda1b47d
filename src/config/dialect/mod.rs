//! Other toolkits' names for native steps. A dialect holds no pixel logic.

mod mmaction;
mod step;

use serde_json::json;
use step::ForeignStep;

use super::node::{Content, Node};
use super::{Registry, Split};
use crate::error::Result;

/// A family of configs. The same step name means different things in each.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// clipwick's own, which follows torchvision.
    Native,
    /// MMAction2 1.x.
    Mmaction2,
    /// MMAction2 0.x.
    #[serde(rename = "mmaction2-0.x")]
    #[cfg_attr(feature = "cli", value(name = "mmaction2-0.x"))]
    Mmaction0,
    /// PYSKL.
    Pyskl,
}

/// The config in the native format.
pub(super) fn translate(tree: &Node, registry: &Registry) -> Result<Node> {
    let dialect = tree.parse_key("dialect")?.unwrap_or(Dialect::Native);
    let mut native = tree.without(&["dialect"]);
    let Content::Map(map) = &mut native.content else { return Ok(native) };
    if dialect == Dialect::Native {
        return Ok(native);
    }
    for key in Split::ALL.map(Split::name).into_iter().chain(["pipeline"]) {
        if let Some(steps) = tree.get(key) {
            let translated = mmaction::translate(dialect, steps.items("steps")?, registry)?;
            map[key].content = Content::List(translated);
        }
    }
    for (key, value) in [("main_key", json!("imgs")), ("allow_random", json!(true))] {
        map.entry(key.to_owned()).or_insert_with(|| Node::from_json(value, &tree.place));
    }
    Ok(native)
}
