use clipwick::*;
use serde_json::json;

use crate::support::*;

fn counting(len: usize) -> Vec<f32> {
    (0..len).map(|at| at as f32 / 4.0).collect()
}

fn part(name: &str) -> ListOptions {
    ListOptions {
        part: Some(name.to_owned()),
        ..ListOptions::default()
    }
}

fn labels(dataset: Result<Dataset>) -> Vec<u32> {
    let dataset = dataset.unwrap();
    (0..dataset.len())
        .map(|index| dataset.record(index).unwrap().label.unwrap().classes()[0])
        .collect()
}

#[test]
fn pickles_of_every_protocol_and_number_type() {
    let expected: Vec<f32> = counting(204)
        .chunks(2)
        .zip(counting(102))
        .flat_map(|(xy, score)| [xy[0], xy[1], score])
        .collect();
    for protocol in 2..=5 {
        let path = fixture(&format!("poses{protocol}.pkl"));
        let bytes = std::fs::read(&path).unwrap();
        // NumPy 1 has no underscore in its module's name.
        let mut files = vec![bytes.clone()];
        if protocol < 4 {
            files.push(
                bytes
                    .iter()
                    .map(|&byte| char::from(byte))
                    .collect::<String>()
                    .replace("numpy._core", "numpy.core")
                    .chars()
                    .map(|c| c as u8)
                    .collect(),
            );
        }
        for file in files
            .into_iter()
            .map(|bytes| PoseFile::open(bytes).unwrap())
        {
            for pose in (0..3).map(|index| file.read(index).unwrap()) {
                assert_eq!(
                    (pose.keypoints.values(), pose.frame_size),
                    (&expected[..], Some(Size::new(60, 80)))
                );
            }
            assert_eq!(file.read(3).unwrap().keypoints.shape(), [1, 3, 17, 2]);
        }
        assert_eq!(labels(Dataset::from_list(&path)), [0, 1, 2, 300, 70000]);
        assert_eq!(labels(Dataset::from_poses(&path, &part("val"))), [1, 300]);
        assert_fails(
            Dataset::from_poses(&path, &part("vall")),
            &["no split `vall`", "`val`"],
        );
    }
}

#[test]
fn pickles_with_unusual_names_containers_and_labels() {
    for path in ["unusual2.pkl", "unusual5.pkl"].map(fixture) {
        let file = PoseFile::open(&path).unwrap();
        assert_eq!(file.read(0).unwrap().keypoints.values(), counting(12));
        let classes: Vec<_> = (0..6).map(|index| file.classes(index).unwrap()).collect();
        assert_eq!(classes, [&[1][..], &[1, 3], &[2], &[0, 4], &[], &[0]]);
        assert_fails(file.label(1), &["sample 1 (7)", "several classes"]);

        for (split, expected) in [
            ("strings", &[0, 4][..]),
            ("numbers", &[1, 2]),
            ("set", &[3, 5]),
            ("1", &[1]),
        ] {
            let dataset = Dataset::from_poses(&path, &part(split)).unwrap();
            let got: Vec<_> = (0..dataset.len())
                .map(|index| dataset.record(index).unwrap().label)
                .collect();
            let label = |&index: &usize| {
                Some(Label::Several {
                    classes: classes[index].clone(),
                    of: 5,
                })
            };
            assert_eq!(
                got,
                expected.iter().map(label).collect::<Vec<_>>(),
                "{split}"
            );
        }
    }
}

#[test]
fn compressed_kinetics_clips() {
    let run = |steps: &str, min_box_score| {
        let options = ListOptions {
            pose: PoseOptions {
                min_box_score,
                ..PoseOptions::default()
            },
            ..ListOptions::default()
        };
        pipeline(steps)
            .run(
                Dataset::from_poses(fixture("poses4.pkl"), &options)
                    .unwrap()
                    .record(4)
                    .unwrap(),
                0,
            )
            .map(|output| output.input().clone())
    };
    let rows = counting(153);
    let none = vec![0.0; 51];
    let row = |index: usize| &rows[51 * index..][..51];
    assert_eq!(
        floats(&run("{type: DecompressPose}", None).unwrap()),
        [row(0), row(2), row(1), &none].concat()
    );
    assert_eq!(
        floats(&run("{type: DecompressPose, max_person: 1}", None).unwrap()),
        [row(1), row(2)].concat()
    );
    assert_eq!(
        floats(&run("{type: DecompressPose, squeeze: false}", Some(0.5)).unwrap()),
        [&none, row(0), &none, row(2), &none].concat()
    );
    assert_fails(
        run("{type: FormatGCNInput}", None),
        &[
            "poses4.pkl sample 4 (compressed)",
            "put DecompressPose first",
        ],
    );
}

#[test]
fn pickles_never_call_anything_and_never_trust_a_length() {
    for (bytes, parts) in [
        (
            &b"\x80\x02cfractions\nFraction\n)R."[..],
            &["byte 2", "`fractions.Fraction`"][..],
        ),
        (b"\x80\x04\x8c\x04math\x8c\x04sqrt\x93.", &["`math.sqrt`"]),
        (
            b"\x80\x04\x8e\xff\xff\xff\xff\xff\xff\xff\x7f.",
            &["truncated", "9223372036854775807 bytes are needed"],
        ),
        (
            b"\x80\x02cbuiltins\nrange\nK\0J\0\0\0\x7fK\x01\x87R.",
            &["builds far more than it holds"],
        ),
        (b"\x80\x02}.", &["holds no keypoints"]),
        (b"\x80\x02].", &["holds no clip"]),
    ] {
        assert_fails(PoseFile::open(bytes.to_vec()), parts);
    }
    assert_fails(
        PoseFile::open(b"\x80\x02]}a.".to_vec()).unwrap().read(0),
        &["no `keypoint` array"],
    );
}

#[test]
fn arrays_in_the_usual_layouts() {
    for name in ["nctvm_data.npy", "ctrgcn.npz"] {
        let file = PoseFile::open(fixture(name)).unwrap();
        assert_eq!(file.read(0).unwrap().keypoints.shape(), [2, 3, 25, 3]);
        assert_eq!(
            [0, 1]
                .map(|index| file.read(index).unwrap().keypoints.values().to_vec())
                .concat(),
            counting(900)
        );
        assert_eq!(labels(Dataset::from_list(fixture(name))), [4, 1]);
    }
    assert_eq!(
        labels(Dataset::from_poses(fixture("ctrgcn.npz"), &part("test"))),
        [1]
    );

    let folder = Folder::new();
    save_tensors(
        folder.path("a.npy"),
        &[("a".into(), noise(&[2, 5, 17, 2], 0))],
    )
    .unwrap();
    assert_fails(
        PoseFile::open(folder.path("a.npy")),
        &["a.npy", "cannot tell the axes", "[2, 5, 17, 2]"],
    );
    let file = PoseFile::open_with(
        folder.path("a.npy"),
        &PoseOptions {
            axes: Some("MTVC".into()),
            ..PoseOptions::default()
        },
    )
    .unwrap();
    assert_eq!(
        file.read(0).unwrap().keypoints.values(),
        floats(&noise(&[2, 5, 17, 2], 0))
    );
}

/// NTU text from each frame's (id, x) bodies. Ids differ only past the precision of a float.
fn ntu(frames: &[Vec<(u64, f32)>]) -> String {
    let joints = |x: f32| {
        (0..25)
            .map(|joint| format!("{x} {} 3 0 0 0 0 0 0 0 0 2\n", joint as f32 / 10.0))
            .collect::<String>()
    };
    let body = |&(id, x): &(u64, f32)| {
        format!(
            "{} 0 0 0 0 0 0 0 0 2\n25\n{}",
            72057594037931100 + id,
            joints(x)
        )
    };
    format!("{}\n", frames.len())
        + &frames
            .iter()
            .map(|bodies| {
                format!("{}\n", bodies.len()) + &bodies.iter().map(body).collect::<String>()
            })
            .collect::<String>()
}

fn paths(text: String) -> Vec<Vec<f32>> {
    let keypoints = PoseFile::open(text.into_bytes())
        .unwrap()
        .read(0)
        .unwrap()
        .keypoints;
    keypoints
        .values()
        .chunks(keypoints.shape()[1] * 75)
        .map(|person| person.iter().copied().step_by(75).collect())
        .collect()
}

#[test]
fn ntu_bodies_are_followed_by_id_and_the_one_that_moves_comes_first() {
    let mut frames: Vec<Vec<(u64, f32)>> = (0..30)
        .map(|frame| vec![(0, 50.0), (if frame < 15 { 1 } else { 2 }, frame as f32)])
        .collect();
    frames[7].reverse();
    frames[3].push((3, 99.0));
    frames.insert(10, Vec::new());
    let expected = [(0..30).map(|x| x as f32).collect(), vec![50.0; 30]];
    for text in [
        ntu(&frames),
        format!("\u{FEFF}{}\r\n", ntu(&frames).replace('\n', "\r\n")),
        ntu(&frames).replace(' ', "\t"),
    ] {
        assert_eq!(paths(text), expected);
    }
    assert_eq!(paths(ntu(&[vec![], vec![]])), [[0.0; 2]]);
    assert_eq!(paths("0\n".into()), [[0.0]]);
}

#[test]
fn ntu_bodies_that_are_not_numbers_or_all_zero_give_finite_values() {
    let text = ntu(&(0..20)
        .map(|frame| vec![(0, frame as f32), (1, 0.0), (2, 9.0)])
        .collect::<Vec<_>>());
    let text = text
        .replace("\n7 0.2 3", "\nNaN NaN NaN")
        .replace("\n0 0.1 3", "\n0 0 0");
    let output = pipeline("{type: PreNormalize3D}, {type: FormatGCNInput}")
        .run(text.into_bytes(), 0)
        .unwrap();
    assert_eq!(
        (output.input().dims(), &output.meta()["non_finite_joints"]),
        (&[1, 2, 20, 25, 3][..], &json!(1))
    );
    assert!(floats(output.input()).iter().all(|value| value.is_finite()));
}

#[test]
fn kinetics_skeleton_clips_may_be_empty_or_have_gaps() {
    let steps = pipeline(
        "{type: PreNormalize2D, mode: auto, threshold: 0.01}, {type: FormatGCNInput, num_person: 1}",
    );
    let values = |frames: serde_json::Value| {
        floats(
            steps
                .run(
                    json!({"data": frames, "has_skeleton": true})
                        .to_string()
                        .into_bytes(),
                    0,
                )
                .unwrap()
                .input(),
        )
    };
    assert_eq!(values(json!([])), [0.0; 18 * 3]);
    assert_eq!(
        values(json!([{"frame_index": 1, "skeleton": []}])),
        [0.0; 2 * 18 * 3]
    );
    // pandas writes whole numbers like this.
    let late = json!([{"frame_index": 2.0, "skeleton": [{"pose": [0.75, 0.25], "score": [0.5]}]}]);
    assert_eq!(
        values(late),
        [[0.0; 3], [0.0; 3], [0.25, -0.25, 0.5]].concat()
    );
}

#[test]
fn ntu_mistakes_name_their_line() {
    let text = ntu(&[vec![(0, 1.0)], vec![(0, 2.0)]]);
    for (text, parts) in [
        (
            text.replacen("\n25\n", "\n17\n", 1),
            &["line 4", "expected 25 joints, but the body has 17"][..],
        ),
        (
            text.replace("2 0.1 3", "2 x 3"),
            &["line 34", "a joint's x, y, z", "`2 x 3"],
        ),
        (
            text[..text.len() - 100].to_owned(),
            &["line 5", "expected a joint's"],
        ),
        (text.replacen('2', "1", 1), &["more after the 1 frames"]),
        (
            text.replacen('2', "99999999999", 1),
            &["line 1", "past the limit"],
        ),
    ] {
        assert_fails(PoseFile::open(text.into_bytes()), parts);
    }
}

#[test]
fn ntu_names_give_labels_and_splits() {
    let folder = Folder::new();
    for name in [
        "S001C001P001R001A001",
        "S002C002P003R001A010",
        "S003C003P103R002A120",
    ] {
        folder.write(&format!("ntu/{name}.skeleton"), "0");
    }
    for (split, expected) in [
        ("xsub_train", &[0, 119][..]),
        ("xsub_val", &[9]),
        ("xview_val", &[0]),
        ("xset_train", &[9]),
    ] {
        assert_eq!(
            labels(Dataset::from_poses(folder.path("ntu"), &part(split))),
            expected
        );
    }
    let exclude = Some(folder.write(
        "missing.txt",
        "These are missing:\r\n\r\nS002C002P003R001A010\r\n",
    ));
    assert_eq!(
        labels(Dataset::from_poses(
            folder.path("ntu"),
            &ListOptions {
                exclude,
                ..ListOptions::default()
            }
        )),
        [0, 119]
    );
}

#[test]
fn openpose_frames_with_nobody_or_several_people() {
    let folder = Folder::new();
    let write = |frame: usize, people: &str| {
        folder.write(
            &format!("v_{frame:012}_keypoints.json"),
            format!("\u{FEFF}{{\"people\": [{people}]}}"),
        )
    };
    write(0, "");
    let nobody =
        pipeline("{type: GenSkeFeat, dataset: openpose, feats: [b]}, {type: FormatGCNInput}")
            .run(folder.path(""), 0)
            .unwrap();
    assert_eq!(
        (nobody.input().dims(), floats(nobody.input())),
        (&[1, 2, 1, 18, 3][..], vec![0.0; 108])
    );

    write(
        2,
        r#"{"pose_keypoints_2d": [1, 2, 0.25]}, {"pose_keypoints": [3, 4, 0.5]}"#,
    );
    write(3, r#"{"pose_keypoints_2d": [NaN, 2, 0.25]}"#);
    let expected = [
        [0.0; 3],
        [0.0; 3],
        [3.0, 4.0, 0.5],
        [0.0; 3],
        [0.0; 3],
        [0.0; 3],
        [1.0, 2.0, 0.25],
        [0.0; 3],
    ];
    assert_eq!(
        floats(
            pipeline("{type: PoseDecode}")
                .run(folder.path(""), 0)
                .unwrap()
                .input()
        ),
        expected.concat()
    );
    assert_fails(
        pipeline("{type: GeneratePoseTarget}").run(folder.path(""), 0),
        &["set `frame_size`"],
    );
    write(4, r#"{"pose_keypoints_2d": [1, 2]}"#);
    assert_fails(PoseFile::open(folder.path("")), &["frame 4", "2 numbers"]);
    write(4, "{");
    assert_fails(
        PoseFile::open(folder.path("")),
        &["v_000000000004_keypoints.json", "line 1"],
    );
}

#[test]
fn kinetics_skeleton_coco_and_posetrack() {
    let read = |value: serde_json::Value| PoseFile::open(value.to_string().into_bytes());
    let values = |file: &PoseFile, index| file.read(index).unwrap().keypoints.values().to_vec();
    let person = json!({"pose": [0.75, 0.25, 0.1, 0.1], "score": [0.5, 0]});
    let kinetics =
        read(json!({"data": [{"frame_index": 1, "skeleton": [person]}], "label_index": 7}))
            .unwrap();
    assert_eq!(
        (values(&kinetics, 0), kinetics.label(0).unwrap()),
        (
            [[0.0; 3], [0.0; 3], [0.25, -0.25, 0.5], [0.0; 3]].concat(),
            Some(7)
        )
    );

    let annotations = json!([
        {"image_id": 10, "track_id": 5, "keypoints": [1, 1, 2]},
        {"image_id": 9, "track_id": 6, "keypoints": [2, 2, 1]},
        {"image_id": 10, "track_id": 6, "keypoints": [3, 3, 1]},
    ]);
    let tracked = [[2.0, 2.0, 1.0], [3.0, 3.0, 1.0], [0.0; 3], [1.0; 3]].concat();
    assert_eq!(values(&read(json!({"images": [{"id": 10, "vid_id": 1}, {"id": 9, "vid_id": 1}], "annotations": annotations})).unwrap(), 0), tracked);
    assert_eq!(values(&read(annotations.clone()).unwrap(), 0), tracked);
    assert_eq!(
        values(
            &read(json!({"images": [{"id": 10}, {"id": 9}], "annotations": annotations})).unwrap(),
            1
        ),
        [2.0, 2.0, 1.0]
    );
    assert_fails(
        read(json!([{"image_id": 1, "bbox": [0, 0, 1, 1]}])),
        &["holds no keypoints"],
    );
}
