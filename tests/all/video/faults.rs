//! The machine's faults are never taken for damage, and never shorten a video.
//!
//! Each case runs the command under a limit, so that the other tests' process is left alone.

use std::process::{Command, Output};

use super::H264;
use crate::support::*;

/// Runs `clipwick` in the folder, after a line of shell.
fn run_after(folder: &Folder, setup: &str, arguments: &str) -> Output {
    let line = format!("{setup}; exec \"$0\" {arguments}");
    let mut shell = Command::new("sh");
    shell
        .current_dir(folder.path(""))
        .args(["-c", &line, env!("CARGO_BIN_EXE_clipwick")])
        .output()
        .unwrap()
}

/// Makes every read of a file named `clip.*` fail, from the `FAIL_FROM`-th on.
const FAILING_READS: &str = r#"
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int fails(int file) {
    static int reads;
    char link[32], path[4096] = {0};
    sprintf(link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) < 0 || !strstr(path, "/clip.")) return 0;
    if (reads++ < atoi(getenv("FAIL_FROM"))) return 0;
    errno = EIO;
    return 1;
}

ssize_t read(int file, void *buffer, size_t len) {
    return fails(file) ? -1 : syscall(SYS_read, file, buffer, len);
}

ssize_t pread64(int file, void *buffer, size_t len, off64_t at) {
    return fails(file) ? -1 : syscall(SYS_pread64, file, buffer, len, at);
}
"#;

#[test]
fn a_failed_read_is_reported_as_one_wherever_it_strikes() {
    let folder = Folder::new();
    folder.write("failing.c", FAILING_READS);
    let mut compiler = Command::new("cc");
    compiler.current_dir(folder.path("")).args([
        "-shared",
        "-fPIC",
        "-o",
        "failing.so",
        "failing.c",
    ]);
    assert!(compiler.status().unwrap().success());
    for (name, codec) in [
        ("clip.mp4", H264),
        ("clip.mkv", H264),
        ("clip.ts", "-c:v mpeg2video"),
    ] {
        folder.clip(
            name,
            &format!("-vf noise=alls=30:allf=t {codec} -b:v 400k -g 16"),
        );
        let arguments = format!("frames {name} --indices 20,47 -o frames.npy");
        let with_good_reads = |count: usize| {
            run_after(
                &folder,
                &format!("export LD_PRELOAD=./failing.so FAIL_FROM={count}"),
                &arguments,
            )
        };
        let failures = Vec::from_iter(
            (0..200)
                .map(with_good_reads)
                .take_while(|run| !run.status.success()),
        );
        assert!((4..200).contains(&failures.len()), "{name}");
        for run in failures {
            let message = String::from_utf8_lossy(&run.stderr);
            assert!(
                message.contains(name) && message.contains("Input/output error"),
                "{message}"
            );
        }
    }
}

#[test]
fn a_failed_allocation_is_no_damage() {
    let folder = Folder::new();
    for (name, codec) in [
        ("clip.mp4", "-c:v libx264 -preset ultrafast"),
        ("clip.mpg", "-c:v mpeg2video"),
    ] {
        folder.ffmpeg(&format!(
            "-f lavfi -i color=s=4000x4000:d=0.12 -pix_fmt yuv420p {codec} {name}"
        ));
        let within = |megabytes: usize| {
            run_after(
                &folder,
                &format!("ulimit -v {}", megabytes << 10),
                &format!("probe {name} --json"),
            )
        };
        // The least that is enough, to within 16 MB.
        let limits = Vec::from_iter((0..256).map(|step| 16 * step));
        let enough = limits[limits.partition_point(|&limit| !within(limit).status.success())];
        assert!(
            String::from_utf8_lossy(&within(enough).stdout)
                .replace(' ', "")
                .contains("\"frames\":3")
        );
        let message = String::from_utf8(within(enough - 16).stderr).unwrap();
        assert!(
            message.contains(name) && message.contains("out of memory"),
            "{message}"
        );
    }
}
