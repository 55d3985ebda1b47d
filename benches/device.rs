//! The device tests and the GPU's measurements in one program, which needs no files. `scripts/test-cuda` runs it.

#[path = "../tests/all/device.rs"]
mod device;
#[path = "../tests/all/support.rs"]
mod support;

use clipwick::candle::cuda_backend::cudarc::driver::result::mem_get_info;
use clipwick::{Dataset, Loader, open_device};

/// Prints the time from u8 clips on the host to a normalised f16 batch of 32×3×16×224×224 on the GPU,
/// and the GPU's memory along the way. `benches/peers/upload.py` does the same in PyTorch.
#[test]
fn upload() -> Result<(), Box<dyn std::error::Error>> {
    const BATCHES: usize = 2000;
    let steps = support::pipeline(
        "{type: VideoToTensor}, {type: Normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}, {type: Cast, dtype: f16}",
    );
    let (device, clips) =
        (open_device("cuda:0")?, Dataset::new(vec![support::record(&support::noise(&[16, 224, 224, 3], 0))]));
    let loader = Loader::builder(clips, steps)
        .batch_size(32)
        .samples_per_epoch(32 * BATCHES)
        .device(&device)
        .build()?;
    let start = std::time::Instant::now();
    for (number, batch) in loader.epoch(0).enumerate() {
        assert_eq!(batch?.inputs().dims(), [32, 3, 16, 224, 224]);
        if number % 250 == 0 {
            let (free, total) = mem_get_info()?;
            println!("batch {number}: {} MiB of the GPU in use", (total - free) >> 20);
        }
    }
    println!(
        "{:.2} ms a batch\n{}",
        start.elapsed().as_secs_f64() * 1e3 / BATCHES as f64,
        loader.statistics()
    );
    Ok(())
}
