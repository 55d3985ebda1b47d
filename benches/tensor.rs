//! Times a config's steps on u8 frames that are already in memory, on one thread.
//!
//! `cargo bench --bench tensor -- CONFIG FRAMES HEIGHT WIDTH` prints milliseconds a call as JSON,
//! through a `Clip` and through a `Pipeline`. `benches/peers/wide.py` sets the peers beside it.

use std::time::{Duration, Instant};

use clipwick::candle::{Device, Tensor};
use clipwick::{Clip, Config, Error, Input, Record, Result, Split};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    let defaults = ["configs/clip.yaml", "16", "256", "340"].map(String::from);
    let [config, sides @ ..] = <[String; 4]>::try_from(arguments).unwrap_or(defaults);
    let [count, height, width] = sides.map(|side| side.parse::<usize>().map_err(Error::config));
    let shape = (count?, height?, width?, 3);

    let values =
        (0..shape.0 * shape.1 * shape.2 * 3).map(|at| (at.wrapping_mul(2_654_435_761) >> 13) as u8);
    let frames = Tensor::from_iter(values, &Device::Cpu)?.reshape(shape)?;
    let pipeline = Config::load(config)?.pipeline(Split::Train)?;

    let direct = milliseconds(|seed| {
        pipeline
            .steps()
            .try_fold(Clip::thwc(&frames)?.seed(seed), Clip::apply)?
            .to_tensor()
    })?;
    let piped = milliseconds(|seed| {
        Ok(pipeline
            .run(Record::new(Input::Tensor(frames.clone())), seed)?
            .input()
            .clone())
    })?;
    println!("{}", serde_json::json!({"clip": direct, "pipeline": piped}));
    Ok(())
}

/// The mean of a round, in the best of three.
fn milliseconds(call: impl Fn(u64) -> Result<Tensor>) -> Result<f64> {
    let mut best = f64::INFINITY;
    for _ in 0..3 {
        let start = Instant::now();
        let mut calls = 0;
        while start.elapsed() < Duration::from_millis(300) {
            std::hint::black_box(call(calls)?);
            calls += 1;
        }
        best = best.min(start.elapsed().as_secs_f64() * 1e3 / calls as f64);
    }
    Ok(best)
}
