/// The frames that a sampler drew: for each proposal its clips, and for each clip its frames.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Picks {
    pub indices: Vec<usize>,
    pub proposals: usize,
    pub clip_len: usize,
}

impl Picks {
    pub fn clips(indices: Vec<usize>, clip_len: usize) -> Self {
        Self {
            indices,
            proposals: 1,
            clip_len,
        }
    }

    /// All of `count` frames, as one clip.
    pub fn all(count: usize) -> Self {
        Self::clips((0..count).collect(), count)
    }

    /// Clips in each proposal.
    pub fn clip_count(&self) -> usize {
        self.indices.len() / (self.proposals * self.clip_len).max(1)
    }
}
