#![allow(dead_code, reason = "which tests are built depends on the features")]

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;

use clipwick::candle::{DType, Device, Tensor};
use clipwick::{
    Batch, Config, Generator, Input, LoaderBuilder, Output, Pipeline, Record, Result, Split,
};
use proptest::test_runner::{Config as Proptest, RngSeed};
use rand::{RngExt, SeedableRng};

/// A temporary folder.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Every file below a folder in this one, with its bytes.
    pub fn contents(&self, name: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = BTreeMap::new();
        let mut paths = vec![self.path(name)];
        while let Some(path) = paths.pop() {
            match path.read_dir() {
                Ok(entries) => paths.extend(entries.flatten().map(|entry| entry.path())),
                Err(_) => files.extend(std::fs::read(&path).ok().map(|bytes| (path, bytes))),
            }
        }
        files
    }

    /// Runs the `ffmpeg` tool here, and gives its output.
    pub fn ffmpeg(&self, arguments: &str) -> Vec<u8> {
        let mut command = Command::new("ffmpeg");
        let done = command
            .current_dir(&self.0)
            .args(["-v", "error", "-y"])
            .args(arguments.split_whitespace())
            .output()
            .unwrap();
        assert!(
            done.status.success(),
            "ffmpeg {arguments}: {}",
            String::from_utf8_lossy(&done.stderr)
        );
        done.stdout
    }

    /// Encodes 48 frames of a moving pattern.
    pub fn clip(&self, name: &str, encoding: &str) -> PathBuf {
        self.ffmpeg(&format!(
            "-f lavfi -i testsrc2=s=96x64:r=24:d=2 {encoding} {name}"
        ));
        self.path(name)
    }
}

pub fn asset(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("assets")
        .join(name)
}

pub fn seeded(cases: u32) -> Proptest {
    Proptest {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Proptest::default()
    }
}

pub fn noise(shape: &[usize], seed: u64) -> Tensor {
    let mut generator = Generator::seed_from_u64(seed);
    let values = (0..shape.iter().product()).map(|_: usize| generator.random::<u8>());
    Tensor::from_iter(values, &Device::Cpu)
        .unwrap()
        .reshape(shape)
        .unwrap()
}

/// Frames whose red is the row, green the column and blue the frame's number.
pub fn coordinates(count: usize, height: usize, width: usize) -> Tensor {
    let values = (0..count * height * width).flat_map(|at| {
        [at / width % height, at % width, at / width / height].map(|value| value as u8)
    });
    Tensor::from_iter(values, &Device::Cpu)
        .unwrap()
        .reshape((count, height, width, 3))
        .unwrap()
}

pub fn floats(tensor: &Tensor) -> Vec<f32> {
    tensor
        .to_dtype(DType::F32)
        .unwrap()
        .flatten_all()
        .unwrap()
        .to_vec1()
        .unwrap()
}

pub fn bytes(tensor: &Tensor) -> Vec<u8> {
    tensor.flatten_all().unwrap().to_vec1().unwrap()
}

/// The mean and the largest absolute difference.
pub fn errors<A: Copy + Into<f32>, B: Copy + Into<f32>>(got: &[A], expected: &[B]) -> (f32, f32) {
    assert_eq!(got.len(), expected.len());
    let errors = || {
        got.iter()
            .zip(expected)
            .map(|(&a, &b)| (a.into() - b.into()).abs())
    };
    assert!(errors().all(f32::is_finite));
    (
        (errors().map(f64::from).sum::<f64>() / got.len() as f64) as f32,
        errors().fold(0.0, f32::max),
    )
}

#[track_caller]
pub fn assert_close(got: &Tensor, expected: &Tensor, tolerance: f32) {
    assert_eq!(got.dims(), expected.dims());
    let (_, worst) = errors(&floats(got), &floats(expected));
    assert!(worst <= tolerance, "off by {worst}");
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T>, parts: &[&str]) {
    let message = result.map(drop).expect_err("it should fail").to_string();
    assert!(
        parts.iter().all(|part| message.contains(part)),
        "`{message}` lacks one of {parts:?}"
    );
}

pub fn try_pipeline(config: &str) -> Result<Pipeline> {
    Config::parse(config).and_then(|config| config.pipeline(config.splits()[0]))
}

/// A native training pipeline from steps in YAML's flow style, separated by commas.
pub fn pipeline(steps: &str) -> Pipeline {
    Config::parse(&format!("pipeline: [{steps}]"))
        .unwrap()
        .pipeline(Split::Train)
        .unwrap()
}

pub fn in_dialect(dialect: &str, steps: &str) -> Pipeline {
    try_pipeline(&format!("{{dialect: {dialect}, pipeline: [{steps}]}}")).unwrap()
}

pub fn record(frames: &Tensor) -> Record {
    Record::new(Input::Tensor(frames.clone()))
}

pub fn run(pipeline: &Pipeline, frames: &Tensor, seed: u64) -> Output {
    pipeline.run(record(frames), seed).unwrap()
}

/// Asserts that draws are spread as `expected` says, to within four standard deviations.
#[track_caller]
pub fn assert_shares<T: PartialEq + Debug>(draws: &[T], expected: &[(T, f64)]) {
    assert!(
        draws
            .iter()
            .all(|draw| expected.iter().any(|(value, _)| value == draw)),
        "an unexpected draw in {draws:?}"
    );
    for (value, share) in expected {
        let got = draws.iter().filter(|draw| *draw == value).count() as f64;
        let total = draws.len() as f64;
        assert!(
            (got - share * total).abs() <= 4.0 * (total * share * (1.0 - share)).sqrt(),
            "{value:?}: {got} of {total}"
        );
    }
}

pub fn fixture(name: &str) -> PathBuf {
    asset("../tests/fixtures").join(name)
}

/// How many times over the tests of damaged files run.
pub fn damage_rounds() -> usize {
    std::env::var("CLIPWICK_DAMAGE_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

/// Runs the current test again in a process of its own, with these variables set, and gives true.
/// In that process it gives false.
#[must_use]
pub fn ran_alone(variables: &[(&str, &str)]) -> bool {
    if std::env::var_os("CLIPWICK_TEST_ALONE").is_some() {
        return false;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["--exact", std::thread::current().name().unwrap()])
        .env("CLIPWICK_TEST_ALONE", "1");
    let output = String::from_utf8(
        command
            .envs(variables.iter().copied())
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    assert!(output.contains("1 passed"), "{output}");
    true
}

pub fn first(builder: LoaderBuilder) -> Batch {
    builder.build().unwrap().epoch(0).next().unwrap().unwrap()
}
