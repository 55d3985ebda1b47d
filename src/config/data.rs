//! A config's `data:` and `loader:` sections, each with an entry for any split.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::node::Node;
use super::{Config, Split};
use crate::cache::{ByteSize, Cache};
use crate::dataset::{Dataset, LabelMap, ListOptions, ListSource, shared_by};
use crate::error::{Error, Result};
use crate::loader::{Collate, Loader, LoaderBuilder, Mixing};
use crate::storage::exists;

/// How one split is batched.
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Batching {
    /// Records in each batch.
    batch_size: Option<usize>,
    /// Worker threads. If unset, one for each core.
    workers: Option<usize>,
    /// Whether to shuffle. If unset, only `train` is shuffled.
    shuffle: Option<bool>,
    /// Leave out a smaller last batch.
    drop_last: bool,
    /// How often each class's records come up in an epoch, on average. Unlisted classes have 1.
    class_repeats: BTreeMap<u32, f64>,
    /// Augmentations of each record, from one decode.
    repeats: Option<u32>,
    /// Whether those show the same frames.
    share_frames: bool,
    /// Mixup and CutMix.
    mixing: Option<Mixing>,
    /// How fields are put together, by name.
    collate: BTreeMap<String, Collate>,
    /// The budget of the look-ahead cache, such as `20GB`. If unset, there is no cache.
    cache_size: Option<ByteSize>,
    /// Where the cache is kept. If unset, in memory.
    cache_folder: Option<std::path::PathBuf>,
    /// How many epochs the run has, so that the cache keeps nothing for later ones.
    epochs: Option<u64>,
}

fn repeats(source: &Node) -> Result<usize> {
    Ok(source.parse_key("repeat")?.unwrap_or(1))
}

impl Config {
    fn section(&self, name: &str, split: Split) -> Option<&Node> {
        self.root.get(name)?.get(split.name())
    }

    fn batching(&self, split: Split) -> Result<Batching> {
        let Some(node) = self.section("loader", split) else {
            return Ok(Batching::default());
        };
        let batching: Batching = node.parse("the loader")?;
        if batching.cache_folder.is_some() && batching.cache_size.is_none() {
            return Err(node.error("`cache_folder` needs a `cache_size`, such as 20GB"));
        }
        Ok(batching)
    }

    /// Finds mistakes in both sections without opening any file.
    pub(super) fn check_data(&self) -> Result<()> {
        for (name, node) in ["data", "loader"]
            .into_iter()
            .filter_map(|section| self.root.get(section))
            .flat_map(Node::entries)
        {
            if !Split::ALL.iter().any(|split| split.name() == name) {
                return Err(node.error(format_args!(
                    "unknown split `{name}`; the choices are train, val, test"
                )));
            }
        }
        for split in Split::ALL {
            self.batching(split)?;
            self.sources(split)?;
        }
        Ok(())
    }

    /// Opens the data set of a split. Its paths are relative to the working folder. Classes that are given by
    /// name are numbered as in the training split.
    pub fn dataset(&self, split: Split) -> Result<Dataset> {
        let Some(section) = self.section("data", split) else {
            let cause = format!("there is no `{}` under `data:`", split.name());
            return Err(Error::config(cause).at(std::path::Path::new(&*self.root.place.file)));
        };
        let mut shared_classes = None;
        let mut parts = Vec::new();
        for node in section.items("data sets")? {
            let ListSource { list, options } = self.source(node)?;
            if !exists(&list)? {
                return Err(node.error(format_args!("there is no {list:?}; point the config at the data, as with `--set data_root=…` or `--set ann_file_train=…`")));
            }
            let at_node = |error: Error| error.at(&node.place);
            let mut dataset = Dataset::from_list_with(list, &options).map_err(at_node)?;
            if dataset.classes().is_some_and(LabelMap::is_inferred) {
                let shared = match shared_classes.take() {
                    Some(shared) => shared,
                    None => self.shared_classes().map_err(at_node)?,
                };
                dataset = dataset.renumbered(shared.clone())?;
                shared_classes = Some(shared);
            }
            parts.push(dataset.repeat(repeats(node)?).map_err(at_node)?);
        }
        Dataset::concatenate(parts)
    }

    fn shared_classes(&self) -> Result<LabelMap> {
        let mut others = self.sources(Split::Val)?;
        others.extend(self.sources(Split::Test)?);
        shared_by(&self.sources(Split::Train)?, &others)
    }

    fn sources(&self, split: Split) -> Result<Vec<ListSource>> {
        match self.section("data", split) {
            Some(section) => section
                .items("data sets")?
                .iter()
                .map(|node| self.source(node))
                .collect(),
            None => Ok(Vec::new()),
        }
    }

    /// One annotation file, and how to read it.
    fn source(&self, node: &Node) -> Result<ListSource> {
        let list = node
            .parse_key("list")?
            .ok_or_else(|| node.error("missing key `list`"))?;
        let mut options: ListOptions = node.without(&["list", "repeat"]).parse("the data")?;
        if node.get("pose").is_none() {
            options.pose = self.root.parse_key("pose")?.unwrap_or_default();
        }
        repeats(node)?;
        Ok(ListSource { list, options })
    }

    /// A split's loader, with its data set, pipeline and settings. Add a seed or a device, and build it.
    pub fn loader(&self, split: Split) -> Result<LoaderBuilder> {
        self.loader_for(split, self.dataset(split)?)
    }

    /// Like [`loader`](Self::loader), for a data set of your own.
    pub fn loader_for(&self, split: Split, dataset: Dataset) -> Result<LoaderBuilder> {
        let batching = self.batching(split)?;
        let mut loader = Loader::builder(dataset.clone(), self.pipeline(split)?)
            .batch_size(batching.batch_size.unwrap_or(1))
            .drop_last(batching.drop_last)
            .repeat_augmentation(batching.repeats.unwrap_or(1), batching.share_frames);
        if batching.shuffle.unwrap_or(split == Split::Train) {
            loader = loader.shuffle(0);
        }
        if !batching.class_repeats.is_empty() {
            let repeats = |label: crate::Label| {
                batching
                    .class_repeats
                    .get(label.classes().first()?)
                    .copied()
            };
            let weights = (0..dataset.len())
                .map(|index| {
                    Ok(dataset
                        .record(index)?
                        .label
                        .and_then(repeats)
                        .unwrap_or(1.0))
                })
                .collect::<Result<Vec<_>>>()?;
            loader = loader
                .samples_per_epoch(weights.iter().sum::<f64>().round() as usize)
                .weights(weights);
        }
        loader = loader.config_epochs(batching.epochs);
        if let Some(ByteSize(bytes)) = batching.cache_size {
            loader = loader.cache(Cache {
                bytes,
                folder: batching.cache_folder,
                epochs: None,
            });
        }
        if let Some(workers) = batching.workers {
            loader = loader.workers(workers);
        }
        if let Some(mixing) = batching.mixing {
            loader = loader.mixing(mixing);
        }
        for (field, how) in &batching.collate {
            loader = loader.collate(field, *how);
        }
        Ok(loader)
    }
}
