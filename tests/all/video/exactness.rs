//! Frame `i` by random access is frame `i` of FFmpeg's own decode from the start.

use std::path::Path;

use clipwick::{Generator, Origin, Video, VideoOptions};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};

use super::{H264, reference, streamed};
use crate::support::*;

#[derive(PartialEq)]
pub(super) enum Index {
    FromHeaders,
    ByDecoding,
    Either,
}

pub(super) fn assert_exact(folder: &Folder, path: &Path, index: Index) {
    let expected = reference(folder, path);
    let last = expected.len() - 1;
    let from_memory = (Origin::from(std::fs::read(path).unwrap()), 4);
    for (origin, threads) in [(path.into(), 1), from_memory] {
        let mut video = Video::open_with(
            origin,
            VideoOptions {
                threads,
                ..VideoOptions::default()
            },
        )
        .unwrap();
        assert_eq!(video.frame_count(), expected.len());
        let decoded_to_index = video.info().unwrap().decoded_to_index;
        assert!(
            index == Index::Either || decoded_to_index == (index == Index::ByDecoding),
            "decoded to index: {decoded_to_index}"
        );

        let mut generator = Generator::seed_from_u64(threads as u64);
        let scattered = (0..8).map(|_| {
            (0..5)
                .map(|_| generator.random_range(0..=last))
                .collect::<Vec<_>>()
        });
        let each_alone = (0..=last).rev().step_by(threads).map(|frame| vec![frame]);
        for indices in each_alone
            .chain(scattered)
            .chain([vec![last, 0, last, last]])
        {
            let frames = video.frames(&indices).unwrap();
            for (at, &frame) in indices.iter().enumerate() {
                assert!(
                    bytes(&frames.get(at).unwrap()) == expected[frame],
                    "frame {frame} of {indices:?}, {threads} threads"
                );
            }
        }
        assert!(streamed(&mut video) == expected);
    }
}

macro_rules! encodings {
    ($($name:ident.$extension:ident, $index:ident: $encoding:expr;)+) => {$(
        #[test]
        fn $name() {
            let folder = Folder::new();
            assert_exact(&folder, &folder.clip(concat!("clip.", stringify!($extension)), &$encoding), Index::$index);
        }
    )+};
}

const OPEN_GOP: &str = "-x264-params bframes=5:b-adapt=0:open-gop=1:keyint=14:scenecut=0";
const HEVC: &str = "-c:v libx265 -x265-params log-level=none:keyint=12:min-keyint=12";

encodings! {
    h264_b_frames.mp4, FromHeaders: format!("{H264} -g 10");
    h264_open_gop.mp4, FromHeaders: format!("{H264} {OPEN_GOP}");
    h264_open_gop_in_matroska.mkv, FromHeaders: format!("{H264} {OPEN_GOP}");
    h264_in_transport_stream.ts, FromHeaders: format!("{H264} {OPEN_GOP}");
    h264_in_avi.avi, FromHeaders: format!("{H264} -g 10");
    h264_in_flv.flv, FromHeaders: format!("{H264} -g 10");
    h264_without_timestamps.h264, FromHeaders: format!("{H264} -g 10");
    h264_fragmented.mp4, FromHeaders: format!("{H264} -g 10 -movflags frag_keyframe+empty_moov+dash+global_sidx");
    h264_intra_refresh.mp4, FromHeaders: format!("{H264} -x264-params intra-refresh=1:keyint=10");
    h264_interlaced.mp4, FromHeaders: format!("{H264} -g 10 -flags +ildct+ilme");
    h264_all_intra.mp4, FromHeaders: format!("{H264} -g 1");
    h264_one_frame.mp4, FromHeaders: format!("{H264} -frames:v 1");
    h264_late_start.mp4, FromHeaders: format!("{H264} -g 10 -output_ts_offset 8.3");
    h264_variable_rate.mov, FromHeaders: format!("-vf select=lt(mod(n\\,10)\\,3)+gt(n\\,30) -fps_mode vfr {H264} -g 8");
    h264_ten_bit_422.mp4, FromHeaders: "-c:v libx264 -pix_fmt yuv422p10le -g 10";
    hevc_open_gop.mp4, FromHeaders: HEVC;
    hevc_temporal_layers.mkv, FromHeaders: format!("{HEVC}:temporal-layers=2:bframes=7:b-adapt=0");
    hevc_in_transport_stream.ts, FromHeaders: HEVC;
    vp8_many_key_frames.webm, FromHeaders: "-c:v libvpx -g 7";
    vp9_live.webm, FromHeaders: "-c:v libvpx-vp9 -cpu-used 8 -g 9 -live 1";
    av1.mp4, FromHeaders: "-c:v libaom-av1 -cpu-used 8 -g 16";
    mpeg4_b_frames.avi, FromHeaders: "-c:v mpeg4 -bf 2 -g 9";
    mpeg4_in_mp4.mp4, FromHeaders: "-c:v mpeg4 -bf 2 -g 9";
    motion_jpeg.avi, FromHeaders: "-c:v mjpeg -pix_fmt yuv420p -strict -1";
    raw_motion_jpeg.mjpeg, FromHeaders: "-pix_fmt yuv420p -strict -1";
    multipart_motion_jpeg.mjpg, FromHeaders: "-c:v mjpeg -pix_fmt yuv420p -strict -1 -f mpjpeg";
    mpeg1_in_program_stream.mpg, FromHeaders: "-c:v mpeg1video -bf 2 -g 9";
    mpeg2_of_small_pictures.vob, FromHeaders: "-c:v mpeg2video -bf 2 -g 6 -q:v 31";
    mpeg2_closed_gops.mov, FromHeaders: "-c:v mpeg2video -bf 2 -g 9 -flags +cgop -sc_threshold 1000000000";
    mpeg2_without_container.m2v, FromHeaders: "-bf 3 -g 12";
    mpeg2_in_matroska.mkv, FromHeaders: "-c:v mpeg2video -bf 1 -g 9";
    mpeg2_in_program_stream.mpg, FromHeaders: "-c:v mpeg2video -bf 2 -g 9";
    mpeg2_interlaced.ts, FromHeaders: "-c:v mpeg2video -bf 2 -g 9 -flags +ildct+ilme";
    windows_media.wmv, ByDecoding: "-c:v wmv2 -g 9";
    animated_gif.gif, ByDecoding: "";
}

#[test]
fn packed_b_frames_even_when_cut_before_a_placeholder() {
    let folder = Folder::new();
    if !String::from_utf8_lossy(&folder.ffmpeg("-encoders")).contains("libxvid") {
        return eprintln!("skipped: this FFmpeg has no Xvid encoder");
    }
    assert_exact(
        &folder,
        &folder.clip("whole.avi", "-c:v libxvid -bf 2"),
        Index::FromHeaders,
    );
    for packets in 20..24 {
        folder.ffmpeg(&format!("-i whole.avi -c copy -frames:v {packets} cut.avi"));
        assert_exact(&folder, &folder.path("cut.avi"), Index::FromHeaders);
    }
}

#[test]
fn an_animated_png_has_all_its_frames() {
    let folder = Folder::new();
    let mut video = Video::open(folder.clip("clip.png", "-pix_fmt rgb24 -f apng")).unwrap();
    let expected = folder.ffmpeg("-i clip.png -fps_mode passthrough -f rawvideo -");
    assert_eq!((video.frame_count(), video.rate()), (48, 24.0));
    for (frame, expected) in expected.chunks(64 * 96 * 3).enumerate().rev() {
        assert!(
            bytes(&video.frames(&[frame]).unwrap()) == expected,
            "frame {frame}"
        );
    }
}

#[test]
fn an_avi_whose_header_counts_empty_chunks() {
    let folder = Folder::new();
    let path = folder.clip(
        "clip.avi",
        "-vf select=lt(mod(n\\,10)\\,3) -fps_mode vfr -c:v mpeg4 -g 4",
    );
    assert_eq!(Video::open(&path).unwrap().frame_count(), 15);
    assert_exact(&folder, &path, Index::FromHeaders);
}

#[test]
fn a_thousand_reads_with_a_repeated_last_frame_are_identical() {
    let folder = Folder::new();
    let path = folder.clip("clip.avi", "-frames:v 6 -c:v mpeg4 -bf 2");
    let read = |run: usize| {
        let options = VideoOptions {
            threads: 1 + run % 2,
            ..VideoOptions::default()
        };
        bytes(
            &Video::open_with(&path, options)
                .unwrap()
                .frames(&[2, 5, 5, 5])
                .unwrap(),
        )
    };
    let expected = reference(&folder, &path);
    let expected = [2, 5, 5, 5].map(|frame| &expected[frame][..]).concat();
    assert!((0..1000).all(|run| read(run) == expected));
}

#[test]
fn hidden_frames() {
    for codec in ["libvpx", "libvpx-vp9"] {
        let folder = Folder::new();
        let encoding =
            format!("-c:v {codec} -b:v 50k -cpu-used 4 -g 20 -auto-alt-ref 1 -lag-in-frames 16");
        folder.clip("first.webm", &format!("{encoding} -pass 1"));
        assert_exact(
            &folder,
            &folder.clip("clip.webm", &format!("{encoding} -pass 2")),
            Index::FromHeaders,
        );
    }
}

#[test]
fn cuts_and_remuxes_without_encoding_again() {
    let folder = Folder::new();
    folder.clip("closed.mp4", &format!("{H264} -g 20"));
    folder.clip("open.mp4", &format!("{H264} {OPEN_GOP}"));
    folder.clip("hevc.mp4", HEVC);
    for (name, remux, index) in [
        (
            "edit_list.mp4",
            "-ss 0.5 -i closed.mp4 -c copy",
            Index::FromHeaders,
        ),
        (
            "counted_timestamps.mp4",
            "-i closed.mp4 -c copy -bsf:v setts=ts=N*512",
            Index::FromHeaders,
        ),
        (
            "leading_pictures.mkv",
            "-ss 0.7 -i open.mp4 -c copy",
            Index::Either,
        ),
        (
            "leading_hevc.mkv",
            "-ss 0.7 -i hevc.mp4 -c copy",
            Index::Either,
        ),
        (
            "starts_between_key_frames.ts",
            "-i closed.mp4 -ss 0.3 -c copy -copyinkf",
            Index::ByDecoding,
        ),
    ] {
        folder.ffmpeg(&format!("{remux} {name}"));
        assert_exact(&folder, &folder.path(name), index);
    }
}

#[test]
fn the_largest_stream_is_read_and_cover_art_is_not() {
    let folder = Folder::new();
    folder.ffmpeg("-f lavfi -i testsrc2=s=320x240 -frames:v 1 cover.png");
    let inputs = "-f lavfi -i sine=d=2 -f lavfi -i testsrc=s=128x96:d=2 -i cover.png";
    let path = folder.clip("clip.mp4", &format!("{inputs} -map 0 -map 1 -map 2 -map 3 {H264} -c:v:2 png -disposition:v:0 0 -disposition:v:1 default -disposition:v:2 attached_pic"));
    assert_eq!(Video::open(&path).unwrap().size(), (96, 128).into());
    assert_exact(&folder, &path, Index::FromHeaders);
}

#[test]
fn a_change_of_size_gives_one_shape() {
    let folder = Folder::new();
    let parts = [
        folder.clip("a.h264", &format!("{H264} -g 10 -bf 0")),
        folder.clip("b.h264", &format!("-vf scale=192:128 {H264} -g 10 -bf 0")),
    ];
    folder.write(
        "joined.h264",
        parts
            .each_ref()
            .map(|part| std::fs::read(part).unwrap())
            .concat(),
    );
    folder.ffmpeg("-i joined.h264 -c copy joined.mp4");
    let first = Video::open(&parts[0]).unwrap().frames(&[5]).unwrap();
    let shrunk = run(
        &pipeline("{type: ResizeVideo, size: 64}"),
        &Video::open(&parts[1]).unwrap().frames(&[5]).unwrap(),
        0,
    );
    for name in ["joined.h264", "joined.mp4"] {
        let mut video = Video::open(folder.path(name)).unwrap();
        assert_eq!((video.frame_count(), video.size()), (96, (64, 96).into()));
        assert_close(&video.frames(&[48 + 5]).unwrap(), shrunk.input(), 0.0);
        assert_close(&video.frames(&[5]).unwrap(), &first, 0.0);
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn random_access_equals_sequential_decoding(
        gop in 2..30, b_frames in 0..8, pyramid in 0..3, open in 0..2, references in 1..5, slices in 1..3,
        container in prop::sample::select(&["mp4", "mkv", "ts", "avi"][..]),
    ) {
        let folder = Folder::new();
        let settings = format!("keyint={gop}:bframes={b_frames}:b-adapt=0:b-pyramid={pyramid}:open-gop={open}:ref={references}:slices={slices}");
        assert_exact(&folder, &folder.clip(&format!("clip.{container}"), &format!("{H264} -x264-params {settings}")), Index::FromHeaders);
    }
}
