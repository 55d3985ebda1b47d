use clipwick::*;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

/// A person with one joint, as AlphaPose lists it.
fn result(image_id: impl Into<Value>, x: f32, score: f32, idx: Value) -> Value {
    json!({"image_id": image_id.into(), "keypoints": [x, 50, score], "idx": idx})
}

/// Each person's x in each frame.
fn paths(results: &[Value]) -> Vec<Vec<f32>> {
    let keypoints = PoseFile::open(json!(results).to_string().into_bytes())
        .unwrap()
        .read(0)
        .unwrap()
        .keypoints;
    let people = keypoints.values().chunks(keypoints.shape()[1] * 3);
    people
        .map(|person| person.iter().copied().step_by(3).collect())
        .collect()
}

proptest! {
    #![proptest_config(seeded(100))]
    #[test]
    fn tracked_people_keep_their_places_and_their_frames(
        scores in prop::collection::vec(prop::array::uniform3(prop::option::of(0.1f32..1.0)), 0..12),
    ) {
        let mut results = Vec::new();
        let mut expected = vec![Vec::new(); 3];
        for (frame, scores) in scores.iter().chain([&[Some(0.5); 3]]).enumerate() {
            for (who, score) in scores.iter().enumerate() {
                let x = 100.0 * (who + 1) as f32;
                results.extend(score.map(|score| result(format!("{frame}.jpg"), x, score, json!(who + 1))));
                expected[who].push(score.map_or(0.0, |_| x));
            }
        }
        results.reverse();
        let mut got = paths(&results);
        got.sort_by(|a, b| a[a.len() - 1].total_cmp(&b[b.len() - 1]));
        prop_assert_eq!(got, expected);
    }
}

#[test]
fn people_who_share_an_id_are_all_kept() {
    for idx in [json!([0.0]), json!(0), json!([[0.0]])] {
        let results = [
            result("0.jpg", 1.0, 0.5, idx.clone()),
            result("0.jpg", 2.0, 0.9, idx),
        ];
        assert_eq!(paths(&results), [[2.0], [1.0]]);
    }
}

#[test]
fn numbers_in_ids_are_frames_only_if_they_form_a_series() {
    let path = |ids: Value| {
        let results = ids
            .as_array()
            .unwrap()
            .iter()
            .map(|id| result(id.clone(), 1.0, 0.5, json!([0.0])));
        paths(&results.collect::<Vec<_>>()).remove(0)
    };
    for series in [
        json!([7, 8, 10]),
        json!(["f_0098.png", "f_0099.png", "f_0101.png"]),
        json!([5, 10, 20]),
    ] {
        assert_eq!(path(series), [1.0, 1.0, 0.0, 1.0]);
    }
    for others in [
        json!([785, 40083, 196141]),
        json!(["17.738369.png", "17.790509.png", "18.007088.png"]),
    ] {
        assert_eq!(path(others), [1.0; 3]);
    }
}

#[test]
fn openpose_follows_people_where_it_gives_ids() {
    let folder = Folder::new();
    for (frame, score) in [0.9, 0.4].into_iter().enumerate() {
        let people = json!({"people": [
            {"person_id": [0], "pose_keypoints_2d": [10, 50, score]},
            {"person_id": [1], "pose_keypoints_2d": [20, 50, 0.5]},
        ]});
        folder.write(&format!("v_{frame}_keypoints.json"), people.to_string());
    }
    let keypoints = PoseFile::open(folder.path(""))
        .unwrap()
        .read(0)
        .unwrap()
        .keypoints;
    assert!(
        keypoints
            .values()
            .iter()
            .step_by(3)
            .eq(&[10.0, 10.0, 20.0, 20.0])
    );
}
