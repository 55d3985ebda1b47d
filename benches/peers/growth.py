"""Runs the command on each kind of input at a usual size and at ten times that, to find what grows faster than the job.

    benches/peers/python benches/peers/growth.py [PART OF A CASE'S NAME]
"""

import json
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scale import ROOT, measure

Arguments = list[Any]
CLIP, PHOTO = ROOT / "assets/wave.mp4", ROOT / "assets/wave.jpg"
JOINTS = [0.25] * 51


def write(path: Path, lines: Iterable[str]) -> Path:
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def ffmpeg(*arguments: Any) -> None:
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)


def bench(folder: Path, steps: str, listed: Path, samples: int, *more: Any) -> Arguments:
    config = write(folder / "steps.yaml", [f"pipeline: [{steps}]"])
    return ["bench", "-c", config, "--list", listed, "--samples", samples, *more]


def annotations(folder: Path, name: str, lines: Iterable[str], first_video: str, *more: Any) -> Arguments:
    """Opens the whole file. Only the first few videos are read, and all of those are `first_video`."""
    (folder / first_video).symlink_to(CLIP)
    return bench(folder, "{type: SampleFrames, clip_len: 1}", write(folder / name, lines), 1, *more)


def plain_list(folder: Path, count: int) -> Arguments:
    return annotations(folder, "list.txt", (f"{at}.mp4 {at % 400}" for at in range(count)), "0.mp4")


def kinetics_table(folder: Path, count: int) -> Arguments:
    rows = (f"class {at % 400},{at},0,10" for at in range(count))
    return annotations(folder, "train.csv", ["label,youtube_id,time_start,time_end", *rows], "0.mp4")


def ava_table(folder: Path, count: int) -> Arguments:
    rows = (f"v{at // 3600},{902 + at // 4 % 900},0.{at % 2},0.2,0.5,0.9,{1 + at % 80},0" for at in range(count))
    return annotations(folder, "ava.csv", rows, "v0.mp4", "--list-format", "ava")


def something_something(folder: Path, count: int) -> Arguments:
    return annotations(folder, "train.json", [json.dumps([{"id": str(at)} for at in range(count)])], "0.mp4")


def video(name: str, codec: str, folder: Path, seconds: int) -> Arguments:
    part = folder / "part.mp4"
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=340x256:r=30:d=10", "-pix_fmt", "yuv420p", *codec.split(), part)
    ffmpeg("-stream_loop", seconds // 10 - 1, "-i", part, "-c", "copy", folder / name)
    return bench(folder, "{type: SampleFrames, clip_len: 16, frame_interval: 4}", write(folder / "list.txt", [name]), 4)


def clip_length(folder: Path, frames: int) -> Arguments:
    steps = f"{{type: SampleFrames, clip_len: {frames}}}, {{type: VideoToTensor}}, {{type: RandomResizedCrop, size: 112}}"
    return bench(folder, steps, write(folder / "list.txt", [str(CLIP)]), 4)


def photo(folder: Path, megapixels: int) -> Arguments:
    side = round(1000 * megapixels**0.5 / 2) * 2
    ffmpeg("-f", "lavfi", "-i", f"testsrc2=s={side}x{side}", "-frames:v", 1, folder / "a.jpg")
    return bench(folder, "{type: Resize, size: 224}", write(folder / "list.txt", ["a.jpg"]), 8)


def frame_folder(folder: Path, frames: int) -> Arguments:
    (folder / "film").mkdir()
    for at in range(frames):
        (folder / f"film/img_{at:06}.jpg").symlink_to(PHOTO)
    return bench(folder, "{type: SampleFrames, clip_len: 8}", write(folder / "list.txt", ["film"]), 8)


def ntu_file(folder: Path, frames: int) -> Arguments:
    body = ["1", "7 0", "25", *(f"0.1 {joint / 10} 3 0 0 0 0 0 0 0 0 2" for joint in range(25))]
    return bench(folder, "{type: PreNormalize3D}", write(folder / "a.skeleton", [str(frames), *body * frames]), 1)


def pose_pickle(folder: Path, count: int) -> Arguments:
    clips = [{"frame_dir": str(at), "label": 0, "keypoint": np.ones((1, 20, 25, 3), np.float16)} for at in range(count)]
    split = {"all": [clip["frame_dir"] for clip in clips]}
    (folder / "a.pkl").write_bytes(pickle.dumps({"split": split, "annotations": clips}))
    return bench(folder, "{type: PoseDecode}", folder / "a.pkl", count, "--part", "all")


def coco_json(folder: Path, count: int) -> Arguments:
    images = [{"id": at, "vid_id": at // 100} for at in range(count)]
    people = [{"image_id": at, "track_id": 0, "keypoints": JOINTS} for at in range(count)]
    return ["probe", write(folder / "a.json", [json.dumps({"images": images, "annotations": people})])]


def openpose_folder(folder: Path, frames: int) -> Arguments:
    for at in range(frames):
        write(folder / f"poses/v_{at:012}_keypoints.json", [json.dumps({"people": [{"pose_keypoints_2d": JOINTS}]})])
    return ["probe", folder / "poses"]


def python_config(folder: Path, count: int) -> Arguments:
    names = (f"v{at} = dict(a={at}, b=[1, 2])" for at in range(count))
    return ["explain", "-c", write(folder / "a.py", [*names, "train_pipeline = [dict(type='SampleFrames', clip_len=8)]"])]


def photos(command: str, folder: Path, count: int) -> Arguments:
    listed = write(folder / "in/list.txt", (f"{at}.jpg 0" for at in range(count)))
    for at in range(count):
        (folder / f"in/{at}.jpg").write_bytes(PHOTO.read_bytes())
    return [command, "--list", listed, "--workers", 1, "-o", folder / "out"]


CASES: list[tuple[str, Callable[[Path, int], Arguments], int]] = [
    ("lines of a list", plain_list, 240_000),
    ("rows of Kinetics' CSV", kinetics_table, 240_000),
    ("rows of AVA's CSV", ava_table, 860_000),
    ("entries of Something-Something's JSON", something_something, 170_000),
    ("seconds of H.264 in MP4", partial(video, "a.mp4", ""), 360),
    ("seconds of H.264 in Matroska", partial(video, "a.mkv", ""), 360),
    ("seconds of H.264 in MPEG-TS", partial(video, "a.ts", ""), 360),
    ("seconds of MPEG-4 in AVI", partial(video, "a.avi", "-c:v mpeg4"), 360),
    ("seconds of MPEG-2", partial(video, "a.mov", "-c:v mpeg2video"), 30),
    ("frames in a clip", clip_length, 64),
    ("megapixels of JPEG", photo, 12),
    ("frames in a folder", frame_folder, 27_000),
    ("frames of NTU text", ntu_file, 3_000),
    ("poses in a pickle", pose_pickle, 57_000),
    ("people in COCO JSON", coco_json, 50_000),
    ("OpenPose files", openpose_folder, 3_000),
    ("lines of a Python config", python_config, 2_000),
    ("photos to check", partial(photos, "check"), 2_000),
    ("packed photos to confirm", partial(photos, "pack"), 2_000),
]


def main() -> None:
    print("| Input | Seconds | At ten times | MB | At ten times |\n|---|--:|--:|--:|--:|")
    for name, make, size in CASES:
        if "".join(sys.argv[1:]) in name:
            results = []
            for factor in [1, 10]:
                with tempfile.TemporaryDirectory() as scratch:
                    results.append(measure(ROOT / "target/release/clipwick", *make(Path(scratch), size * factor)))
            (usual, usual_memory), (large, large_memory) = results
            print(f"| {size:,} {name} | {usual:.2f} | {large:.2f} | {usual_memory:.0f} | {large_memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()
