//! Data sets made of other data sets.

use super::{Dataset, Records};
use crate::error::{Result, ensure};
use crate::limits::MAX_EPOCH_RECORDS;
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

    fn place(&self, index: usize) -> Option<String> {
        let (part, index) = (self.locate)(index);
        self.parts[part].place(index)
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
        let mut maps = parts.iter().filter_map(|part| part.classes.clone());
        let classes = maps.next();
        ensure!(
            maps.all(|other| Some(other) == classes),
            config,
            "the data sets number their classes differently; give them one label map"
        );
        Ok(Self { classes, ..Self::new(Combined { parts, count, locate }) })
    }

    /// All of the records, `times` over.
    pub fn repeat(&self, times: usize) -> Result<Self> {
        let len = self.len();
        Self::combined(vec![self.clone()], len.saturating_mul(times), move |index| (0, index % len))
    }

    /// The records of each part in turn.
    pub fn concatenate(parts: Vec<Self>) -> Result<Self> {
        let mut starts = vec![0];
        parts.iter().for_each(|part| starts.push(starts[starts.len() - 1] + part.len()));
        Self::combined(parts, starts[starts.len() - 1], move |index| {
            let part = starts.partition_point(|&start| start <= index) - 1;
            (part, index - starts[part])
        })
    }

    /// The records at these indices, in this order.
    pub fn subset(&self, indices: impl IntoIterator<Item = usize>) -> Result<Self> {
        let indices = indices
            .into_iter()
            .map(|index| self.check_index(index).map(|()| index))
            .collect::<Result<Vec<_>>>()?;
        Self::combined(vec![self.clone()], indices.len(), move |index| (0, indices[index]))
    }
}
