//! Other toolkits' configs, translated to native ones. A dialect holds no pixel logic.

mod graphcore;
mod mmaction;
mod modelscope;
mod paddlehub;
mod scepter;
mod step;

pub use graphcore::GraphcoreImageNet;
use serde_json::json;
use step::ForeignStep;

use super::node::{Content, Node};
use super::{Registry, Split};
use crate::error::Result;

/// A family of configs. The same step name means different things in each.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Dialect {
    /// clipwick's own, which follows torchvision
    Native,
    /// MMAction2 1.x
    Mmaction2,
    /// MMAction2 0.x
    #[serde(rename = "mmaction2-0.x")]
    #[cfg_attr(feature = "cli", value(name = "mmaction2-0.x"))]
    Mmaction0,
    /// PYSKL
    Pyskl,
    /// scepter
    Scepter,
    /// ModelScope's image classification preprocessor
    Modelscope,
    /// PaddleHub's PBA reader
    Paddlehub,
}

const PIPELINE_KEYS: [&str; 4] = ["pipeline", "train", "val", "test"];

/// The config in the native format. `chosen` overrides what the file says or looks like.
pub(super) fn translate(
    tree: &Node,
    chosen: Option<Dialect>,
    is_python: bool,
    registry: &Registry,
) -> Result<Node> {
    let dialect = match chosen.or(tree.parse_key("dialect")?) {
        Some(dialect) => dialect,
        None => recognise(tree, is_python)?,
    };
    let mut tree = tree.without(&["dialect"]);
    if matches!(tree.content, Content::List(_)) {
        tree = Node::map(&tree.place).with("pipeline", tree);
    }
    let mut native = match dialect {
        Dialect::Native => return graphcore::expand(tree),
        Dialect::Mmaction2 | Dialect::Mmaction0 | Dialect::Pyskl => {
            mmaction::translate(dialect, tree, registry)?
        }
        Dialect::Scepter => scepter::translate(tree, registry)?,
        Dialect::Modelscope => modelscope::translate(tree, registry)?,
        Dialect::Paddlehub => paddlehub::translate(tree, registry)?,
    };
    // No other family refuses random steps in evaluation.
    native.set_default("allow_random", json!(true));
    Ok(native)
}

fn recognise(tree: &Node, is_python: bool) -> Result<Dialect> {
    let has = |key| tree.get(key).is_some();
    let ambiguous = |between: &str| {
        tree.error(format_args!(
            "cannot tell which family this config belongs to; pass `--dialect` with {between}"
        ))
    };
    if is_python || mmaction::has_dataloaders(tree) {
        return mmaction::recognise(tree)
            .ok_or_else(|| ambiguous("mmaction2, mmaction2-0.x or pyskl"));
    }
    match () {
        () if tree.any(&|node| node.get("NAME").is_some()) => Ok(Dialect::Scepter),
        () if has("data_config") || has("task_config") => Ok(Dialect::Paddlehub),
        () if has("preprocessor")
            || has("type")
            || tree.any(&|node| node.get("backend").is_some()) =>
        {
            Ok(Dialect::Modelscope)
        }
        () if matches!(tree.content, Content::List(_)) => Err(ambiguous(
            "native, mmaction2, mmaction2-0.x, pyskl, modelscope or paddlehub",
        )),
        () => Ok(Dialect::Native),
    }
}

/// The tree with each of its lists of steps translated.
fn with_pipelines(
    mut tree: Node,
    mut translate: impl FnMut(&str, &[Node]) -> Result<Vec<Node>>,
) -> Result<Node> {
    for key in PIPELINE_KEYS {
        if let Some(steps) = tree.get(key) {
            let native = Node {
                place: steps.place.clone(),
                content: Content::List(translate(key, steps.items("steps")?)?),
            };
            tree = tree.with(key, native);
        }
    }
    Ok(tree)
}
