use candle_core::{Device, Tensor};

use crate::error::{Result, bail};

/// What a sample shows. Classes count from 0.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Label {
    /// One class.
    Class(u32),
    /// Any number of classes, out of `of`.
    Several {
        /// The classes that apply.
        classes: Vec<u32>,
        /// How many classes there are.
        of: usize,
    },
}

impl Label {
    /// The classes that apply.
    pub fn classes(&self) -> &[u32] {
        match self {
            Self::Class(class) => std::slice::from_ref(class),
            Self::Several { classes, .. } => classes,
        }
    }

    pub(crate) fn classes_mut(&mut self) -> &mut [u32] {
        match self {
            Self::Class(class) => std::slice::from_mut(class),
            Self::Several { classes, .. } => classes,
        }
    }

    /// Fails if the label names a class past its own count.
    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Self::Class(_) => Ok(()),
            Self::Several { of, .. } => self.check_below(*of),
        }
    }

    pub(crate) fn check_below(&self, count: usize) -> Result<()> {
        if let Some(class) = self
            .classes()
            .iter()
            .find(|&&class| class as usize >= count)
        {
            bail!(
                bad_sample,
                "class {class} is out of range: there are {count}, numbered from 0"
            );
        }
        Ok(())
    }

    /// One for each class that applies, and zero for the others.
    pub(crate) fn multi_hot(&self, count: usize) -> Result<Vec<f32>> {
        self.check_below(count)?;
        let mut values = vec![0.0; count];
        for &class in self.classes() {
            values[class as usize] = 1.0;
        }
        Ok(values)
    }

    /// u32 `[n]`, or f32 `[n, classes]` if any has several. `None` if there are no labels.
    pub(crate) fn stack(labels: &[&Self]) -> Result<Option<Tensor>> {
        let class_count = labels
            .iter()
            .filter_map(|label| {
                if let Self::Several { of, .. } = label {
                    Some(*of)
                } else {
                    None
                }
            })
            .max();
        let device = &Device::Cpu;
        Ok(Some(match class_count {
            _ if labels.is_empty() => return Ok(None),
            None => Tensor::from_iter(
                labels.iter().flat_map(|label| label.classes()).copied(),
                device,
            )?,
            Some(count) => Tensor::new(
                labels
                    .iter()
                    .map(|label| label.multi_hot(count))
                    .collect::<Result<Vec<_>>>()?,
                device,
            )?,
        }))
    }

    /// A u32 scalar, or f32 `[classes]`.
    pub(crate) fn to_tensor(&self) -> Result<Tensor> {
        let device = &Device::Cpu;
        Ok(match self {
            Self::Class(class) => Tensor::new(*class, device)?,
            Self::Several { of, .. } => Tensor::new(self.multi_hot(*of)?, device)?,
        })
    }
}

impl From<u32> for Label {
    fn from(class: u32) -> Self {
        Self::Class(class)
    }
}
