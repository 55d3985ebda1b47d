//! Pickles, NTU text, arrays and JSON. The first bytes choose the parser.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(file) = clipwick::PoseFile::open(bytes.to_vec()) {
        file.splits();
        for clip in 0..file.clip_count().min(8) {
            _ = (file.read(clip), file.label(clip));
        }
    }
});
