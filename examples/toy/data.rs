//! A data set of performances, with a folder for each action.

use std::path::{Path, PathBuf};

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::figure::{Action, Figure};
use super::files::{write_pictures, write_skeleton};
use super::scene::Scene;

#[derive(Clone, Copy)]
pub enum Medium {
    Video,
    Skeleton,
}

/// Writes the data set under `parent` unless it is there, and gives its folder.
pub fn generate(
    parent: &Path,
    medium: Medium,
    each: usize,
    seed: u64,
    shuffled: bool,
) -> std::io::Result<PathBuf> {
    let extension = match medium {
        Medium::Video => "mp4",
        Medium::Skeleton => "skeleton",
    };
    let folder = parent.join(format!(
        "{extension}-{each}-{seed}{}",
        if shuffled { "-shuffled" } else { "" }
    ));
    if folder.exists() {
        return Ok(folder);
    }
    println!(
        "Drawing {} samples into {}",
        each * Action::ALL.len(),
        folder.display()
    );
    let unfinished = folder.with_extension("part");
    let generator = &mut clipwick::Generator::seed_from_u64(seed);
    for action in Action::ALL {
        std::fs::create_dir_all(unfinished.join(action.name()))?;
        for number in 0..each {
            let path = unfinished.join(format!("{}/{number}.{extension}", action.name()));
            let mut poses: Vec<_> = Figure::new(action, generator)
                .poses(generator.random_range(24..40))
                .collect();
            if shuffled {
                poses.shuffle(generator);
            }
            match medium {
                Medium::Video => {
                    write_pictures(&path, &Scene::new(64, 80, generator), poses.into_iter())?
                }
                Medium::Skeleton => write_skeleton(&path, &poses)?,
            }
        }
    }
    std::fs::rename(unfinished, &folder)?;
    Ok(folder)
}
