//! The device tests and the GPU's measurements in one program, which needs no files. `scripts/test-cuda` runs it.

#[path = "../tests/all/device.rs"]
mod device;
#[path = "../tests/all/device_threads.rs"]
mod device_threads;
#[path = "../tests/all/support.rs"]
mod support;

use std::time::Instant;

use clipwick::candle::cuda_backend::cudarc::driver::result::mem_get_info;
use clipwick::candle::{DType, Device, Tensor};
use clipwick::{Dataset, Loader, LoaderBuilder, Mix, Mixing, open_device};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const BATCHES: usize = 2000;
/// Batches that are left out of the times, while buffers are locked and kernels loaded.
const WARM_UP: usize = 20;

/// Decoded u8 clips, too many for the CPU's caches, to normalised f16 batches of 32×3×16×224×224.
fn clips_to(device: &Device) -> LoaderBuilder {
    let steps = support::pipeline(
        "{type: VideoToTensor}, {type: Normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}, {type: Cast, dtype: f16}",
    );
    let clip =
        |seed: u32| support::record(&support::noise(&[16, 224, 224, 3], seed.into())).label(seed);
    let clips = Dataset::new((0..256).map(clip).collect::<Vec<_>>());
    Loader::builder(clips, steps)
        .batch_size(32)
        .samples_per_epoch(32 * BATCHES)
        .device(device)
}

/// Milliseconds for each of `count` calls of `step`.
fn time(count: usize, mut step: impl FnMut() -> Outcome) -> Outcome<f64> {
    (0..WARM_UP).try_for_each(|_| step())?;
    let start = Instant::now();
    (0..count).try_for_each(|_| step())?;
    Ok(start.elapsed().as_secs_f64() * 1e3 / count as f64)
}

fn used_mebibytes() -> Outcome<usize> {
    let (free, total) = mem_get_info()?;
    Ok((total - free) >> 20)
}

/// `benches/peers/upload.py` does the same in PyTorch.
#[test]
fn upload() -> Outcome {
    let builder = clips_to(&open_device("cuda:0")?);
    let cases = [
        ("defaults", builder.clone()),
        ("4 workers", builder.clone().workers(4)),
        (
            "six batches ahead",
            builder.clone().prefetch_bytes(900 << 20),
        ),
        ("floats over the bus", builder.clone().send_bytes(false)),
        (
            "with Mixup",
            builder
                .clone()
                .mixing(Mixing::always(Mix::Mixup { alpha: 0.8 }, 256)),
        ),
        (
            "with CutMix",
            builder.mixing(Mixing::always(Mix::CutMix { alpha: 1.0 }, 256)),
        ),
    ];
    for (name, builder) in cases {
        let loader = builder.build()?;
        let mut batches = loader.epoch(0);
        let each = time(500, || {
            assert_eq!(
                batches.next().ok_or("no batch")??.inputs().dims(),
                [32, 3, 16, 224, 224]
            );
            Ok(())
        })?;
        println!("{name}: {each:.2} ms a batch; {}", loader.statistics());
    }
    Ok(())
}

#[test]
fn beside_a_trainer() -> Outcome {
    let device = open_device("cuda:0")?;
    let load = Tensor::randn(0f32, 1.0, (8192, 8192), &device)?.to_dtype(DType::BF16)?;
    let train = || -> Outcome {
        (0..4).try_for_each(|_| load.matmul(&load).map(drop))?;
        Ok(device.synchronize()?)
    };
    let alone = time(200, train)?;
    let loader = clips_to(&device).build()?;
    let mut used = Vec::new();
    let mut batches = loader.epoch(0);
    let fed = time(BATCHES - WARM_UP, || {
        let _batch = batches.next().ok_or("no batch")??;
        train()?;
        used.push(used_mebibytes()?);
        Ok(())
    })?;
    let peaks: Vec<_> = used
        .chunks(250)
        .filter_map(|part| part.iter().max())
        .collect();
    println!(
        "a step takes {alone:.2} ms alone and {fed:.2} ms with batches; peak MiB of each 250: {peaks:?}"
    );
    Ok(())
}

/// The process keeps all of that memory, so this must run in one of its own.
#[test]
fn with_a_full_gpu_the_loader_fails_and_recovers() -> Outcome {
    let device = open_device("cuda:0")?;
    let loader = clips_to(&device).build()?;
    let mut fillers: Vec<_> =
        std::iter::from_fn(|| Tensor::zeros(1 << 30, DType::U8, &device).ok()).collect();
    fillers.extend(std::iter::from_fn(|| {
        Tensor::zeros(64 << 20, DType::U8, &device).ok()
    }));
    support::assert_fails(
        loader.epoch(0).next().ok_or("no batch")?,
        &["GPU", "out of memory"],
    );
    drop(fillers);
    device.synchronize()?;
    assert_eq!(loader.epoch(0).take(9).flatten().count(), 9);
    Ok(())
}
