//! What a user's own step can do, and what `explain` says of it.

use std::sync::{Arc, Mutex};

use clipwick::candle::{DType, Tensor};
use clipwick::transform::*;
use clipwick::*;
use rand::RngExt;

use crate::support::*;

struct Custom<C, A>(C, A);

impl<C, A> Step for Custom<C, A>
where
    C: Fn(&mut Outline) -> Result<()> + Send + Sync + 'static,
    A: Fn(&mut Sample, &mut StepContext) -> Result<()> + Send + Sync + 'static,
{
    fn check(&self, outline: &mut Outline) -> Result<()> {
        self.0(outline)
    }

    fn apply(&self, sample: &mut Sample, context: &mut StepContext) -> Result<()> {
        self.1(sample, context)
    }
}

fn step(
    check: impl Fn(&mut Outline) -> Result<()> + Send + Sync + 'static,
    apply: impl Fn(&mut Sample, &mut StepContext) -> Result<()> + Send + Sync + 'static,
) -> impl Step {
    Custom(check, apply)
}

/// Frames 0 to 3 and 4 to 7 of eight.
fn two_clips() -> PipelineBuilder {
    Pipeline::builder().then(SampleFrames::new(4).num_clips(2).test_mode(true))
}

fn frame_numbers(thwc: &Tensor) -> Vec<u8> {
    bytes(
        &thwc
            .narrow(1, 0, 1)
            .unwrap()
            .narrow(2, 0, 1)
            .unwrap()
            .narrow(3, 2, 1)
            .unwrap(),
    )
}

fn with_clip_len(len: usize) -> impl Fn(&mut Outline) -> Result<()> {
    move |outline| {
        outline.frames()?.set_clip_len(Some(len));
        Ok(())
    }
}

#[test]
fn a_step_changes_the_frame_count_and_sees_the_clips_apart() {
    let frames = coordinates(8, 4, 6);
    let selects = step(with_clip_len(3), |sample, _| {
        sample.frames_mut()?.select_in_clips(&[3, 0, 0])
    });
    let output = run(&two_clips().then(selects).build().unwrap(), &frames, 0);
    assert_eq!(frame_numbers(output.input()), [3, 0, 0, 7, 4, 4]);

    let edits = step(with_clip_len(1), |sample, _| {
        sample
            .frames_mut()?
            .edit_clips(|clips| clips.max_keepdim(1))
    });
    let output = run(
        &two_clips()
            .then(TenCrop::new(2))
            .then(edits)
            .build()
            .unwrap(),
        &frames,
        0,
    );
    assert_eq!(frame_numbers(output.input()), [3, 7].repeat(10));
}

#[test]
fn a_step_mirrors_as_flip_does() {
    let frames = noise(&[8, 4, 6, 3], 0);
    let mirrors = step(|_| Ok(()), |sample, _| sample.mirror(true, &[], &[]));
    let own = run(&two_clips().then(mirrors).build().unwrap(), &frames, 0);
    let built_in = run(
        &two_clips().then(Flip::new().p(1.0)).build().unwrap(),
        &frames,
        0,
    );
    assert_close(own.input(), built_in.input(), 0.0);
}

#[cfg(feature = "video")]
#[test]
fn a_step_reads_the_path_the_rate_and_the_times() {
    let path = Folder::new();
    let video = path.clip("a.mp4", "");
    let expected = video.clone();
    let reads = step(
        |_| Ok(()),
        move |sample, _| {
            assert_eq!(sample.path(), Some(expected.as_path()));
            assert_eq!(sample.rate(), Some(24.0));
            let times = sample.frame_times()?.unwrap();
            let frames: Vec<usize> = times
                .iter()
                .map(|time| (time.as_secs_f64() * 24.0).round() as usize)
                .collect();
            assert_eq!(frames, [0, 1, 2, 3, 44, 45, 46, 47]);
            assert_eq!(sample.frame_indices(), frames);
            Ok(())
        },
    );
    two_clips()
        .then(reads)
        .build()
        .unwrap()
        .run(video, 0)
        .unwrap();
}

#[test]
fn an_extra_field_folds_its_views_and_may_be_the_input() {
    let adds = step(
        |outline| {
            outline.insert("weights");
            Ok(())
        },
        |sample, _| {
            sample.insert_views(
                "weights",
                Tensor::ones((2, 5), DType::F32, &candle::Device::Cpu)?,
            );
            Ok(())
        },
    );
    let steps = two_clips()
        .then(FormatShape::NCTHW)
        .then(adds)
        .model_input("weights");
    let records = vec![record(&noise(&[8, 4, 6, 3], 0)); 3];
    let batch =
        first(Loader::builder(Dataset::new(records), steps.clone().build().unwrap()).batch_size(3));
    assert_eq!(batch.inputs().dims(), [6, 5]);
    assert_eq!(batch.field("frames").unwrap().dims(), [3, 2, 3, 4, 4, 6]);
    assert_eq!(batch.folded("frames").unwrap().dims(), [6, 3, 4, 4, 6]);
    assert_fails(
        steps.model_input("weight").build(),
        &["did you mean `weights`"],
    );
}

#[test]
fn a_fields_name_does_not_change_how_it_is_batched() {
    let boxes = |count: usize| Boxes {
        truth: vec![[0.0, 0.0, 0.5, 0.5]; count],
        ..Boxes::default()
    };
    let records = [1, 2].map(|count| Record {
        boxes: Some(boxes(count)),
        ..record(&noise(&[2, 4, 4, 3], 0)).meta("proposals", [1, 2].as_slice())
    });
    let steps = pipeline(
        "{type: VideoToTensor}, {type: Rename, mapping: {gt_bboxes: people}}, {type: ToTensor, meta_keys: [proposals]}",
    );
    let batch = first(Loader::builder(Dataset::new(records.to_vec()), steps).batch_size(2));
    assert_eq!(batch.list("people").unwrap()[1].dims(), [2, 4]);
    assert_eq!(batch.field("proposals").unwrap().dims(), [2, 2]);
}

#[test]
fn an_error_keeps_its_kind_through_an_edit() {
    for error in [
        Error::bad_sample("too dark"),
        Error::config("too dark"),
        Error::system("too dark"),
    ] {
        let raised = error.clone();
        let fails = step(
            |_| Ok(()),
            move |sample, _| sample.frames_mut()?.edit(|_| Err(raised.clone().into())),
        );
        let got = two_clips()
            .then(fails)
            .build()
            .unwrap()
            .run(record(&noise(&[8, 2, 2, 3], 0)), 0)
            .unwrap_err();
        assert!(
            got.to_string().ends_with("step 2 (Custom): too dark"),
            "{got}"
        );
        assert_eq!(
            (got.is_bad_sample(), got.is_system()),
            (error.is_bad_sample(), error.is_system())
        );
    }
}

#[test]
#[cfg_attr(
    not(debug_assertions),
    ignore = "only debug builds hold a step to its check"
)]
fn a_debug_build_holds_a_step_to_its_check() {
    fn outcome(step: impl Step) -> Result<Output> {
        two_clips()
            .then(step)
            .build()?
            .run(record(&noise(&[8, 4, 4, 3], 0)), 0)
    }
    assert_fails(
        outcome(step(with_clip_len(3), |_, _| Ok(()))),
        &["disagree", "u8 [6, H, W, 3]", "[8, 4, 4, 3]"],
    );
    let shifts = |spread: f32| {
        step(
            |outline| Cast::new(NumberType::F32).check(outline),
            move |sample, context| {
                let frames = sample.frames_mut()?;
                frames.cast(DType::F32)?;
                frames.map_values(&[1.0], &[spread * context.generator().random::<f32>()])
            },
        )
    };
    assert_fails(outcome(shifts(1.0)), &["draws_if"]);
    outcome(shifts(0.0)).unwrap();
}

#[test]
fn explain_describes_the_stages_that_run() {
    let fused = |steps: &str| {
        let text = pipeline(&format!("{{type: SampleFrames, clip_len: 2}}, {steps}")).explain();
        text.lines().last().unwrap().to_owned()
    };
    let cases = [
        (
            "{type: Resize, size: 99}, {type: Flip}, {type: VideoToTensor}",
            "all steps run as one pass",
        ),
        (
            "{type: Cast, dtype: f32}, {type: Cast, dtype: u8}, {type: VideoToTensor}",
            "before step 4 and at",
        ),
        (
            "{type: RandomCrop, size: 64, padding: 4, fill: 9}, {type: RandomCrop, size: 64, padding: 4}",
            "before step 3 and at",
        ),
        (
            "{type: RandomCrop, size: 64, padding: 4}, {type: RandomCrop, size: 64, padding: 4}",
            "all steps run as one pass",
        ),
        (
            "{type: ColorJitter}, {type: RandomErasing, erase_prob: 0.001}",
            "step 2 and step 3 (for some samples)",
        ),
    ];
    for (steps, expected) in cases {
        assert!(fused(steps).contains(expected), "{steps}: {}", fused(steps));
    }

    let to_grey = step(
        |_| Ok(()),
        |sample, _| sample.frames_mut()?.edit(|frames| frames.mean_keepdim(1)),
    );
    let steps = two_clips()
        .then(VideoToTensor)
        .then(to_grey)
        .then(FormatShape::NCTHW)
        .build()
        .unwrap();
    let text = steps.explain();
    assert!(
        text.contains("f32 [2, 1, 4, H, W]") && text.contains("before step 3 and at"),
        "{text}"
    );
    assert_eq!(
        run(&steps, &noise(&[8, 5, 6, 3], 0), 0).input().dims(),
        [2, 1, 4, 5, 6]
    );
}

#[test]
fn a_registry_takes_closures() {
    #[derive(serde::Deserialize)]
    struct Parameters {
        tag: String,
    }
    let log = Arc::new(Mutex::new(Vec::new()));
    let shared = Arc::clone(&log);
    let registry = Registry::default().with_fn("Note", move |parameters: Parameters| {
        if parameters.tag.is_empty() {
            return Err(Error::config("the tag is empty"));
        }
        let log = Arc::clone(&shared);
        Ok(step(
            |_| Ok(()),
            move |_, _| {
                log.lock().unwrap().push(parameters.tag.clone());
                Ok(())
            },
        ))
    });
    let parse = |text| {
        Config::parse_with(
            text,
            ConfigOptions {
                registry: registry.clone(),
                ..Default::default()
            },
        )
    };
    let steps = parse("pipeline: [{type: Note, tag: seen}]")
        .unwrap()
        .pipeline(Split::Train)
        .unwrap();
    run(&steps, &noise(&[2, 2, 3], 0), 0);
    assert_eq!(*log.lock().unwrap(), ["seen"]);
    assert_fails(
        parse("pipeline: [{type: Note, tag: ''}]"),
        &["line 1", "the tag is empty"],
    );
    assert_fails(parse("pipeline: [{type: Note}]"), &["tag"]);
}

#[test]
fn an_epoch_outlives_its_loader_on_another_thread() {
    let records = vec![record(&noise(&[8, 2, 2, 3], 0)); 5];
    let epoch = Loader::builder(Dataset::new(records), two_clips().build().unwrap())
        .build()
        .unwrap()
        .epoch(0);
    let batches = std::thread::spawn(move || epoch.collect::<Result<Vec<_>>>())
        .join()
        .unwrap();
    assert_eq!(batches.unwrap().len(), 5);
}
