//! YAML configs, and the steps that they describe on a small clip, photo or pose.
#![no_main]

use clipwick::candle::{Device, Tensor};
use clipwick::{Channels, Config, Input, InputKind, Keypoints, Pose, Record};

fn input(kind: InputKind) -> Input {
    let levels = |count: usize| (0..count).map(|at| (at * at % 251) as u8);
    let tensor = |shape: &[usize]| {
        Input::Tensor(
            Tensor::from_iter(levels(shape.iter().product()), &Device::Cpu)
                .unwrap()
                .reshape(shape)
                .unwrap(),
        )
    };
    match kind {
        InputKind::Image => tensor(&[9, 14, 3]),
        InputKind::Audio => tensor(&[9, 4]),
        InputKind::Pose => {
            let values = levels(2 * 5 * 17 * 3).map(f32::from).collect();
            let mut pose =
                Pose::from(Keypoints::new(values, [2, 5, 17], Channels::Unlabelled).unwrap());
            pose.frame_size = Some(32.into());
            Input::Keypoints(pose.into())
        }
        _ => tensor(&[5, 9, 14, 3]),
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(config) = Config::parse(text) else {
        return;
    };
    for pipeline in config
        .splits()
        .into_iter()
        .map(|split| config.pipeline(split).unwrap())
    {
        pipeline.explain();
        _ = pipeline.run(
            Record::new(input(pipeline.input_kind()))
                .label(1)
                .meta("timestamp", 900),
            0,
        );
    }
});
