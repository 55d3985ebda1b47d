use clipwick::{Config, Split};

use crate::support::*;

#[test]
fn mistakes_name_their_line_and_how_to_mend_them() {
    let sampler = "  - {type: SampleFrames, clip_len: 4}\n";
    for (rest, parts) in [
        (
            "  - {type: Normalise}",
            &[
                "line 3",
                "unknown step `Normalise`; did you mean `Normalize`?",
            ][..],
        ),
        (
            "  - type: Flip\n    flip_rate: 1",
            &[
                "line 4",
                "unknown key `flip_rate` in Flip; did you mean `flip_ratio`?",
            ],
        ),
        (
            "  - {type: VideoToTensor, size: 3}",
            &["line 3", "unknown key `size`", "takes none"],
        ),
        ("  - {type: CenterCrop}", &["line 3", "missing key `size`"]),
        (
            "  - type: CenterCrop\n    size: big",
            &["line 4", "`size` in CenterCrop", "whole number"],
        ),
        ("  - {type: CenterCrop, size: 0}", &["line 3", "no pixels"]),
        (
            "  - {type: ResizeVideo, size: 1000000}",
            &["line 3", "past the limit"],
        ),
        (
            "  - {type: AutoResizedCrop, size: 8, crop_mode: mid}",
            &["line 3", "unknown value `mid`", "`cc`"],
        ),
        (
            "  - {type: AutoResizedCrop, size: 8, scale: [1, 0.5]}",
            &["line 3", "the lower first"],
        ),
        (
            "  - {type: Resize, size: 8, factor: .inf}",
            &["line 3", "finite"],
        ),
        ("  - {type: Flip, p: 50}", &["line 3", "probability"]),
        (
            "  - {type: Normalize, mean: 0.5, std: 0.5}",
            &[
                "line 3",
                "step 2 (Normalize)",
                "put VideoToTensor before it",
            ],
        ),
        (
            "  - {type: VideoToTensor}\n  - {type: Normalize, mean: 123, std: 58}",
            &["line 4", "divide `mean` and `std` by 255"],
        ),
        (
            "  - {type: VideoToTensor}\n  - {type: Normalize, mean: [0, 0], std: 1}",
            &["line 4", "2 values for 3 channels"],
        ),
        (
            "  - {type: FormatShape, input_format: NCHW}\n  - {type: CenterCrop, size: 8}",
            &["line 4", "before FormatShape"],
        ),
        (
            "  - {type: ResizeVideo, size: [8, 16]}\n  - {type: TenCrop, size: [16, 8]}",
            &["line 4", "does not fit", "swapped"],
        ),
        (
            "  - {type: VideoToTensor, input_key: frame}",
            &["line 3", "no field `frame`; did you mean `frames`?"],
        ),
        (
            "  - {type: Rename, mapping: {frames: label}}",
            &["line 3", "already exists"],
        ),
        (sampler, &["line 3", "already been sampled"]),
        ("  - Flip", &["line 3", "a map with a `type`"]),
        ("vall: []", &["line 3", "unknown key `vall`", "`val`"]),
        (
            "video: {tonemap: false}",
            &["line 3", "did you mean `tone_map`?"],
        ),
        ("dialect: mmaction", &["line 3", "`mmaction2`"]),
        ("  - {type: Flip", &["line 3", "not valid YAML"]),
        (
            "  - {type: Resize, scale: 256}\ndialect: mmaction2",
            &["line 3", "[-1, 256]"],
        ),
        (
            "  - {type: CenterCrop, size: 8}\ndialect: mmaction2",
            &["line 3", "did you mean `crop_size`?"],
        ),
        (
            "  - {type: DecordDecode, mode: efficient}\ndialect: mmaction2",
            &["line 3", "not supported"],
        ),
    ] {
        assert_fails(
            Config::parse(&format!("pipeline:\n{sampler}{rest}\n")),
            parts,
        );
    }
    assert_fails(
        Config::parse("pipeline: [{type: VideoToTensor}, {type: UniformSample, clip_len: 4}]"),
        &["must come before"],
    );
    assert_fails(
        Config::parse("pipeline: [{type: SampleFrames, clip_len: 99999999999}]"),
        &["past the limit"],
    );
    assert_fails(Config::parse(""), &["expected a map"]);
}

#[test]
fn evaluation_is_repeatable_unless_the_config_says_otherwise() {
    let config = Config::parse(
        "{train: [{type: SampleFrames, clip_len: 2}], val: [{type: SampleFrames, clip_len: 2}]}",
    )
    .unwrap();
    let starts = |split| {
        (0..20)
            .map(|seed| {
                run(
                    &config.pipeline(split).unwrap(),
                    &coordinates(50, 1, 1),
                    seed,
                )
                .frame_indices()[0]
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(starts(Split::Val), [24; 20]);
    assert_ne!(starts(Split::Train), [24; 20]);
    assert_fails(
        config.pipeline(Split::Test),
        &["no `test` pipeline, only train and val"],
    );

    assert_fails(
        Config::parse("test: [{type: AutoResizedCrop, size: 8}]"),
        &["line 1", "draws at random"],
    );
    assert!(Config::parse("test: [{type: AutoResizedCrop, size: 8, scale: [0.8, 0.8]}]").is_ok());
    assert!(Config::parse("{allow_random: true, test: [{type: Flip}]}").is_ok());
}

#[test]
fn json_and_files_from_windows_read_alike() {
    let folder = Folder::new();
    let yaml = "pipeline:\r\n- type: CenterCropVideo\r\n  size: [2, 3]\r\n";
    let utf16: Vec<u8> = format!("\u{FEFF}{yaml}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for content in [
        format!("\u{FEFF}{yaml}").into_bytes(),
        utf16,
        b"{\n\t\"pipeline\": [{\"type\": \"CenterCrop\", \"size\": [2, 3]}]\n}".to_vec(),
    ] {
        let steps = Config::load(folder.write("config", content))
            .unwrap()
            .pipeline(Split::Train)
            .unwrap();
        assert_eq!(
            run(&steps, &coordinates(1, 6, 6), 0).input().dims(),
            [1, 2, 3, 3]
        );
    }
}
