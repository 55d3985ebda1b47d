//! The evaluator of Python configs, and the dialects behind it.
#![no_main]

use clipwick::Config;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    clipwick_fuzz::with_file("config.py", bytes, |path| {
        if let Ok(config) = Config::load(path) {
            Config::parse(&config.to_yaml()).expect("a converted config loads");
        }
    });
});
