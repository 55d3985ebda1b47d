//! A config's `data:` and `loader:` sections, each with an entry for any split.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::node::Node;
use super::{Config, Split};
use crate::dataset::{Dataset, ListOptions};
use crate::error::{Error, Result};
use crate::loader::{Collate, Loader, LoaderBuilder, Mixing};
use crate::media::PoseOptions;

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
}

/// One annotation file, how to read it, and how often it is repeated.
fn source(node: &Node) -> Result<(PathBuf, ListOptions, usize)> {
    let list = node.parse_key("list")?.ok_or_else(|| node.error("missing key `list`"))?;
    Ok((list, node.without(&["list", "repeat"]).parse("the data")?, node.parse_key("repeat")?.unwrap_or(1)))
}

impl Config {
    fn section(&self, name: &str, split: Split) -> Option<&Node> {
        self.root.get(name)?.get(split.name())
    }

    fn batching(&self, split: Split) -> Result<Batching> {
        self.section("loader", split).map_or_else(|| Ok(Batching::default()), |node| node.parse("the loader"))
    }

    /// Finds mistakes in both sections without opening any file.
    pub(super) fn check_data(&self) -> Result<()> {
        for (name, node) in ["data", "loader"]
            .into_iter()
            .filter_map(|section| self.root.get(section))
            .flat_map(Node::entries)
        {
            if !Split::ALL.iter().any(|split| split.name() == name) {
                return Err(
                    node.error(format_args!("unknown split `{name}`; the choices are train, val, test"))
                );
            }
        }
        Split::ALL.into_iter().try_for_each(|split| {
            self.batching(split)?;
            self.section("data", split)
                .map_or(Ok(&[][..]), |node| node.items("data sets"))?
                .iter()
                .try_for_each(|node| source(node).map(drop))
        })
    }

    /// Opens the data set of a split. Its paths are relative to the working folder.
    pub fn dataset(&self, split: Split) -> Result<Dataset> {
        let missing = || {
            Error::config(format_args!("there is no `{}` under `data:`", split.name()))
                .at(&self.root.place.file)
        };
        let pose: PoseOptions = self.root.parse_key("pose")?.unwrap_or_default();
        let open = |node: &Node| {
            let (list, mut options, repeat) = source(node)?;
            options.pose = if node.get("pose").is_some() { options.pose } else { pose.clone() };
            if !list.exists() {
                return Err(node.error(format_args!("there is no {list:?}; point the config at the data, as with `--set data_root=…` or `--set ann_file_train=…`")));
            }
            Dataset::from_list_with(list, &options)
                .and_then(|dataset| dataset.repeat(repeat))
                .map_err(|error| error.at(&node.place))
        };
        Dataset::concatenate(
            self.section("data", split)
                .ok_or_else(missing)?
                .items("data sets")?
                .iter()
                .map(open)
                .collect::<Result<_>>()?,
        )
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
            let repeats = |label: crate::Label| batching.class_repeats.get(label.classes().first()?).copied();
            let weights = (0..dataset.len())
                .map(|index| Ok(dataset.record(index)?.label.and_then(repeats).unwrap_or(1.0)))
                .collect::<Result<Vec<_>>>()?;
            loader = loader.samples_per_epoch(weights.iter().sum::<f64>().round() as usize).weights(weights);
        }
        loader = batching.workers.into_iter().fold(loader, LoaderBuilder::workers);
        loader = batching.mixing.into_iter().fold(loader, LoaderBuilder::mixing);
        Ok(batching.collate.iter().fold(loader, |loader, (field, how)| loader.collate(field, *how)))
    }
}
