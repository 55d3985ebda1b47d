/// Keeps time running forwards where recordings were put end to end and each counts from its own start.
#[derive(Default)]
pub(super) struct Timeline {
    shift: i64,
    latest: Option<i64>,
    /// The latest step from one frame to the next.
    step: i64,
}

impl Timeline {
    /// Takes the ascending timestamps of the next GOP, and moves them to after those of the GOP before.
    pub fn append(&mut self, times: &mut [i64]) {
        for time in times {
            *time = time.saturating_add(self.shift);
            match self.latest {
                Some(latest) if *time < latest => {
                    let moved = latest.saturating_add(self.step);
                    self.shift = self.shift.saturating_add(moved.saturating_sub(*time));
                    *time = moved;
                }
                Some(latest) => self.step = time.saturating_sub(latest),
                None => {}
            }
            self.latest = Some(*time);
        }
    }
}
