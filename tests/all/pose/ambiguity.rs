//! What a bare array leaves open: its skeleton, its units and its axes.

use std::path::PathBuf;

use clipwick::candle::{DType, Tensor};
use clipwick::*;

use crate::support::*;

/// Values from 0.2 to 0.8.
fn shares(shape: &[usize]) -> Tensor {
    noise(shape, 0)
        .to_dtype(DType::F32)
        .unwrap()
        .affine(0.6 / 255.0, 0.2)
        .unwrap()
}

fn pixels(shape: &[usize]) -> Tensor {
    (shares(shape) * 400.0).unwrap()
}

fn saved(folder: &Folder, keypoints: &Tensor) -> PathBuf {
    save_tensors(folder.path("k.npy"), &[("k".into(), keypoints.clone())]).unwrap();
    folder.path("k.npy")
}

/// The data set is opened with no options, so only the pipeline can settle anything.
fn output(keypoints: &Tensor, settings: &str, steps: &str) -> Result<Tensor> {
    let folder = Folder::new();
    let record = Dataset::from_list(saved(&folder, keypoints))?.record(0)?;
    let steps = try_pipeline(&format!(
        "{{{settings} pipeline: [{{type: PoseDecode}}, {steps}]}}"
    ))?;
    Ok(steps.run(record, 0)?.input().clone())
}

const SIZED: &str = "pose: {frame_size: [300, 400]},";

#[test]
fn one_skeletons_pairs_and_limbs_are_refused_for_another() {
    let coco_pairs = "left_kp: [1, 3, 5, 7, 9, 11, 13, 15], right_kp: [2, 4, 6, 8, 10, 12, 14, 16]";
    for steps in [
        "{type: Flip, p: 0, layout: coco}",
        &format!("{{type: Flip, p: 1, {coco_pairs}}}"),
        "{type: GeneratePoseTarget, scaling: 0.1, double: true}",
        "{type: GeneratePoseTarget, scaling: 0.1, with_limb: true}",
    ] {
        output(&pixels(&[2, 17, 2]), SIZED, steps).unwrap();
        assert_fails(
            output(&pixels(&[2, 25, 2]), SIZED, steps),
            &["k.npy", "`coco` has 17 joints", "have 25"],
        );
    }
    let body = pixels(&[1, 25, 2]);
    let flipped = floats(&output(&body, SIZED, "{type: Flip, p: 1, layout: body-25}").unwrap());
    assert_eq!(flipped[2 * 24], 400.0 - floats(&body)[2 * 21]);
}

#[test]
fn a_size_that_is_not_known_is_asked_for_unless_the_family_has_one() {
    let joints = pixels(&[1, 1, 2]);
    assert_fails(
        output(&joints, "", "{type: PreNormalize2D}"),
        &["k.npy", "set `frame_size`"],
    );
    let [x, y] = floats(&joints)[..] else {
        unreachable!()
    };
    for (settings, steps) in [
        ("dialect: mmaction2,", "{type: PreNormalize2D}"),
        ("dialect: pyskl,", "{type: PreNormalize2D}"),
        ("", "{type: PreNormalize2D, img_shape: [1080, 1920]}"),
    ] {
        assert_eq!(
            floats(&output(&joints, settings, steps).unwrap()),
            [(x - 960.0) / 960.0, (y - 540.0) / 540.0]
        );
    }
}

#[test]
fn shares_give_what_their_pixels_give() {
    let shares = shares(&[4, 17, 2]);
    let size = Tensor::new(&[400f32, 300.0], shares.device()).unwrap();
    let pixels = shares.broadcast_mul(&size).unwrap();
    for steps in [
        "{type: PreNormalize2D}",
        "{type: PreNormalize2D, mode: auto}",
        "{type: Flip, p: 1, layout: coco}, {type: CenterCrop, size: 200}",
        "{type: PoseNormalize}",
        "{type: PoseCompact, hw_ratio: 1}, {type: Resize, size: 32}, {type: GeneratePoseTarget}",
    ] {
        assert_close(
            &output(&shares, SIZED, steps).unwrap(),
            &output(&pixels, SIZED, steps).unwrap(),
            1e-3,
        );
    }
    let normalized = output(&shares, "", "{type: PreNormalize2D}").unwrap();
    assert_close(
        &normalized.squeeze(0).unwrap(),
        &shares.affine(2.0, -1.0).unwrap(),
        1e-6,
    );
    assert_fails(
        output(&shares, "", "{type: PoseCompact}"),
        &["set `frame_size`"],
    );

    let unclear = shares.affine(4.0, -2.0).unwrap();
    assert_fails(
        output(&unclear, SIZED, "{type: GeneratePoseTarget}"),
        &["k.npy", "set `coordinates`"],
    );
    let told = output(
        &unclear,
        "pose: {coordinates: shares},",
        "{type: PreNormalize2D}",
    )
    .unwrap();
    assert_close(
        &told.squeeze(0).unwrap(),
        &unclear.affine(2.0, -1.0).unwrap(),
        1e-6,
    );
}

#[test]
fn axes_that_can_be_read_two_ways_must_be_settled() {
    let folder = Folder::new();
    for (shape, with_depth, with_two_channels) in [
        ([3, 6, 25, 2], "CTVM", "MTVC"),
        ([2, 6, 25, 3], "MTVC", "CTVM"),
    ] {
        let array = pixels(&shape);
        assert_fails(
            PoseFile::open(saved(&folder, &array)).unwrap().read(0),
            &["k.npy", "CTVM", "MTVC"],
        );
        for steps in [
            "{type: FormatGCNInput}",
            "{type: PreNormalize2D}",
            "{type: PadTo, length: 9}",
        ] {
            assert_fails(output(&array, SIZED, steps), &["k.npy", "name its axes"]);
        }
        let told = |axes: &str, steps: &str| {
            output(&array, &format!("pose: {{axes: {axes}}},"), steps).unwrap()
        };
        assert_eq!(told(with_two_channels, "").dims(), [3, 6, 25, 2]);
        for steps in [
            "{type: PreNormalize3D}",
            "{type: UniformSampleFrames, clip_len: 4}, {type: GenSkeFeat}",
        ] {
            let settled = output(&array, "", steps).unwrap();
            assert_eq!((settled.dim(0).unwrap(), settled.dim(3).unwrap()), (2, 3));
            assert_close(&settled, &told(with_depth, steps), 0.0);
        }
    }
    let scored = Tensor::cat(&[pixels(&[2, 6, 17, 2]), shares(&[2, 6, 17, 1])], 3).unwrap();
    assert_close(&output(&scored, "", "").unwrap(), &scored, 0.0);
    let alone = shares(&[3, 6, 25, 1]).pad_with_zeros(3, 0, 1).unwrap();
    assert_close(
        &output(&alone, "", "").unwrap(),
        &alone.transpose(0, 3).unwrap().contiguous().unwrap(),
        0.0,
    );
}
