use std::ops::Range;

/// What lies outside a frame.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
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
    spans: Vec<Span>,
    weights: Vec<f32>,
}

/// The neighbouring inputs that one output reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Band<'a> {
    pub first: usize,
    /// A weight for each input from `first` on.
    pub weights: &'a [f32],
}

/// One input's share in an output. An input may have several, which add up.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub input: usize,
    pub weight: f64,
}

/// A band as a table stores it.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Span {
    first_input: u32,
    first_weight: u32,
    len: u32,
}

impl Taps {
    pub fn identity(len: usize) -> Self {
        Self::pick(len, Some)
    }

    pub fn reversed(len: usize) -> Self {
        Self::pick(len, |output| Some(len - 1 - output))
    }

    /// `len` pixels from `start` on, out of `inputs`.
    pub fn window(inputs: usize, start: isize, len: usize, outside: PadMode) -> Self {
        let count = inputs as isize;
        let folded = |x: isize, period: isize, turn: isize| {
            let x = x.rem_euclid(period.max(1));
            if x < count { x } else { turn - x }
        };
        Self::pick(len, |output| {
            let x = start + output as isize;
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
        let span = |x: Option<usize>| Span {
            first_input: x.unwrap_or(0) as u32,
            first_weight: 0,
            len: x.is_some().into(),
        };
        Self {
            spans: (0..outputs).map(input).map(span).collect(),
            weights: vec![1.0],
        }
    }

    /// A table from each output's terms, scaled to sum to one.
    pub(super) fn normalised<I>(outputs: usize, terms_of: impl Fn(usize) -> I) -> Self
    where
        I: Iterator<Item = Term>,
    {
        Self::from_terms(outputs, |output, terms| {
            terms.extend(terms_of(output));
            let total: f64 = terms.iter().map(|term| term.weight).sum();
            for term in terms {
                term.weight /= total;
            }
        })
    }

    fn from_terms(outputs: usize, fill: impl Fn(usize, &mut Vec<Term>)) -> Self {
        let mut spans = Vec::with_capacity(outputs);
        let mut weights = Vec::with_capacity(4 * outputs);
        let mut terms = Vec::new();
        for output in 0..outputs {
            terms.clear();
            fill(output, &mut terms);
            terms.retain(|term| term.weight.abs() > 1e-12);
            let first = terms.iter().map(|term| term.input).min().unwrap_or(0);
            let len = terms
                .iter()
                .map(|term| term.input + 1 - first)
                .max()
                .unwrap_or(0);
            let first_weight = weights.len();
            weights.resize(first_weight + len, 0.0);
            for term in &terms {
                weights[first_weight + term.input - first] += term.weight as f32;
            }
            spans.push(Span {
                first_input: first as u32,
                first_weight: first_weight as u32,
                len: len as u32,
            });
        }
        Self { spans, weights }
    }

    /// The table that does this one and then `next`.
    pub fn then(&self, next: &Self) -> Self {
        let only_picks = next.spans.iter().all(|span| span.len == 1) && next.weights == [1.0];
        if only_picks {
            let spans = next
                .spans
                .iter()
                .map(|span| self.spans[span.first_input as usize])
                .collect();
            return Self {
                spans,
                weights: self.weights.clone(),
            };
        }
        Self::from_terms(next.len(), |output, terms| {
            for (middle, outer) in next.terms(output) {
                for (input, inner) in self.terms(middle) {
                    terms.push(Term {
                        input,
                        weight: f64::from(outer * inner),
                    });
                }
            }
        })
    }

    /// How many outputs there are.
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    #[inline(always)]
    pub fn band(&self, output: usize) -> Band<'_> {
        let span = self.spans[output];
        let weights = &self.weights[span.first_weight as usize..][..span.len as usize];
        Band {
            first: span.first_input as usize,
            weights,
        }
    }

    /// The (input, weight) pairs of an output.
    pub fn terms(&self, output: usize) -> impl Iterator<Item = (usize, f32)> {
        let band = self.band(output);
        (band.first..).zip(band.weights.iter().copied())
    }

    /// The share of an output that comes from the inputs, not from the fill value.
    pub fn coverage(&self, output: usize) -> f32 {
        self.band(output).weights.iter().sum()
    }

    /// The inputs that any output reads.
    pub fn reach(&self) -> Range<usize> {
        self.reach_of(0..self.len())
    }

    /// The inputs that any of these outputs reads.
    pub fn reach_of(&self, outputs: Range<usize>) -> Range<usize> {
        let spans = &self.spans[outputs];
        let used = || spans.iter().filter(|span| span.len > 0);
        let start = used().map(|span| span.first_input).min().unwrap_or(0);
        let end = used()
            .map(|span| span.first_input + span.len)
            .max()
            .unwrap_or(0);
        start as usize..end as usize
    }

    /// The most inputs that one output reads.
    pub fn widest_band(&self) -> usize {
        self.spans
            .iter()
            .map(|span| span.len as usize)
            .max()
            .unwrap_or(0)
    }

    /// Whether the outputs are a run of the inputs, from its end to its start.
    pub fn is_mirrored_crop(&self) -> bool {
        self.copies_a_run((0..self.len()).rev())
    }

    /// Whether the outputs are a plain run of the inputs.
    pub fn is_crop(&self) -> bool {
        self.copies_a_run(0..self.len())
    }

    /// Whether each of these outputs copies the input after the one before it.
    fn copies_a_run(&self, outputs: impl Iterator<Item = usize>) -> bool {
        let mut bands = outputs.map(|output| self.band(output)).peekable();
        let start = bands.peek().map_or(0, |band| band.first);
        bands.zip(start..).all(|(band, first)| {
            band == Band {
                first,
                weights: &[1.0],
            }
        })
    }
}
