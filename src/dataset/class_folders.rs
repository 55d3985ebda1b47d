use std::path::Path;

use super::{Dataset, LabelMap, ListOptions, files_in};
use crate::error::{Result, ensure};
use crate::sample::Record;

/// What lies beside the data and is not data.
const CLUTTER: [&str; 9] = ["txt", "md", "csv", "xml", "db", "ini", "log", "part", "html"];

/// A record for each file or folder within each class's folder. Classes are in order of their names.
pub(super) fn read(path: &Path, options: &ListOptions) -> Result<Dataset> {
    let folders: Vec<_> = files_in(path)?.into_iter().filter(|folder| folder.is_dir()).collect();
    ensure!(
        !folders.is_empty(),
        config,
        "{}: expected a folder for each class in it, or pose files",
        path.display()
    );
    let names: Vec<_> =
        folders.iter().map(|folder| folder.file_name().unwrap_or_default().to_string_lossy()).collect();
    let classes = options
        .label_map(path, &[])?
        .map_or_else(|| LabelMap::sorted(names.iter().map(|name| &**name)), Ok)?;
    let mut records = Vec::new();
    for (folder, name) in folders.iter().zip(&names) {
        let class = classes.class(name).map_err(|error| error.at(folder.display()))?;
        let is_data = |file: &std::path::PathBuf| {
            file.extension()
                .is_none_or(|own| !CLUTTER.iter().any(|clutter| own.eq_ignore_ascii_case(clutter)))
        };
        records.extend(
            files_in(folder)?.into_iter().filter(is_data).map(|file| Record::from(file).label(class)),
        );
    }
    Ok(Dataset::new(records).with_classes(Some(classes)))
}
