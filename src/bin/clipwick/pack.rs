use std::path::PathBuf;

use clipwick::{Error, ImageOptions, PackOptions, Result, Shard, Tradeoff, pack};

use crate::arguments::{ListArguments, Workers};
use crate::terminal::{plain, print, progress, report};

/// Write a copy of a data set that reads several times faster
#[derive(clap::Args)]
#[command(mut_arg("list", |list| list.required(true).help("A list of videos, folders of frames or photos, or a folder of classes")))]
pub struct Pack {
    #[command(flatten)]
    list: ListArguments,
    /// The folder for the files and their list.txt
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Shrink to this short side. Nothing is enlarged
    #[arg(long, default_value_t = PackOptions::default().short_side)]
    short_side: usize,
    /// What to favour
    #[arg(long, alias = "preset", default_value = "balanced")]
    tradeoff: Tradeoff,
    /// More x264 parameters, as key=value:key=value
    #[arg(long)]
    x264_params: Option<String>,
    /// Copy the sound too
    #[arg(long, alias = "audio")]
    sound: bool,
    /// Frames a second, for folders of frames
    #[arg(long, default_value_t = PackOptions::default().frame_rate)]
    frame_rate: u16,
    /// The names of the frames in a folder, such as img_{:05}.jpg [default: found by listing it]
    #[arg(long)]
    frame_names: Option<String>,
    /// Do part I of N, from 0. `env` takes both from mpirun, srun or torchrun
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<Shard>,
    #[command(flatten)]
    workers: Workers,
}

fn shard(text: &str) -> Result<Shard> {
    match text
        .split_once('/')
        .and_then(|(rank, size)| rank.parse().ok().zip(size.parse().ok()))
    {
        Some((rank, size)) => Shard::new(rank, size),
        None if text == "env" => Shard::from_environment(),
        None => Err(Error::config("expected I/N, such as 0/4, or env")),
    }
}

impl Pack {
    pub fn run(self) -> Result<()> {
        let options = PackOptions {
            short_side: self.short_side,
            tradeoff: self.tradeoff,
            x264_params: self.x264_params.unwrap_or_default(),
            sound: self.sound,
            frame_rate: self.frame_rate,
            image: ImageOptions {
                frame_names: self.frame_names,
                ..ImageOptions::default()
            },
            shard: self.shard.unwrap_or(Shard::WHOLE),
            workers: self.workers.count(),
        };
        let dataset = self.list.dataset(None)?;
        let bar = progress(0);
        let packed = pack(&dataset, &self.output, &options, |done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        })?;
        drop(bar);
        let list = match packed.list {
            Some(list) => format!("the list is {}", plain(list.display())),
            None if options.shard == Shard::WHOLE => "nothing was changed".to_owned(),
            None => "list.txt appears when every shard has finished".to_owned(),
        };
        print(format_args!(
            "{} written, {} already done, {} bad; {list}",
            packed.written,
            packed.kept,
            packed.bad.len()
        ))?;
        for error in &packed.bad {
            report("bad file", error);
        }
        if packed.bad.is_empty() {
            Ok(())
        } else {
            Err(Error::bad_sample(format_args!(
                "{} files could not be packed",
                packed.bad.len()
            )))
        }
    }
}
