//! Splits that lie side by side, found by their names: `train/` and `val/`, `k400_train.csv` and
//! `k400_test.csv`, or `train/labels.csv` and `val/labels.csv`.

use std::path::{Path, PathBuf};

use super::files::{files_in, name_of};
use crate::error::Result;
use crate::storage::{exists, real_path};

/// Whether a split is the one that is trained on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SplitRole {
    Training,
    Evaluation,
}

impl SplitRole {
    pub fn of_word(word: &str) -> Option<Self> {
        let word = word.to_lowercase();
        match word
            .strip_suffix("set")
            .or(word.strip_suffix("list"))
            .unwrap_or(&word)
        {
            "train" | "training" | "trainval" => Some(Self::Training),
            "val" | "valid" | "validate" | "validation" | "dev" | "eval" | "evaluation"
            | "holdout" | "test" | "testing" => Some(Self::Evaluation),
            _ => None,
        }
    }

    /// The role that a word of the name gives, and the name without that word.
    pub fn in_name(name: &str) -> Option<(Self, String)> {
        let word = name
            .split(|c: char| !c.is_alphabetic())
            .find(|word| Self::of_word(word).is_some())?;
        Some((
            Self::of_word(word)?,
            name.replacen(word, "", 1).to_lowercase(),
        ))
    }
}

/// A file or folder that is named like a split.
pub(super) struct NamedSplit {
    pub path: PathBuf,
    pub role: SplitRole,
    /// The rest of its name, which splits that were made together share.
    pub pattern: String,
    pub is_opened: bool,
}

/// The split at `path` and all that lie beside it, in order of their names. Empty if it is not named like one.
pub(super) fn side_by_side(path: &Path) -> Result<Vec<NamedSplit>> {
    let is_named = |path: &Path| SplitRole::in_name(&name_of(path)).is_some();
    let mut path = path.to_owned();
    if !is_named(&path) && path.parent().is_none_or(|parent| !is_named(parent)) {
        // The name may be that of the working folder, or of a link's target.
        path = real_path(&path)?.unwrap_or(path);
    }
    let Some(named) = path.ancestors().take(2).find(|path| is_named(path)) else {
        return Ok(Vec::new());
    };
    let parent = named.with_file_name("");
    let neighbours = match files_in(if parent == Path::new("") {
        Path::new(".")
    } else {
        &parent
    }) {
        Err(error) if error.is_system() => return Err(error),
        // People may read a folder whose parent they may not list.
        listed => listed.unwrap_or_default(),
    };

    let mut splits = Vec::new();
    for name in neighbours
        .iter()
        .filter_map(|neighbour| neighbour.file_name())
    {
        let Some((role, pattern)) = SplitRole::in_name(&name.to_string_lossy()) else {
            continue;
        };
        let mut own = parent.join(name);
        if named != path {
            own.extend(path.file_name());
        }
        if exists(&own)? {
            splits.push(NamedSplit {
                path: own,
                role,
                pattern,
                is_opened: Some(name) == named.file_name(),
            });
        }
    }
    Ok(splits)
}
