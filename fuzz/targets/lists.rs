//! Lists, tables and label maps. The first byte chooses the format.
#![no_main]

use clipwick::ListFormat::*;
use clipwick::{Dataset, LabelMap, ListOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, text)) = bytes.split_first() else {
        return;
    };
    let formats = [
        Labels,
        Frames,
        FramesOffset,
        FramesRange,
        Boxes,
        Ucf101,
        Ava,
        SomethingSomething,
    ];
    let options = ListOptions {
        format: formats.get(usize::from(choice % 16)).copied(),
        ..Default::default()
    };
    clipwick_fuzz::with_file("list.txt", text, |path| {
        _ = LabelMap::load(path);
        if let Ok(dataset) = Dataset::from_list_with(path, &options) {
            // Every mistake must have shown when the list was opened.
            (0..dataset.len()).for_each(|index| _ = dataset.record(index).unwrap());
        }
    });
});
