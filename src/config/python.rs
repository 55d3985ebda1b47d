//! Python config files, with `_base_` inheritance. They are evaluated as data and never run.

use std::path::{Path, PathBuf};

use super::evaluator::evaluate;
use super::node::{Content, Node};
use crate::error::{Result, ensure};
use crate::limits::MAX_CONFIG_BYTES;
use crate::media::read_text;

const MAX_FILES: usize = 64;

/// `variables` replace the values that any of the files assign to those names. `files` gets each
/// file that is read.
pub(super) fn load(
    path: &Path,
    variables: &[(String, Node)],
    files: &mut Vec<PathBuf>,
) -> Result<Node> {
    load_within(path, variables, &mut Vec::new(), files)
}

fn load_within(
    path: &Path,
    variables: &[(String, Node)],
    children: &mut Vec<PathBuf>,
    files: &mut Vec<PathBuf>,
) -> Result<Node> {
    let identity = crate::storage::real_path(path)?.unwrap_or_else(|| path.to_owned());
    ensure!(
        !children.contains(&identity),
        config,
        "{} inherits from itself through `_base_`",
        path.display()
    );
    files.push(path.to_owned());
    ensure!(
        files.len() <= MAX_FILES,
        config,
        "`_base_` leads to more than {MAX_FILES} files"
    );
    let own = evaluate(
        &read_text(path, MAX_CONFIG_BYTES)?,
        &path.display().to_string().into(),
        variables,
    )?;
    let Some(bases) = own.get("_base_") else {
        return Ok(own);
    };

    children.push(identity);
    let mut inherited = indexmap::IndexMap::new();
    for base in bases.as_str().map_or_else(
        || bases.items("file names"),
        |_| Ok(std::slice::from_ref(bases)),
    )? {
        let Some(name) = base.as_str().filter(|name| !name.contains("::")) else {
            return Err(base.error("a base must be the path of a file, relative to this one"));
        };
        let tree = load_within(
            &path.with_file_name("").join(name),
            variables,
            children,
            files,
        )
        .map_err(|error| error.at(&base.place))?;
        for (key, value) in tree.entries() {
            if inherited.insert(key.to_owned(), value.clone()).is_some() {
                return Err(base.error(format_args!("`{key}` is set by two bases")));
            }
        }
    }
    children.pop();
    let place = own.place.clone();
    Ok(merged(
        own.without(&["_base_"]),
        Some(Node {
            place,
            content: Content::Map(inherited),
        }),
    ))
}

/// Maps merge key by key, with the child's first. Anything else, lists included, is replaced.
fn merged(child: Node, base: Option<Node>) -> Node {
    let replaces = child
        .get("_delete_")
        .is_some_and(|flag| flag.to_json() == true);
    let Content::Map(own) = child.content else {
        return child;
    };
    let mut map = match base.map(|base| base.content) {
        Some(Content::Map(map)) if !replaces => map,
        _ => Default::default(),
    };
    for (key, value) in own.into_iter().filter(|(key, _)| key != "_delete_") {
        let value = merged(value, map.get(&key).cloned());
        map.insert(key, value);
    }
    Node {
        place: child.place,
        content: Content::Map(map),
    }
}
