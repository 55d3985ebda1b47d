use candle_core::{Device, Tensor};
use serde_json::Value;

use crate::transform::prelude::*;

step! {
    /// Makes sure that these names are tensors in the output.
    ///
    /// Fields always are. A metadata number becomes i64 or f32 `[1]`, and a list of numbers becomes
    /// a tensor of its shape.
    ToTensor() {
        /// Fields that must exist.
        keys: Vec<String> = Vec::new(),
        /// Metadata to turn into fields.
        meta_keys: Vec<String> = Vec::new(),
    }
}

/// The numbers in nested lists, if the lists have this shape.
fn flatten<'a>(
    value: &'a Value,
    shape: &[usize],
    numbers: &mut Vec<&'a serde_json::Number>,
) -> Option<()> {
    match (value, shape) {
        (Value::Number(number), []) => numbers.push(number),
        (Value::Array(items), [len, inner @ ..]) if items.len() == *len => {
            items
                .iter()
                .try_for_each(|item| flatten(item, inner, numbers))?;
        }
        _ => return None,
    }
    Some(())
}

fn tensor_of(value: &Value) -> Option<Tensor> {
    let lists = std::iter::successors(value.as_array(), |items| items.first()?.as_array());
    let mut shape = lists.map(Vec::len).collect::<Vec<_>>();
    let mut numbers = Vec::new();
    flatten(value, &shape, &mut numbers)?;
    shape.resize(shape.len().max(1), 1);
    match numbers
        .iter()
        .map(|number| number.as_i64())
        .collect::<Option<Vec<_>>>()
    {
        Some(integers) => Tensor::from_vec(integers, shape, &Device::Cpu),
        None => Tensor::from_vec(
            numbers
                .iter()
                .filter_map(|number| Some(number.as_f64()? as f32))
                .collect(),
            shape,
            &Device::Cpu,
        ),
    }
    .ok()
}

impl Step for ToTensor {
    describe!();

    fn check(&self, outline: &mut Outline) -> Result<()> {
        for key in &self.meta_keys {
            outline.insert_metadata(key);
        }
        self.keys.iter().try_for_each(|key| outline.require(key))
    }

    fn apply(&self, sample: &mut Sample, _: &mut StepContext) -> Result<()> {
        for key in &self.meta_keys {
            let Some(tensor) = sample.meta.get(key).and_then(tensor_of) else {
                bail!(
                    bad_sample,
                    "the sample's `{key}` is missing, or is neither a number nor a regular list of numbers"
                );
            };
            sample.insert(key, tensor);
        }
        Ok(())
    }
}
