//! Colours, shapes and orientation, against the `ffmpeg` tool.

use clipwick::{Video, VideoOptions};

use super::H264;
use crate::support::*;

const TO_RGB: &str =
    "-sws_flags neighbor+accurate_rnd+full_chroma_int -pix_fmt rgb24 -f rawvideo -";

fn errors_of_first_frame(folder: &Folder, name: &str, filter: &str) -> (f32, f32) {
    let got = Video::open(folder.path(name))
        .unwrap()
        .frames(&[0])
        .unwrap();
    errors(
        &bytes(&got),
        &folder.ffmpeg(&format!("-i {name} -frames:v 1 {filter} {TO_RGB}")),
    )
}

#[test]
fn matrices_and_ranges_follow_the_tags() {
    let folder = Folder::new();
    for (matrix, tag) in [
        ("bt601", "smpte170m"),
        ("bt709", "bt709"),
        ("bt2020", "bt2020nc"),
    ] {
        for range in ["tv", "pc"] {
            let convert =
                format!("-vf format=rgb24,scale=out_color_matrix={matrix}:out_range={range}");
            folder.clip(
                "clip.mp4",
                &format!("-frames:v 1 {convert} {H264} -colorspace {tag} -color_range {range}"),
            );
            let (mean, worst) = errors_of_first_frame(&folder, "clip.mp4", "");
            assert!(
                mean < 0.1 && worst <= 1.0,
                "{matrix} {range}: {mean} {worst}"
            );
        }
    }
}

#[test]
fn pixel_formats_at_even_and_odd_sizes() {
    let folder = Folder::new();
    let formats = "yuv420p yuv422p yuv444p yuv440p yuv411p yuva420p yuv420p10le yuv422p12le yuv444p16le yuv420p10be nv12 \
        yuyv422 gray gray16le ya8 rgb24 bgr24 bgra rgb48be gbrp gbrp10le pal8 monow";
    for (format, size) in formats
        .split_whitespace()
        .flat_map(|format| [(format, "120x120"), (format, "68x35")])
    {
        folder.ffmpeg(&format!(
            "-f lavfi -i testsrc=s={size} -frames:v 1 -c:v rawvideo -pix_fmt {format} clip.nut"
        ));
        let (mean, worst) = errors_of_first_frame(&folder, "clip.nut", "");
        assert!(
            mean < 1.0 && worst <= 3.0,
            "{format} {size}: {mean} {worst}"
        );
    }
}

/// A JPEG of flat blocks in rising colours. FFmpeg's own encoder writes only three of the five samplings.
fn flat_jpeg([height, width]: [u8; 2], factors: u8) -> Vec<u8> {
    let segment =
        |marker: u8, body: &[u8]| [&[0xFF, marker, 0, body.len() as u8 + 2], body].concat();
    // One code each, a single 0: a difference of six bits, and the end of a block.
    let one_code =
        |class: u8, symbol: u8| segment(0xC4, &[&[class, 1][..], &[0; 15], &[symbol]].concat());
    let across = usize::from(factors >> 4);
    let down = usize::from(factors & 15);
    let units = usize::from(width).div_ceil(8 * across) * usize::from(height).div_ceil(8 * down);
    // Each block is then one byte. Differences of 32 climb, and of -32 fall back.
    let blocks = (0..units)
        .flat_map(|unit| vec![if unit % 6 < 3 { 32 << 1 } else { 31 << 1 }; across * down + 2]);
    [
        vec![0xFF, 0xD8],
        segment(0xDB, &[&[0][..], &[2; 64]].concat()),
        one_code(0x00, 6),
        one_code(0x10, 0),
        segment(
            0xC0,
            &[
                8, 0, height, 0, width, 3, 1, factors, 0, 2, 0x11, 0, 3, 0x11, 0,
            ],
        ),
        segment(0xDA, &[3, 1, 0, 2, 0, 3, 0, 0, 63, 0]),
        blocks.collect(),
        vec![0xFF, 0xD9],
    ]
    .concat()
}

#[test]
fn full_range_formats_at_odd_sizes() {
    let folder = Folder::new();
    for size in [[36, 68], [35, 68], [36, 67], [35, 67]] {
        // Each with the luma's sampling factors.
        for (sampling, factors) in [
            ("420", 0x22),
            ("422", 0x21),
            ("444", 0x11),
            ("440", 0x12),
            ("411", 0x41),
        ] {
            folder.write("clip.mjpeg", flat_jpeg(size, factors));
            folder.ffmpeg("-i clip.mjpeg -c copy clip.avi");
            let colour = Video::open(folder.path("clip.avi"))
                .unwrap()
                .info()
                .unwrap()
                .colour;
            assert!(
                colour.full_range && colour.pixel_format.contains(sampling),
                "{colour:?}"
            );
            let (mean, worst) = errors_of_first_frame(&folder, "clip.avi", "");
            // At an odd width, these flags make swscale stretch the chroma, which it otherwise repeats.
            assert!(
                mean < 1.0 && (worst <= 3.0 || size[1] % 2 == 1),
                "yuvj{sampling}p {size:?}: {mean} {worst}"
            );
        }
    }
}

#[test]
fn hdr_is_tone_mapped_as_ffmpeg_does_it() {
    let folder = Folder::new();
    if !String::from_utf8_lossy(&folder.ffmpeg("-filters")).contains("zscale") {
        return eprintln!("skipped: this FFmpeg has no zscale filter");
    }
    for transfer in ["smpte2084", "arib-std-b67"] {
        let tags =
            format!("setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc={transfer}");
        let picture = "-f lavfi -i gradients=s=160x90:n=8:seed=3 -f lavfi -i testsrc2=s=160x90";
        folder.ffmpeg(&format!("{picture} -filter_complex blend=all_mode=average,format=yuv444p10le,{tags} -frames:v 1 -c:v ffv1 clip.mkv"));
        let filters = "-vf zscale=t=linear:npl=100:agamma=0,format=gbrpf32le,zscale=p=bt709,tonemap=reinhard:desat=0:peak=10,zscale=t=bt709:agamma=0,format=gbrp";
        let (mean, _) = errors_of_first_frame(&folder, "clip.mkv", filters);
        assert!(mean < 1.0, "{transfer}: {mean}");

        let options = VideoOptions {
            tone_map: false,
            ..VideoOptions::default()
        };
        let as_stored = Video::open_with(folder.path("clip.mkv"), options)
            .unwrap()
            .frames(&[0])
            .unwrap();
        assert!(
            errors(
                &bytes(&as_stored),
                &folder.ffmpeg(&format!("-i clip.mkv {TO_RGB}"))
            )
            .0 < 1.0
        );
    }
}

#[test]
fn all_eight_display_matrices() {
    let folder = Folder::new();
    let original = std::fs::read(folder.clip("clip.mp4", &format!("-frames:v 2 {H264}"))).unwrap();
    let matrix = original
        .windows(4)
        .position(|name| name == b"tkhd")
        .unwrap()
        + 44;
    for turn in 0..8 {
        let [x, y] =
            [turn & 1, turn & 2].map(|mirrored| if mirrored == 0 { 0x10000 } else { -0x10000 });
        let entries: [i32; 5] = if turn < 4 {
            [x, 0, 0, 0, y]
        } else {
            [0, x, 0, y, 0]
        };
        let mut file = original.clone();
        file[matrix..][..20].copy_from_slice(entries.map(i32::to_be_bytes).as_flattened());
        let path = folder.write("turned.mp4", file);
        let mut video = Video::open(&path).unwrap();
        assert_eq!(
            video.size(),
            if turn < 4 { (64, 96) } else { (96, 64) }.into()
        );
        assert!(
            errors_of_first_frame(&folder, "turned.mp4", "").1 <= 1.0,
            "{entries:?}"
        );

        // Steps see the upright frame.
        let steps = pipeline(
            "{type: VideoToTensor}, {type: AutoResizedCrop, size: [21, 35], crop_mode: tr}",
        );
        assert_close(
            steps.run(&path, 1).unwrap().input(),
            run(&steps, &video.frames(&[0, 1]).unwrap(), 1).input(),
            1e-5,
        );
    }
}

#[test]
fn orientation_in_an_sei_message() {
    let folder = Folder::new();
    let upright = folder.clip("upright.h264", &format!("-frames:v 3 {H264} -bf 0"));
    let stream = std::fs::read(upright).unwrap();
    let first_slice = stream
        .windows(4)
        .position(|start| start == [0, 0, 1, 0x65])
        .unwrap();
    for (flips, quarter_turns) in
        (0..4u32).flat_map(|flips| (0..4).map(move |turns| (flips, turns)))
    {
        // The flips, the angle, a repetition period of 1, and the bits that end the payload.
        let [_, payload @ ..] = (flips << 21 | quarter_turns << 19 | 0b01001).to_be_bytes();
        let message = [&[0, 0, 1, 6, 47, 3], &payload[..], &[0x80]].concat();
        folder.write(
            "turned.h264",
            [&stream[..first_slice], &message, &stream[first_slice..]].concat(),
        );
        folder.ffmpeg("-i turned.h264 -c copy turned.mp4");
        for name in ["turned.h264", "turned.mp4"] {
            let size = if quarter_turns % 2 == 0 {
                (64, 96)
            } else {
                (96, 64)
            };
            assert_eq!(Video::open(folder.path(name)).unwrap().size(), size.into());
            assert!(
                errors_of_first_frame(&folder, name, "").1 <= 1.0,
                "{name}: {flips} {quarter_turns}"
            );
        }
    }
}

#[test]
fn pixels_are_made_square_on_request() {
    let folder = Folder::new();
    for name in ["clip.mp4", "clip.h264"] {
        let path = folder.clip(name, &format!("-vf setsar=2 {H264}"));
        assert_eq!(Video::open(&path).unwrap().size(), (64, 96).into());
        let mut square = Video::open_with(
            &path,
            VideoOptions {
                square_pixels: true,
                ..VideoOptions::default()
            },
        )
        .unwrap();
        let stretched = run(
            &pipeline("{type: ResizeVideo, size: [64, 192]}"),
            &Video::open(&path).unwrap().frames(&[7]).unwrap(),
            0,
        );
        assert_close(&square.frames(&[7]).unwrap(), stretched.input(), 1.0);
    }
}
