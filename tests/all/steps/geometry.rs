use clipwick::transform::*;
use clipwick::{Clip, Label, Pipeline};

use crate::support::*;

/// The (top, left, height, width) of each crop of a frame. A mirrored crop gives its right edge.
fn crops(steps: &Pipeline, (height, width): (usize, usize), seed: u64) -> Vec<[usize; 4]> {
    let output = run(steps, &coordinates(1, height, width), seed);
    let (count, height, width, _) = output.input().dims4().unwrap();
    let corner = |crop| bytes(&output.input().get(crop).unwrap());
    (0..count)
        .map(|crop| {
            [
                corner(crop)[0].into(),
                corner(crop)[1].into(),
                height,
                width,
            ]
        })
        .collect()
}

fn draws(steps: &Pipeline, frame: (usize, usize)) -> Vec<[usize; 4]> {
    (0..1000).map(|seed| crops(steps, frame, seed)[0]).collect()
}

#[test]
fn sizes_and_offsets_follow_each_family() {
    for (dialect, step, frame, expected) in [
        ("native", "ResizeVideo, size: 224", (480, 854), [224, 398]),
        (
            "mmaction2",
            "Resize, scale: [-1, 224]",
            (480, 854),
            [224, 399],
        ),
        (
            "mmaction2",
            "Resize, scale: [40, 20], keep_ratio: false",
            (30, 30),
            [20, 40],
        ),
        (
            "mmaction2",
            "Resize, scale: [340, 256]",
            (100, 50),
            [340, 170],
        ),
        ("mmaction2", "Resize, scale: 0.5", (33, 50), [17, 25]),
    ] {
        assert_eq!(
            crops(&in_dialect(dialect, &format!("{{type: {step}}}")), frame, 0)[0][2..],
            expected,
            "{step}"
        );
    }
    assert_eq!(
        crops(&pipeline("{type: CenterCrop, size: 10}"), (127, 241), 0),
        [[58, 116, 10, 10]]
    );
    assert_eq!(
        crops(
            &in_dialect("mmaction2", "{type: CenterCrop, crop_size: [10, 8]}"),
            (127, 241),
            0
        ),
        [[59, 115, 8, 10]]
    );
    assert_eq!(
        crops(&pipeline("{type: ThreeCrop, size: 8}"), (8, 21), 0),
        [0, 12, 6].map(|left| [0, left, 8, 8])
    );
    let corners = [
        (0, 0),
        (0, 7),
        (0, 12),
        (0, 19),
        (4, 0),
        (4, 7),
        (4, 12),
        (4, 19),
        (2, 6),
        (2, 13),
    ];
    assert_eq!(
        crops(&pipeline("{type: TenCrop, size: 8}"), (14, 21), 0),
        corners.map(|(top, left)| [top, left, 8, 8])
    );
}

#[test]
fn the_seven_crop_modes_as_a_parameter_or_a_samples_own() {
    let step = |mode| {
        pipeline(&format!(
            "{{type: AutoResizedCrop, size: 23, scale: [0.59, 0.59], crop_mode: {mode}}}"
        ))
    };
    let frames = coordinates(1, 40, 60);
    for (mode, top, left) in [
        ("cc", 9, 19),
        ("cl", 9, 0),
        ("cr", 9, 37),
        ("tl", 0, 0),
        ("tr", 0, 37),
        ("bl", 17, 0),
        ("br", 17, 37),
    ] {
        assert_eq!(crops(&step(mode), (40, 60), 0), [[top, left, 23, 23]]);
        let own = step("br")
            .run(record(&frames).meta("crop_mode", mode), 0)
            .unwrap();
        assert_close(own.input(), run(&step(mode), &frames, 0).input(), 0.0);
    }
    assert_fails(
        step("cc").run(record(&frames).meta("crop_mode", "middle"), 0),
        &["crop_mode", "middle"],
    );
}

#[test]
fn oversized_crops_pad_or_fail_as_their_family_does() {
    let ones = coordinates(1, 1, 2).ones_like().unwrap();
    let padded = run(&pipeline("{type: CenterCrop, size: [1, 5]}"), &ones, 0);
    assert_eq!(
        bytes(&padded.input().narrow(3, 0, 1).unwrap()),
        [0, 1, 1, 0, 0]
    );
    let refused =
        in_dialect("mmaction2", "{type: CenterCrop, crop_size: [1, 2]}").run(record(&ones), 0);
    assert_fails(
        refused,
        &["step 1 (CenterCrop)", "does not fit", "sides swapped"],
    );
    assert_fails(
        pipeline("{type: ThreeCrop, size: 4}").run(record(&coordinates(1, 8, 9)), 0),
        &["must span one side"],
    );
    assert_fails(
        pipeline("{type: AutoResizedCrop, size: 4, scale: [0.1, 0.1]}").run(record(&ones), 0),
        &["holds no pixel"],
    );
}

#[test]
fn padding_modes() {
    for (mode, expected) in [
        ("constant", [9, 9, 0, 1, 2, 9, 9]),
        ("edge", [0, 0, 0, 1, 2, 2, 2]),
        ("reflect", [2, 1, 0, 1, 2, 1, 0]),
        ("symmetric", [1, 0, 0, 1, 2, 2, 1]),
    ] {
        let steps = pipeline(&format!(
            "{{type: RandomCrop, size: [1, 7], padding: [2, 0], fill: 9, padding_mode: {mode}}}"
        ));
        assert_eq!(
            bytes(
                &run(&steps, &coordinates(1, 1, 3), 0)
                    .input()
                    .narrow(3, 1, 1)
                    .unwrap()
            ),
            expected,
            "{mode}"
        );
    }
}

#[test]
fn random_crops_are_spread_as_in_the_originals() {
    let lefts = |steps: &Pipeline| {
        draws(steps, (4, 7))
            .into_iter()
            .map(|crop| crop[1])
            .collect::<Vec<_>>()
    };
    assert_shares(
        &lefts(&pipeline("{type: RandomCrop, size: 4}")),
        &[0, 1, 2, 3].map(|left| (left, 0.25)),
    );
    assert_shares(
        &lefts(&in_dialect("mmaction2", "{type: RandomCrop, size: 4}")),
        &[0, 1, 2].map(|left| (left, 1.0 / 3.0)),
    );
    assert_shares(
        &lefts(&pipeline("{type: Flip, p: 0.3}")),
        &[(0, 0.7), (6, 0.3)],
    );

    let sizes = |steps: &Pipeline| {
        draws(steps, (40, 60))
            .into_iter()
            .map(|crop| (crop[2], crop[3]))
            .collect::<Vec<_>>()
    };
    let pairs = [
        (40, 40),
        (40, 28),
        (28, 40),
        (28, 28),
        (28, 20),
        (20, 28),
        (20, 20),
    ];
    assert_shares(
        &sizes(&pipeline(
            "{type: MultiScaleCrop, input_size: 28, scales: [1, 0.75, 0.5]}",
        )),
        &pairs.map(|size| (size, 1.0 / 7.0)),
    );
    assert_shares(
        &sizes(&in_dialect(
            "mmaction2",
            "{type: RandomRescale, scale_range: [20, 21]}",
        )),
        &[((20, 30), 0.5), ((21, 32), 0.5)],
    );
}

#[test]
fn random_resized_crop_falls_back_as_its_family_does() {
    assert_eq!(
        crops(
            &pipeline("{type: RandomResizedCrop, scale: [1, 1]}"),
            (30, 200),
            0
        ),
        [[0, 80, 30, 40]]
    );
    assert_eq!(
        crops(
            &in_dialect("mmaction2", "{type: RandomResizedCrop, area_range: [1, 1]}"),
            (30, 200),
            0
        ),
        [[0, 85, 30, 30]]
    );
}

#[test]
fn a_flip_maps_the_label_only_when_it_flips() {
    let steps = in_dialect(
        "mmaction2",
        "{type: Flip, flip_ratio: 0.5, flip_label_map: {86: 87, 87: 86}}",
    );
    let outcome = |label: u32, seed| {
        let output = steps
            .run(record(&coordinates(1, 1, 2)).label(label), seed)
            .unwrap();
        (
            bytes(output.input())[1] == 1,
            output.label().cloned().unwrap(),
        )
    };
    assert_shares(
        &(0..200).map(|seed| outcome(86, seed)).collect::<Vec<_>>(),
        &[
            ((true, Label::Class(87)), 0.5),
            ((false, Label::Class(86)), 0.5),
        ],
    );
    assert!((0..20).all(|seed| outcome(5, seed).1 == Label::Class(5)));
}

#[test]
fn a_random_step_on_a_tensor_needs_a_seed() {
    let clip = Clip::thwc(&coordinates(2, 8, 8)).unwrap();
    assert_fails(clip.clone().apply(&Flip::new()), &["Flip", "seed"]);
    let flipped = clip
        .apply(&Flip::new().p(1.0).direction(FlipDirection::Vertical))
        .unwrap()
        .to_tensor()
        .unwrap();
    assert_eq!(bytes(&flipped)[..3], [7, 0, 0]);
}

#[test]
fn each_resize_agrees_with_the_library_that_it_names() {
    let mut references = clipwick::candle::Tensor::read_npz(fixture("images/resizes.npz")).unwrap();
    let picture = references
        .remove(
            references
                .iter()
                .position(|entry| entry.0 == "picture")
                .unwrap(),
        )
        .1;
    assert_eq!(references.len(), 27);
    for (name, expected) in references {
        let [convention, interpolation, antialias, height, width] =
            Vec::from_iter(name.split(' '))[..]
        else {
            panic!("{name}")
        };
        let steps = pipeline(&format!(
            "{{type: Resize, size: [{height}, {width}], convention: {convention}, interpolation: {interpolation}, antialias: {antialias}}}"
        ));
        let (_, worst) = errors(&bytes(run(&steps, &picture, 0).input()), &bytes(&expected));
        assert!(worst <= 1.0, "{name} is off by {worst}");
    }
}
