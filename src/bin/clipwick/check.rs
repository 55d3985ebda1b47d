use std::path::PathBuf;

use clipwick::inspect::{Report, Spread, check, label_advice, packing_advice};
use clipwick::{Dataset, Error, Result, check_writable, write_list};

use crate::arguments::{ConfigArguments, ListArguments, Workers};
use crate::terminal::{plain, print, print_json, progress};

/// Read every sample of a list, and report the bad ones and the spread of the rest
#[derive(clap::Args)]
#[command(mut_arg("config", |config| config.required(false)))]
pub struct Check {
    #[command(flatten)]
    list: ListArguments,
    #[command(flatten)]
    config: Option<ConfigArguments>,
    #[command(flatten)]
    workers: Workers,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Write a list of the good samples
    #[arg(short = 'o', long, value_name = "FILE")]
    clean_list: Option<PathBuf>,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let config = self
            .config
            .as_ref()
            .map(ConfigArguments::load)
            .transpose()?;
        let pipeline = config
            .as_ref()
            .map(|(config, split)| config.pipeline(*split))
            .transpose()?;
        let dataset = self.list.dataset(config.as_ref())?;
        if let Some(path) = &self.clean_list {
            check_writable(path, &dataset)?;
            if let Some((config, _)) = &config {
                config.check_output(path)?;
            }
        }
        let bar = progress(dataset.len());
        let report = check(&dataset, pipeline.as_ref(), self.workers.count(), || {
            bar.inc(1)
        })?;
        drop(bar);
        let mut advice = label_advice(&dataset, &report);
        advice.extend(packing_advice(&dataset, pipeline.as_ref(), 16));
        if self.json {
            let mut json = serde_json::json!(report);
            json["advice"] = advice.into();
            print_json(&json)?;
        } else {
            print_report(&report, &dataset, &advice)?;
        }
        // With a wrong root every sample is bad, and an empty list would replace a good one.
        if let Some(path) = self
            .clean_list
            .as_ref()
            .filter(|_| report.bad.len() < report.samples)
        {
            let good = (0..dataset.len()).filter(|index| {
                report
                    .bad
                    .binary_search_by_key(index, |bad| bad.index)
                    .is_err()
            });
            write_list(path, &dataset.subset(good)?)?;
        }
        match report.bad.len() {
            0 => Ok(()),
            bad if bad == report.samples
                && report
                    .bad
                    .iter()
                    .all(|bad| bad.cause.contains("no such file")) =>
            {
                Err(Error::bad_sample(
                    "none of the files exists; if the list's paths are relative to another folder, name it with --root",
                ))
            }
            bad => Err(Error::bad_sample(format_args!(
                "{bad} of {} samples are bad",
                report.samples
            ))),
        }
    }
}

fn print_report(report: &Report, dataset: &Dataset, advice: &[String]) -> Result<()> {
    for bad in &report.bad {
        print(plain(&bad.message))?;
    }
    print(format_args!(
        "{} samples, {} bad",
        report.samples,
        report.bad.len()
    ))?;
    for (name, spread) in [
        ("frames", report.frames),
        ("width", report.width),
        ("height", report.height),
    ] {
        if let Some(Spread { min, median, max }) = spread {
            print(format_args!("{name:8}{min} to {max}, median {median}"))?;
        }
    }
    let describe = |(&class, count): (&u32, &usize)| {
        format!(
            "{count} of {}",
            dataset
                .classes()
                .and_then(|names| names.name(class))
                .map_or(format!("class {class}"), plain)
        )
    };
    if let (Some(rarest), Some(commonest)) = (
        report.classes.iter().min_by_key(|class| class.1),
        report.classes.iter().max_by_key(|class| class.1),
    ) {
        print(format_args!(
            "classes {}, from {} to {}",
            report.classes.len(),
            describe(rarest),
            describe(commonest)
        ))?;
    }
    if let Some(numbering) = &report.numbering {
        print(format_args!("classes are numbered {}", plain(numbering)))?;
    }
    if report.passed_over > 0 {
        print(format_args!(
            "passed over {} thumbnails and other files that are no samples",
            report.passed_over
        ))?;
    }
    for note in advice {
        print(format_args!("note: {}", plain(note)))?;
    }
    Ok(())
}
