//! Valid files of each kind, cut and corrupted at seeded places.

use std::path::Path;

use clipwick::*;
use rand::{RngExt, SeedableRng};

use crate::support::*;

/// Calls `read` on damaged copies of a file. It may succeed or fail, but must return, and name the file if it fails.
fn survive(name: &str, file: &[u8], copies: usize, read: impl Fn(&Path) -> Result<()>) {
    let folder = Folder::new();
    let mut generator = Generator::seed_from_u64(1);
    let copies = copies * damage_rounds();
    read(&folder.write(name, file)).unwrap();
    let mut failures = 0;
    for copy in 0..copies {
        let mut damaged = file.to_vec();
        let at = generator.random_range(0..file.len());
        match copy % 4 {
            0 => damaged.truncate(at),
            1 => damaged[at] = generator.random(),
            2 => damaged[at..]
                .iter_mut()
                .take(4)
                .for_each(|byte| *byte = 0xFF),
            _ => drop(
                damaged.splice(
                    at..at,
                    file[generator.random_range(0..file.len())..]
                        .iter()
                        .copied()
                        .take(9),
                ),
            ),
        }
        if let Err(error) = read(&folder.write(name, damaged)) {
            assert!(error.to_string().contains(name), "copy {copy}: {error}");
            failures += 1;
        }
    }
    assert!(failures > 0, "no damage to {name} was noticed");
}

fn survive_file(path: &Path, copies: usize, read: impl Fn(&Path) -> Result<()>) {
    survive(
        path.file_name().unwrap().to_str().unwrap(),
        &std::fs::read(path).unwrap(),
        copies,
        read,
    );
}

#[test]
fn pose_files() {
    let read = |path: &Path| {
        let axes = path.ends_with("nctvm_data.npy").then(|| "NCTVM".to_owned());
        PoseFile::open_with(
            path,
            &PoseOptions {
                axes,
                ..PoseOptions::default()
            },
        )
        .and_then(|file| (0..file.clip_count()).try_for_each(|clip| file.read(clip).map(drop)))
    };
    let pickles = ["poses2.pkl", "poses5.pkl", "unusual2.pkl", "unusual5.pkl"];
    for name in
        pickles
            .into_iter()
            .chain(["nctvm_data.npy", "ctrgcn.npz", "../../assets/wave.skeleton"])
    {
        survive_file(&fixture(name), 300, read);
    }
    let kinetics = format!(
        r#"{{"data": [{{"frame_index": 1, "skeleton": [{{"pose": {:?}, "score": {:?}}}]}}], "label_index": 3}}"#,
        [0.5; 36], [0.9; 18]
    );
    survive("kinetics.json", kinetics.as_bytes(), 300, read);
}

#[test]
fn lists() {
    let read = |path: &Path| {
        Dataset::from_list(path)
            .and_then(|list| (0..list.len()).try_for_each(|index| list.record(index).map(drop)))
    };
    survive(
        "list.txt",
        "a b.mp4 0\n\"c,é.mp4\",1\nd.mp4\t2\n".as_bytes(),
        300,
        read,
    );
    survive(
        "table.csv",
        b"label,youtube_id,time_start,time_end\n\"a, b\",x,1,11\nc,y,0,10\n",
        300,
        read,
    );
}

#[test]
fn configs() {
    let read = |path: &Path| {
        Config::load(path)
            .and_then(|config| config.pipeline(config.default_split()))
            .map(drop)
    };
    survive_file(&asset("../configs/posec3d.yaml"), 300, read);
    let python = "n = 2 ** 3\nk = dict(clip_len=n // 2, **{'num_clips': [1, 2][-1]})\nname = f'{n}x'\n\
        train_pipeline = [dict(type='DecordInit'), dict(type='SampleFrames', **k)] + [dict(type='Resize', scale=(-1, n * 4))] * 2\n";
    survive("config.py", python.as_bytes(), 1000, read);
}

#[cfg(feature = "image")]
#[test]
fn images() {
    for name in [
        "turned6.jpg",
        "progressive.jpg",
        "cmyk.jpg",
        "alpha.png",
        "plain.bmp",
        "plain.tif",
        "turned.webp",
        "lossy.webp",
        "lossless.jpg",
        "palette.gif",
    ] {
        survive_file(&fixture("images").join(name), 100, |path| {
            Image::open(path)?.to_tensor().map(drop)
        });
    }
}

#[cfg(feature = "video")]
#[test]
fn videos() {
    let read = |path: &Path| {
        let mut video = Video::open(path)?;
        video
            .frames(&[video.frame_count() - 1, video.frame_count() / 2])
            .map(drop)
    };
    let folder = Folder::new();
    for (name, codec) in [
        ("a.mp4", "libx264"),
        ("a.ts", "libx264"),
        ("a.mkv", "libx265 -x265-params log-level=none"),
        ("a.webm", "libvpx-vp9"),
        ("a.avi", "mpeg4 -bf 2"),
    ] {
        survive_file(
            &folder.clip(name, &format!("-frames:v 16 -g 6 -c:v {codec}")),
            100,
            read,
        );
    }
}
