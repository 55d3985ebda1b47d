use std::sync::Arc;

use clipwick::candle::{Device, Tensor};
use clipwick::transform::*;
use clipwick::*;

use crate::support::*;

fn pose(values: Vec<f32>, shape: [usize; 3], channels: Channels) -> Record {
    let mut pose = Pose::from(Keypoints::new(values, shape, channels).unwrap());
    pose.frame_size = Some(Size::new(20, 40));
    Record::new(Input::Keypoints(Arc::new(pose)))
}

fn values(steps: &str, record: &Record) -> Vec<f32> {
    floats(
        pipeline(&format!("{{type: PoseDecode}}, {steps}"))
            .run(record.clone(), 0)
            .unwrap()
            .input(),
    )
}

#[test]
fn test_mode_indices_equal_numpys() {
    for (dialect, frames, expected) in [
        (
            "mmaction2",
            5,
            [0, 1, 2, 3, 4, 0, 1, 2, 2, 3, 4, 0, 1, 2, 3, 4],
        ),
        ("pyskl", 5, [0, 1, 2, 3, 4, 0, 1, 2, 2, 3, 4, 0, 1, 2, 3, 4]),
        (
            "mmaction2",
            11,
            [0, 1, 3, 4, 6, 7, 8, 9, 0, 1, 2, 3, 4, 6, 8, 10],
        ),
        (
            "pyskl",
            11,
            [0, 1, 2, 4, 6, 7, 8, 9, 1, 2, 4, 5, 6, 8, 9, 10],
        ),
        (
            "mmaction2",
            50,
            [3, 7, 13, 24, 30, 31, 42, 44, 2, 10, 13, 18, 29, 33, 38, 47],
        ),
        (
            "pyskl",
            50,
            [1, 11, 12, 23, 26, 33, 41, 44, 2, 7, 16, 22, 26, 31, 39, 49],
        ),
    ] {
        let config = format!(
            "{{dialect: {dialect}, test: [{{type: UniformSampleFrames, clip_len: 8, num_clips: 2, test_mode: true}}, {{type: PoseDecode}}]}}"
        );
        let times = (0..frames).flat_map(|frame| [frame as f32; 2]).collect();
        let output = try_pipeline(&config)
            .unwrap()
            .run(pose(times, [1, frames, 1], Channels::Xy), 7)
            .unwrap();
        assert_eq!(output.frame_indices(), expected, "{dialect} {frames}");
        assert!(
            floats(output.input())
                .into_iter()
                .step_by(2)
                .eq(expected.map(|index| index as f32))
        );
    }
}

#[test]
fn training_skips_are_spread_evenly() {
    let steps = pipeline("{type: UniformSampleFrames, clip_len: 2}, {type: PoseDecode}");
    let record = pose(vec![0.0; 6], [1, 3, 1], Channels::Xy);
    let draws: Vec<_> = (0..600)
        .map(|seed| {
            steps
                .run(record.clone(), seed)
                .unwrap()
                .frame_indices()
                .to_vec()
        })
        .collect();
    assert_shares(
        &draws,
        &[[1, 2], [0, 2], [0, 1]].map(|clip| (clip.to_vec(), 1.0 / 3.0)),
    );
}

#[test]
fn bones_and_motion_subtract_depth_and_average_scores() {
    let joints = vec![
        1.0, 2.0, 0.25, 4.0, 6.0, 0.75, 2.0, 2.0, 0.75, 9.0, 9.0, 0.75,
    ];
    let [flat, deep] = [Channels::XyScore, Channels::Xyz]
        .map(|channels| pose(joints.clone(), [1, 2, 2], channels));
    let bones = "{type: JointToBone, dataset: {parents: [0, 0]}}";
    assert_eq!(
        values(bones, &flat),
        [
            0.0, 0.0, 0.25, 3.0, 4.0, 0.5, 0.0, 0.0, 0.75, 7.0, 7.0, 0.75
        ]
    );
    assert_eq!(
        values(bones, &deep),
        [0.0, 0.0, 0.0, 3.0, 4.0, 0.5, 0.0, 0.0, 0.0, 7.0, 7.0, 0.0]
    );
    assert_eq!(
        values("{type: ToMotion}", &flat),
        [1.0, 0.0, 0.5, 5.0, 3.0, 0.75, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    );
    assert_eq!(
        values("{type: ToMotion}", &deep)[..6],
        [1.0, 0.0, 0.5, 5.0, 3.0, 0.0]
    );

    let by_hand = "{type: JointToBone, dataset: {parents: [0, 0]}, output_key: b}, {type: ToMotion, input_key: b, output_key: bm}, \
        {type: MergeSkeFeat, feat_list: [keypoint, b, bm]}";
    assert_eq!(
        values(by_hand, &flat),
        values(
            "{type: GenSkeFeat, dataset: {parents: [0, 0]}, feats: [j, b, bm]}",
            &flat
        )
    );
    assert_fails(
        pipeline("{type: JointToBone, dataset: coco}").run(flat, 0),
        &["`coco` has 17 joints, but the keypoints have 2"],
    );
}

#[test]
fn built_in_layouts_have_the_published_bones() {
    let ntu = [
        (0, 1),
        (1, 20),
        (2, 20),
        (3, 2),
        (12, 0),
        (20, 20),
        (21, 22),
        (22, 7),
        (23, 24),
        (24, 11),
    ];
    for (layout, bones) in [
        (JointLayout::NTU, &ntu[..]),
        (JointLayout::COCO, &[(11, 0), (16, 14)]),
        (JointLayout::OPENPOSE_18, &[(8, 2), (17, 15)]),
        (JointLayout::HAND, &[(13, 0), (20, 19)]),
    ] {
        let joints = Tensor::arange(0f32, layout.joints() as f32, &Device::Cpu)
            .unwrap()
            .reshape((1, 1, (), 1))
            .unwrap()
            .repeat((1, 1, 1, 2))
            .unwrap();
        let got = floats(
            &Clip::mtvc(&joints, Channels::Xy)
                .unwrap()
                .apply(&JointToBone::new().dataset(layout))
                .unwrap()
                .to_tensor()
                .unwrap(),
        );
        assert!(
            bones
                .iter()
                .all(|&(joint, parent)| got[2 * joint] == joint as f32 - parent as f32)
        );
    }
}

#[test]
fn both_graph_formats_follow_their_index_maps() {
    let value =
        |m: usize, t: usize, v: usize, c: usize| (1000 * m + 100 * t + 10 * v + c + 1) as f32;
    let digits = |at: usize, lens: &[usize]| {
        (0..lens.len())
            .map(|dim| at / lens[dim + 1..].iter().product::<usize>() % lens[dim])
            .collect::<Vec<_>>()
    };
    for (present, mode) in [
        (1, Filling::Zero),
        (1, Filling::Loop),
        (2, Filling::Loop),
        (4, Filling::Zero),
    ] {
        let shape = [present, 4, 5, 2];
        let input = (0..present * 40)
            .map(|at| digits(at, &shape))
            .map(|i| value(i[0], i[1], i[2], i[3]));
        let clip = Clip::mtvc(
            &Tensor::from_iter(input, &Device::Cpu)
                .unwrap()
                .reshape(&shape)
                .unwrap(),
            Channels::Xy,
        )
        .unwrap()
        .clips(2, 2)
        .unwrap();
        let expected = |m, t, v, c| match m {
            _ if m < present => value(m, t, v, c),
            _ if present == 1 && mode == Filling::Loop => value(0, t, v, c),
            _ => 0.0,
        };
        let format = |step: FormatGCNInput, shape: &[usize]| {
            let output = clip
                .clone()
                .apply(&step.num_person(3).mode(mode))
                .unwrap()
                .to_tensor()
                .unwrap();
            assert_eq!(output.dims(), shape);
            floats(&output)
                .into_iter()
                .enumerate()
                .map(|(at, got)| (digits(at, shape), got))
                .collect::<Vec<_>>()
        };
        assert!(
            format(FormatGCNInput::NCTVM, &[2, 4, 5, 3])
                .iter()
                .all(|(i, got)| *got == expected(i[3], i[1], i[2], i[0]))
        );
        assert!(
            format(FormatGCNInput::new(), &[2, 3, 2, 5, 2])
                .iter()
                .all(|(i, got)| *got == expected(i[1], i[0] * 2 + i[2], i[3], i[4]))
        );
    }
}

#[test]
fn pre_normalize_3d_aligns_the_main_actor() {
    let output = pipeline("{type: RandomRot, theta: 3}, {type: PreNormalize3D}")
        .run(asset("wave.skeleton"), 1)
        .unwrap();
    let first: Vec<Vec<f32>> = output
        .input()
        .get(0)
        .unwrap()
        .get(0)
        .unwrap()
        .to_vec2()
        .unwrap();
    assert_eq!(first[1], [0.0; 3]);
    assert!(first[0][2] < -0.2 && first[0][0].abs() + first[0][1].abs() < 0.02);
    assert!(
        first[8][0] - first[4][0] > 0.25
            && (first[8][1] - first[4][1]).abs() + (first[8][2] - first[4][2]).abs() < 1e-5
    );

    // The second person is in more frames, so comes first, and the frame without them goes.
    let people = pose(
        [[0.0; 3], [5.0; 3], [0.0; 3], [1.0; 3], [0.0; 3], [2.0; 3]].concat(),
        [2, 3, 1],
        Channels::Xyz,
    );
    assert_eq!(
        values(
            "{type: PreNormalize3D, align_spine: false, align_shoulder: false}",
            &people
        ),
        [[0.0; 3], [1.0; 3], [0.0; 3], [0.0; 3]].concat()
    );
    assert_eq!(
        values(
            "{type: PreNormalize3D}",
            &pose(vec![0.0; 75], [1, 1, 25], Channels::Xyz)
        ),
        [0.0; 75]
    );
}

#[test]
fn two_dimensional_steps() {
    let record = pose(
        vec![30.0, 5.0, 0.9, 0.0, 0.0, 0.0, 10.0, 18.0, 0.5],
        [1, 1, 3],
        Channels::XyScore,
    );
    for (steps, expected) in [
        (
            "{type: PreNormalize2D}",
            [0.5, -0.5, 0.9, -1.0, -1.0, 0.0, -0.5, 0.8, 0.5],
        ),
        (
            "{type: PreNormalize2D, threshold: 0.01}",
            [0.5, -0.5, 0.9, 0.0, 0.0, 0.0, -0.5, 0.8, 0.5],
        ),
        (
            "{type: PreNormalize2D, threshold: 0.01, mode: auto}",
            [1.0, -1.0, 0.9, 0.0, 0.0, 0.0, -1.0, 1.0, 0.5],
        ),
        (
            "{type: Resize, size: [10, 80]}",
            [60.0, 2.5, 0.9, 0.0, 0.0, 0.0, 20.0, 9.0, 0.5],
        ),
        (
            "{type: CenterCrop, size: 16}",
            [18.0, 3.0, 0.9, -12.0, -2.0, 0.0, -2.0, 16.0, 0.5],
        ),
        (
            "{type: Flip, p: 1, left_kp: [0], right_kp: [1]}",
            [0.0, 0.0, 0.0, 10.0, 5.0, 0.9, 30.0, 18.0, 0.5],
        ),
        (
            "{type: PoseCompact, hw_ratio: 1}",
            [23.0, 6.0, 0.9, 0.0, 0.0, 0.0, 3.0, 19.0, 0.5],
        ),
        (
            "{type: PoseNormalize, mean: [10, 0, 0], max_value: [10, 1, 1]}",
            [2.0, 5.0, 0.9, -1.0, 0.0, 0.0, 0.0, 18.0, 0.5],
        ),
    ] {
        assert_eq!(values(steps, &record), expected, "{steps}");
    }
    let moved = values("{type: RandomRot}", &record);
    assert!(
        (moved[0].hypot(moved[1]) - 30f32.hypot(5.0)).abs() < 1e-4
            && moved[0] != 30.0
            && moved[2] == 0.9
    );
    let scaled = values("{type: RandomScale, scale: [0.2, 0]}", &record);
    assert!((24.0..36.0).contains(&scaled[0]) && scaled[0] != 30.0 && scaled[1..3] == [5.0, 0.9]);
}

#[test]
fn pad_to_loops_or_adds_zeros() {
    let record = pose(vec![1.0, 1.0, 2.0, 2.0], [1, 2, 1], Channels::Xy);
    assert_eq!(
        values("{type: PadTo, length: 3}", &record),
        [1.0, 1.0, 2.0, 2.0, 1.0, 1.0]
    );
    assert_eq!(
        values("{type: PadTo, length: 3, mode: zero}", &record),
        [1.0, 1.0, 2.0, 2.0, 0.0, 0.0]
    );
    assert_fails(
        pipeline("{type: PadTo, length: 1}").run(record, 0),
        &["2 frames"],
    );
}

#[test]
fn heatmaps_of_joints_and_limbs_and_their_mirror_images() {
    let record = pose(
        vec![4.0, 5.0, 0.5, 10.0, 5.0, 1.0],
        [1, 1, 2],
        Channels::XyScore,
    );
    let step = "{type: GeneratePoseTarget, sigma: 1, with_limb: true, skeletons: [[0, 1]], double: true, left_kp: [0], right_kp: [1], left_limb: [], right_limb: []}";
    let output = pipeline(&format!(
        "{step}, {{type: FormatShape, input_format: NCTHW_Heatmap}}"
    ))
    .run(record, 0)
    .unwrap();
    assert_eq!(output.input().dims(), [2, 3, 1, 20, 40]);
    let maps = floats(output.input());
    let at = |view: usize, channel: usize, y: usize, x: usize| {
        maps[((view * 3 + channel) * 20 + y) * 40 + x]
    };
    let near = (-0.5f32).exp();
    let got = [
        at(0, 0, 5, 4),
        at(0, 0, 5, 5),
        at(0, 0, 5, 8),
        at(0, 1, 6, 10),
        at(0, 2, 4, 7),
        at(1, 1, 5, 35),
        at(1, 0, 5, 29),
    ];
    assert!(errors(&got, &[0.5, 0.5 * near, 0.0, near, 0.5 * near, 0.5, 1.0]).1 < 1e-6);
}

#[test]
fn joints_that_are_not_finite_are_counted_and_never_reach_a_tensor() {
    let record = pose(
        vec![f32::NAN, 1.0, 2.0, 3.0, 4.0, f32::INFINITY],
        [1, 1, 3],
        Channels::Xy,
    );
    let loader = Loader::builder(
        Dataset::new(vec![record; 2]),
        pipeline("{type: FormatGCNInput, input_format: NCTVM, num_person: 1}"),
    )
    .batch_size(2)
    .build()
    .unwrap();
    let batch = loader.epoch(0).next().unwrap().unwrap();
    assert_eq!(
        (batch.inputs().dims(), floats(batch.inputs())),
        (
            &[2, 2, 1, 3, 1][..],
            [0.0, 2.0, 0.0, 0.0, 3.0, 0.0].repeat(2)
        )
    );
    assert_eq!(loader.statistics().non_finite_joints, 4);
}

#[cfg(feature = "video")]
#[test]
fn frames_and_keypoints_move_together() {
    let folder = Folder::new();
    folder.write("clip.mp4", std::fs::read(asset("wave.mp4")).unwrap());
    // Keypoints that were found at twice the video's size.
    let frames: Vec<_> = (0..72)
        .map(|id| serde_json::json!({"id": id, "vid_id": "clip", "height": 256, "width": 340}))
        .collect();
    let people: Vec<_> = (0..72)
        .map(|id| serde_json::json!({"image_id": id, "keypoints": [100, 60, 2, 164, 124, 2]}))
        .collect();
    let path = folder.write(
        "poses.json",
        serde_json::json!({"images": frames, "annotations": people}).to_string(),
    );
    let steps = "{type: MMUniformSampleFrames, clip_len: {RGB: 2, Pose: 6}, test_mode: true}, {type: MMDecode}, {type: MMCompact}, {type: Flip, flip_ratio: 1}";
    let output = in_dialect("mmaction2", steps).run(&path, 0).unwrap();

    let frames = Video::open(asset("wave.mp4"))
        .unwrap()
        .frames(&output.frame_indices()[..2])
        .unwrap();
    assert_close(
        output.input(),
        &frames
            .narrow(1, 26, 40)
            .unwrap()
            .narrow(2, 46, 40)
            .unwrap()
            .contiguous()
            .unwrap()
            .flip(&[2])
            .unwrap(),
        0.0,
    );
    assert_eq!(
        floats(output.get("keypoint").unwrap()),
        [36.0, 4.0, 1.0, 4.0, 36.0, 1.0].repeat(6)
    );

    let heatmaps = "{type: GeneratePoseTarget, scaling: 0.25}, {type: FormatShape, input_format: NCTHW}, {type: PackActionInputs, collect_keys: [imgs, heatmap_imgs]}";
    let output = in_dialect("mmaction2", &format!("{steps}, {heatmaps}"))
        .run(&path, 0)
        .unwrap();
    assert_eq!(
        [
            output.input().dims(),
            output.get("heatmap_imgs").unwrap().dims()
        ],
        [[1, 3, 2, 40, 40], [1, 2, 6, 10, 10]]
    );
}
