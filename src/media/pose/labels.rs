//! The labels of a file's clips. Each is written as a class, as a list of classes, or as a row with a
//! place for every class. A list and a row can look alike, so all of a file's labels are judged together.

use crate::error::{Error, Result, bail, ensure};
use crate::limits::MAX_CLASSES;
use crate::media::pickle::{Pickle, Value};
use crate::media::whole::whole;

/// How many classes the clips of a file have.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum LabelKind {
    /// At most one each.
    #[default]
    Single,
    /// At most one each, but in a list that could hold more.
    Listed,
    /// Some clip has several, out of this many.
    Several(usize),
}

/// One clip's label, as the file has it.
pub(super) enum Written {
    Nothing,
    Number(f64),
    Numbers(Vec<f32>),
    /// Text, or anything else.
    Other,
}

impl Written {
    pub fn from_pickle<'a>(
        pickle: &Pickle,
        labels: impl Iterator<Item = Option<Value<'a>>>,
    ) -> Result<Vec<Self>> {
        // A few bytes can name one long list again, as another clip's label.
        let limit = pickle.bytes.len() + (1 << 24);
        let mut numbers = 0;
        let mut written = Vec::new();
        for label in labels {
            let Some(label) = label else {
                written.push(Self::Nothing);
                continue;
            };
            numbers += label.value_count();
            ensure!(
                numbers <= limit,
                bad_sample,
                "the labels have more numbers than the file has bytes"
            );
            written.push(match label.number() {
                Some(number) => Self::Number(number),
                None => label.floats().map_or(Self::Other, Self::Numbers),
            });
        }
        Ok(written)
    }
}

pub(super) struct Labels {
    written: Vec<Written>,
    /// The length of the rows, if the labels are one-hot or multi-hot.
    row_len: Option<usize>,
    pub kind: LabelKind,
}

impl Labels {
    pub fn new(written: Vec<Written>) -> Self {
        let mut labels = Self {
            row_len: row_len(&written),
            written,
            kind: LabelKind::Single,
        };
        let mut has_several = false;
        let mut class_count = labels.row_len.unwrap_or(0);
        // A label that is not valid fails its own clip, when that is read.
        for classes in (0..labels.written.len()).filter_map(|index| labels.classes(index).ok()) {
            has_several |= classes.len() > 1;
            class_count = class_count.max(classes.last().map_or(0, |&last| last as usize + 1));
        }
        let has_lists = labels
            .written
            .iter()
            .any(|label| matches!(label, Written::Numbers(_)));
        if has_several {
            labels.kind = LabelKind::Several(class_count.min(MAX_CLASSES));
        } else if has_lists && labels.row_len.is_none() {
            labels.kind = LabelKind::Listed;
        }
        labels
    }

    /// A clip's classes, ascending.
    pub fn classes(&self, index: usize) -> Result<Vec<u32>> {
        match self.written.get(index) {
            None | Some(Written::Nothing) => Ok(Vec::new()),
            Some(Written::Number(number)) => Ok(Vec::from_iter(class_of(*number)?)),
            Some(Written::Numbers(row)) if self.row_len.is_some() => hot_classes(row),
            Some(Written::Numbers(list)) => {
                let mut classes = Vec::new();
                for &number in list {
                    classes.extend(class_of(number.into())?);
                }
                classes.sort_unstable();
                classes.dedup();
                Ok(classes)
            }
            Some(Written::Other) => bail!(
                bad_sample,
                "`label` is neither a number nor a list of numbers"
            ),
        }
    }
}

/// Rows are equally long, and hold values from 0 to 1. `[0, 1]` alone is two classes, as in MMAction2.
fn row_len(written: &[Written]) -> Option<usize> {
    let mut rows = Vec::new();
    for label in written {
        match label {
            Written::Numbers(row) => rows.push(row),
            Written::Number(_) => return None,
            Written::Nothing | Written::Other => {}
        }
    }
    let len = rows.first()?.len();
    let is_row =
        |row: &&Vec<f32>| row.len() == len && row.iter().all(|value| (0.0..=1.0).contains(value));
    (len > 1 && rows.iter().all(is_row) && rows.iter().any(|row| **row != [0.0, 1.0]))
        .then_some(len)
}

fn hot_classes(row: &[f32]) -> Result<Vec<u32>> {
    let hot = (0..).zip(row).filter(|(_, value)| **value > 0.5);
    let classes: Vec<u32> = hot.map(|(class, _)| class).collect();
    ensure!(
        !classes.is_empty() || row.iter().all(|&value| value == 0.0),
        bad_sample,
        "the label is a row of shares, and no class has more than a half"
    );
    Ok(classes)
}

/// A class as files store it: a whole number from 0, or -1 for none.
pub(super) fn class_of(number: f64) -> Result<Option<u32>> {
    if number == -1.0 {
        return Ok(None);
    }
    match whole(number).map(u32::try_from) {
        Some(Ok(class)) => Ok(Some(class)),
        _ => Err(Error::bad_sample(format_args!(
            "the label {number} is not a whole number from 0"
        ))),
    }
}
