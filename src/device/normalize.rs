//! The last step for frames that travel as bytes, in candle operations, so that it runs on any device.

use candle_core::{DType, Tensor};

use crate::error::{Result, ensure};

/// Turns the levels of one sample, or of a batch, into their values.
#[derive(Clone)]
pub(crate) struct DeviceNormalize {
    /// A scale and an offset for each channel of each sample.
    pub maps: Vec<[f32; 2]>,
    pub channels: usize,
    /// How many neighbouring values share a channel.
    pub run: usize,
    pub dtype: DType,
}

impl DeviceNormalize {
    /// One for a batch, if its samples' channels lie alike.
    pub fn stack(all: &[&Self]) -> Option<Self> {
        let first = all.first()?;
        let kind = |own: &Self| (own.channels, own.run, own.dtype);
        let maps = || all.iter().flat_map(|own| &own.maps).copied().collect();
        all.iter()
            .all(|own| kind(own) == kind(first))
            .then(|| Self {
                maps: maps(),
                ..**first
            })
    }

    /// The values in each sample, if there are `len` in all.
    pub(super) fn sample_len(&self, len: usize) -> Result<usize> {
        let fits = len > 0 && len.is_multiple_of(self.maps.len() * self.run);
        ensure!(
            fits,
            system,
            "{len} values do not divide into {} channels",
            self.maps.len()
        );
        Ok(len / self.maps.len() * self.channels)
    }

    pub fn apply(&self, levels: &Tensor) -> Result<Tensor> {
        let samples = levels.elem_count() / self.sample_len(levels.elem_count())?;
        let [scale, offset] = [0, 1].map(|part| {
            let values = self.maps.iter().map(|map| map[part]);
            Tensor::from_iter(values, levels.device())?.reshape((samples, 1, self.channels, 1))
        });
        let values =
            levels
                .to_dtype(DType::F32)?
                .reshape((samples, (), self.channels, self.run))?;
        Ok(values
            .broadcast_mul(&scale?)?
            .broadcast_add(&offset?)?
            .to_dtype(self.dtype)?
            .reshape(levels.shape())?)
    }
}
