//! The look-ahead cache changes the time, and nothing else.

use std::path::{Path, PathBuf};

use clipwick::transform::{Step, StepContext};
use clipwick::*;

use crate::support::*;

const TRAINING: &str = "{type: SampleFrames, clip_len: 4, frame_interval: 2}, {type: RandomResizedCrop, size: 48}, {type: Flip}, {type: VideoToTensor}";
const PLENTY: u64 = 100_000_000;

/// All that a sample shows of itself.
#[derive(Debug, PartialEq)]
struct Seen {
    index: usize,
    seed: Seed,
    frames: Vec<usize>,
    times: Option<Vec<std::time::Duration>>,
    checksum: u64,
}

fn seen(epoch: Epoch) -> Vec<Seen> {
    let mut all = Vec::new();
    for batch in epoch {
        let batch = batch.unwrap();
        for (row, sample) in batch.samples().iter().enumerate() {
            let mut values = floats(&batch.sample_input(row).unwrap());
            if let Ok(second) = batch.field("second") {
                values.extend(floats(&second.get(row).unwrap()));
            }
            all.push(Seen {
                index: sample.index,
                seed: sample.seed,
                frames: sample.frame_indices.clone(),
                times: sample.frame_times.clone(),
                checksum: xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&values)),
            });
        }
    }
    all
}

fn epochs(loader: &Loader, epochs: std::ops::Range<u64>) -> Vec<Seen> {
    epochs.flat_map(|epoch| seen(loader.epoch(epoch))).collect()
}

fn builder(files: &[PathBuf], steps: Pipeline) -> LoaderBuilder {
    let records: Vec<Record> = files
        .iter()
        .map(|file| Record::from(file).label(0))
        .collect();
    Loader::builder(Dataset::new(records), steps)
        .batch_size(2)
        .workers(2)
}

/// `count` records of one small video.
fn copies(folder: &Folder, count: usize) -> LoaderBuilder {
    builder(
        &vec![folder.clip("a.mp4", "-g 12"); count],
        pipeline(TRAINING),
    )
    .shuffle(1)
}

/// Asserts that four epochs are as without a cache, and gives the statistics.
#[track_caller]
fn assert_same(builder: &LoaderBuilder, cache: Cache) -> Statistics {
    let cached = builder.clone().cache(cache.epochs(4)).build().unwrap();
    assert_eq!(
        epochs(&cached, 0..4),
        epochs(&builder.clone().build().unwrap(), 0..4)
    );
    cached.statistics()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_in(&path))
        } else {
            files.push(path)
        }
    }
    files.sort();
    files
}

fn entries_in(folder: &Path) -> Vec<PathBuf> {
    files_in(folder)
        .into_iter()
        .filter(|file| file.extension().is_some_and(|own| own == "entry"))
        .collect()
}

fn bytes_in(folder: &Path) -> u64 {
    files_in(folder)
        .iter()
        .map(|file| file.metadata().unwrap().len())
        .sum()
}

#[test]
fn every_kind_of_video_and_of_step_gives_the_same_bytes() {
    let folder = Folder::new();
    let mut files = vec![
        folder.clip("plain.mp4", "-g 12"),
        folder.clip(
            "hdr.mp4",
            "-pix_fmt yuv420p10le -color_trc smpte2084 -color_primaries bt2020 -colorspace bt2020nc",
        ),
        folder.clip("422.mkv", "-pix_fmt yuv422p -vf scale=94:63"),
        folder.clip("odd.mkv", "-c:v ffv1 -pix_fmt yuv420p -vf scale=95:63"),
        folder.clip("grey.mkv", "-c:v ffv1 -pix_fmt gray"),
        folder.clip("rgb.mov", "-c:v png"),
    ];
    for degrees in ["90", "180"] {
        let name = format!("turned{degrees}.mp4");
        let is_new =
            String::from_utf8_lossy(&folder.ffmpeg("-h full")).contains("-display_rotation");
        folder.ffmpeg(&match is_new {
            true => format!("-display_rotation {degrees} -i plain.mp4 -c copy {name}"),
            false => format!("-i plain.mp4 -c copy -metadata:s:v rotate={degrees} {name}"),
        });
        files.push(folder.path(&name));
    }
    assert_eq!(
        Video::open(folder.path("turned90.mp4")).unwrap().size(),
        Size::new(96, 64)
    );
    let halves = [
        folder.clip("1.h264", ""),
        folder.clip("2.h264", "-vf scale=64:48"),
    ];
    files.push(folder.write(
        "resized.h264",
        halves.map(|half| std::fs::read(half).unwrap()).concat(),
    ));

    let sampler = "{type: SampleFrames, clip_len: 3, frame_interval: 5, num_clips: 2}";
    let pipelines = [
        TRAINING.to_owned(),
        // Its output is smaller than the frames that it reads, and is kept instead.
        format!(
            "{sampler}, {{type: Resize, size: [8, 8]}}, {{type: VideoToTensor}}, {{type: FormatShape, input_format: NCTHW}}"
        ),
        format!(
            "{sampler}, {{type: RandomResizedCrop, size: 12}}, {{type: ColorJitter}}, {{type: RandAugment}}, {{type: RandomErasing, mode: rand}}"
        ),
        format!("{sampler}, {{type: RandomCrop, size: 33, padding: 40, fill: 7}}"),
        format!("{sampler}, {{type: TenCrop, size: 31}}"),
        format!(
            "{sampler}, {{type: RandomCrop, size: 9, output_key: second}}, {{type: RandomCrop, size: 21}}"
        ),
    ];
    for steps in pipelines {
        let builder = builder(&files, pipeline(&steps)).shuffle(3);
        for cache in [
            Cache::new(PLENTY),
            Cache::new(PLENTY).folder(folder.path("cache")),
        ] {
            let statistics = assert_same(&builder, cache);
            assert_eq!(
                (statistics.cache_misses, statistics.cache_hits),
                (9, 27),
                "{steps}"
            );
        }
    }
}

#[test]
fn every_order_and_budget_gives_the_same_bytes() {
    let folder = Folder::new();
    let usual = copies(&folder, 5);
    let video = folder.path("a.mp4");
    let with_bad = builder(
        &[video.clone(), folder.write("bad.mp4", "no"), video],
        pipeline(TRAINING),
    );
    let builders = [
        usual
            .clone()
            .weights(vec![5.0, 1.0, 0.0, 1.0, 2.0])
            .samples_per_epoch(9),
        usual.clone().samples_per_epoch(13).drop_last(true),
        usual.clone().repeat_augmentation(2, false),
        usual.clone().repeat_augmentation(3, true),
        usual.clone().shard(Shard::new(1, 2).unwrap()),
        usual.clone().send_bytes(true),
        with_bad.on_bad_sample(OnBadSample::Replace { at_most: 99 }),
    ];
    for builder in builders {
        assert_eq!(assert_same(&builder, Cache::new(0)).cache_hits, 0);
        assert!(assert_same(&builder, Cache::new(60_000)).cache_peak_bytes <= 60_000);
        assert!(assert_same(&builder, Cache::new(PLENTY)).cache_hits > 0);
    }
}

#[test]
fn a_resumed_run_gives_the_same_bytes() {
    let folder = Folder::new();
    let builder = copies(&folder, 5);
    let plain = builder.clone().build().unwrap();
    let mut epoch = plain.epoch(2);
    epoch.next();
    let cached = builder.cache(Cache::new(PLENTY).epochs(5)).build().unwrap();
    assert_eq!(seen(cached.resume(&epoch.state()).unwrap()), seen(epoch));
    assert_eq!(epochs(&cached, 3..5), epochs(&plain, 3..5));
    assert_eq!(cached.statistics().cache_misses, 5);
}

/// Reads frames that no rehearsal foresees, or edits them.
struct Erratic {
    edits: bool,
    calls: std::sync::atomic::AtomicUsize,
}

impl Step for Erratic {
    fn check(&self, outline: &mut Outline) -> Result<()> {
        outline.draws_if(true);
        Ok(())
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        if self.edits {
            return sample.frames_mut()?.edit(|frames| frames.affine(0.5, 0.0));
        }
        let is_early = self
            .calls
            .fetch_add(1, std::sync::atomic::Ordering::Relaxed)
            < 3;
        sample.select_clips(vec![if is_early { 0 } else { 40 }], 1)
    }
}

#[test]
fn a_users_edit_is_served_and_a_wrong_guess_is_decoded() {
    let folder = Folder::new();
    let video = [folder.clip("a.mp4", "")];
    let config = Config::parse(&format!("pipeline: [{TRAINING}]")).unwrap();
    let steps = config
        .pipeline_builder(Split::Train)
        .unwrap()
        .then(Erratic {
            edits: true,
            calls: 0.into(),
        });
    assert_eq!(
        assert_same(&builder(&video, steps.build().unwrap()), Cache::new(PLENTY)).cache_hits,
        3
    );

    let steps = Pipeline::builder().input(InputKind::Video).then(Erratic {
        edits: false,
        calls: 0.into(),
    });
    let loader = builder(&video, steps.build().unwrap())
        .cache(Cache::new(PLENTY).epochs(3))
        .build()
        .unwrap();
    seen(loader.epoch(0));
    let batch = loader.epoch(1).next().unwrap().unwrap();
    let expected = Video::open(&video[0]).unwrap().frames(&[40]).unwrap();
    assert_close(&batch.sample_input(0).unwrap(), &expected, 0.0);
    assert_eq!(loader.statistics().cache_hits, 0);
}

#[test]
fn evaluation_decodes_each_file_once() {
    let folder = Folder::new();
    let config = Config::parse(
        "val: [{type: SampleFrames, clip_len: 4, num_clips: 2}, {type: ThreeCrop, size: 64}]",
    );
    let builder = builder(
        &vec![folder.clip("a.mp4", ""); 3],
        config.unwrap().pipeline(Split::Val).unwrap(),
    );
    let expected = seen(builder.clone().build().unwrap().epoch(0));
    for cache in [
        Cache::new(PLENTY),
        Cache::new(PLENTY).folder(folder.path("cache")),
    ] {
        let loader = builder.clone().cache(cache).build().unwrap();
        for _ in 0..3 {
            assert_eq!(seen(loader.epoch(0)), expected);
        }
        seen(loader.epoch(100));
        assert_eq!(
            (
                loader.statistics().cache_misses,
                loader.statistics().cache_hits
            ),
            (3, 9)
        );
    }
}

#[test]
fn refills_are_spread_over_the_epochs_within_the_budget() {
    let folder = Folder::new();
    let records = 60;
    let builder = copies(&folder, records).workers(1);
    let plain = builder.clone().build().unwrap();
    seen(plain.epoch(0));
    // Room for eight samples of each record.
    let ByteSize(suggested) = plain.statistics().suggested_cache_size().unwrap();

    let misses_with = |budget: u64, epochs: u64| -> Vec<u64> {
        let loader = builder
            .clone()
            .cache(Cache::new(budget).epochs(epochs))
            .build()
            .unwrap();
        let mut totals = Vec::new();
        for epoch in 0..epochs {
            assert!(loader.epoch(epoch).all(|batch| batch.is_ok()));
            totals.push(loader.statistics().cache_misses);
        }
        assert!(loader.statistics().cache_peak_bytes <= budget);
        totals.windows(2).map(|pair| pair[1] - pair[0]).collect()
    };
    let misses = misses_with(suggested, 32);
    assert!(misses.iter().all(|&misses| misses <= 12), "{misses:?}");
    // Room for one sample of a quarter of the records serves about that many in each epoch.
    let misses = misses_with(suggested / 32, 6);
    assert!(
        misses.iter().all(|misses| (38..=52).contains(misses)),
        "{misses:?}"
    );
}

#[test]
fn ranks_fill_one_folder_for_each_other_within_one_budget() {
    let folder = Folder::new();
    let builder = copies(&folder, 8);
    let shard = |rank| builder.clone().shard(Shard::new(rank, 2).unwrap());
    for budget in [PLENTY, 150_000] {
        let cache = Cache::new(budget).epochs(4).folder(folder.path("cache"));
        let ranks = [0, 1].map(|rank| shard(rank).cache(cache.clone()).build().unwrap());
        for epoch in 0..4 {
            for (rank, loader) in ranks.iter().enumerate() {
                assert_eq!(
                    seen(loader.epoch(epoch)),
                    seen(shard(rank).build().unwrap().epoch(epoch))
                );
                assert!(bytes_in(&folder.path("cache")) <= budget);
            }
        }
        let hits: u64 = ranks
            .iter()
            .map(|loader| loader.statistics().cache_hits)
            .sum();
        assert!(
            if budget == PLENTY {
                hits == 24
            } else {
                (1..24).contains(&hits)
            },
            "{hits}"
        );
    }

    // Nothing is kept for a rank that has a folder of its own, on another machine.
    let alone = shard(0)
        .cache(Cache::new(PLENTY).epochs(4).folder(folder.path("cache")))
        .build()
        .unwrap();
    epochs(&alone, 0..4);
    assert_eq!(entries_in(&folder.path("cache")), [] as [PathBuf; 0]);
}

#[test]
fn two_runs_in_one_folder_do_not_mix_and_leave_only_what_is_not_theirs() {
    let folder = Folder::new();
    let others = ["cache/1-0.entry", "cache/clipwick-cache-run-mine/1-0.entry"]
        .map(|name| folder.write(name, "mine"));
    let builders = [copies(&folder, 3), copies(&folder, 3).seed(2)];
    let cache = Cache::new(PLENTY).epochs(9).folder(folder.path("cache"));
    let runs = builders
        .clone()
        .map(|builder| builder.cache(cache.clone()).build().unwrap());
    for epoch in 0..3 {
        for (run, builder) in runs.iter().zip(&builders) {
            assert_eq!(
                seen(run.epoch(epoch)),
                seen(builder.clone().build().unwrap().epoch(epoch))
            );
        }
    }
    assert!(runs.iter().all(|run| run.statistics().cache_hits == 6));
    drop(runs);
    let [first, second] = others;
    assert_eq!(
        files_in(&folder.path("cache")),
        [first, second, folder.path("cache/clipwick-cache.lock")]
    );
}

#[test]
fn a_changed_video_is_noticed() {
    let folder = Folder::new();
    for cache in [
        Cache::new(PLENTY),
        Cache::new(PLENTY).folder(folder.path("cache")),
    ] {
        let builder = copies(&folder, 2);
        let loader = builder.clone().cache(cache.epochs(4)).build().unwrap();
        seen(loader.epoch(0));
        folder.clip("a.mp4", "-vf negate");
        assert_eq!(
            epochs(&loader, 1..3),
            epochs(&builder.build().unwrap(), 1..3)
        );
        assert_eq!(loader.statistics().cache_hits, 2);
        std::fs::remove_file(folder.path("a.mp4")).unwrap();
        assert_fails(loader.epoch(3).next().unwrap(), &["a.mp4", "no such file"]);
    }
}

#[test]
fn a_damaged_entry_or_folder_only_costs_a_decode() {
    let folder = Folder::new();
    let builder = copies(&folder, 4);
    let expected = epochs(&builder.clone().build().unwrap(), 1..4);
    let path = folder.path("cache");
    let damages: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        Vec::clear,
        |bytes| bytes.reverse(),
        |bytes| bytes.iter_mut().take(1).for_each(|byte| *byte ^= 1),
    ];
    let start = || {
        let loader = builder
            .clone()
            .cache(Cache::new(PLENTY).epochs(4).folder(&path))
            .build()
            .unwrap();
        seen(loader.epoch(0));
        loader
    };
    for damage in damages {
        let loader = start();
        for file in files_in(&path) {
            let mut bytes = std::fs::read(&file).unwrap();
            damage(&mut bytes);
            std::fs::write(&file, bytes).unwrap();
        }
        assert_eq!(epochs(&loader, 1..4), expected);
        assert!(loader.statistics().cache_faults >= 4);
    }

    // Each entry has the place of another.
    let loader = start();
    let entries = entries_in(&path);
    let contents: Vec<Vec<u8>> = entries
        .iter()
        .map(|entry| std::fs::read(entry).unwrap())
        .collect();
    for (entry, content) in entries.iter().zip(contents.iter().rev()) {
        std::fs::write(entry, content).unwrap();
    }
    assert_eq!(epochs(&loader, 1..4), expected);
    drop(loader);

    // Every write fails from here on, as on a full disk.
    let loader = start();
    std::fs::remove_dir_all(&path).unwrap();
    assert_eq!(epochs(&loader, 1..4), expected);
    assert!(loader.statistics().cache_faults > 0);

    let file = folder.write("file", "");
    assert_fails(
        builder.cache(Cache::new(1).folder(file)).build(),
        &["file", "cannot keep a cache"],
    );
}

#[test]
fn damage_in_a_later_samples_frames_fails_only_that_sample() {
    let folder = Folder::new();
    let mut bytes = std::fs::read(folder.clip("a.mp4", "-g 6 -bf 0")).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle..middle + 600].fill(0);
    let builder = builder(&[folder.write("a.mp4", bytes)], pipeline(TRAINING));
    let outcomes = |loader: Loader| -> Vec<Option<Vec<f32>>> {
        (0..24)
            .map(|epoch| {
                loader
                    .epoch(epoch)
                    .next()
                    .unwrap()
                    .ok()
                    .map(|batch| floats(batch.inputs()))
            })
            .collect()
    };
    let expected = outcomes(builder.clone().build().unwrap());
    assert!(expected.contains(&None) && expected.iter().any(Option::is_some));
    for first in 0..4 {
        let builder = builder.clone().seed(first);
        let cached = builder.clone().cache(Cache::new(PLENTY).epochs(24));
        assert!(outcomes(cached.build().unwrap()) == outcomes(builder.build().unwrap()));
    }
}

#[test]
fn a_config_sets_the_cache_and_a_python_config_knows_its_epochs() {
    let folder = Folder::new();
    let dataset = || Dataset::new(vec![Record::from(folder.clip("a.mp4", ""))]);
    let path = folder.path("cache");
    let keys = format!("{{cache_size: 50MB, cache_folder: {path:?}, epochs: 3}}");
    let config = Config::parse(&format!(
        "{{pipeline: [{TRAINING}], loader: {{train: {keys}}}}}"
    ))
    .unwrap();
    let loader = config
        .loader_for(Split::Train, dataset())
        .unwrap()
        .build()
        .unwrap();
    seen(loader.epoch(0));
    assert_eq!(entries_in(&path).len(), 2);
    drop(loader);

    let data = "dict(type='VideoDataset', ann_file='a.txt', pipeline=[dict(type='SampleFrames', clip_len=2), dict(type='DecordDecode')])";
    let python = folder.write(
        "a.py",
        format!("train_dataloader = dict(dataset={data})\ntrain_cfg = dict(max_epochs=5)\n"),
    );
    let builder = Config::load(python)
        .unwrap()
        .loader_for(Split::Train, dataset())
        .unwrap();
    let loader = builder
        .cache(Cache::new(PLENTY).folder(&path))
        .build()
        .unwrap();
    seen(loader.epoch(0));
    assert_eq!(entries_in(&path).len(), 4);

    let with_keys = |keys: &str| {
        Config::parse(&format!(
            "{{pipeline: [{TRAINING}], loader: {{train: {{{keys}}}}}}}"
        ))
    };
    assert_fails(with_keys("cache_size: 5 parsecs"), &["parsecs", "20GB"]);
    assert_fails(with_keys("cache_folder: here"), &["`cache_size`"]);
}

#[cfg(all(feature = "cli", unix))]
#[test]
fn the_next_run_reclaims_what_a_killed_one_left() {
    let folder = Folder::new();
    folder.clip("a.mp4", "");
    let list = folder.write("list.txt", "a.mp4 0\n".repeat(3));
    let config = folder.write("a.yaml", format!("pipeline: [{TRAINING}]"));
    let path = folder.path("cache");
    std::fs::create_dir(&path).unwrap();
    let bench = |arguments: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_clipwick"));
        command
            .arg("bench")
            .arg("-c")
            .arg(&config)
            .arg("--list")
            .arg(&list)
            .arg("--cache-folder")
            .arg(&path);
        command.args(arguments.split(' '));
        command
    };
    let mut killed = bench("--epochs 100000000 --cache-size 9MB")
        .spawn()
        .unwrap();
    while entries_in(&path).len() < 8 {
        assert!(killed.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    killed.kill().unwrap();
    killed.wait().unwrap();

    let output = bench("--epochs 4 --cache-size 9MB --seed 5")
        .output()
        .unwrap();
    assert!(
        String::from_utf8(output.stdout)
            .unwrap()
            .contains("cache: 9 hits, 3 misses")
    );
    assert_eq!(files_in(&path), [path.join("clipwick-cache.lock")]);
}
