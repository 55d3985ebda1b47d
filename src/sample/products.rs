//! Rendering frames that are on a device, by matrix products.

use candle_core::{DType, Device, Tensor};

use super::layout::Layout;
use super::plan::Pass;
use crate::error::Result;
use crate::geometry::Taps;

impl Pass {
    /// The same result from candle operations alone, so that a tensor never leaves its device.
    pub(super) fn render_by_products(&self, source: &Tensor, layout: &Layout) -> Result<Tensor> {
        let device = source.device();
        let maps = &self.values.channels;
        let lens = self.lens();
        let indices = |indices: &mut dyn Iterator<Item = usize>| {
            Tensor::from_iter(indices.map(|index| index as u32), device)
        };
        let for_channels = |values: Vec<f32>| Tensor::from_vec(values, (maps.len(), 1, 1), device);
        let fill = for_channels(maps.iter().map(|map| map.fill).collect())?;
        let source = source
            .contiguous()?
            .index_select(&indices(&mut maps.iter().map(|map| map.source))?, 1)?;

        let mut crops = Vec::new();
        for crop in &self.crops {
            let frames = source.index_select(
                &indices(
                    &mut self
                        .picks
                        .indices
                        .iter()
                        .map(|pick| crop.first_frame + pick),
                )?,
                0,
            )?;
            let frames = frames.to_dtype(DType::F32)?.broadcast_sub(&fill)?;
            let frames = resample_last(&frames, &crop.taps.columns, device)?;
            crops.push(
                resample_last(&frames.t()?, &crop.taps.rows, device)?
                    .t()?
                    .broadcast_add(&fill)?,
            );
        }
        let to_levels = |values: Tensor| values.clamp(0f32, 255f32)?.round();
        let values = Tensor::cat(&crops, 0)?;
        let values = if self.values.rounds {
            to_levels(values)?
        } else {
            values
        }
        .broadcast_mul(&for_channels(maps.iter().map(|map| map.scale).collect())?)?
        .broadcast_add(&for_channels(maps.iter().map(|map| map.offset).collect())?)?;
        let values = if self.dtype == DType::U8 {
            to_levels(values)?
        } else {
            values
        }
        .to_dtype(self.dtype)?;

        let mut order: Vec<usize> = layout
            .dims()
            .iter()
            .flatten()
            .map(|&axis| axis as usize)
            .collect();
        order.extend(
            (0..lens.0.len())
                .filter(|axis| !order.contains(axis))
                .collect::<Vec<_>>(),
        );
        Ok(values
            .reshape(lens.0.as_slice())?
            .permute(order)?
            .contiguous()?
            .reshape(layout.shape(&lens))?)
    }
}

/// Applies a tap table along the last dimension, as a product with its dense matrix.
fn resample_last(values: &Tensor, taps: &Taps, device: &Device) -> candle_core::Result<Tensor> {
    let reach = taps.reach();
    let inputs = reach.len().max(1);
    let outputs = taps.len();
    let values = values.narrow(3, reach.start, inputs)?;
    if taps.is_crop() {
        return Ok(values);
    }
    let mut matrix = vec![0f32; inputs * outputs];
    for output in 0..outputs {
        for (input, weight) in taps.terms(output) {
            matrix[(input - reach.start) * outputs + output] = weight;
        }
    }
    let (frames, channels, rows, _) = values.dims4()?;
    let flat = values.contiguous()?.reshape(((), inputs))?;
    flat.matmul(&Tensor::from_vec(matrix, (inputs, outputs), device)?)?
        .reshape((frames, channels, rows, outputs))
}
