//! A pipeline keeps the indexes of long videos between samples.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use clipwick::{
    ByteSource, Cache, Config, Dataset, Identity, Input, Loader, Origin, Pipeline, PipelineBuilder,
    Record, Split,
};

use super::H264;
use crate::support::*;

/// A file that counts the bytes that are read from it.
#[derive(Clone)]
struct Counted {
    bytes: Arc<[u8]>,
    read: Arc<AtomicUsize>,
}

impl ByteSource for Counted {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.bytes.read_at(offset, buffer)?;
        self.read.fetch_add(count, Ordering::Relaxed);
        Ok(count)
    }

    fn byte_len(&self) -> u64 {
        self.bytes.byte_len()
    }

    fn identity(&self) -> Identity {
        self.bytes.identity()
    }
}

impl Counted {
    /// 60 times the same two seconds, too noisy to be small.
    fn long(folder: &Folder, name: &str, codec: &str, muxing: &str) -> Self {
        folder.clip(
            "part.mkv",
            &format!("-vf noise=alls=40:allf=t {codec} -g 12"),
        );
        folder.ffmpeg(&format!(
            "-stream_loop 59 -i part.mkv -c copy {muxing} {name}"
        ));
        Self {
            bytes: std::fs::read(folder.path(name)).unwrap().into(),
            read: Arc::default(),
        }
    }

    fn record(&self) -> Record {
        Record::new(Input::File(Origin::custom("long", self.clone())))
    }

    fn sample(&self, pipeline: &Pipeline, seed: u64) -> Vec<u8> {
        bytes(pipeline.run(self.record(), seed).unwrap().input())
    }

    /// How many times over it was read since the last call.
    fn passes(&self) -> f64 {
        self.read.swap(0, Ordering::Relaxed) as f64 / self.bytes.len() as f64
    }
}

fn sampling(options: &str) -> PipelineBuilder {
    let config = format!(
        "{{video: {{{options}}}, pipeline: [{{type: SampleFrames, clip_len: 4, frame_interval: 5}}]}}"
    );
    Config::parse(&config)
        .unwrap()
        .pipeline_builder(Split::Train)
        .unwrap()
}

#[test]
fn a_kept_index_gives_the_same_frames_from_a_fraction_of_the_file() {
    let folder = Folder::new();
    let h264 = format!("{H264} -qp 10");
    for (name, codec, muxing) in [
        ("a.mp4", &*h264, ""),
        ("a.mkv", &h264, ""),
        ("live.mkv", &h264, "-live 1"),
        ("a.flv", &h264, ""),
        ("b.mp4", "-c:v mpeg4 -bf 2 -q:v 2", ""),
        ("a.avi", "-c:v mpeg4 -q:v 2", ""),
        ("a.mpg", "-c:v mpeg2video -bf 2 -q:v 2", ""),
        ("decoded.avi", "-c:v msmpeg4 -q:v 2", ""),
    ] {
        let file = Counted::long(&folder, name, codec, muxing);
        let cold = sampling("").without_cache().build().unwrap();
        let warm = sampling("").build().unwrap();
        let expected = Vec::from_iter((0..4).map(|seed| file.sample(&cold, seed)));
        file.sample(&warm, 9);
        file.passes();
        for (seed, expected) in (0..).zip(expected) {
            assert!(file.sample(&warm, seed) == expected, "{name}, seed {seed}");
            let passes = file.passes();
            assert!(passes < 0.4, "{name}, seed {seed}: {passes}");
        }
    }
}

#[test]
fn an_index_is_built_once_unless_it_may_not_be_kept() {
    let file = Counted::long(&Folder::new(), "a.avi", "-c:v mpeg4 -q:v 2", "");
    for (builder, builds) in [
        (sampling(""), 1.0),
        (sampling("index_bytes: 1000"), 4.0),
        (sampling("").without_cache(), 4.0),
    ] {
        let pipeline = builder.build().unwrap();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| file.sample(&pipeline, 0));
            }
        });
        assert_eq!(file.passes().floor(), builds);
    }
}

#[test]
fn a_cache_folder_keeps_indexes_for_later_runs_and_damaged_ones_are_rebuilt() {
    for codec in ["-c:v mpeg4 -q:v 2", "-c:v msmpeg4 -q:v 2"] {
        let folder = Folder::new();
        let file = Counted::long(&folder, "a.avi", codec, "");
        let run = || {
            let loader = Loader::builder(
                Dataset::new(vec![file.record()]),
                sampling("").build().unwrap(),
            );
            bytes(
                first(loader.cache(Cache::new(1 << 20).folder(folder.path("cache")).epochs(1)))
                    .inputs(),
            )
        };
        let expected = run();
        assert!(file.passes() > 1.0);
        assert!(run() == expected && file.passes() < 0.4);

        let (path, whole) = folder
            .contents("cache/clipwick-indexes")
            .pop_first()
            .unwrap();
        let mut scrambled = whole.clone();
        scrambled[whole.len() / 2] ^= 1;
        for damaged in [&scrambled[..], &whole[..whole.len() - 1], &[]] {
            std::fs::write(&path, damaged).unwrap();
            assert!(run() == expected && file.passes() > 1.0);
            assert!(std::fs::read(&path).unwrap() == whole);
        }
    }
}

#[test]
fn a_changed_file_is_indexed_again() {
    let folder = Folder::new();
    let warm = sampling("").build().unwrap();
    let cold = sampling("").without_cache().build().unwrap();
    for encoding in ["-g 9", "-g 5 -vf hue=h=90 -frames:v 30"] {
        let record = Record::new(Input::File(folder.clip("a.wmv", encoding).into()));
        let sample = |pipeline: &Pipeline| bytes(pipeline.run(record.clone(), 1).unwrap().input());
        assert!(sample(&warm) == sample(&cold));
    }
}
