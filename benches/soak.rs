//! Runs 20,000 samples of which a tenth are bad, and prints what the process holds along the way. Linux only.
//!
//! `cargo bench --bench soak`

use clipwick::{Config, Dataset, Loader, OnBadSample, Record, Split};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let video = std::fs::read("assets/wave.mp4")?;
    let mut scrambled = video.clone();
    scrambled[100..video.len() * 5 / 6].fill(0x55);
    let mut bad = vec![folder.path().join("missing.mp4")];
    for (name, content) in [
        ("empty.mp4", &[][..]),
        ("cut.mp4", &video[..video.len() / 2]),
        ("scrambled.mp4", &scrambled),
    ] {
        bad.push(folder.path().join(name));
        std::fs::write(folder.path().join(name), content)?;
    }
    let path = |index: usize| {
        if index.is_multiple_of(10) {
            bad[index / 10 % bad.len()].clone()
        } else {
            "assets/wave.mp4".into()
        }
    };
    let records: Vec<_> = (0..20_000).map(path).map(Record::from).collect();
    let steps = Config::parse(
        "pipeline: [{type: SampleFrames, clip_len: 4}, {type: VideoToTensor}, {type: RandomResizedCrop, size: 64}]",
    )?;
    let loader = Loader::builder(Dataset::new(records), steps.pipeline(Split::Train)?)
        .batch_size(10)
        .on_bad_sample(OnBadSample::Skip { at_most: 2000 })
        .build()?;
    for (number, batch) in (1u32..).zip(loader.epoch(0)) {
        batch?;
        if number.is_multiple_of(200) {
            let status = std::fs::read_to_string("/proc/self/status")?;
            let held: Vec<_> = status
                .lines()
                .filter(|line| line.starts_with("VmRSS") || line.starts_with("Threads"))
                .collect();
            println!(
                "{} samples: {}, {} open files",
                10 * number,
                held.join(", "),
                std::fs::read_dir("/proc/self/fd")?.count()
            );
        }
    }
    println!("{} were bad", loader.statistics().bad_samples);
    Ok(())
}
