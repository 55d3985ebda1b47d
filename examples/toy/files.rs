//! Saving performances as H.264 videos, pictures and NTU RGB+D skeleton files.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use super::figure::Joints;
use super::scene::Scene;

/// Encodes with the `ffmpeg` tool, in the format that the path's extension names.
pub fn write_pictures(
    path: &Path,
    scene: &Scene,
    mut poses: impl Iterator<Item = Joints>,
) -> io::Result<()> {
    let input = format!(
        "-v error -y -f rawvideo -pix_fmt rgb24 -r 24 -s {}x{} -i -",
        scene.width, scene.height
    );
    let is_video = path.extension().is_some_and(|extension| extension == "mp4");
    let output = if is_video {
        "-c:v libx264 -pix_fmt yuv420p -g 24 -crf 20"
    } else {
        "-update 1 -q:v 3"
    };
    let arguments = input.split(' ').chain(output.split(' '));
    let mut ffmpeg = Command::new("ffmpeg")
        .args(arguments)
        .arg(path)
        .stdin(Stdio::piped())
        .spawn()
        .map_err(|error| {
            io::Error::other(format!(
                "cannot run ffmpeg ({error}); scripts/setup installs it"
            ))
        })?;
    if let Some(mut pipe) = ffmpeg.stdin.take() {
        poses.try_for_each(|joints| pipe.write_all(&scene.draw(&joints)))?;
    }
    if ffmpeg.wait()?.success() {
        Ok(())
    } else {
        Err(io::Error::other(format!(
            "ffmpeg failed on {}",
            path.display()
        )))
    }
}

pub fn write_skeleton(path: &Path, poses: &[Joints]) -> io::Result<()> {
    let mut text = format!("{}\n", poses.len());
    for joints in poses {
        text.push_str("1\n72057594037931101 0 0 0 0 0 0 0 0 2\n25\n");
        joints
            .iter()
            .try_for_each(|[x, y, z]| writeln!(text, "{x:.4} {y:.4} {z:.4} 0 0 0 0 0 0 0 0 2"))
            .map_err(io::Error::other)?;
    }
    std::fs::write(path, text)
}
