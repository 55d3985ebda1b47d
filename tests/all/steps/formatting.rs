use clipwick::transform::*;
use clipwick::{Clip, Pipeline};

use crate::support::*;

const H: usize = 3;
const W: usize = 5;
const C: usize = 2;

/// Checks every output value against `source`, which gives its (frame, y, x, c) in the input.
fn assert_index_map(
    clip: impl Fn(Clip) -> clipwick::Result<Clip>,
    shape: &[usize],
    source: impl Fn(&[usize]) -> [usize; 4],
) {
    let frames = noise(&[shape.iter().product::<usize>() / (H * W * C), H, W, C], 0);
    let output = clip(Clip::thwc(&frames).unwrap())
        .unwrap()
        .to_tensor()
        .unwrap();
    assert_eq!(output.dims(), shape);
    let input = bytes(&frames);
    for (at, value) in bytes(&output).into_iter().enumerate() {
        let index: Vec<usize> = (0..shape.len())
            .map(|dim| at / shape[dim + 1..].iter().product::<usize>() % shape[dim])
            .collect();
        let [frame, y, x, c] = source(&index);
        assert_eq!(value, input[((frame * H + y) * W + x) * C + c], "{index:?}");
    }
}

#[test]
fn format_shape_follows_each_index_map() {
    // Three crops of two clips of four frames.
    let format = |format: FormatShape| move |clip: Clip| clip.clips(2, 4)?.apply(&format);
    assert_index_map(format(FormatShape::NCTHW), &[6, C, 4, H, W], |i| {
        [i[0] * 4 + i[2], i[3], i[4], i[1]]
    });
    assert_index_map(format(FormatShape::NCHW), &[24, C, H, W], |i| {
        [i[0], i[2], i[3], i[1]]
    });
    assert_index_map(format(FormatShape::NCHW_FLOW), &[6, 4 * C, H, W], |i| {
        [i[0] * 4 + i[1] / C, i[2], i[3], i[1] % C]
    });
    assert_index_map(
        |clip| clip.proposals(3, 2, 4)?.apply(&FormatShape::NPTCHW),
        &[3, 8, C, H, W],
        |i| [i[0] * 8 + i[1], i[3], i[4], i[2]],
    );
    assert_index_map(
        |clip| clip.apply(&FormatShape::NCTHW.collapse(true)),
        &[C, 4, H, W],
        |i| [i[1], i[2], i[3], i[0]],
    );

    let clip = || Clip::thwc(&noise(&[8, H, W, C], 0)).unwrap();
    assert_fails(
        clip()
            .clips(2, 4)
            .unwrap()
            .apply(&FormatShape::NCTHW.collapse(true)),
        &["length 1", "has 2"],
    );
    assert_fails(clip().clips(1, 3), &["8 frames do not divide"]);
    assert_fails(
        clip().clips(1, 4).unwrap().apply(&FormatShape::NPTCHW),
        &["several crops"],
    );
}

#[test]
fn transpose_and_image_to_tensor_follow_their_index_maps() {
    assert_index_map(
        |clip| clip.apply(&Transpose::new([2, 3, 0, 1])),
        &[W, C, 4, H],
        |i| [i[2], i[3], i[0], i[1]],
    );
    assert_index_map(
        |clip| clip.apply(&Transpose::new([1, 2, 3, 0])),
        &[H, W, C, 4],
        |i| [i[3], i[0], i[1], i[2]],
    );
    assert_index_map(
        |clip| clip.apply(&ImageToTensor::new().scale(false)),
        &[4, C, H, W],
        |i| [i[0], i[2], i[3], i[1]],
    );
    let image = noise(&[H, W, 3], 0);
    let got = Clip::hwc(&image)
        .unwrap()
        .apply(&ImageToTensor::new().scale(false))
        .unwrap()
        .to_tensor()
        .unwrap();
    assert_close(&got, &image.permute((2, 0, 1)).unwrap(), 0.0);
}

#[test]
fn keys_rename_to_tensor_and_collect() {
    let steps = Pipeline::builder()
        .then(SampleFrames::new(2))
        .then(CenterCrop::new(2).keys("frames", "small"))
        .then(VideoToTensor.keys("small", "small"))
        .then(Rename::new([
            ("small", "thumbnail"),
            ("absent", "skipped"),
            ("score", "weight"),
        ]))
        .then(ToTensor::new().meta_keys(["weight", "box"]))
        .then(
            Collect::new(["label", "thumbnail", "frames", "weight", "box"])
                .meta_keys(vec!["weight".to_owned()]),
        )
        .build()
        .unwrap();
    let input = record(&coordinates(2, 6, 8))
        .label(7)
        .meta("score", 0.5)
        .meta("box", vec![vec![1, 2], vec![3, 4]]);
    let output = steps.run(input, 0).unwrap();
    let fields: Vec<_> = output
        .tensors()
        .iter()
        .map(|(name, tensor)| format!("{name} {} {:?}", tensor.dtype().as_str(), tensor.dims()))
        .collect();
    assert_eq!(
        fields,
        [
            "thumbnail f32 [3, 2, 2, 2]",
            "frames u8 [2, 6, 8, 3]",
            "weight f32 [1]",
            "box i64 [2, 2]",
            "label u32 []"
        ]
    );
    assert_eq!(output.meta().keys().collect::<Vec<_>>(), ["weight"]);
}
