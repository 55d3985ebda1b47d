//! Decoding GOPs side by side gives what one decoder gives.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;

use clipwick::inspect::check;
use clipwick::{ByteSource, Dataset, Identity, Input, Loader, Origin, Record, Video, VideoOptions};

use super::H264;
use crate::support::*;

/// Enough pixels to be worth sharing, in 192 frames.
fn large_clip(folder: &Folder, name: &str, encoding: &str) -> PathBuf {
    folder.ffmpeg(&format!(
        "-f lavfi -i testsrc2=s=480x272:r=24:d=8 {encoding} -g 20 {name}"
    ));
    folder.path(name)
}

fn open_with_one_thread(origin: impl Into<Origin>) -> Video {
    Video::open_with(
        origin,
        VideoOptions {
            threads: 1,
            ..VideoOptions::default()
        },
    )
    .unwrap()
}

/// A checksum of each frame, up to and with the first error.
fn outcomes(video: &mut Video) -> Vec<Result<Identity, String>> {
    let frames = video.stream(..).unwrap();
    frames
        .map(|frame| {
            frame
                .map(|frame| Identity::of([&*bytes(&frame)]))
                .map_err(|error| error.to_string())
        })
        .collect()
}

/// A file that notes the threads that read it.
#[derive(Clone)]
struct Watched {
    bytes: Arc<[u8]>,
    threads: Arc<Mutex<HashSet<ThreadId>>>,
}

impl ByteSource for Watched {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.threads
            .lock()
            .unwrap()
            .insert(std::thread::current().id());
        self.bytes.read_at(offset, buffer)
    }

    fn byte_len(&self) -> u64 {
        self.bytes.byte_len()
    }

    fn identity(&self) -> Identity {
        self.bytes.identity()
    }
}

#[test]
fn frames_and_errors_are_those_of_one_decoder() {
    // Other tests would borrow the spare cores.
    if ran_alone(&[]) {
        return;
    }
    let folder = Folder::new();
    for (name, encoding) in [
        ("closed.mp4", &format!("{H264} -preset veryfast")[..]),
        (
            "open.ts",
            &format!("{H264} -preset veryfast -x264-params open-gop=1:b-adapt=0:bframes=5"),
        ),
        ("open.mpg", "-c:v mpeg2video -bf 2"),
        ("intra.avi", "-c:v mjpeg"),
    ] {
        let mut file = std::fs::read(large_clip(&folder, name, encoding)).unwrap();
        let mut video = Video::open(file.clone()).unwrap();
        let mut serial = open_with_one_thread(file.clone());
        // A request that is given up leaves nothing behind for the next.
        assert_eq!(video.stream(..).unwrap().take(3).count(), 3);
        assert!(outcomes(&mut video) == outcomes(&mut serial), "{name}");
        let spread = Vec::from_iter((0..192).rev().step_by(7));
        assert!(
            bytes(&video.frames(&spread).unwrap()) == bytes(&serial.frames(&spread).unwrap()),
            "{name}"
        );

        let middle = file.len() / 2;
        file[middle..middle + 3000].fill(0);
        let expected = outcomes(&mut open_with_one_thread(file.clone()));
        assert!(
            outcomes(&mut Video::open(file).unwrap()) == expected,
            "{name}"
        );
        assert!(name != "closed.mp4" || expected.last().unwrap().is_err());
    }
}

#[test]
fn check_shares_out_one_long_file_and_a_loader_does_not() {
    let folder = Folder::new();
    let path = large_clip(&folder, "a.mp4", &format!("{H264} -preset ultrafast"));
    let file = Watched {
        bytes: std::fs::read(path).unwrap().into(),
        threads: Arc::default(),
    };
    let record = Record::new(Input::File(Origin::custom("a.mp4", file.clone())));
    let dataset = Dataset::new(vec![record]);
    let take_thread_count = || std::mem::take(&mut *file.threads.lock().unwrap()).len();

    for (workers, threads) in [(1, 1), (3, 4)] {
        assert!(
            check(&dataset, None, workers, || ())
                .unwrap()
                .bad
                .is_empty()
        );
        assert_eq!(take_thread_count(), threads);
    }
    first(
        Loader::builder(
            dataset,
            pipeline("{type: SampleFrames, clip_len: 48, frame_interval: 4}"),
        )
        .workers(1),
    );
    assert_eq!(take_thread_count(), 1);
}
