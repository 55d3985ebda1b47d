//! HMDB51's split files: `<class>_test_split<fold>.txt`, with 1 for training, 2 for testing and 0 for neither.

use std::path::Path;

use super::label_map::Numbering;
use super::listed::{Entry, Listed};
use super::rows::{Row, is_blank};
use super::{Dataset, LabelMap, ListOptions, files_in};
use crate::error::{Result, bail, ensure};
use crate::limits::MAX_LIST_BYTES;
use crate::media::read_text;

/// The class and the fold that a split file is for.
pub(super) fn split_name(path: &Path) -> Option<(&str, &str)> {
    path.file_stem()?.to_str()?.split_once("_test_split")
}

pub(super) fn read(path: &Path, options: &ListOptions) -> Result<Dataset> {
    let part = options.part.as_deref().unwrap_or_default();
    let (mark, fold) = match part
        .split_at(part.trim_end_matches(|c: char| c.is_ascii_digit()).len())
    {
        ("train", fold) => (1.0, fold),
        ("test", fold) => (2.0, fold),
        _ => bail!(
            config,
            "{}: choose a part of HMDB51 with `--part`: train or test, and for a folder its fold, as in train1",
            path.display()
        ),
    };
    let is_folder = crate::storage::is_folder(path)?;
    let folder = if is_folder {
        path
    } else {
        path.parent()
            .filter(|parent| parent != &"")
            .unwrap_or(Path::new("."))
    };
    let all = files_in(folder)?;
    let classes = match options.label_map(path, &[])? {
        Some(classes) => classes,
        None => {
            let names = all.iter().filter_map(|file| Some(split_name(file)?.0));
            LabelMap::sorted(names, Numbering::by_names_in(folder))?
        }
    };
    let in_fold = all.iter().filter(|file| {
        split_name(file).is_some_and(|name| name.1 == if fold.is_empty() { "1" } else { fold })
    });
    let files = if is_folder {
        in_fold.cloned().collect()
    } else {
        vec![path.to_owned()]
    };
    ensure!(
        !files.is_empty(),
        config,
        "{}: the folder holds no split files for `{part}`",
        path.display()
    );

    let mut entries = Vec::new();
    for (file, path) in (0..).zip(&files) {
        let Some((name, _)) = split_name(path) else {
            bail!(
                config,
                "{}: expected a name like wave_test_split1.txt, which gives the class",
                path.display()
            )
        };
        let class = Some(
            classes
                .class(name)
                .map_err(|error| error.at(path.display()))?,
        );
        for (line, text) in (1..)
            .zip(read_text(path, MAX_LIST_BYTES)?.lines())
            .filter(|(_, text)| !is_blank(text))
        {
            let row = Row::parse(text);
            ensure!(
                matches!(row.numbers[..], [0.0 | 1.0 | 2.0]),
                config,
                "{} line {line}: expected a video's name and then 0, 1 or 2",
                path.display()
            );
            entries.extend((row.numbers[0] == mark).then(|| Entry {
                path: format!("{name}/{}", row.path).into(),
                class,
                file,
                line: Some(line),
            }));
        }
    }
    let other_places = |usual: &str| {
        usual
            .split_once('/')
            .map(|(_, name)| name.to_owned())
            .into_iter()
            .collect()
    };
    let listed = Listed {
        files,
        other_places,
        ..Listed::new(path, entries, options.root_for(path)?)
    };
    listed.into_dataset(Some(classes), options)
}
