//! Every video in a folder to one safetensors file, with a tensor under each file's name.
//!
//! `cargo run --release --example folder_to_safetensors [FOLDER [OUTPUT]]`

use clipwick::transform::*;
use clipwick::{Dataset, Loader, Mode, Pipeline, Record, save_tensors};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args().nth(1).unwrap_or("assets".into());
    let output = std::env::args()
        .nth(2)
        .unwrap_or("clips.safetensors".into());
    let mut paths = std::fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| {
        ["mp4", "avi", "mkv", "mov", "webm"].iter().any(|kind| {
            path.extension()
                .is_some_and(|own| own.eq_ignore_ascii_case(kind))
        })
    });
    paths.sort();

    let pipeline = Pipeline::builder()
        .mode(Mode::Evaluation)
        .then(SampleFrames::new(16).interval(4))
        .then(VideoToTensor)
        .then(ResizeVideo::short_side(128))
        .then(CenterCrop::new(112))
        .then(Cast::new(NumberType::F16))
        .build()?;
    let loader = Loader::builder(
        Dataset::new(paths.iter().map(Record::from).collect::<Vec<_>>()),
        pipeline,
    )
    .build()?;

    let mut tensors = Vec::new();
    for (path, batch) in paths.iter().zip(loader.epoch(0)) {
        tensors.push((
            path.file_name().unwrap_or_default().display().to_string(),
            batch?.sample_input(0)?,
        ));
    }
    save_tensors(&output, &tensors)?;
    println!("saved {} clips to {output}", tensors.len());
    Ok(())
}
