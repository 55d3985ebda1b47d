//! Files that were cut, joined and remuxed without encoding them again.

use std::path::Path;
use std::time::Duration;

use clipwick::Video;
use proptest::prelude::*;

use super::exactness::{Index, assert_exact};
use super::{H264, reference, streamed};
use crate::support::*;

const OPEN_GOP: &str = "-x264-params open-gop=1:keyint=12:min-keyint=12:scenecut=0:b-adapt=0";
const HEVC: &str = "-c:v libx265 -x265-params log-level=none:keyint=12:min-keyint=12";

/// Rewrites which samples, from 1, an MP4 calls key frames. Its table must come last.
fn mark_key_frames(path: &Path, samples: &[u32]) {
    let mut file = std::fs::read(path).unwrap();
    let start_of =
        |file: &[u8], name: &[u8]| file.windows(4).rposition(|window| window == name).unwrap() - 4;
    let len_at = |file: &[u8], at: usize| u32::from_be_bytes(*file[at..].first_chunk().unwrap());
    let table = start_of(&file, b"stss");
    let old_len = len_at(&file, table);
    let new_len = 16 + 4 * samples.len() as u32;
    for parent in [b"stbl", b"minf", b"mdia", b"trak", b"moov"] {
        let at = start_of(&file[..table], parent);
        let len = len_at(&file, at) + new_len - old_len;
        file[at..at + 4].copy_from_slice(&len.to_be_bytes());
    }
    let header = [
        new_len,
        u32::from_be_bytes(*b"stss"),
        0,
        samples.len() as u32,
    ];
    let words = header
        .iter()
        .chain(samples)
        .flat_map(|word| word.to_be_bytes());
    file.splice(table..table + old_len as usize, words);
    std::fs::write(path, file).unwrap();
}

/// Joins files with the `ffmpeg` tool's concat demuxer.
fn concatenate(folder: &Folder, parts: &[&str], name: &str) {
    folder.write(
        "parts.txt",
        String::from_iter(parts.iter().map(|part| format!("file {part}\n"))),
    );
    folder.ffmpeg(&format!("-f concat -i parts.txt -c copy {name}"));
}

/// Joins files byte for byte, as `cat` does.
fn append(folder: &Folder, parts: &[&str], name: &str) {
    folder.write(
        name,
        Vec::from_iter(
            parts
                .iter()
                .flat_map(|part| std::fs::read(folder.path(part)).unwrap()),
        ),
    );
}

#[test]
fn false_key_frames_in_each_codec() {
    for codec in [
        &format!("{H264} -g 24"),
        HEVC,
        "-c:v mpeg4 -bf 2 -g 12",
        "-c:v libvpx-vp9 -cpu-used 8 -g 24",
        "-c:v libaom-av1 -cpu-used 8 -g 24",
    ] {
        let folder = Folder::new();
        let path = folder.clip("clip.mp4", codec);
        mark_key_frames(&path, &[1, 4, 11, 21, 31, 41]);
        assert_exact(&folder, &path, Index::FromHeaders);
    }
}

#[test]
fn a_long_file_with_false_key_frames() {
    let folder = Folder::new();
    folder.clip(
        "part.mp4",
        &format!("-vf scale=32:32 {H264} -g 48 -sc_threshold 0"),
    );
    folder.ffmpeg("-stream_loop 109 -i part.mp4 -c copy long.mp4");
    let keys =
        Vec::from_iter((0..110).flat_map(|part| [1, 11, 21, 31].map(|sample| 48 * part + sample)));
    mark_key_frames(&folder.path("long.mp4"), &keys);
    let expected = reference(&folder, &folder.path("part.mp4"));
    let mut video = Video::open(folder.path("long.mp4")).unwrap();
    assert_eq!(
        (video.frame_count(), video.info().unwrap().key_frames),
        (110 * 48, 110)
    );
    for frame in 4800..4848 {
        assert!(
            bytes(&video.frames(&[frame]).unwrap()) == expected[frame % 48],
            "frame {frame}"
        );
    }
}

#[test]
fn a_long_file_joined_at_an_open_key_frame() {
    for codec in [
        &format!("{H264} {OPEN_GOP}:bframes=4"),
        &format!("{HEVC}:b-adapt=0:bframes=4"),
    ] {
        let folder = Folder::new();
        let whole = reference(&folder, &folder.clip("part.mp4", codec));
        folder.ffmpeg("-stream_loop 109 -i part.mp4 -c copy head.mp4");
        folder.ffmpeg("-ss 0.6 -i part.mp4 -c copy -avoid_negative_ts make_zero tail.mp4");
        concatenate(&folder, &["head.mp4", "tail.mp4"], "long.mp4");

        let mut video = Video::open(folder.path("long.mp4")).unwrap();
        let outcomes =
            Vec::from_iter((109 * 48..video.frame_count()).map(|frame| video.frames(&[frame])));
        let read = Vec::from_iter(outcomes.iter().flatten().map(bytes));
        assert!(read == [&whole[..], &whole[12..]].concat(), "{codec}");
        assert_fails(
            outcomes.into_iter().find(Result::is_err).unwrap(),
            &["long.mp4", "lost pictures"],
        );
    }
}

#[test]
fn a_seek_takes_the_parameter_sets_of_its_own_part() {
    let folder = Folder::new();
    folder.clip("a.mp4", &format!("{H264} {OPEN_GOP}"));
    folder.clip("b.mp4", &format!("{H264} -tune psnr {OPEN_GOP}"));
    for name in ["joined.mp4", "joined.mkv"] {
        concatenate(&folder, &["a.mp4", "b.mp4", "a.mp4"], name);
        assert_exact(&folder, &folder.path(name), Index::FromHeaders);
    }

    folder.clip("a.mkv", HEVC);
    folder.clip("b.mkv", &format!("{HEVC}:cbqpoffs=6:signhide=0"));
    for part in ["a", "b"] {
        // Only the first packet gets the header's sets.
        folder.ffmpeg(&format!("-i {part}.mkv -c copy -frames:v 1 first.hevc"));
        folder.ffmpeg(&format!(
            "-i {part}.mkv -c copy -bsf:v hevc_mp4toannexb,filter_units=remove_types=32-34 bare.hevc"
        ));
        let first = std::fs::read(folder.path("first.hevc")).unwrap();
        let sets_len = first
            .windows(4)
            .position(|start| matches!(start, [0, 0, 1, 0x26 | 0x28]))
            .unwrap();
        folder.write("sets.hevc", &first[..sets_len]);
        append(
            &folder,
            &["sets.hevc", "bare.hevc"],
            &format!("{part}.hevc"),
        );
    }
    append(&folder, &["a.hevc", "b.hevc", "a.hevc"], "joined.hevc");
    assert_exact(&folder, &folder.path("joined.hevc"), Index::FromHeaders);
    folder.ffmpeg("-r 24 -i joined.hevc -c copy hevc.mp4");
    assert_exact(&folder, &folder.path("hevc.mp4"), Index::Either);
}

#[test]
fn a_seek_takes_the_header_of_its_own_part_of_an_flv() {
    let folder = Folder::new();
    let first = folder.clip(
        "a.flv",
        &format!("{H264} -g 12 -bf 0 -flvflags no_duration_filesize"),
    );
    let second = folder.clip(
        "b.flv",
        &format!("{H264} -g 12 -bf 0 -coder vlc -output_ts_offset 2"),
    );
    let expected = [reference(&folder, &first), reference(&folder, &second)].concat();
    let [first, second] = [first, second].map(|path| std::fs::read(path).unwrap());
    let tags = &second[13..];
    let metadata_len = 15 + u32::from_be_bytes([0, tags[1], tags[2], tags[3]]) as usize;

    let mut video = Video::open([&first, &tags[metadata_len..]].concat()).unwrap();
    assert_eq!(video.frame_count(), 96);
    for frame in [14, 90, 3, 50, 47, 70, 30] {
        assert!(
            bytes(&video.frames(&[frame]).unwrap()) == expected[frame],
            "frame {frame}"
        );
    }
}

#[test]
fn an_hevc_splice_drops_the_pictures_that_the_decoder_drops() {
    let folder = Folder::new();
    folder.clip("whole.mp4", HEVC);
    folder.ffmpeg("-ss 1.1 -i whole.mp4 -c copy -avoid_negative_ts make_zero tail.mp4");
    folder.ffmpeg("-i whole.mp4 -c copy head.hevc");
    folder.ffmpeg("-i tail.mp4 -c copy tail.hevc");
    folder.write("end.hevc", [0, 0, 0, 1, 0x48, 1]);
    append(
        &folder,
        &["head.hevc", "end.hevc", "tail.hevc"],
        "spliced.hevc",
    );
    folder.ffmpeg("-r 24 -i spliced.hevc -c copy spliced.mp4");
    assert_exact(&folder, &folder.path("spliced.mp4"), Index::ByDecoding);

    // An end before an IDR picture drops nothing.
    append(
        &folder,
        &["head.hevc", "end.hevc", "head.hevc", "end.hevc"],
        "twice.hevc",
    );
    assert_exact(&folder, &folder.path("twice.hevc"), Index::FromHeaders);
}

#[test]
fn whole_recordings_end_to_end() {
    let folder = Folder::new();
    for (extension, encoding) in [
        ("ts", &format!("{H264} -g 12")[..]),
        ("ts", HEVC),
        ("ts", "-c:v mpeg2video -bf 2"),
        ("m2ts", H264),
        ("webm", "-c:v libvpx -live 1"),
        ("mkv", &format!("{H264} -live 1")),
    ] {
        let [a, b, joined] = ["a", "b", "joined"].map(|name| format!("{name}.{extension}"));
        folder.clip(&a, encoding);
        folder.clip(&b, &format!("-vf hue=h=90 {encoding}"));
        append(&folder, &[&a, &b, &a], &joined);
        assert_exact(&folder, &folder.path(&joined), Index::Either);

        let mut video = Video::open(folder.path(&joined)).unwrap();
        assert_eq!(
            (video.frame_count(), video.rate()),
            (144, 24.0),
            "{encoding}"
        );
        let drift = video.time_of(120).unwrap().abs_diff(Duration::from_secs(5));
        assert!(drift < Duration::from_millis(3), "{encoding}: {drift:?}");
    }
}

#[test]
fn segments_of_one_transport_stream() {
    let folder = Folder::new();
    folder.clip("whole.mp4", &format!("{H264} {OPEN_GOP}"));
    for anywhere in [0, 1] {
        folder.ffmpeg(&format!(
            "-i whole.mp4 -c copy -f segment -segment_times 0.7,1.3 -break_non_keyframes {anywhere} part%d.ts"
        ));
        append(&folder, &["part0.ts", "part1.ts", "part2.ts"], "joined.ts");
        assert_exact(&folder, &folder.path("joined.ts"), Index::FromHeaders);
    }
}

#[test]
fn a_recording_that_starts_between_key_frames_starts_at_the_next() {
    let folder = Folder::new();
    for codec in [
        &format!("{H264} -g 12 -sc_threshold 0"),
        &format!("{H264} {OPEN_GOP}"),
        &format!("{HEVC}:open-gop=0:repeat-headers=1"),
        HEVC,
        "-c:v mpeg4 -g 12",
        "-c:v mpeg4 -g 12 -bf 2",
        "-c:v mpeg2video -g 12 -bf 2",
        "-c:v libvpx-vp9 -cpu-used 8 -g 12",
    ] {
        let whole = streamed(&mut Video::open(folder.clip("whole.mkv", codec)).unwrap());
        folder.ffmpeg("-i whole.mkv -c copy -bsf:v noise=drop=lt(n\\,5) late.mkv");
        let late = streamed(&mut Video::open(folder.path("late.mkv")).unwrap());
        assert!(late == whole[12..], "{codec}: {} frames", late.len());
    }
}

#[test]
fn a_lost_reference_picture_fails_the_rest_of_its_group() {
    let folder = Folder::new();
    for b_frames in [0, 2] {
        let encoding =
            format!("{H264} -x264-params keyint=18:scenecut=0:b-adapt=0:bframes={b_frames}");
        let whole = streamed(&mut Video::open(folder.clip("whole.mkv", &encoding)).unwrap());
        // A P-picture in each of two groups, and a key frame.
        for (lost, name) in [
            (4, "a.mp4"),
            (22, "a.mp4"),
            (22, "a.mkv"),
            (22, "a.ts"),
            (18, "a.mp4"),
            (18, "a.mkv"),
        ] {
            folder.ffmpeg(&format!(
                "-i whole.mkv -c copy -bsf:v noise=drop=eq(n\\,{lost}) {name}"
            ));
            let mut video = Video::open(folder.path(name)).unwrap();
            let outcomes =
                Vec::from_iter((0..video.frame_count()).map(|frame| video.frames(&[frame])));
            let read = Vec::from_iter(outcomes.iter().flatten().map(bytes));
            let case = format!("{name} without packet {lost}, {b_frames} B-frames");
            assert!(read.iter().all(|frame| whole.contains(frame)), "{case}");
            assert!(
                read.starts_with(&whole[..lost - 3]) && read.ends_with(&whole[36..]),
                "{case}"
            );
            assert_fails(
                outcomes.into_iter().find(Result::is_err).unwrap(),
                &[name, "damaged"],
            );
        }
    }
}

#[test]
fn an_mpeg2_stream_that_is_cut_at_an_open_gop() {
    let folder = Folder::new();
    let whole = std::fs::read(folder.clip("whole.m2v", "-bf 2 -g 9")).unwrap();
    let find = |bytes: &[u8], code: u8| {
        bytes
            .windows(4)
            .position(|start| start == [0, 0, 1, code])
            .unwrap()
    };
    let mut tail = whole[4 + find(&whole[4..], 0xB3)..].to_vec();
    let open = folder.write("open.m2v", &tail);
    assert_exact(&folder, &open, Index::FromHeaders);

    // A closed GOP's first B-pictures are shown.
    let flags = find(&tail, 0xB8) + 7;
    tail[flags] |= 0x40;
    let closed = folder.write("closed.m2v", &tail);
    assert_exact(&folder, &closed, Index::FromHeaders);
    assert_eq!(
        Video::open(closed).unwrap().frame_count(),
        Video::open(open).unwrap().frame_count() + 2
    );
}

#[test]
fn mpeg2_parts_with_other_matrices_or_a_lost_picture() {
    let folder = Folder::new();
    folder.clip("a.m2v", "-bf 2 -g 9");
    folder.clip(
        "b.m2v",
        &format!("-bf 2 -g 9 -inter_matrix {}", ["40"; 64].join(",")),
    );
    append(&folder, &["a.m2v", "b.m2v", "a.m2v"], "joined.m2v");
    assert_exact(&folder, &folder.path("joined.m2v"), Index::FromHeaders);

    folder.ffmpeg("-i a.m2v -c copy -bsf:v noise=drop=eq(n\\,13) lost.m2v");
    assert_exact(&folder, &folder.path("lost.m2v"), Index::ByDecoding);
}

#[test]
fn an_h264_packet_without_a_picture_is_passed_over() {
    let folder = Folder::new();
    let encoding = format!("{H264} -g 12 -bf 0 -flvflags no_duration_filesize");
    let mut file = std::fs::read(folder.clip("a.flv", &encoding)).unwrap();
    let expected = reference(&folder, &folder.path("a.flv"));
    let mut at = 13;
    for _ in 0..20 {
        at += 15 + u32::from_be_bytes([0, file[at + 1], file[at + 2], file[at + 3]]) as usize;
    }
    // A tag of 15 bytes, with the next one's time, that holds one unit of filler.
    let filler = [
        0x27, 1, 0, 0, 0, 0, 0, 0, 6, 12, 0xFF, 0xFF, 0xFF, 0xFF, 0x80,
    ];
    let tag = [
        &[9, 0, 0, 15],
        &file[at + 4..at + 11],
        &filler,
        &[0, 0, 0, 26],
    ]
    .concat();
    file.splice(at..at, tag);

    let mut video = Video::open(file).unwrap();
    assert!(!video.info().unwrap().decoded_to_index);
    assert!(streamed(&mut video) == expected);
}

#[test]
fn an_mdat_may_claim_more_than_its_samples_need() {
    let folder = Folder::new();
    let encoding = format!("-f lavfi -i sine=d=2.5 {H264} -movflags faststart");
    let mut file = std::fs::read(folder.clip("clip.mp4", &encoding)).unwrap();
    let expected = streamed(&mut Video::open(file.clone()).unwrap());
    assert_fails(Video::open(file[..file.len() - 1].to_vec()), &["truncated"]);

    let at = file.windows(4).position(|name| name == b"mdat").unwrap() - 4;
    let claim = (file.len() - at + 8) as u32;
    file[at..at + 4].copy_from_slice(&claim.to_be_bytes());
    assert!(streamed(&mut Video::open(file).unwrap()) == expected);
}

#[derive(Clone, Debug)]
struct Part {
    gop: u32,
    b_frames: u32,
    is_open: bool,
    /// Changes the parameter sets.
    chroma_offset: i32,
}

fn parts() -> impl Strategy<Value = Vec<Part>> {
    let part = (4..16u32, 0..4u32, any::<bool>(), -3..4).prop_map(
        |(gop, b_frames, is_open, chroma_offset)| Part {
            gop,
            b_frames,
            is_open,
            chroma_offset,
        },
    );
    prop::collection::vec(part, 1..4)
}

fn encoding(
    codec: &str,
    Part {
        gop,
        b_frames,
        is_open,
        chroma_offset,
    }: &Part,
) -> String {
    let common = format!(
        "keyint={gop}:bframes={b_frames}:b-adapt=0:open-gop={}",
        u8::from(*is_open)
    );
    match codec {
        "h264" => format!("{H264} -x264-params {common}:chroma-qp-offset={chroma_offset}"),
        "hevc" => {
            format!("-c:v libx265 -x265-params log-level=none:{common}:cbqpoffs={chroma_offset}")
        }
        _ => {
            format!(
                "-c:v mpeg4 -g {gop} -bf {b_frames} -mpeg_quant {} -bsf:v dump_extra",
                chroma_offset & 1
            )
        }
    }
}

proptest! {
    #![proptest_config(seeded(12 * damage_rounds() as u32))]

    #[test]
    fn edited_files_give_the_frames_of_a_sequential_decode(
        codec in prop::sample::select(&["h264", "h264", "hevc", "mpeg4"][..]),
        parts in parts(),
        cut in prop::option::of(0.1..0.7),
        container in prop::sample::select(&["mp4", "mp4", "mov", "mkv", "ts"][..]),
        false_keys in prop::collection::btree_set(2..24u32, 0..4),
    ) {
        let folder = Folder::new();
        // FFmpeg itself loses parameter sets when it joins MP4s of other codecs, or turns one into a stream.
        let joined = if container == "ts" { "joined.ts" } else { "joined.mp4" };
        let extension = if codec == "h264" && container != "ts" { "mp4" } else { "ts" };
        let names = Vec::from_iter((0..parts.len()).map(|number| format!("part{number}.{extension}")));
        for (number, part) in parts.iter().enumerate() {
            folder.clip(&names[number], &format!("-t 1 -vf hue=h={} {}", 90 * number, encoding(codec, part)));
        }
        concatenate(&folder, &Vec::from_iter(names.iter().map(String::as_str)), joined);
        let start = cut.map_or(String::new(), |seconds| format!("-ss {seconds:.2}"));
        let path = folder.path(&format!("edited.{container}"));
        folder.ffmpeg(&format!("{start} -i {joined} -c copy edited.{container}"));
        if container == "mp4" && cut.is_none() && !false_keys.is_empty() {
            mark_key_frames(&path, &Vec::from_iter([1].into_iter().chain(false_keys)));
        }
        assert_exact(&folder, &path, Index::Either);
    }
}
