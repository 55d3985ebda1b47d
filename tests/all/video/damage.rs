//! Bad files give one clear error, or the right frames.

use clipwick::{Generator, Video, VideoOptions};
use rand::{RngExt, SeedableRng};

use super::{H264, streamed};
use crate::support::*;

#[test]
fn files_that_hold_no_video() {
    let folder = Folder::new();
    folder.ffmpeg("-f lavfi -i sine=d=1 sound.mp4");
    folder.ffmpeg(
        "-f lavfi -i sine=d=1 -f lavfi -i testsrc=d=0.04 -c:v png -disposition:v attached_pic song.m4a",
    );
    let whole = std::fs::read(asset("wave.mp4")).unwrap();
    for (path, cause) in [
        (folder.path("missing.mp4"), "no such file"),
        (folder.write("empty.mp4", ""), "empty"),
        (
            folder.write("text.mp4", "<html>Not found</html>"),
            "not a video",
        ),
        (
            folder.path("sound.mp4"),
            "no video stream (the file holds one audio stream)",
        ),
        (folder.path("song.m4a"), "no video stream"),
        (
            folder.write(
                "unfinished.mp4",
                &whole[..whole.windows(4).position(|name| name == b"moov").unwrap() - 4],
            ),
            "moov",
        ),
        (folder.path(""), "folder"),
    ] {
        assert!(Video::open(&path).is_err_and(|error| error.is_bad_sample()));
        assert_fails(Video::open(&path), &[path.to_str().unwrap(), cause]);
    }
    assert_fails(
        Video::open(whole).unwrap().frames(&[0, 72]),
        &["frame 72 is past the end", "72 frames"],
    );
}

#[test]
fn a_path_is_only_ever_a_local_file() {
    let folder = Folder::new();
    let wave = asset("wave.mp4");
    for name in [
        "concat:a|b.mp4",
        "file:x.mp4",
        "frame%03d.png",
        "-",
        "видео 視頻.MP4",
    ] {
        assert_eq!(
            Video::open(folder.write(name, std::fs::read(&wave).unwrap()))
                .unwrap()
                .frame_count(),
            72
        );
    }
    for protocol in ["file:", "concat:"] {
        assert_fails(
            Video::open(format!("{protocol}{}", wave.display())),
            &["no such file"],
        );
    }
    #[cfg(target_os = "linux")]
    {
        let not_utf8 = folder
            .path("")
            .join(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"\xff.mp4"));
        std::fs::copy(&wave, &not_utf8).unwrap();
        assert_eq!(Video::open(not_utf8).unwrap().frame_count(), 72);
    }
}

#[cfg(unix)]
#[test]
fn a_named_pipe_is_refused_without_waiting_for_a_writer() {
    let folder = Folder::new();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(folder.path("pipe.mp4"))
            .status()
            .unwrap()
            .success()
    );
    assert_fails(
        Video::open(folder.path("pipe.mp4")),
        &["pipe.mp4", "not a regular file"],
    );
}

#[test]
fn playlists_open_nothing_else() {
    let folder = Folder::new();
    let part = folder.clip("part.ts", H264);
    let hls = format!(
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n",
        part.display()
    );
    assert!(Video::open(folder.write("list.m3u8", hls)).is_err_and(|error| error.is_bad_sample()));
    assert_fails(
        Video::open(folder.write("list.mp4", "ffconcat version 1.0\nfile part.ts\n")),
        &["playlist"],
    );
}

#[test]
fn a_truncated_file_opens_only_on_request() {
    let folder = Folder::new();
    for (name, encoding) in [
        ("a.mp4", "-movflags faststart"),
        ("a.mkv", ""),
        ("a.avi", ""),
        ("a.flv", ""),
        ("a.asf", ""),
    ] {
        let path = folder.clip(name, &format!("{H264} -g 8 -bf 0 {encoding}"));
        let expected = streamed(&mut Video::open(&path).unwrap());
        let whole = std::fs::read(&path).unwrap();
        folder.write(name, &whole[..whole.len() * 6 / 10]);
        assert_fails(Video::open(&path), &[name, "truncated"]);

        let rest = streamed(
            &mut Video::open_with(
                &path,
                VideoOptions {
                    allow_truncated: true,
                    ..VideoOptions::default()
                },
            )
            .unwrap(),
        );
        assert!(
            (8..40).contains(&rest.len()) && rest == expected[..rest.len()],
            "{name}"
        );
    }
}

#[test]
fn a_stream_that_promises_nothing_is_as_long_as_it_decodes() {
    let folder = Folder::new();
    for (name, encoding) in [
        ("a.ts", format!("{H264} -bf 0")),
        ("b.ts", "-c:v mpeg2video".into()),
        ("a.webm", "-c:v libvpx -live 1".into()),
        ("a.mjpeg", String::new()),
        ("a.mjpg", "-f mpjpeg".into()),
    ] {
        let whole = std::fs::read(folder.clip(name, &encoding)).unwrap();
        let expected = streamed(&mut Video::open(whole.clone()).unwrap());
        for tenths in 4..10 {
            let rest =
                streamed(&mut Video::open(whole[..whole.len() * tenths / 10].to_vec()).unwrap());
            assert!(
                rest.len() < 48 && rest == expected[..rest.len()],
                "{name} cut at {tenths} tenths"
            );
        }
    }
}

#[test]
fn damage_fails_only_the_frames_that_depend_on_it() {
    let folder = Folder::new();
    for (name, codec) in [
        ("a.mp4", H264),
        ("b.mp4", "-c:v mpeg4 -q:v 2"),
        ("a.mov", "-c:v mpeg2video -q:v 2"),
    ] {
        let mut file = std::fs::read(folder.clip(name, &format!("{codec} -g 12 -bf 0"))).unwrap();
        let expected = streamed(&mut Video::open(file.clone()).unwrap());
        let middle = file.len() * 4 / 10;
        file[middle..middle + 600].fill(0);

        let mut video = Video::open(folder.write(name, file)).unwrap();
        let outcomes: Vec<_> = (0..video.frame_count())
            .map(|index| video.frames(&[index]))
            .collect();
        assert!(
            outcomes[..12]
                .iter()
                .chain(&outcomes[outcomes.len() - 12..])
                .all(Result::is_ok),
            "{name}"
        );
        assert!(
            outcomes
                .iter()
                .flatten()
                .all(|frame| expected.contains(&bytes(frame))),
            "{name}"
        );
        assert_fails(
            outcomes.into_iter().find(Result::is_err).unwrap(),
            &[name, "frame ", "damaged"],
        );
    }
}

/// Zeros stand in for a sector, for a block and for an eighth of the file. Containers skip them, and
/// the pictures after them decode against the wrong references without an error.
#[test]
fn a_hole_never_passes_for_good_frames() {
    let folder = Folder::new();
    let mut generator = Generator::seed_from_u64(1);
    let hevc = "-c:v libx265 -x265-params log-level=none";
    for (name, codec, smallest_hole) in [
        ("a.mp4", H264, 512),
        ("a.ts", H264, 512),
        ("a.mkv", H264, 512),
        ("a.flv", H264, 512),
        ("a.avi", H264, 512),
        ("b.mp4", hevc, 512),
        ("b.mkv", hevc, 512),
        ("b.avi", "-c:v mpeg4 -q:v 1 -bf 2", 512),
        ("b.ts", "-c:v mpeg2video -q:v 1", 512),
        // VP8 and VP9 allow any bytes within a frame, so a hole shows only where it crosses one's end.
        ("a.webm", "-c:v libvpx-vp9 -cpu-used 8 -crf 5", 16384),
        ("b.webm", "-c:v libvpx -b:v 1M", 16384),
    ] {
        let whole =
            std::fs::read(folder.clip(name, &format!("-vf noise=alls=30:allf=t {codec} -g 8")))
                .unwrap();
        let expected = streamed(&mut Video::open(whole.clone()).unwrap());
        for len in [512, 4096, whole.len() / 8].repeat(2 * damage_rounds()) {
            let mut file = whole.clone();
            let at = generator.random_range(whole.len() * 4 / 10..whole.len() * 7 / 10);
            file[at..at + len.max(smallest_hole)].fill(0);
            let mut video = Video::open(file).unwrap();
            for index in 0..video.frame_count() {
                let frame = video.frames(&[index]).map(|frame| bytes(&frame));
                let is_right = frame.map_or(index >= 8, |frame| expected[index..].contains(&frame));
                assert!(
                    is_right,
                    "frame {index} of {name}, with {len} zeros at {at}"
                );
            }
        }
    }
}

/// A demuxer drops such a packet and those up to its next foothold. VP8 does not notice lost references.
#[test]
fn a_scrambled_packet_header_never_passes_for_good_frames() {
    let folder = Folder::new();
    for (name, codec) in [
        ("a.webm", "-c:v libvpx"),
        ("b.webm", "-c:v libvpx -live 1"),
        ("a.flv", "-c:v flv"),
    ] {
        let encoding =
            format!("-f lavfi -i sine=d=2 {codec} -g 12 -keyint_min 12 -cluster_time_limit 400");
        let whole = std::fs::read(folder.clip(name, &encoding)).unwrap();
        let expected = streamed(&mut Video::open(whole.clone()).unwrap());
        let mut probe = std::process::Command::new("ffprobe");
        probe.args("-v error -select_streams v -show_entries packet=pos -of csv=p=0".split(' '));
        let positions =
            String::from_utf8(probe.arg(folder.path(name)).output().unwrap().stdout).unwrap();
        let position: usize = positions
            .split_whitespace()
            .nth(16)
            .unwrap()
            .trim_matches(',')
            .parse()
            .unwrap();

        for start in position - 4..=position {
            let mut file = whole.clone();
            file[start..start + 2].copy_from_slice(&[0x0F, 0x00]);
            let mut video = Video::open(file).unwrap();
            let frames = Vec::from_iter(
                (0..video.frame_count()).filter_map(|index| video.frames(&[index]).ok()),
            );
            assert!(frames.len() >= 24, "{name} at {start}");
            assert!(
                frames.iter().all(|frame| expected.contains(&bytes(frame))),
                "{name} at {start}"
            );
        }
    }
}

/// Their counter has four bits, so it does not show this loss.
#[test]
fn sixteen_lost_transport_packets_are_noticed() {
    let folder = Folder::new();
    let mut file = std::fs::read(folder.clip(
        "a.ts",
        &format!("-vf noise=alls=30:allf=t {H264} -g 24 -bf 0"),
    ))
    .unwrap();
    let is_video = |packet: &[u8]| packet[1] & 0x1F == 1 && packet[2] == 0;
    let starts_picture = |packet: &[u8]| is_video(packet) && packet[1] & 0x40 != 0;
    let packets = Vec::from_iter(file.chunks(188));
    let expected = streamed(&mut Video::open(file.clone()).unwrap());
    let starts = Vec::from_iter((0..packets.len()).filter(|&at| starts_picture(packets[at])));
    let mut spans = (2..20)
        .flat_map(|first| (first + 1..22).map(move |end| (first, end)))
        .map(|(first, end)| starts[first]..starts[end]);
    let lost = spans
        .find(|span| {
            packets[span.clone()]
                .iter()
                .filter(|packet| is_video(packet))
                .count()
                % 16
                == 0
        })
        .unwrap();
    file[188 * lost.start..188 * lost.end].fill(0);
    let mut video = Video::open(file).unwrap();
    let frames: Vec<_> = (0..video.frame_count())
        .filter_map(|index| video.frames(&[index]).ok())
        .collect();
    assert!(frames.len() >= 25 && frames.iter().all(|frame| expected.contains(&bytes(frame))));
}

#[test]
fn a_transport_stream_goes_on_after_a_long_gap() {
    let folder = Folder::new();
    let mut file = std::fs::read(folder.clip("a.ts", &format!("{H264} -g 8"))).unwrap();
    let expected = streamed(&mut Video::open(file.clone()).unwrap());
    let middle = file.len() / 2;
    file.splice(middle..middle, [0; 200_000]);
    let mut video = Video::open(file).unwrap();
    let ends = video.frames(&[0, video.frame_count() - 1]).unwrap();
    assert!(bytes(&ends) == [&expected[0][..], &expected[47]].concat());
}
