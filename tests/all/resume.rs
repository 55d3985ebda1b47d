//! Which changes a saved loader state survives.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clipwick::transform::{Step, StepContext};
use clipwick::*;
use serde_json::Value;

use crate::support::*;

const FLOATS: &str =
    "pipeline: [{type: SampleFrames, clip_len: 2}, {type: VideoToTensor}, {type: Resize, size: 5}]";

fn dataset() -> Dataset {
    Dataset::new(
        (0..6u32)
            .map(|class| record(&noise(&[4, 8, 8, 3], 0)).label(class))
            .collect::<Vec<_>>(),
    )
}

#[derive(serde::Deserialize)]
struct Gain {
    factor: f32,
}

impl Step for Gain {
    fn check(&self, _: &mut Outline) -> Result<()> {
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        sample.frames_mut()?.map_values(&[self.factor], &[0.0])
    }
}

fn builder_for(config: &str, dataset: Dataset) -> LoaderBuilder {
    let registry = Registry::default().with::<Gain>("Gain");
    let config = Config::parse_with(
        config,
        ConfigOptions {
            registry,
            ..Default::default()
        },
    )
    .unwrap();
    config
        .loader_for(config.default_split(), dataset)
        .unwrap()
        .workers(1)
}

fn builder(config: &str) -> LoaderBuilder {
    builder_for(config, dataset())
}

fn resume(before: LoaderBuilder, after: LoaderBuilder) -> Result<()> {
    let state = before.build()?.epoch(0).state();
    after.build()?.resume(&state).map(drop)
}

#[test]
fn what_alters_nothing_is_accepted() {
    for change in [
        "video: {threads: 3, index_bytes: 5}",
        "image: {cache_bytes: 5}",
        "pose: {axes: TVC}",
        "video: {tone_map: true}",
    ] {
        resume(builder(FLOATS), builder(&format!("{FLOATS}\n{change}"))).unwrap();
        resume(builder(&format!("{FLOATS}\n{change}")), builder(FLOATS)).unwrap();
    }
    resume(
        builder(FLOATS),
        builder(&FLOATS.replace("clip_len: 2", "num_clips: 1, clip_len: 2")),
    )
    .unwrap();
    resume(
        builder(FLOATS),
        builder(FLOATS)
            .workers(3)
            .prefetch_bytes(1)
            .send_bytes(false),
    )
    .unwrap();
    resume(
        builder(FLOATS),
        builder(FLOATS).repeat_augmentation(1, true),
    )
    .unwrap();
    let bytes = "pipeline: [{type: SampleFrames, clip_len: 2}, {type: Resize, size: 5}]";
    resume(builder(bytes), builder(bytes).send_bytes(true)).unwrap();
}

#[test]
fn what_alters_the_batches_is_refused() {
    for change in [
        "video: {tone_map: false}",
        "video: {square_pixels: true}",
        "image: {reduced_decoding: true}",
    ] {
        assert_fails(
            resume(builder(FLOATS), builder(&format!("{FLOATS}\n{change}"))),
            &["pipeline has changed"],
        );
    }
    let wider = FLOATS.replace("clip_len: 2", "clip_len: 2, frame_interval: 2");
    assert_fails(
        resume(builder(FLOATS), builder(&wider)),
        &["pipeline has changed"],
    );
    assert_fails(
        resume(builder(FLOATS), builder(FLOATS).send_bytes(true)),
        &["`send_bytes`"],
    );
    assert_fails(
        resume(
            builder(FLOATS),
            builder(FLOATS).repeat_augmentation(2, true),
        ),
        &["batch settings"],
    );
}

#[test]
fn a_custom_steps_keys_in_a_config_count() {
    for keys in ["", ", output_key: other"] {
        let with = |factor: f32| {
            builder(&format!(
                "pipeline: [{{type: VideoToTensor}}, {{type: Gain, factor: {factor}{keys}}}]"
            ))
        };
        resume(with(0.5), with(0.5)).unwrap();
        assert_fails(resume(with(0.5), with(0.25)), &["pipeline has changed"]);
    }
}

struct Described(f32);

impl Step for Described {
    fn check(&self, _: &mut Outline) -> Result<()> {
        Ok(())
    }

    fn apply(&self, _: &mut Sample, _: &mut StepContext) -> Result<()> {
        Ok(())
    }

    fn parameters(&self) -> Value {
        self.0.into()
    }
}

#[test]
fn a_custom_steps_own_description_counts() {
    let with = |step: Described| {
        Loader::builder(
            dataset(),
            Pipeline::builder()
                .then(step.keys("frames", "other"))
                .build()
                .unwrap(),
        )
    };
    resume(with(Described(1.0)), with(Described(1.0))).unwrap();
    assert_fails(
        resume(with(Described(1.0)), with(Described(2.0))),
        &["pipeline has changed"],
    );
}

/// Records on a store that can go down.
struct Remote(Arc<AtomicBool>);

impl Records for Remote {
    fn count(&self) -> usize {
        6
    }

    fn record(&self, index: usize) -> Result<Record> {
        if self.0.load(Ordering::Relaxed) && index == 5 {
            return Err(Error::system("the store is down"));
        }
        dataset().record(index)
    }
}

#[test]
fn an_outage_is_not_taken_for_a_changed_data_set() {
    let is_down = Arc::new(AtomicBool::new(true));
    let loader = builder_for(FLOATS, Dataset::new(Remote(Arc::clone(&is_down))))
        .build()
        .unwrap();
    let mut epoch = loader.epoch(0);
    let state = epoch.state();
    assert!(epoch.next().unwrap().unwrap_err().is_system());
    assert!(loader.resume(&state).unwrap_err().is_system());

    is_down.store(false, Ordering::Relaxed);
    assert_eq!(
        loader.resume(&state).unwrap().map(Result::unwrap).count(),
        6
    );
}

/// Each stored case is a config and the state that a release saved for it. Together they hold every
/// step of that release. If one fails, users' checkpoints no longer resume: mend the code, not the file.
#[test]
fn stored_states_resume() {
    for file in ["loader_states_1.json", "loader_states_2.json"] {
        let cases: Vec<Value> =
            serde_json::from_slice(&std::fs::read(fixture(file)).unwrap()).unwrap();
        for case in cases {
            let config = case["config"].as_str().unwrap();
            let state: LoaderState = serde_json::from_value(case["state"].clone()).unwrap();
            let resume = |builder: LoaderBuilder| builder.build().unwrap().resume(&state).map(drop);
            resume(builder(config)).unwrap_or_else(|error| panic!("{file}: {config}: {error}"));
            assert_fails(resume(builder(config).seed(9)), &["seed"]);
            assert_fails(
                resume(builder(&format!("{config}\nmain_key: other"))),
                &["pipeline has changed"],
            );
            if !config.contains("threads") {
                resume(builder(&format!("{config}\nvideo: {{threads: 4}}"))).unwrap();
            }
        }
    }
}

#[test]
fn a_state_of_version_1_resumes_on_avas_videos() {
    let folder = Folder::new();
    folder.write("v.mp4", "");
    let options = ListOptions {
        format: Some(ListFormat::Ava),
        ..ListOptions::default()
    };
    let list = folder.write("ava.csv", "v,0902,0.25,0.25,0.5,0.5,12,0\n");
    let builder = builder_for(
        "val: [{type: SampleAVAFrames, clip_len: 2}]",
        Dataset::from_list_with(list, &options).unwrap(),
    );
    let stored = r#"{"version": 1, "epoch": 0, "samples_done": 0, "bad_samples": 0, "fingerprints":
        {"dataset": "8e64c761bab45088", "pipeline": "b715c0e606727faf", "settings": "5489b0c1174c9384"}}"#;
    builder
        .build()
        .unwrap()
        .resume(&serde_json::from_str(stored).unwrap())
        .unwrap();
}

#[test]
fn a_state_from_a_later_release_is_refused() {
    let loader = builder(FLOATS).build().unwrap();
    let mut state = serde_json::json!(loader.epoch(0).state());
    state["version"] = 3.into();
    assert_fails(
        loader.resume(&serde_json::from_value(state).unwrap()),
        &["version 3"],
    );
}
