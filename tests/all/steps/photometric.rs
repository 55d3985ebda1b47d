use std::collections::BTreeSet;

use clipwick::candle::Tensor;
use clipwick::transform::*;
use clipwick::{Dataset, Loader, Pipeline};

use crate::support::*;

/// The outside references, by the step's and the operation's name. `scripts/make_image_fixtures.py` makes them.
fn references(step: &str) -> (Tensor, Vec<(String, Tensor)>) {
    let all = Tensor::read_npz(fixture("images/operations.npz")).unwrap();
    let picture = all
        .iter()
        .find(|entry| entry.0 == "picture")
        .unwrap()
        .1
        .unsqueeze(0)
        .unwrap();
    (
        picture,
        all.into_iter()
            .filter_map(|(name, results)| {
                Some((name.strip_prefix(step)?.trim().to_owned(), results))
            })
            .collect(),
    )
}

/// Every draw must give the picture itself or a reference, and every reference must be drawn.
fn assert_draws(step: &str, picture: &Tensor, expected: &Tensor, (mean, most): (f32, f32)) {
    let steps = pipeline(step);
    let draws: BTreeSet<_> = (0..24)
        .map(|seed| bytes(run(&steps, picture, seed).input()))
        .filter(|got| *got != bytes(picture))
        .collect();
    let expected: BTreeSet<_> = (0..expected.dims()[0])
        .map(|variant| bytes(&expected.get(variant).unwrap()))
        .collect();
    assert_eq!(draws.len(), expected.len(), "{step}");
    for reference in &expected {
        let closest = draws
            .iter()
            .map(|got| errors(got, reference))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap();
        assert!(
            closest.0 <= mean && closest.1 <= most,
            "{step} is off by {closest:?}"
        );
    }
}

fn only(operation: &str) -> String {
    format!("{{type: Pba, policy: {{operators: [{operation}], hp_policy: [1, 0.7]}}}}")
}

#[test]
fn pba_agrees_with_pillow_and_opencv() {
    let (picture, references) = references("Pba");
    assert_eq!(references.len(), 16);
    for (name, expected) in references {
        // OpenCV rounds positions to a 32nd of a pixel.
        assert_draws(
            &only(&name),
            &picture,
            &expected,
            if name == "Rotate" {
                (0.3, 4.0)
            } else {
                (0.05, 1.0)
            },
        );
    }
}

#[test]
fn rand_augment_agrees_with_torchvision() {
    let (picture, references) = references("RandAugment");
    assert_eq!(references.len(), 14);
    for (name, expected) in references {
        let step = format!(
            "{{type: RandAugment, operations: [{name}], num_layers: 1, magnitude: 7, magnitude_std: 0, prob: 1}}"
        );
        assert_draws(&step, &picture, &expected, (0.1, 2.0));
    }
}

#[test]
fn colour_jitter_agrees_with_mmaction() {
    let (picture, references) = references("ColorJitter");
    assert_eq!(references.len(), 4);
    for (name, expected) in references {
        let amounts = ["brightness", "contrast", "saturation", "hue"].map(|key| match key {
            _ if key != name => format!("{key}: 0"),
            "hue" => "hue: [0.1, 0.1]".into(),
            _ => format!("{key}: [1.3, 1.3]"),
        });
        assert_draws(
            &format!("{{type: ColorJitter, {}}}", amounts.join(", ")),
            &picture,
            &expected,
            (0.1, 1.0),
        );
    }
}

/// The fixtures are narrower than the widest vectors.
#[test]
fn shears_of_a_wide_picture_move_whole_rows_and_columns() {
    let height = 40;
    let width = 150;
    let picture = coordinates(1, height, width);
    for (name, [across, down]) in [("ShearX", [0.21, 0.0]), ("ShearY", [0.0, 0.21])] {
        let sheared = |sign: f64| {
            (0..height * width).flat_map(move |at| {
                let x = (at % width) as f64 + 0.5;
                let y = (at / width) as f64 + 0.5;
                let (x, y) = (x + sign * across * y, y + sign * down * x);
                let is_inside =
                    (0.0..width as f64).contains(&x) && (0.0..height as f64).contains(&y);
                if is_inside {
                    [y as u8, x as u8, 0]
                } else {
                    [124, 116, 104]
                }
            })
        };
        let expected =
            Tensor::from_iter(sheared(1.0).chain(sheared(-1.0)), picture.device()).unwrap();
        assert_draws(
            &only(name),
            &picture,
            &expected.reshape((2, ())).unwrap(),
            (0.0, 0.0),
        );
    }
}

#[test]
fn one_draw_serves_a_whole_clip() {
    let clip = noise(&[1, 40, 50, 3], 0).repeat((3, 1, 1, 1)).unwrap();
    for step in [
        "{type: RandAugment, prob: 1}",
        "{type: ColorJitter}",
        "{type: RandomErasing, erase_prob: 1}",
        &only("Cutout"),
    ] {
        let steps = pipeline(&format!("{{type: UniformSample, clip_len: 3}}, {step}"));
        let outputs: Vec<_> = (0..8)
            .map(|seed| run(&steps, &clip, seed).input().clone())
            .collect();
        assert!(
            outputs
                .iter()
                .all(|frames| bytes(&frames.get(0).unwrap()) == bytes(&frames.get(2).unwrap())),
            "{step}"
        );
        assert!(
            outputs.iter().any(|frames| bytes(frames) != bytes(&clip)),
            "{step}"
        );
    }
}

#[test]
fn erased_areas_have_the_stated_size_and_colour() {
    let black = noise(&[1, 80, 120, 3], 0).zeros_like().unwrap();
    let painted = |steps: &Pipeline, seed, red| {
        bytes(run(steps, &black, seed).input())
            .into_iter()
            .step_by(3)
            .filter(|&value| value == red)
            .count()
    };
    let erasing =
        pipeline("{type: RandomErasing, erase_prob: 1, min_area_ratio: 0.1, max_area_ratio: 0.2}");
    assert!((0..50).all(|seed| (900..2000).contains(&painted(&erasing, seed, 128))));
    let cutout = pipeline(&only("Cutout"));
    assert!((0..50).all(|seed| matches!(painted(&cutout, seed, 124), 0 | 294..=588)));
}

#[test]
fn a_schedule_follows_the_loaders_epoch_and_can_be_replaced() {
    let segment = |first, last, prob| {
        format!(
            r#"{{"start_epoch": {first}, "end_epoch": {last}, "config": [{{"name": "Invert", "prob": {prob}, "magtitude": 0}}]}}"#
        )
    };
    let policy = PbaPolicy::parse(&format!(
        r#"{{"schedule_epoch": 4, "schedule": [{}, {}]}}"#,
        segment(0, 1, 0),
        segment(2, 3, 1)
    ))
    .unwrap();
    let steps = Pipeline::builder()
        .then(Pba::new(policy.clone()).hp_policy_epochs(8))
        .build()
        .unwrap();
    let black = Dataset::new(vec![record(&coordinates(1, 1, 1)); 400]);
    let loader = Loader::builder(black, steps)
        .batch_size(400)
        .build()
        .unwrap();
    let reds = |epoch| {
        bytes(loader.epoch(epoch).next().unwrap().unwrap().inputs())
            .into_iter()
            .step_by(3)
            .collect::<Vec<_>>()
    };
    assert_shares(&reds(3), &[(0, 1.0)]);
    assert_shares(&reds(4), &[(0, 0.2), (255, 0.8)]);
    policy.replace(&PbaPolicy::fixed([(PbaOperation::Invert, 0.0, 0.0)]).unwrap());
    assert_shares(&reds(5), &[(0, 1.0)]);
    assert_fails(
        PbaPolicy::fixed([(PbaOperation::Invert, 1.5, 0.0)]),
        &["Invert", "1.5"],
    );
}
