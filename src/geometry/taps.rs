use std::ops::Range;

/// What lies outside a frame.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum PadMode {
    /// A fill value.
    #[default]
    Constant,
    /// The border pixel.
    Edge,
    /// A mirror image that does not repeat the border pixel.
    Reflect,
    /// A mirror image that repeats the border pixel.
    Symmetric,
}

/// One axis of a linear resampling: each output pixel is a weighted sum of neighbouring inputs.
///
/// Weights that sum to less than one leave the rest to the fill value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Taps {
    bands: Vec<Band>,
    weights: Vec<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Band {
    first_input: u32,
    first_weight: u32,
    len: u32,
}

impl Taps {
    pub fn identity(len: usize) -> Self {
        Self::pick(len, Some)
    }

    pub fn reversed(len: usize) -> Self {
        Self::pick(len, |d| Some(len - 1 - d))
    }

    /// `len` pixels from `start` on, out of `inputs`.
    pub fn window(inputs: usize, start: isize, len: usize, outside: PadMode) -> Self {
        let count = inputs as isize;
        let folded = |x: isize, period: isize, turn: isize| {
            let x = x.rem_euclid(period.max(1));
            if x < count { x } else { turn - x }
        };
        Self::pick(len, |d| {
            let x = start + d as isize;
            let x = match outside {
                PadMode::Constant => x,
                PadMode::Edge => x.clamp(0, count - 1),
                PadMode::Reflect => folded(x, 2 * count - 2, 2 * count - 2),
                PadMode::Symmetric => folded(x, 2 * count, 2 * count - 1),
            };
            (0..count).contains(&x).then_some(x as usize)
        })
    }

    /// A table in which each output copies one input, or is the fill value.
    pub fn pick(outputs: usize, input: impl FnMut(usize) -> Option<usize>) -> Self {
        let band = |x: Option<usize>| Band {
            first_input: x.unwrap_or(0) as u32,
            first_weight: 0,
            len: x.is_some().into(),
        };
        Self { bands: (0..outputs).map(input).map(band).collect(), weights: vec![1.0] }
    }

    /// A table from each output's (input, weight) terms, scaled to sum to one.
    pub fn normalised<I>(outputs: usize, terms: impl Fn(usize) -> I) -> Self
    where
        I: Iterator<Item = (usize, f64)>,
    {
        Self::from_terms(outputs, |d, list| {
            list.extend(terms(d));
            let total: f64 = list.iter().map(|term| term.1).sum();
            list.iter_mut().for_each(|term| term.1 /= total);
        })
    }

    fn from_terms(outputs: usize, fill: impl Fn(usize, &mut Vec<(usize, f64)>)) -> Self {
        let mut taps = Self { bands: Vec::with_capacity(outputs), weights: Vec::with_capacity(4 * outputs) };
        let mut terms = Vec::new();
        for d in 0..outputs {
            terms.clear();
            fill(d, &mut terms);
            terms.retain(|term| term.1.abs() > 1e-12);
            let first = terms.iter().map(|term| term.0).min().unwrap_or(0);
            let len = terms.iter().map(|term| term.0 + 1 - first).max().unwrap_or(0);
            let first_weight = taps.weights.len();
            taps.weights.resize(first_weight + len, 0.0);
            for &(x, weight) in &terms {
                taps.weights[first_weight + x - first] += weight as f32;
            }
            taps.bands.push(Band {
                first_input: first as u32,
                first_weight: first_weight as u32,
                len: len as u32,
            });
        }
        taps
    }

    /// The table that does this one and then `next`.
    pub fn then(&self, next: &Self) -> Self {
        if next.bands.iter().all(|band| band.len == 1) && next.weights == [1.0] {
            let bands = next.bands.iter().map(|band| self.bands[band.first_input as usize]).collect();
            return Self { bands, weights: self.weights.clone() };
        }
        Self::from_terms(next.len(), |d, terms| {
            for (middle, outer) in next.terms(d) {
                terms.extend(self.terms(middle).map(|(x, inner)| (x, f64::from(outer * inner))));
            }
        })
    }

    /// How many outputs there are.
    pub fn len(&self) -> usize {
        self.bands.len()
    }

    /// The first input that an output reads, and the weights from there on.
    #[inline(always)]
    pub fn band(&self, output: usize) -> (usize, &[f32]) {
        let band = self.bands[output];
        (band.first_input as usize, &self.weights[band.first_weight as usize..][..band.len as usize])
    }

    /// The (input, weight) pairs of an output.
    pub fn terms(&self, output: usize) -> impl Iterator<Item = (usize, f32)> {
        let (first, weights) = self.band(output);
        (first..).zip(weights.iter().copied())
    }

    /// The share of an output that comes from the inputs, not from the fill value.
    pub fn coverage(&self, output: usize) -> f32 {
        self.band(output).1.iter().sum()
    }

    /// The inputs that any output reads.
    pub fn reach(&self) -> Range<usize> {
        let used = || self.bands.iter().filter(|band| band.len > 0);
        let start = used().map(|band| band.first_input).min().unwrap_or(0);
        start as usize..used().map(|band| band.first_input + band.len).max().unwrap_or(0) as usize
    }

    /// The most inputs that one output reads.
    pub fn widest_band(&self) -> usize {
        self.bands.iter().map(|band| band.len as usize).max().unwrap_or(0)
    }

    /// Whether the outputs are a run of the inputs, from its end to its start.
    pub fn is_mirrored_crop(&self) -> bool {
        let start = self.band(self.len() - 1).0;
        (0..self.len()).all(|d| self.band(self.len() - 1 - d) == (start + d, &[1.0]))
    }

    /// Whether the outputs are a plain run of the inputs.
    pub fn is_crop(&self) -> bool {
        let start = self.band(0).0;
        (0..self.len()).all(|d| self.band(d) == (start + d, &[1.0]))
    }
}
