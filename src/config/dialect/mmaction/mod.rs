//! MMAction2, old and new, and PYSKL. Sizes are (width, height), and resizes never antialias.

mod colour;
mod datasets;
mod formatting;
mod geometry;
mod pose;
mod preprocessor;
mod sampling;

use serde_json::{Map, Value, json};

use super::step::{ForeignStep, translate_all};
use super::{Content, Dialect, Node, Registry, Split, with_pipelines};
use crate::error::Result;

/// What earlier steps of a pipeline have settled.
struct Family {
    dialect: Dialect,
    has_frames: bool,
    has_frames_and_keypoints: bool,
    has_heatmaps: bool,
    /// How ToDataContainer wants fields collated.
    collation: Map<String, Value>,
}

type Translation = super::step::Translation<Family>;

fn translate_steps(
    dialect: Dialect,
    steps: &[Node],
    registry: &Registry,
) -> Result<(Vec<Node>, Family)> {
    let mut family = Family {
        dialect,
        has_frames: false,
        has_frames_and_keypoints: false,
        has_heatmaps: false,
        collation: Map::new(),
    };
    let tables = [
        sampling::STEPS,
        geometry::STEPS,
        colour::STEPS,
        pose::STEPS,
        formatting::STEPS,
    ];
    Ok((
        translate_all(steps, "type", &tables, &mut family, registry)?,
        family,
    ))
}

/// A step whose native twin has the same name and keys.
fn same(step: &mut ForeignStep, keys: &[&'static str]) -> Result<()> {
    step.emit(step.name, json!({}), keys);
    Ok(())
}

pub(super) fn has_dataloaders(tree: &Node) -> bool {
    Split::ALL
        .iter()
        .any(|split| tree.get(&format!("{}_dataloader", split.name())).is_some())
}

/// Which of the three a whole config is for, unless that cannot be told and would matter.
pub(super) fn recognise(tree: &Node) -> Option<Dialect> {
    let names = |names: &[&str]| {
        tree.any(&|node| {
            node.get("type")
                .and_then(Node::as_str)
                .is_some_and(|name| names.contains(&name))
        })
    };
    let only_pyskl = [
        "GenSkeFeat",
        "PreNormalize2D",
        "PreNormalize3D",
        "UniformSample",
        "UniformSampleDecode",
        "MMDecode",
        "RecognizerGCN",
    ];
    let evaluates = tree
        .get("data")
        .is_some_and(|data| data.get("val").or(data.get("test")).is_some());
    let has_datasets = tree.any(&|node| node.get("pipeline").is_some());
    if has_dataloaders(tree) || names(&["PackActionInputs"]) || !has_datasets {
        return Some(Dialect::Mmaction2);
    }
    tree.get("data")?;
    if names(&only_pyskl) {
        return Some(Dialect::Pyskl);
    }
    if !names(&["UniformSampleFrames"]) || tree.any(&|node| node.get("test_mode").is_some()) {
        return Some(Dialect::Mmaction0);
    }
    evaluates.then_some(Dialect::Pyskl)
}

pub(super) fn translate(dialect: Dialect, tree: Node, registry: &Registry) -> Result<Node> {
    let is_whole_config = has_dataloaders(&tree)
        || tree
            .get("data")
            .is_some_and(|data| data.any(&|node| node.get("type").is_some()));
    let mut native = if is_whole_config {
        from_whole_config(dialect, &tree, registry)?
    } else {
        let tree = loose_pipelines(tree);
        let mut collations = Vec::new();
        let mut native = with_pipelines(tree, |key, steps| {
            let (steps, family) = translate_steps(dialect, steps, registry)?;
            if !family.collation.is_empty() {
                collations.push((key.replace("pipeline", "train"), family.collation));
            }
            Ok(steps)
        })?;
        for (split, collation) in collations {
            native.set_path(
                &["loader", &split, "collate"],
                Node::from_json(collation.into(), &native.place),
            )?;
        }
        native
    };
    native.set_default("main_key", json!("imgs"));
    Ok(native)
}

/// A config with no data sets may still name pipelines in the usual way. Its other names are then its own business.
fn loose_pipelines(tree: Node) -> Node {
    let named: Vec<_> = Split::ALL
        .iter()
        .filter_map(|split| {
            Some((
                split.name(),
                tree.get(&format!("{}_pipeline", split.name()))?.clone(),
            ))
        })
        .collect();
    let empty = Node::map(&tree.place);
    match tree.get("model") {
        // A model's preprocessor is part of its recipe, and only a data set ties it to a pipeline.
        Some(_) => empty,
        None if named.is_empty() => tree,
        None => named
            .into_iter()
            .fold(empty, |native, (split, steps)| native.with(split, steps)),
    }
}

fn from_whole_config(dialect: Dialect, tree: &Node, registry: &Registry) -> Result<Node> {
    let mut native = Node::map(&tree.place);
    for split in Split::ALL {
        let name = split.name();
        let data = tree.get("data");
        // A stray comma after `dict(…)` makes a tuple of one.
        let loader = tree
            .get(&format!("{name}_dataloader"))
            .map(|loader| loader.items("loaders"))
            .transpose()?
            .and_then(<[_]>::first);
        let Some(dataset) = loader.map_or_else(|| data?.get(name), |loader| loader.get("dataset"))
        else {
            continue;
        };
        let mut found = datasets::Found::read(dataset)?;
        let (mut steps, family) =
            translate_steps(dialect, found.pipeline.items("steps")?, registry)?;

        let mut batching = std::mem::take(&mut found.batching);
        for source in [
            data,
            data.and_then(|data| data.get(&format!("{name}_dataloader"))),
            loader,
        ]
        .into_iter()
        .flatten()
        {
            datasets::read_batching(source, &mut batching)?;
        }
        if !family.collation.is_empty() {
            batching.insert("collate".to_owned(), family.collation.clone().into());
        }
        if split == Split::Train
            && let Some(epochs) = epochs_of(tree)
        {
            batching.insert("epochs".to_owned(), epochs.into());
        }
        if let Some(model) = tree.get("model") {
            steps.extend(preprocessor::steps(model, &family)?);
            if let Some(mixing) = preprocessor::mixing(model)?
                && split == Split::Train
            {
                batching.insert("mixing".to_owned(), mixing);
            }
        }
        native = native.with(
            name,
            Node {
                place: found.pipeline.place.clone(),
                content: Content::List(steps),
            },
        );
        native.set_path(
            &["data", name],
            Node {
                place: dataset.place.clone(),
                content: Content::List(found.sources),
            },
        )?;
        native.set_path(
            &["loader", name],
            Node::from_json(batching.into(), &dataset.place),
        )?;
        for (key, value) in found.reading {
            if native
                .get(&key)
                .is_some_and(|other| other.to_json() != value)
            {
                return Err(dataset.error(
                    "the splits must agree on `modality`, `filename_tmpl` and `start_index`",
                ));
            }
            native = native.with(&key, Node::from_json(value, &dataset.place));
        }
    }
    Ok(native)
}

/// How long training runs, in the keys of MMAction2 1.x and 0.x. It changes no batch, so a value that
/// is not a number is no error.
fn epochs_of(tree: &Node) -> Option<u64> {
    let max_epochs = |section: &str| tree.get(section)?.get("max_epochs");
    max_epochs("train_cfg")
        .or(tree.get("total_epochs"))
        .or(max_epochs("runner"))?
        .to_json()
        .as_u64()
}
