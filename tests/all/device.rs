//! These run on the CPU, and on the GPU that `CLIPWICK_TEST_DEVICE` names: see `scripts/test-cuda`.

use clipwick::candle::{DType, Device, IndexOp, Tensor};
use clipwick::transform::*;
use clipwick::*;

use crate::support::*;

const ONE_LEVEL: f32 = 1.0 / 255.0 / 0.25;

pub fn device() -> Device {
    open_device(&std::env::var("CLIPWICK_TEST_DEVICE").unwrap_or("cpu".into())).unwrap()
}

fn builder(ending: &str) -> LoaderBuilder {
    let steps = pipeline(&format!(
        "{{type: SampleFrames, clip_len: 3}}, {{type: VideoToTensor}}, {{type: RandomResizedCrop, size: 12}}, \
         {{type: Normalize, mean: [0.4, 0.5, 0.6], std: 0.25}}, {{type: FormatShape, input_format: NCTHW}}, {ending}"
    ));
    let records: Vec<_> = (0..4u32)
        .map(|index| record(&noise(&[5, 20, 20, 3], index.into())).label(index))
        .collect();
    Loader::builder(Dataset::new(records), steps).batch_size(4)
}

#[test]
fn bytes_finished_on_the_device_are_within_a_level() {
    let expected = first(builder(""));
    for (name, dtype) in [
        ("f32", DType::F32),
        ("f16", DType::F16),
        ("bf16", DType::BF16),
    ] {
        let got = first(
            builder(&format!("{{type: Cast, dtype: {name}}}"))
                .device(device())
                .send_bytes(true),
        );
        assert_eq!(
            (got.inputs().dtype(), got.inputs().device().location()),
            (dtype, device().location())
        );
        assert_close(got.inputs(), expected.inputs(), ONE_LEVEL);
        assert_ne!(floats(got.inputs()), floats(expected.inputs()));
    }
}

#[test]
fn values_that_do_not_fit_bytes_are_sent_as_floats() {
    let steps =
        pipeline("{type: Cast, dtype: f32}, {type: RandomCrop, size: 6, padding: 1, fill: -700.5}");
    let builder = Loader::builder(Dataset::new(vec![record(&noise(&[1, 4, 4, 3], 0))]), steps);
    assert_eq!(
        floats(first(builder.device(device()).send_bytes(true)).inputs())[0],
        -700.5
    );
}

#[test]
fn mixed_pixels_have_the_shares_of_their_labels() {
    let flat = |class: u32| {
        record(&Tensor::full(class as u8 * 80, (2, 16, 16, 3), &Device::Cpu).unwrap()).label(class)
    };
    let steps = pipeline("{type: UniformSample, clip_len: 2}, {type: VideoToTensor}");
    for mix in [Mix::Mixup { alpha: 0.8 }, Mix::CutMix { alpha: 1.0 }] {
        let builder = Loader::builder(
            Dataset::new((0..4).map(flat).collect::<Vec<_>>()),
            steps.clone(),
        );
        let loader = builder
            .batch_size(4)
            .device(device())
            .mixing(Mixing::always(mix, 4))
            .build()
            .unwrap();
        let mut is_mixed = false;
        for batch in (0..6).map(|epoch| loader.epoch(epoch).next().unwrap().unwrap()) {
            let means = floats(&batch.inputs().flatten_from(1).unwrap().mean(1).unwrap());
            for (shares, mean) in batch
                .labels()
                .unwrap()
                .to_vec2::<f32>()
                .unwrap()
                .into_iter()
                .zip(means)
            {
                let expected: f32 = shares
                    .iter()
                    .zip(0..)
                    .map(|(share, class)| share * class as f32 * 80.0 / 255.0)
                    .sum();
                assert!(
                    (shares.iter().sum::<f32>() - 1.0).abs() < 1e-5
                        && (mean - expected).abs() < 1e-4,
                    "{shares:?} {mean}"
                );
                is_mixed |= shares.iter().all(|&share| share < 0.99);
            }
        }
        assert!(is_mixed);
    }
}

/// Four flat clips, each with a level, a class and a weight of its own.
fn flat_clips(steps: &str) -> LoaderBuilder {
    let flat = |class: u32| {
        let frames = Tensor::full(class as u8 * 80, (4, 16, 16, 3), &Device::Cpu).unwrap();
        record(&frames)
            .label(class)
            .meta("weight", f64::from(class) + 0.5)
    };
    Loader::builder(
        Dataset::new((0..4).map(flat).collect::<Vec<_>>()),
        pipeline(steps),
    )
    .batch_size(4)
}

#[test]
fn every_pathway_is_mixed_alike_and_metadata_is_not() {
    let steps = "{type: UniformSample, clip_len: 4, output_key: fast}, {type: UniformSample, clip_len: 2}, \
        {type: VideoToTensor}, {type: VideoToTensor, input_key: fast, output_key: fast}, \
        {type: Resize, size: [32, 48], output_key: large}, {type: ToTensor, meta_keys: [weight]}";
    for mix in [Mix::Mixup { alpha: 0.8 }, Mix::CutMix { alpha: 1.0 }] {
        let loader = flat_clips(steps)
            .device(device())
            .mixing(Mixing::always(mix, 4))
            .build()
            .unwrap();
        let mut is_mixed = false;
        for batch in (0..6).map(|epoch| loader.epoch(epoch).next().unwrap().unwrap()) {
            let first_plane = |name| batch.field(name).unwrap().i((.., 0..1, 0)).unwrap();
            let slow = first_plane("frames")
                .to_device(&Device::Cpu)
                .unwrap()
                .contiguous()
                .unwrap();
            assert_close(&first_plane("fast"), &slow, 1e-5);
            assert_close(
                &first_plane("large"),
                &slow.upsample_nearest2d(32, 48).unwrap(),
                1e-5,
            );
            assert_eq!(floats(batch.field("weight").unwrap()), [0.5, 1.5, 2.5, 3.5]);
            is_mixed |= floats(batch.labels().unwrap())
                .iter()
                .any(|share| (0.05..0.95).contains(share));
        }
        assert!(is_mixed);
    }
}

/// Adds a copy of the frames as a plain tensor.
struct Copies;

impl Step for Copies {
    fn check(&self, outline: &mut Outline) -> Result<()> {
        outline.insert("copy");
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        sample.insert("copy", sample.tensor("frames")?);
        Ok(())
    }
}

#[test]
fn a_field_that_cannot_be_mixed_alike_is_refused() {
    let mixup = || Mixing::always(Mix::Mixup { alpha: 0.8 }, 4);
    let cutmix = || Mixing::always(Mix::CutMix { alpha: 1.0 }, 4);
    let unformatted = "{type: UniformSample, clip_len: 4, output_key: fast}, {type: VideoToTensor}";
    assert_fails(
        flat_clips(unformatted).mixing(mixup()).build(),
        &["float values", "`fast`"],
    );
    assert_fails(
        flat_clips(unformatted).mixing(cutmix()).build(),
        &["rows and columns", "`fast`"],
    );
    let listed = flat_clips("{type: VideoToTensor}, {type: Flip, output_key: other}")
        .collate("other", Collate::List);
    assert_fails(listed.mixing(mixup()).build(), &["`other`", "list"]);

    let records: Vec<_> = (0..4u32)
        .map(|class| record(&noise(&[2, 4, 4, 3], class.into())).label(class))
        .collect();
    let steps = Pipeline::builder()
        .then(VideoToTensor)
        .then(Copies)
        .build()
        .unwrap();
    let builder = Loader::builder(Dataset::new(records), steps).batch_size(4);
    let batch = first(builder.clone().mixing(mixup()));
    assert_close(batch.field("copy").unwrap(), batch.inputs(), 0.0);
    assert_fails(
        builder
            .mixing(cutmix())
            .build()
            .unwrap()
            .epoch(0)
            .next()
            .unwrap(),
        &["`copy`"],
    );
}

#[test]
fn steps_on_the_devices_tensors_agree_with_the_cpu() {
    let video = |frames: &Tensor| -> Result<Tensor> {
        let clip = Clip::thwc(frames)?
            .seed(3)
            .apply(&VideoToTensor)?
            .apply(&AutoResizedCrop::new(20).scale([0.6, 0.9]))?;
        let clip = clip
            .apply(&Resize::short_side(14))?
            .apply(&Flip::new().p(1.0))?
            .apply(&Normalize::new(0.5, 0.25))?;
        clip.apply(&FormatShape::NCTHW)?.to_tensor()
    };
    let bones = |joints: &Tensor| -> Result<Tensor> {
        Clip::mtvc(&joints.to_dtype(DType::F32)?, Channels::Xyz)?
            .apply(&JointToBone::new())?
            .apply(&FormatGCNInput::NCTVM)?
            .to_tensor()
    };
    let check = |steps: &dyn Fn(&Tensor) -> Result<Tensor>, input: Tensor| {
        let got = steps(&input.to_device(&device()).unwrap()).unwrap();
        assert_eq!(got.device().location(), device().location());
        assert_close(&got, &steps(&input).unwrap(), ONE_LEVEL);
    };
    check(&video, noise(&[4, 31, 45, 3], 0));
    check(&bones, noise(&[1, 6, 25, 3], 0));
}

#[test]
fn every_layout_and_odd_length_is_finished_exactly() {
    let records = Dataset::new(
        (0..3)
            .map(|seed| record(&noise(&[3, 5, 7, 3], seed)))
            .collect::<Vec<_>>(),
    );
    let layouts = ["NCTHW", "NCHW", "NCHW_Flow"]
        .map(|name| format!("{{type: FormatShape, input_format: {name}}}"));
    for layout in layouts.iter().map(String::as_str).chain([""]) {
        for dtype in ["f32", "f16", "bf16"] {
            // Powers of two, so that the order of the arithmetic cannot matter.
            let steps = pipeline(&format!(
                "{{type: UniformSample, clip_len: 3}}, {{type: Cast, dtype: {dtype}}}, \
                 {{type: Normalize, mean: [3.25, 50, 700.125], std: [1, 2, 4]}}, {layout}"
            ));
            let builder = || Loader::builder(records.clone(), steps.clone()).batch_size(3);
            let got = first(builder().device(device()).send_bytes(true));
            let expected = first(builder());
            assert_close(got.inputs(), expected.inputs(), 0.0);
            let alone = steps
                .clone()
                .device(device())
                .run(records.record(0).unwrap(), 0)
                .unwrap();
            assert_close(alone.input(), &expected.sample_input(0).unwrap(), 0.0);
        }
    }
}

#[test]
fn batches_with_gaps_and_with_other_shapes_arrive_whole() {
    let shapes: [&[usize]; 6] = [
        &[2, 4, 4, 3],
        &[1],
        &[2, 4, 4, 3],
        &[2, 4, 5, 3],
        &[2, 4, 5, 3],
        &[2, 4, 4, 3],
    ];
    let records = Dataset::new(
        (0..)
            .zip(shapes)
            .map(|(seed, shape)| record(&noise(shape, seed)))
            .collect::<Vec<_>>(),
    );
    let arrangements: [fn(LoaderBuilder) -> LoaderBuilder; 2] = [
        |builder| builder.split_by_shape(true),
        |builder| {
            builder.collate(
                "frames",
                Collate::Pad {
                    dims: 1,
                    value: 7.0,
                },
            )
        },
    ];
    for arrange in arrangements {
        let [got, expected] =
            [(device(), true), (Device::Cpu, false)].map(|(device, sends_bytes)| {
                let builder = Loader::builder(records.clone(), pipeline("{type: VideoToTensor}"))
                    .batch_size(6);
                let builder = builder
                    .on_bad_sample(OnBadSample::Skip { at_most: 1 })
                    .device(device)
                    .send_bytes(sends_bytes);
                arrange(builder)
                    .build()
                    .unwrap()
                    .epoch(0)
                    .map(Result::unwrap)
                    .collect::<Vec<_>>()
            });
        assert_eq!(
            got.iter().map(|batch| batch.samples().len()).sum::<usize>(),
            5
        );
        for (got, expected) in got.iter().zip(&expected) {
            assert_eq!(got.inputs().device().location(), device().location());
            assert_close(got.inputs(), expected.inputs(), 1e-6);
        }
    }
}

/// The trainer never waits here. It drops each batch while its use of it is still queued behind the load.
#[test]
fn batches_stay_right_while_the_device_is_busy() {
    let device = device();
    let batches = 2000;
    let (side, load_side) = if device.is_cpu() { (4, 2) } else { (128, 2048) };
    let steps = pipeline(&format!(
        "{{type: RandomCrop, size: {side}}}, {{type: Cast, dtype: f32}}"
    ));
    let records: Vec<_> = (0..4)
        .map(|seed| record(&noise(&[3, side + 9, side + 9, 3], seed)))
        .collect();
    let [got, expected] = [&device, &Device::Cpu].map(|device| {
        let builder = Loader::builder(Dataset::new(records.clone()), steps.clone()).batch_size(4);
        let loader = builder
            .samples_per_epoch(4 * batches)
            .device(device)
            .send_bytes(true)
            .build()
            .unwrap();
        let load_side = if device.is_cpu() { 2 } else { load_side };
        let load = Tensor::ones((load_side, load_side), DType::F32, device).unwrap();
        let weights = noise(&[4, 3, side, side, 3], 9)
            .to_dtype(DType::F64)
            .unwrap()
            .to_device(device)
            .unwrap();
        let checksums = loader.epoch(0).map(|batch| {
            load.matmul(&load).unwrap();
            (batch.unwrap().inputs().to_dtype(DType::F64).unwrap() * &weights)
                .unwrap()
                .sum_all()
                .unwrap()
        });
        Tensor::stack(&checksums.collect::<Vec<_>>(), 0)
            .unwrap()
            .to_vec1::<f64>()
            .unwrap()
    });
    assert!(got.len() == batches && got == expected);
}

#[test]
fn a_missing_device_is_an_error() {
    assert_fails(open_device("cuda:99"), &["cuda"]);
    assert_fails(open_device("gpu"), &["cuda:"]);
}
