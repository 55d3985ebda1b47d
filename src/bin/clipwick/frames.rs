use std::path::PathBuf;
use std::time::Duration;

use clipwick::{Result, Video, check_output, save_tensors};

use crate::arguments::VideoArguments;

/// Save frames of a video as u8 [T, H, W, 3]
#[derive(clap::Args)]
pub struct Frames {
    /// A video
    file: PathBuf,
    /// Frame numbers from 0, in any order and with any repeats
    #[arg(long, value_delimiter = ',', required_unless_present = "times")]
    indices: Vec<usize>,
    /// Times in seconds from the first frame
    #[arg(long, value_delimiter = ',', conflicts_with = "indices", value_parser = seconds)]
    times: Vec<Duration>,
    /// A .npy, .npz or .safetensors file
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    video: VideoArguments,
}

fn seconds(text: &str) -> Result<Duration, Box<dyn std::error::Error + Send + Sync>> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Frames {
    pub fn run(self) -> Result<()> {
        check_output(&self.output, [&self.file])?;
        let mut video = Video::open_with(&self.file, self.video.options())?;
        let frames = if self.times.is_empty() {
            video.frames(&self.indices)
        } else {
            video.frames_at(&self.times)
        }?;
        save_tensors(&self.output, &[("frames".to_owned(), frames)])
    }
}
