use clipwick::candle::{DType, Device, Tensor};
use clipwick::*;
use proptest::prelude::*;

use crate::support::*;

fn pixels(origin: impl Into<Origin>) -> Result<Tensor> {
    Image::open(origin)?.to_tensor()
}

#[test]
fn every_form_reads_as_in_pillow() {
    let references = Tensor::read_npz(fixture("images/decoded.npz")).unwrap();
    assert_eq!(references.len(), 21);
    for (name, expected) in references {
        let path = fixture("images").join(&name);
        assert_close(&pixels(&path).unwrap(), &expected, 1.0);
        assert_close(
            &pixels(std::fs::read(&path).unwrap()).unwrap(),
            &expected,
            1.0,
        );
    }
    let as_stored = ImageOptions {
        exif_orientation: false,
        ..ImageOptions::default()
    };
    assert_eq!(
        Image::open_with(fixture("images/turned6.jpg"), &as_stored)
            .unwrap()
            .size(),
        Size::new(26, 35)
    );
}

proptest! {
    #![proptest_config(seeded(200))]
    #[test]
    fn a_region_equals_that_of_a_full_decode(file in 0..8usize, seed: u64, side in 1..26usize) {
        let names = ["turned7.jpg", "progressive.jpg", "grey.jpg", "lossy.webp", "alpha.webp", "turned.webp"];
        let path = names.get(file).map_or(asset("wave.jpg"), |name| fixture("images").join(name));
        let steps = pipeline(&format!("{{type: RandomCrop, size: {side}}}"));
        let whole = pixels(&path).unwrap().unsqueeze(0).unwrap();
        prop_assert_eq!(bytes(steps.run(&path, seed).unwrap().input()), bytes(run(&steps, &whole, seed).input()));
    }
}

#[test]
fn bad_images_are_refused_and_a_short_jpeg_is_counted_if_allowed() {
    let folder = Folder::new();
    let jpeg = std::fs::read(asset("wave.jpg")).unwrap();
    assert_fails(
        pixels(folder.write("text.jpg", "not a picture")),
        &["text.jpg", "not a JPEG"],
    );
    let mut huge = std::fs::read(fixture("images/plain.bmp")).unwrap();
    huge[18..26].copy_from_slice(&[60_000u32.to_le_bytes(); 2].concat());
    assert_fails(
        Image::open(folder.write("huge.bmp", huge)),
        &["huge.bmp", "60000"],
    );

    let short = folder.write("short.jpg", &jpeg[..jpeg.len() * 2 / 3]);
    assert_fails(pixels(&short), &["short.jpg", "allow_truncated"]);
    let steps = try_pipeline("{image: {allow_truncated: true}, pipeline: [{type: ImageToTensor}]}")
        .unwrap();
    let loader = Loader::builder(Dataset::new(vec![Record::from(short)]), steps)
        .build()
        .unwrap();
    assert_eq!(
        loader.epoch(0).next().unwrap().unwrap().inputs().dims(),
        [1, 3, 128, 170]
    );
    assert_eq!(loader.statistics().truncated_files, 1);
}

#[test]
fn a_flaw_in_a_jpegs_header_is_forgiven_and_hides_no_damage() {
    let whole = std::fs::read(fixture("images/turned6.jpg")).unwrap();
    let find = |bytes: &[u8]| {
        whole
            .windows(bytes.len())
            .position(|own| own == bytes)
            .unwrap()
    };
    let scan = find(b"\xFF\xDA");
    let expected = pixels(whole.clone()).unwrap();
    let version = find(b"JFIF") + 5;
    let last_coefficient = scan + 12;
    let exif = find(b"\xFF\xE1");
    for (place, flaw) in [
        (version..version + 1, &[7][..]),
        (last_coefficient..last_coefficient + 1, &[0]),
        (exif..exif, b"stray"),
    ] {
        let mut file = whole.clone();
        file.splice(place, flaw.iter().copied());
        assert_close(&pixels(file.clone()).unwrap(), &expected, 0.0);
        file.drain(scan + 30..file.len() - 2);
        assert_fails(pixels(file), &["Corrupt JPEG data"]);
    }
}

#[test]
fn padding_is_forgiven_at_a_jpegs_end_but_a_stray_marker_is_damage() {
    let mut file = std::fs::read(fixture("images/progressive.jpg")).unwrap();
    let expected = pixels(file.clone()).unwrap();
    let end = file.len() - 2;
    let middle = file.len() * 3 / 4;
    file.splice(end..end, [0; 40]);
    assert_close(&pixels(file.clone()).unwrap(), &expected, 0.0);
    file[middle..middle + 30].copy_from_slice(&b"\xFF\xD3".repeat(15));
    assert_fails(pixels(file), &["Corrupt JPEG data"]);
}

#[test]
fn a_repeated_colour_profile_is_forgiven() {
    let photo = std::fs::read(asset("wave.jpg")).unwrap();
    let profile = [&b"ICC_PROFILE\0\x01\x01"[..], &[0; 128]].concat();
    let repeated = with_segment(&with_segment(&photo, 0xE2, &profile), 0xE2, &profile);
    assert_close(&pixels(repeated).unwrap(), &pixels(photo).unwrap(), 0.0);
}

/// The file with this padding before each restart marker and before the end marker.
fn padded(jpeg: &[u8], padding: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    for (at, &byte) in jpeg.iter().enumerate() {
        if matches!(jpeg[at..], [0xFF, 0xD0..=0xD7 | 0xD9, ..]) {
            file.extend(padding);
        }
        file.push(byte);
    }
    file
}

#[test]
fn padding_and_flat_areas_are_no_lost_blocks() {
    let restarts = std::fs::read(fixture("jpeg/restarts.jpg")).unwrap();
    let expected = pixels(restarts.clone()).unwrap();
    for padding in [&[0; 3][..], &[0x55; 20], &[0; 200]] {
        assert_close(&pixels(padded(&restarts, padding)).unwrap(), &expected, 0.0);
    }

    let flat = std::fs::read(fixture("jpeg/flat.jpg")).unwrap();
    assert!(flat.windows(256).any(|run| run == [0; 256]));
    for file in [flat, std::fs::read(asset("wave.jpg")).unwrap()] {
        let expected = pixels(file.clone()).unwrap();
        assert_close(&pixels(padded(&file, &[0; 500])).unwrap(), &expected, 0.0);
        assert_close(
            &pixels([&file[..], &[0; 500], b"trailer"].concat()).unwrap(),
            &expected,
            0.0,
        );
    }
}

proptest! {
    #![proptest_config(seeded(300))]
    #[test]
    fn a_zeroed_block_of_a_jpeg_is_damage(kind in 0..3, place in 0.0..1.0, len in 128..1500usize) {
        let restarts = std::fs::read(fixture("jpeg/restarts.jpg")).unwrap();
        let mut file = match kind {
            0 => restarts,
            1 => padded(&restarts, &[0x55; 12]),
            _ => std::fs::read(fixture("jpeg/noisy.jpg")).unwrap(),
        };
        let first = file.windows(2).position(|pair| pair == b"\xFF\xDA").unwrap() + 14;
        let start = first + (place * (file.len() - 2 - len - first) as f64) as usize;
        file[start..start + len].fill(0);
        assert_fails(pixels(file.clone()), &["JPEG"]);
        assert_fails(pipeline("{type: CenterCrop, size: 8}").run(file, 0), &["JPEG"]);
    }
}

#[test]
fn padding_hides_no_lost_restart_markers() {
    let mut file = padded(
        &std::fs::read(fixture("jpeg/restarts.jpg")).unwrap(),
        &[0x55; 12],
    );
    let find = |marker: &[u8]| file.windows(2).position(|pair| pair == marker).unwrap();
    file.drain(find(b"\xFF\xD2")..find(b"\xFF\xD3"));
    assert_fails(pixels(file), &["restart markers are missing"]);
}

#[test]
fn moving_pictures_are_no_images_and_photos_with_extras_are() {
    let folder = Folder::new();
    let is_image = |bytes: &[u8]| Image::is_likely(&folder.write("file", bytes)).unwrap();
    let encode = |frames: usize, format: &str| {
        folder.ffmpeg(&format!(
            "-f lavfi -i testsrc2=s=64x48 -frames:v {frames} -f {format} -"
        ))
    };
    for format in ["mjpeg", "mpjpeg", "apng", "gif"] {
        assert!(!is_image(&encode(3, format)), "{format}");
    }
    assert!(is_image(&encode(1, "mjpeg")) && is_image(&encode(1, "apng")));
    let mut webp = std::fs::read(fixture("images/turned.webp")).unwrap();
    assert!(is_image(&webp));
    webp[20] |= 2;
    assert!(!is_image(&webp));

    let other = std::fs::read(asset("wave.jpg")).unwrap();
    for name in ["turned6.jpg", "progressive.jpg"] {
        let photo = std::fs::read(fixture("images").join(name)).unwrap();
        for gap in [
            &b""[..],
            &[0; 7],
            b"\r\n--frame\r\nContent-Type: image/jpeg\r\n\r\n",
        ] {
            assert!(!is_image(&[&photo, gap, &photo].concat()));
        }
        for parts in [
            [
                with_segment(&photo, 0xE1, &[b"Exif\0\0", &photo[..], &photo].concat()),
                Vec::new(),
            ],
            [with_segment(&photo, 0xE2, b"MPF\0"), photo.clone()],
            [
                with_segment(&photo, 0xE1, b"<x hdrgm:Version='1.0'/>"),
                photo.clone(),
            ],
            [photo.clone(), other.clone()],
            [
                photo.clone(),
                [b"\0\0\x01\x0aDualShot_1", &photo[..]].concat(),
            ],
            [photo[..photo.len() - 9].to_vec(), Vec::new()],
        ] {
            assert!(is_image(&parts.concat()));
        }
    }
    assert!(!Image::is_likely(&folder.path("missing.jpg")).unwrap());
}

fn with_segment(jpeg: &[u8], marker: u8, body: &[u8]) -> Vec<u8> {
    [
        &jpeg[..2],
        &[0xFF, marker],
        &(body.len() as u16 + 2).to_be_bytes(),
        body,
        &jpeg[2..],
    ]
    .concat()
}

#[test]
fn running_out_of_files_is_not_blamed_on_a_photo_or_a_folder() {
    if ran_alone(&[]) {
        return;
    }
    let folder = Folder::new();
    numbered(&folder, "%d.png", 1);
    let photo = asset("wave.jpg");
    let frames = folder.path("clip");
    let steps = pipeline("{type: SampleFrames, clip_len: 2}");
    let limit = libc::rlimit {
        rlim_cur: 64,
        rlim_max: 64,
    };
    // SAFETY: the pointer is to a live value, and no other test runs in this process.
    #[allow(unsafe_code)]
    let status = unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &limit) };
    assert_eq!(status, 0);
    let _all_files: Vec<_> = std::iter::from_fn(|| std::fs::File::open(&photo).ok()).collect();

    assert!(Image::is_likely(&photo).unwrap_err().is_system());
    assert!(PoseFile::is_likely(&frames).unwrap_err().is_system());
    assert!(steps.run(&frames, 0).unwrap_err().is_system());
}

#[test]
fn reduced_decoding_is_close_to_a_full_decode() {
    let shrunk = |path: &std::path::Path, is_reduced: bool| {
        let config = format!(
            "{{image: {{reduced_decoding: {is_reduced}}}, val: [{{type: Resize, size: 8}}]}}"
        );
        bytes(try_pipeline(&config).unwrap().run(path, 0).unwrap().input())
    };
    let (mean, _) = errors(
        &shrunk(&asset("wave.jpg"), true),
        &shrunk(&asset("wave.jpg"), false),
    );
    assert!(0.0 < mean && mean < 2.0, "{mean}");
    // libjpeg-turbo can neither scale nor crop a lossless JPEG.
    let lossless = fixture("images/lossless.jpg");
    assert_eq!(shrunk(&lossless, true), shrunk(&lossless, false));
}

#[test]
fn cut_images_give_the_right_pixels_or_an_error() {
    for name in [
        "turned1.jpg",
        "progressive.jpg",
        "alpha.png",
        "plain.bmp",
        "plain.tif",
        "turned.webp",
        "lossy.webp",
        "palette.gif",
    ] {
        let file = std::fs::read(fixture("images").join(name)).unwrap();
        let options = ImageOptions {
            exif_orientation: false,
            ..ImageOptions::default()
        };
        let read = |bytes: &[u8]| Image::open_with(bytes.to_vec(), &options)?.to_tensor();
        let whole = bytes(&read(&file).unwrap());
        for len in (0..file.len()).step_by(13) {
            assert!(
                read(&file[..len]).map_or(true, |got| bytes(&got) == whole),
                "{name} cut at {len}"
            );
        }
    }
}

/// Writes flat grey pictures whose level is ten times their number.
fn numbered(folder: &Folder, names: &str, first: usize) {
    std::fs::create_dir_all(folder.path("clip")).unwrap();
    folder.ffmpeg(&format!("-f lavfi -i nullsrc=s=8x6,format=gray,geq=lum=10*(N+{first}) -frames:v 6 -start_number {first} clip/{names}"));
}

#[test]
fn folders_of_frames_follow_their_numbers_and_offsets() {
    let folder = Folder::new();
    numbered(&folder, "%d.png", 7);
    let levels = |config: &str, record: Record| -> Result<Vec<u8>> {
        let steps = try_pipeline(&format!(
            "{{{config} val: [{{type: SampleFrames, clip_len: 3}}]}}"
        ))?;
        Ok(bytes(steps.run(record, 0)?.input())
            .into_iter()
            .step_by(8 * 6 * 3)
            .collect())
    };
    let clip = || Record::from(folder.path("clip"));
    assert_eq!(
        levels("", clip().meta("offset", 2).meta("total_frames", 3)).unwrap(),
        [90, 100, 110]
    );
    assert_eq!(
        levels(
            "image: {frame_names: '{}.png', first_frame: 8},",
            clip().meta("total_frames", 3)
        )
        .unwrap(),
        [80, 90, 100]
    );
    assert_fails(
        levels(
            "image: {frame_names: '{}.png', first_frame: 1},",
            clip().meta("total_frames", 3),
        ),
        &["1.png", "7"],
    );
    std::fs::remove_file(folder.path("clip/9.png")).unwrap();
    assert_fails(levels("", clip().meta("total_frames", 3)), &["clip", "9"]);
}

#[test]
fn a_flip_inverts_the_x_of_flow() {
    let folder = Folder::new();
    numbered(&folder, "x_%05d.png", 1);
    numbered(&folder, "y_%05d.png", 1);
    let config = "{input: flow, val: [{type: SampleFrames, clip_len: 2}, {type: Flip, p: 1}, {type: FormatShape, input_format: NCHW_Flow}]}";
    let output = try_pipeline(config)
        .unwrap()
        .run(folder.path("clip"), 0)
        .unwrap();
    assert_eq!(output.input().dims(), [1, 4, 6, 8]);
    let levels = output
        .frame_indices()
        .iter()
        .map(|&index| 10 * (index as u8 + 1))
        .flat_map(|level| [255 - level, level]);
    assert!(bytes(output.input()).into_iter().step_by(48).eq(levels));
}

#[test]
fn boxes_follow_the_pixels() {
    let boxes = Boxes {
        truth: vec![[0.25, 0.25, 0.5, 0.5]],
        ..Boxes::default()
    };
    let record = Record {
        boxes: Some(boxes),
        ..record(&coordinates(1, 40, 80))
    };
    let steps = pipeline(
        "{type: Resize, size: 80}, {type: CenterCrop, size: [80, 100]}, {type: Flip, p: 1}",
    );
    assert_eq!(
        floats(steps.run(record, 0).unwrap().get("gt_bboxes").unwrap()),
        [50.0, 20.0, 90.0, 40.0]
    );
}

#[test]
fn box_crops_overlap_the_box() {
    let boxes = Boxes {
        truth: vec![[0.5, 0.0, 1.0, 0.5]],
        ..Boxes::default()
    };
    let record = Record {
        boxes: Some(boxes),
        ..record(&coordinates(1, 60, 200))
    };
    let steps = pipeline(
        "{type: RandomResizedBoxCrop, size: 9, scale: [0.02, 0.03], max_trial: 200, minimum_bbox_interlap: 0.9}",
    );
    for seed in 0..40 {
        let middle = &bytes(steps.run(record.clone(), seed).unwrap().input())[3 * 40..];
        assert!(middle[0] < 30 && middle[1] >= 100, "{:?}", &middle[..2]);
    }
}

#[test]
fn graphcores_switches() {
    let output = |preset: GraphcoreImageNet, split, seed| {
        preset
            .pipeline(split)
            .unwrap()
            .run(asset("wave.jpg"), seed)
            .unwrap()
            .input()
            .clone()
    };
    let plain = GraphcoreImageNet {
        input_size: 32,
        normalize: false,
        ..Default::default()
    };
    let floats = output(plain, Split::Val, 0);
    assert_eq!(
        (floats.dims(), floats.dtype()),
        (&[3, 32, 32][..], DType::F32)
    );
    let eight_bits = output(
        GraphcoreImageNet {
            eightbit: true,
            ..plain
        },
        Split::Val,
        0,
    );
    assert_eq!(eight_bits.dtype(), DType::U8);
    assert_close(&eight_bits, &floats, 0.5);
    assert_eq!(
        output(
            GraphcoreImageNet {
                half_precision: true,
                ..plain
            },
            Split::Train,
            0
        )
        .dtype(),
        DType::F16
    );
    assert_close(
        &output(
            GraphcoreImageNet {
                fine_tuning: true,
                ..plain
            },
            Split::Train,
            5,
        ),
        &floats,
        0.0,
    );
    assert_fails(
        GraphcoreImageNet {
            eightbit: true,
            ..Default::default()
        }
        .pipeline(Split::Val),
        &["eightbit"],
    );
}

#[test]
fn paddlehubs_reader_comes_from_its_yaml() {
    let folder = Folder::new();
    folder.write("a.jpg", std::fs::read(asset("wave.jpg")).unwrap());
    let list = folder.write("list", "a|dog\n");
    let classes = folder.write("classes", "cat\ndog\n");
    let config = Config::parse(&format!(
        "data_config: {{val_img_prefix: {:?}, val_ann_file: {list:?}, label_list: {classes:?}, delimiter: '\\|'}}\n\
         task_config: {{classifier: {{input_size: 16, scale_size: 20, use_class_map: true}}}}",
        folder.path("")
    ));
    let loader = config.unwrap().loader(Split::Val).unwrap().build().unwrap();
    let first = loader.epoch(0).next().unwrap().unwrap();
    assert_eq!(
        (first.inputs().dims(), floats(first.labels().unwrap())),
        (&[1, 3, 16, 16][..], vec![1.0])
    );
    std::fs::remove_file(folder.path("a.jpg")).unwrap();
    assert_close(
        loader.epoch(1).next().unwrap().unwrap().inputs(),
        first.inputs(),
        0.0,
    );
}

#[test]
fn audio_features_follow_the_sampled_frames() {
    let steps = try_pipeline(
        "val: [{type: LoadAudioFeature}, {type: SampleFrames, clip_len: 5}, {type: AudioFeatureSelector, fixed_length: 10}, {type: FormatAudioShape}]",
    ).unwrap();
    let features = Tensor::read_npy(fixture("audio.npy"))
        .unwrap()
        .to_dtype(DType::F32)
        .unwrap();
    let output = steps
        .run(
            Record::from(fixture("audio.npy")).meta("total_frames", 10),
            0,
        )
        .unwrap();
    let rows = features
        .narrow(0, 2 * (output.frame_indices()[0] + 1), 8)
        .unwrap();
    let expected = Tensor::cat(
        &[
            rows,
            Tensor::zeros((2, 2), DType::F32, &Device::Cpu).unwrap(),
        ],
        0,
    )
    .unwrap();
    assert_close(
        output.input(),
        &expected.reshape((1, 1, 10, 2)).unwrap(),
        0.0,
    );
    assert_fails(
        steps.run("silence.npy", 0),
        &["silence.npy", "no such file"],
    );
}
