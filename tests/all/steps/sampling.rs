//! The expected indices come from MMAction2's own samplers.

use clipwick::Pipeline;

use crate::support::*;

fn indices(pipeline: &Pipeline, frames: usize, seed: u64) -> Vec<usize> {
    let output = run(pipeline, &coordinates(frames, 1, 1), seed);
    let rendered: Vec<u8> = bytes(output.input())
        .into_iter()
        .skip(2)
        .step_by(3)
        .collect();
    assert!(
        rendered
            .iter()
            .copied()
            .eq(output.frame_indices().iter().map(|&index| index as u8))
    );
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
        (
            "mmaction2",
            "SampleFrames, clip_len: 4, frame_interval: 2",
            5,
            &[0, 2, 4, 1],
        ),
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
        (
            "mmaction2",
            "SampleFrames, clip_len: 2, twice_sample: true",
            50,
            &[0, 1, 48, 49],
        ),
        (
            "mmaction2",
            "DenseSampleFrames, clip_len: 1, num_clips: 4, num_sample_positions: 3",
            100,
            &[0, 16, 32, 48, 18, 34, 50, 66, 36, 52, 68, 84],
        ),
        (
            "mmaction2",
            "UniformSample, clip_len: 4, num_clips: 2",
            50,
            &[4, 16, 28, 41, 8, 20, 32, 45],
        ),
        (
            "native",
            "SampleProposals, clip_len: 2, num_proposals: 3",
            60,
            &[5, 15, 25, 35, 45, 55],
        ),
        (
            "native",
            "SampleProposals, clip_len: 2, proposals: [[40, 48], [3, 4]]",
            60,
            &[42, 46, 3, 3],
        ),
    ] {
        assert_eq!(
            indices(
                &in_dialect(dialect, &format!("{{type: {step}, test_mode: true}}")),
                frames,
                0
            ),
            expected,
            "{step}"
        );
    }
}

#[test]
fn training_draws() {
    let evenly = |values: std::ops::Range<usize>| {
        values
            .clone()
            .map(|value| (value, 1.0 / values.len() as f64))
            .collect::<Vec<_>>()
    };
    // The distribution of one position of the output.
    for (step, frames, position, expected) in [
        (
            "SampleFrames, clip_len: 4, frame_interval: 2, num_clips: 2",
            18,
            4,
            evenly(5..10),
        ),
        (
            "SampleFrames, clip_len: 4, num_clips: 3",
            5,
            0,
            vec![(0, 7.0 / 8.0), (1, 1.0 / 8.0)],
        ),
        (
            "SampleFrames, clip_len: 1, num_clips: 8",
            4,
            3,
            vec![(2, 1.0)],
        ),
        (
            "SampleFrames, clip_len: 1, num_clips: 2, keep_tail_frames: true",
            5,
            1,
            vec![(2, 0.2), (3, 0.4), (4, 0.4)],
        ),
        (
            "SampleFrames, clip_len: 2, frame_interval: 3, temporal_jitter: true",
            6,
            1,
            evenly(3..6),
        ),
        (
            "DenseSampleFrames, clip_len: 1, num_clips: 2, sample_range: 8",
            12,
            1,
            evenly(4..8),
        ),
        ("UniformSample, clip_len: 3", 10, 1, evenly(3..7)),
        (
            "SampleProposals, clip_len: 2, proposals: [[2, 10]]",
            10,
            1,
            evenly(6..10),
        ),
    ] {
        let steps = pipeline(&format!("{{type: {step}}}"));
        assert_shares(
            &(0..600)
                .map(|seed| indices(&steps, frames, seed)[position])
                .collect::<Vec<_>>(),
            &expected,
        );
    }
}

#[test]
fn a_samples_own_proposals_come_first() {
    let steps = pipeline(
        "{type: SampleProposals, clip_len: 1, num_proposals: 3, test_mode: true}, {type: FormatShape, input_format: NPTCHW}",
    );
    let with = |proposals| {
        steps.run(
            record(&coordinates(20, 2, 2)).meta("proposals", proposals),
            0,
        )
    };
    let output = with(serde_json::json!([[0, 4], [10, 20]])).unwrap();
    assert_eq!(
        (output.frame_indices(), output.input().dims()),
        (&[2, 15][..], &[2, 1, 3, 2, 2][..])
    );
    assert_fails(
        with(serde_json::json!([[10, 21]])),
        &["step 1 (SampleProposals)", "[10, 21] is past the end"],
    );
}

#[cfg(all(feature = "video", feature = "image"))]
mod ava {
    use clipwick::{AvaOptions, Dataset, ListFormat, ListOptions, Loader, Pipeline, inspect};

    use crate::support::*;

    /// A moment for each of these seconds into the footage `v`.
    fn moments(folder: &Folder, seconds: &[u32], fps: Option<f64>) -> Dataset {
        let rows: String = seconds
            .iter()
            .map(|time| format!("v,{},0.1,0.1,0.5,0.5,12,0\n", 900 + time))
            .collect();
        let ava = AvaOptions {
            fps,
            ..AvaOptions::default()
        };
        let options = ListOptions {
            format: Some(ListFormat::Ava),
            ava,
            ..ListOptions::default()
        };
        Dataset::from_list_with(folder.write("ava.csv", rows), &options).unwrap()
    }

    fn middle_frame(dataset: &Dataset, index: usize) -> clipwick::Result<usize> {
        let steps = try_pipeline("val: [{type: SampleAVAFrames, clip_len: 1}]")?;
        Ok(steps.run(dataset.record(index)?, 0)?.frame_indices()[0])
    }

    fn footage(rate: &str, seconds: u32, output: &str) -> Folder {
        let folder = Folder::new();
        if output.contains('/') {
            folder.write("v/.keep", "");
        }
        folder.ffmpeg(&format!(
            "-f lavfi -i testsrc2=s=32x32:r={rate}:d={seconds} {output}"
        ));
        folder
    }

    #[test]
    fn a_video_is_sampled_at_its_own_rate_unless_one_is_given() {
        // MMAction2 adds one to the frame that is on screen.
        for (rate, name, expected) in [
            ("25", "v.mp4", 101),
            ("30", "v.mkv", 121),
            ("24000/1001", "v.mp4", 96),
            ("10", "v.mkv", 41),
        ] {
            let folder = footage(rate, 6, name);
            assert_eq!(
                middle_frame(&moments(&folder, &[4], None), 0).unwrap(),
                expected,
                "{rate}"
            );
            assert_eq!(
                middle_frame(&moments(&folder, &[1], Some(30.0)), 0).unwrap(),
                31
            );
            assert_fails(
                middle_frame(&moments(&folder, &[7], None), 0),
                &["the timestamp 907"],
            );
        }
        let folder = footage("25", 2, "v/img_%05d.jpg");
        assert_eq!(middle_frame(&moments(&folder, &[1], None), 0).unwrap(), 31);
    }

    #[test]
    fn a_variable_rate_is_followed_by_its_timestamps() {
        // Two frames a second for three seconds, and then twenty.
        let folder = footage(
            "20",
            6,
            "-vf select=gte(n\\,60)+not(mod(n\\,10)) -fps_mode vfr v.mp4",
        );
        let dataset = moments(&folder, &[2, 4], None);
        assert_eq!(
            [0, 1].map(|index| middle_frame(&dataset, index).unwrap()),
            [4 + 1, 6 + 20 + 1]
        );
    }

    fn bad_to_check(dataset: &Dataset, steps: Option<&Pipeline>) -> Vec<usize> {
        inspect::check(dataset, steps, 1, || ())
            .unwrap()
            .bad
            .iter()
            .map(|bad| bad.index)
            .collect()
    }

    /// The records that fail in any of 20 epochs.
    fn bad_to_the_loader(dataset: &Dataset, steps: &Pipeline) -> Vec<usize> {
        let fails = |index: &usize| {
            let builder = Loader::builder(dataset.subset([*index]).unwrap(), steps.clone());
            let loader = builder.workers(1).build().unwrap();
            (0..20).any(|epoch| loader.epoch(epoch).any(|batch| batch.is_err()))
        };
        (0..dataset.len()).filter(fails).collect()
    }

    #[test]
    fn check_and_the_loader_agree_on_short_footage() {
        let key_frame = try_pipeline("val: [{type: SampleAVAFrames, clip_len: 1}]").unwrap();
        let clip = pipeline("{type: SampleAVAFrames, clip_len: 4, frame_interval: 4}");
        let two_pathways = pipeline(
            "{type: SampleAVAFrames, clip_len: 4, frame_interval: 4, output_key: fast}, {type: SampleAVAFrames, clip_len: 1}",
        );
        // 97 frames. The clip around frame 91 ends at 95, and its jitter reaches 96.
        for (output, bad_clips) in [
            ("-frames:v 97 v/img_%05d.jpg", &[2][..]),
            ("-frames:v 96 v/img_%05d.jpg", &[1, 2]),
            ("-frames:v 96 v.mp4", &[2]),
        ] {
            let folder = footage("30", 4, output);
            let dataset = moments(&folder, &[1, 3, 9], None);
            assert_eq!(bad_to_the_loader(&dataset, &key_frame), [2]);
            assert_eq!(bad_to_check(&dataset, None), [2]);
            assert_eq!(bad_to_check(&dataset, Some(&key_frame)), [2]);
            for steps in [&clip, &two_pathways] {
                assert_eq!(bad_to_the_loader(&dataset, steps), bad_clips);
                assert_eq!(bad_to_check(&dataset, Some(steps)), bad_clips);
            }
        }
    }

    #[test]
    fn check_and_the_loader_agree_on_a_folder_with_a_gap() {
        let folder = footage("5", 1, "v/img_%05d.jpg");
        std::fs::remove_file(folder.path("v/img_00004.jpg")).unwrap();
        let dataset = Dataset::new(vec![clipwick::Record::from(folder.path("v"))]);
        assert_eq!(bad_to_check(&dataset, None), [0]);
        for (split, bad) in [("train", &[0][..]), ("val", &[])] {
            let steps =
                try_pipeline(&format!("{split}: [{{type: SampleFrames, clip_len: 1}}]")).unwrap();
            assert_eq!(bad_to_the_loader(&dataset, &steps), bad);
            assert_eq!(bad_to_check(&dataset, Some(&steps)), bad);
        }
    }
}
