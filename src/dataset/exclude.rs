//! Leaving out the samples that a file names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Dataset;
use super::files::Root;
use super::rows::{Row, is_blank};
use crate::error::Result;
use crate::limits::MAX_LIST_BYTES;
use crate::media::read_text;

/// A line of `file` is a path as the list has it, with or without its label. If no sample has that path, it
/// stands for every sample whose path ends so, with or without the extension.
pub(super) fn without(dataset: Dataset, file: &Path, root: &Root) -> Result<Dataset> {
    let mut paths = Vec::new();
    for index in 0..dataset.len() {
        paths.push(
            dataset
                .record(index)?
                .input
                .path()
                .unwrap_or(Path::new(""))
                .to_owned(),
        );
    }
    let listed: HashSet<&Path> = paths.iter().map(PathBuf::as_path).collect();

    let mut whole_paths = HashSet::new();
    let mut endings = HashSet::new();
    for line in read_text(file, MAX_LIST_BYTES)?
        .lines()
        .filter(|line| !is_blank(line))
    {
        // A name may end in a number, so the whole line is tried first.
        let as_name = root.resolve(line.trim())?;
        let name = Row::parse(line).path;
        let as_row = root.resolve(&name)?;
        match [as_name, as_row]
            .into_iter()
            .find(|path| listed.contains(path.as_path()))
        {
            Some(path) => _ = whole_paths.insert(path),
            None => endings
                .extend([line.trim(), &name].map(|name| PathBuf::from(name.replace('\\', "/")))),
        }
    }
    let is_excluded = |path: &Path| {
        let mut tails = path
            .ancestors()
            .filter_map(|above| path.strip_prefix(above).ok())
            .chain([path]);
        whole_paths.contains(path)
            || tails
                .any(|tail| endings.contains(tail) || endings.contains(&tail.with_extension("")))
    };
    dataset.subset((0..paths.len()).filter(|&index| !is_excluded(&paths[index])))
}
