use super::Coded;

/// The order of display in MPEG-1, 2 and 4. Nothing refers to a B-picture, and B-pictures are shown in
/// order, just before the reference picture that was coded before them.
#[derive(Default)]
pub(super) struct BPictureOrder {
    pictures: i64,
    /// The I- and P-pictures so far.
    pub references: i64,
}

impl BPictureOrder {
    pub fn next(&mut self, is_bidirectional: bool) -> Coded {
        self.pictures += 1;
        self.references += i64::from(!is_bidirectional);
        let within = if is_bidirectional {
            self.pictures
        } else {
            u32::MAX.into()
        };
        Coded {
            is_bidirectional,
            is_disposable: is_bidirectional,
            order: Some((self.references << 32) + within),
            ..Coded::default()
        }
    }
}
