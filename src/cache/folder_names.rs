//! The names of the cache's own files. It deletes nothing whose name is not one of these.

use super::Key;

/// In the user's folder, beside a folder for each run.
pub(super) const FOLDER_LOCK: &str = "clipwick-cache.lock";
/// In a run's folder, beside its entries.
pub(super) const LEDGER: &str = "ledger";
pub(super) const RANKS: &str = "ranks";

const RUN_PREFIX: &str = "clipwick-cache-run-";

pub(super) fn run(run: u64) -> String {
    format!("{RUN_PREFIX}{run:016x}")
}

pub(super) fn is_run(name: &str) -> bool {
    let number = name
        .strip_prefix(RUN_PREFIX)
        .and_then(|digits| u64::from_str_radix(digits, 16).ok());
    number.is_some_and(|number| run(number) == name)
}

pub(super) fn rank(rank: usize) -> String {
    format!("{rank}.lock")
}

pub(super) fn rank_of(name: &str) -> Option<usize> {
    name.strip_suffix(".lock")?.parse().ok()
}

pub(super) fn entry(key: Key) -> String {
    match key {
        Key::Sample { epoch, position } => format!("{epoch}-{position}.entry"),
        Key::Record(index) => format!("record-{index}.entry"),
    }
}

/// The name under which a rank writes an entry, until it is whole.
pub(super) fn part(key: Key, rank: usize) -> String {
    format!("{}.{rank}.part", entry(key))
}

pub(super) enum RunFile {
    Entry(Key),
    Part { rank: usize },
}

pub(super) fn run_file(name: &str) -> Option<RunFile> {
    if let Some(stem) = name.strip_suffix(".part") {
        let (entry, rank) = stem.rsplit_once('.')?;
        key_of(entry)?;
        return Some(RunFile::Part {
            rank: rank.parse().ok()?,
        });
    }
    key_of(name).map(RunFile::Entry)
}

fn key_of(name: &str) -> Option<Key> {
    match name.strip_suffix(".entry")?.split_once('-')? {
        ("record", index) => Some(Key::Record(index.parse().ok()?)),
        (epoch, position) => Some(Key::Sample {
            epoch: epoch.parse().ok()?,
            position: position.parse().ok()?,
        }),
    }
}
