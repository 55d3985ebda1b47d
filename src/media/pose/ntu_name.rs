/// What a name such as `S001C002P003R001A050` says.
pub(crate) struct NtuName {
    setup: u32,
    camera: u32,
    subject: u32,
    pub class: u32,
}

impl NtuName {
    pub const SPLITS: [&str; 6] = [
        "xsub_train",
        "xsub_val",
        "xview_train",
        "xview_val",
        "xset_train",
        "xset_val",
    ];

    pub fn parse(name: &str) -> Option<Self> {
        let field = |at: usize, letter: &str| {
            name.get(4 * at..4 * at + 1)
                .filter(|own| own.eq_ignore_ascii_case(letter))?;
            name.get(4 * at + 1..4 * at + 4)?.parse::<u32>().ok()
        };
        Some(Self {
            setup: field(0, "S")?,
            camera: field(1, "C")?,
            subject: field(2, "P")?,
            class: field(4, "A")?.checked_sub(1)?,
        })
    }

    pub fn is_in(&self, split: &str) -> bool {
        const TRAINING_SUBJECTS: [u32; 53] = [
            1, 2, 4, 5, 8, 9, 13, 14, 15, 16, 17, 18, 19, 25, 27, 28, 31, 34, 35, 38, 45, 46, 47,
            49, 50, 52, 53, 54, 55, 56, 57, 58, 59, 70, 74, 78, 80, 81, 82, 83, 84, 85, 86, 89, 91,
            92, 93, 94, 95, 97, 98, 100, 103,
        ];
        let trains = match split.split('_').next() {
            Some("xsub") => TRAINING_SUBJECTS.contains(&self.subject),
            Some("xview") => self.camera != 1,
            _ => self.setup.is_multiple_of(2),
        };
        trains == split.ends_with("_train")
    }
}
