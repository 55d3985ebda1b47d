//! H.264 may code a frame as two fields, each a picture of its own, in one packet or in two (3.30).

/// What a picture's first slice says of it, if it is a field.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub frame_num: u32,
    pub is_bottom: bool,
    pub is_reference: bool,
    pub is_idr: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Frame,
    FirstField,
    SecondField,
    /// It follows a field that is left alone. What a decoder makes of that is its own affair.
    AfterLoneField,
}

/// Follows a stream's pictures in decoding order.
#[derive(Default)]
pub(super) struct FieldPairs {
    first: Option<Field>,
}

impl FieldPairs {
    /// Takes the next picture, which is a frame if it is no field.
    pub fn add(&mut self, field: Option<Field>) -> Part {
        match (self.first.take(), field) {
            (None, None) => Part::Frame,
            (Some(first), Some(second)) if second.completes(first) => Part::SecondField,
            (first, field) => {
                self.first = field;
                if first.is_some() {
                    Part::AfterLoneField
                } else {
                    Part::FirstField
                }
            }
        }
    }

    pub fn is_within_frame(&self) -> bool {
        self.first.is_some()
    }
}

impl Field {
    fn completes(self, first: Self) -> bool {
        self.frame_num == first.frame_num
            && self.is_bottom != first.is_bottom
            && self.is_reference == first.is_reference
            && !self.is_idr
    }
}
