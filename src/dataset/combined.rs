//! Data sets made of other data sets.

use std::sync::Arc;

use super::{Dataset, LabelMap, Provenance, Records};
use crate::error::{Result, ensure};
use crate::limits::MAX_EPOCH_RECORDS;
use crate::place::Place;
use crate::sample::Record;

/// `locate` gives the part and the index in it of each record.
struct Combined<F> {
    parts: Vec<Dataset>,
    count: usize,
    locate: F,
}

impl<F: Fn(usize) -> (usize, usize) + Send + Sync + 'static> Records for Combined<F> {
    fn count(&self) -> usize {
        self.count
    }

    fn record(&self, index: usize) -> Result<Record> {
        let (part, index) = (self.locate)(index);
        self.parts[part].records.record(index)
    }

    fn place(&self, index: usize) -> Option<Place> {
        let (part, index) = (self.locate)(index);
        self.parts[part].place(index)
    }
}

struct Mapped<F> {
    records: Arc<dyn Records>,
    change: F,
}

impl<F: Fn(usize, Record) -> Result<Record> + Send + Sync + 'static> Records for Mapped<F> {
    fn count(&self) -> usize {
        self.records.count()
    }

    fn record(&self, index: usize) -> Result<Record> {
        (self.change)(index, self.records.record(index)?)
    }

    fn place(&self, index: usize) -> Option<Place> {
        self.records.place(index)
    }
}

impl Dataset {
    fn combined(
        parts: Vec<Self>,
        count: usize,
        locate: impl Fn(usize) -> (usize, usize) + Send + Sync + 'static,
    ) -> Result<Self> {
        ensure!(
            count <= MAX_EPOCH_RECORDS,
            config,
            "{count} records is past the limit of {MAX_EPOCH_RECORDS}"
        );
        let classes = shared_classes(&parts)?;
        let provenance = Arc::new(Provenance::of_all(&parts));
        let combined = Arc::new(Combined {
            parts,
            count,
            locate,
        });
        let dataset = Self {
            records: combined.clone(),
            classes,
            provenance,
            source_rows: None,
        };
        if combined.parts.iter().all(|part| part.source_rows.is_none()) {
            return Ok(dataset);
        }
        Ok(dataset.with_source_rows(move |index| {
            let (part, index) = (combined.locate)(index);
            combined.parts[part].source_rows(index)
        }))
    }

    /// All of the records, `times` over.
    pub fn repeat(&self, times: usize) -> Result<Self> {
        let len = self.len();
        Self::combined(
            vec![self.clone()],
            len.saturating_mul(times),
            move |index| (0, index % len),
        )
    }

    /// The records of each part in turn.
    pub fn concatenate(parts: Vec<Self>) -> Result<Self> {
        let mut starts = Vec::new();
        let mut count = 0;
        for part in &parts {
            starts.push(count);
            count += part.len();
        }
        Self::combined(parts, count, move |index| {
            let part = starts.partition_point(|&start| start <= index) - 1;
            (part, index - starts[part])
        })
    }

    /// The records at these indices, in this order.
    pub fn subset(&self, indices: impl IntoIterator<Item = usize>) -> Result<Self> {
        let indices: Vec<usize> = indices.into_iter().collect();
        for &index in &indices {
            self.check_index(index)?;
        }
        Self::combined(vec![self.clone()], indices.len(), move |index| {
            (0, indices[index])
        })
    }

    /// This data set with each record changed, given its index.
    pub(crate) fn map_records(
        self,
        change: impl Fn(usize, Record) -> Result<Record> + Send + Sync + 'static,
    ) -> Self {
        Self {
            records: Arc::new(Mapped {
                records: self.records,
                change,
            }),
            ..self
        }
    }
}

/// The names of all parts' classes, if no name or number has two meanings.
fn shared_classes(parts: &[Dataset]) -> Result<Option<Arc<LabelMap>>> {
    let mut maps = parts.iter().filter_map(|part| part.classes.as_ref());
    let Some(mut shared) = maps.next().cloned() else {
        return Ok(None);
    };
    for (&class, name) in maps.flat_map(|map| map.by_number()) {
        let agrees = shared.find(name) == Some(class)
            || Arc::make_mut(&mut shared)
                .insert(class, name.clone())
                .is_ok();
        ensure!(
            agrees,
            config,
            "the data sets number the class `{name}` differently; give them one label map"
        );
    }
    Ok(Some(shared))
}
