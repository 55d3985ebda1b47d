//! MMAction2's data sets and loaders.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::{ForeignStep, Node};
use crate::error::Result;

/// What a data set, with any wrappers around it, comes to.
pub(super) struct Found {
    pub pipeline: Node,
    /// Native entries for `data:`, `loader:` and the top level.
    pub sources: Vec<Node>,
    pub batching: Map<String, Value>,
    pub reading: Map<String, Value>,
}

impl Found {
    pub fn read(node: &Node) -> Result<Self> {
        let parts = match node.get("type").and_then(Node::as_str) {
            Some("RepeatDataset") => {
                let mut found = Self::read(
                    node.get("dataset")
                        .ok_or_else(|| node.error("missing key `dataset`"))?,
                )?;
                let times = node.parse_key::<usize>("times")?.unwrap_or(1);
                for source in &mut found.sources {
                    let repeat = times.saturating_mul(source.parse_key("repeat")?.unwrap_or(1));
                    source.set_path(&["repeat"], Node::from_json(repeat.into(), &node.place))?;
                }
                return Ok(found);
            }
            Some("ConcatDataset") => node
                .get("datasets")
                .ok_or_else(|| node.error("missing key `datasets`"))?
                .items("data sets")?,
            None if node.entries().next().is_none() => node.items("data sets")?,
            _ => return Self::read_plain(node),
        };
        let mut parts = parts.iter().map(Self::read);
        let mut all = parts
            .next()
            .ok_or_else(|| node.error("there is no data set"))??;
        for part in parts {
            let part = part?;
            if (part.pipeline.to_json(), &part.reading) != (all.pipeline.to_json(), &all.reading) {
                return Err(part.pipeline.error(
                    "concatenated data sets must share one pipeline and one kind of input",
                ));
            }
            all.sources.extend(part.sources);
        }
        Ok(all)
    }

    fn read_plain(node: &Node) -> Result<Self> {
        let mut dataset = ForeignStep::new(node, "type")?;
        let pipeline = node
            .get("pipeline")
            .ok_or_else(|| node.error("missing key `pipeline`"))?
            .clone();
        dataset.ignore(&[
            "pipeline",
            "test_mode",
            "lazy_init",
            "serialize_data",
            "memcached",
            "mc_cfg",
            "label_file",
            "_scope_",
        ]);
        dataset.only("sample_by_class", false)?;
        let data_root = dataset.or("data_root", String::new())?;
        let path = |name: String| Path::new(&data_root).join(name).display().to_string();
        let prefix = dataset.or("data_prefix", Value::Null)?;
        let prefix = prefix
            .as_str()
            .or_else(|| prefix.as_object()?.values().next()?.as_str())
            .unwrap_or_default();
        let mut source =
            json!({"list": path(dataset.required("ann_file")?), "root": path(prefix.to_owned())});
        let mut batching = Map::new();
        let mut reading = Map::new();

        let class_count = dataset.optional::<usize>("num_classes")?;
        let has_several = dataset.or("multi_class", false)?;
        source["class_count"] = json!(class_count.filter(|_| has_several));
        if dataset
            .optional::<String>("modality")?
            .is_some_and(|modality| modality == "Flow")
        {
            reading.insert("input".into(), "flow".into());
        }
        let mut frame_names = |dataset: &mut ForeignStep| -> Result<usize> {
            let first = dataset.or("start_index", 1)?;
            reading.insert("image".into(), json!({"frame_names": dataset.or("filename_tmpl", "img_{:05}.jpg".to_owned())?, "first_frame": first}));
            Ok(first)
        };
        match dataset.name {
            "VideoDataset" | "RepeatAugDataset" => {
                dataset.only("start_index", 0)?;
                source["format"] = if has_several { "labels" } else { "label" }.into();
                source["delimiter"] = dataset
                    .optional::<String>("delimiter")?
                    .filter(|text| text != " ")
                    .map(|text| regex::escape(&text))
                    .into();
                source["default_extension"] = "mp4".into();
                if dataset.name == "RepeatAugDataset" {
                    batching.extend([
                        ("repeats".into(), dataset.or("num_repeats", json!(4))?),
                        (
                            "share_frames".into(),
                            dataset.or("sample_once", json!(false))?,
                        ),
                    ]);
                }
            }
            "RawframeDataset" => {
                frame_names(&mut dataset)?;
                source["format"] = if dataset.or("with_offset", false)? {
                    "frames-offset"
                } else {
                    "frames"
                }
                .into();
                source["multi_label"] = has_several.then_some(true).into();
            }
            "AudioDataset" | "AudioFeatureDataset" => {
                source["format"] = "audio".into();
                source["multi_label"] = has_several.then_some(true).into();
                source["default_extension"] = dataset
                    .or("suffix", ".npy".to_owned())?
                    .trim_start_matches('.')
                    .into();
            }
            "PoseDataset" => {
                source["format"] = "poses".into();
                source["part"] = dataset.or("split", Value::Null)?;
                let share = dataset.or("valid_ratio", 0.0)?;
                let score = dataset.or("box_thr", 0.5)?;
                if share > 0.0 {
                    source["min_valid_share"] = share.into();
                    source["pose"] = json!({"min_box_score": score});
                }
                batching.extend(dataset.optional::<Value>("class_prob")?.map(|repeats| {
                    match repeats {
                        Value::Array(list) => (
                            "class_repeats".into(),
                            (0..)
                                .map(|class: u32| class.to_string())
                                .zip(list)
                                .collect(),
                        ),
                        map => ("class_repeats".into(), map),
                    }
                }));
            }
            "AVADataset" | "AVAKineticsDataset" => {
                dataset.ignore(&["use_frames", "multilabel"]);
                source["format"] = "ava".into();
                source["class_count"] = class_count.into();
                source["exclude"] = dataset.optional("exclude_file")?.map(path).into();
                source["ava"] = json!({
                    "proposals": dataset.optional("proposal_file")?.map(path),
                    "start_index": frame_names(&mut dataset)?,
                    "times_in_ids": dataset.name == "AVAKineticsDataset",
                });
                let renamed = [
                    ("min_score", "person_det_score_thr"),
                    ("max_proposals", "num_max_proposals"),
                ];
                for (native, key) in renamed.into_iter().chain(
                    ["custom_classes", "fps", "timestamp_start", "timestamp_end"]
                        .map(|key| (key, key)),
                ) {
                    if let Some(value) = dataset.optional(key)? {
                        source["ava"][native] = value;
                    }
                }
            }
            other => {
                return Err(node.error(format_args!("the data set `{other}` is not supported")));
            }
        }
        dataset.finish()?;
        if let Some(keys) = source.as_object_mut() {
            keys.retain(|_, value| !value.is_null());
        }
        Ok(Self {
            pipeline,
            sources: vec![Node::from_json(source, &node.place)],
            batching,
            reading,
        })
    }
}

/// Takes the batch size and the order from a 1.x loader, or from 0.x's `data`. The number of workers
/// is left out: it counts processes on the authors' machine, and cannot change the batches.
pub(super) fn read_batching(node: &Node, batching: &mut Map<String, Value>) -> Result<()> {
    let sampler = node.get("sampler");
    if let Some(name) = sampler
        .map(|sampler| sampler.type_name("type"))
        .transpose()?
        .filter(|name| *name != "DefaultSampler")
    {
        return Err(node.error(format_args!("the sampler `{name}` is not supported")));
    }
    for (native, holder, key) in [
        ("batch_size", node, "batch_size"),
        ("batch_size", node, "videos_per_gpu"),
        ("drop_last", node, "drop_last"),
        ("shuffle", sampler.unwrap_or(node), "shuffle"),
    ] {
        batching.extend(
            holder
                .get(key)
                .map(|value| (native.to_owned(), value.to_json())),
        );
    }
    Ok(())
}
