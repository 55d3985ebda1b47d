//! The expected indices come from MMAction2's own samplers.

use clipwick::Pipeline;

use crate::support::*;

fn indices(pipeline: &Pipeline, frames: usize, seed: u64) -> Vec<usize> {
    let output = run(pipeline, &coordinates(frames, 1, 1), seed);
    let rendered: Vec<u8> = bytes(output.input()).into_iter().skip(2).step_by(3).collect();
    assert!(rendered.iter().copied().eq(output.frame_indices().iter().map(|&index| index as u8)));
    output.frame_indices().to_vec()
}

#[test]
fn test_mode_indices() {
    for (dialect, step, frames, expected) in [
        (
            "mmaction2",
            "SampleFrames, clip_len: 1, num_clips: 8",
            300,
            &[18, 56, 93, 131, 168, 206, 243, 281][..],
        ),
        (
            "mmaction2",
            "SampleFrames, clip_len: 4, frame_interval: 2, num_clips: 3",
            300,
            &[0, 2, 4, 6, 146, 148, 150, 152, 293, 295, 297, 299],
        ),
        (
            "mmaction2-0.x",
            "SampleFrames, clip_len: 4, frame_interval: 2, num_clips: 3",
            300,
            &[48, 50, 52, 54, 146, 148, 150, 152, 244, 246, 248, 250],
        ),
        ("mmaction2", "SampleFrames, clip_len: 4, frame_interval: 2", 5, &[0, 2, 4, 1]),
        (
            "mmaction2",
            "SampleFrames, clip_len: 4, frame_interval: 2, out_of_bound_opt: repeat_last",
            5,
            &[0, 2, 4, 4],
        ),
        (
            "mmaction2",
            "SampleFrames, clip_len: 1, num_clips: 4, twice_sample: true",
            50,
            &[6, 18, 31, 43, 0, 12, 25, 37],
        ),
        ("mmaction2", "SampleFrames, clip_len: 2, twice_sample: true", 50, &[0, 1, 48, 49]),
        (
            "mmaction2",
            "DenseSampleFrames, clip_len: 1, num_clips: 4, num_sample_positions: 3",
            100,
            &[0, 16, 32, 48, 18, 34, 50, 66, 36, 52, 68, 84],
        ),
        ("mmaction2", "UniformSample, clip_len: 4, num_clips: 2", 50, &[4, 16, 28, 41, 8, 20, 32, 45]),
        ("native", "SampleProposals, clip_len: 2, num_proposals: 3", 60, &[5, 15, 25, 35, 45, 55]),
        ("native", "SampleProposals, clip_len: 2, proposals: [[40, 48], [3, 4]]", 60, &[42, 46, 3, 3]),
    ] {
        assert_eq!(
            indices(&in_dialect(dialect, &format!("{{type: {step}, test_mode: true}}")), frames, 0),
            expected,
            "{step}"
        );
    }
}

#[test]
fn training_draws() {
    let evenly = |values: std::ops::Range<usize>| {
        values.clone().map(|value| (value, 1.0 / values.len() as f64)).collect::<Vec<_>>()
    };
    // The distribution of one position of the output.
    for (step, frames, position, expected) in [
        ("SampleFrames, clip_len: 4, frame_interval: 2, num_clips: 2", 18, 4, evenly(5..10)),
        ("SampleFrames, clip_len: 4, num_clips: 3", 5, 0, vec![(0, 7.0 / 8.0), (1, 1.0 / 8.0)]),
        ("SampleFrames, clip_len: 1, num_clips: 8", 4, 3, vec![(2, 1.0)]),
        (
            "SampleFrames, clip_len: 1, num_clips: 2, keep_tail_frames: true",
            5,
            1,
            vec![(2, 0.2), (3, 0.4), (4, 0.4)],
        ),
        ("SampleFrames, clip_len: 2, frame_interval: 3, temporal_jitter: true", 6, 1, evenly(3..6)),
        ("DenseSampleFrames, clip_len: 1, num_clips: 2, sample_range: 8", 12, 1, evenly(4..8)),
        ("UniformSample, clip_len: 3", 10, 1, evenly(3..7)),
        ("SampleProposals, clip_len: 2, proposals: [[2, 10]]", 10, 1, evenly(6..10)),
    ] {
        let steps = pipeline(&format!("{{type: {step}}}"));
        assert_shares(
            &(0..600).map(|seed| indices(&steps, frames, seed)[position]).collect::<Vec<_>>(),
            &expected,
        );
    }
}

#[test]
fn a_samples_own_proposals_come_first() {
    let steps = pipeline(
        "{type: SampleProposals, clip_len: 1, num_proposals: 3, test_mode: true}, {type: FormatShape, input_format: NPTCHW}",
    );
    let with = |proposals| steps.run(record(&coordinates(20, 2, 2)).meta("proposals", proposals), 0);
    let output = with(serde_json::json!([[0, 4], [10, 20]])).unwrap();
    assert_eq!((output.frame_indices(), output.input().dims()), (&[2, 15][..], &[2, 1, 3, 2, 2][..]));
    assert_fails(
        with(serde_json::json!([[10, 21]])),
        &["step 1 (SampleProposals)", "[10, 21] is past the end"],
    );
}
