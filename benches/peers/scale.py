"""Times clipwick on large generated inputs, with its peak memory. Needs GNU time, and 2 GB of disk.

    benches/peers/python benches/peers/scale.py
"""

import pickle
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BENCH = [ROOT / "target/release/clipwick", "bench", "-c"]


def measure(*command: Any) -> tuple[float, float]:
    """The seconds and the peak megabytes of the fastest of three runs of the whole process."""
    runs = []
    for _ in range(3):
        start = time.perf_counter()
        done = subprocess.run(["time", "-f", "%M", *map(str, command)], check=True, capture_output=True, text=True)
        runs.append((time.perf_counter() - start, int(done.stderr.split()[-1]) / 1000))
    return min(runs)


def report(name: str, *command: Any) -> None:
    print("{}: {:.3f} s, {:.0f} MB".format(name, *measure(*command)), flush=True)


def long_video(folder: Path) -> None:
    ffmpeg = ["ffmpeg", "-v", "error"]
    subprocess.run([*ffmpeg, "-f", "lavfi", "-i", "testsrc2=s=340x256:r=30:d=10", folder / "10s.mp4"], check=True)
    subprocess.run([*ffmpeg, "-stream_loop", "359", "-i", folder / "10s.mp4", "-c", "copy", folder / "1h.mp4"], check=True)
    for name in ["10s.mp4", "1h.mp4"]:
        (folder / "list.txt").write_text(f"{name} 0\n")
        report(f"40 clips from {name}", *BENCH, "clip", "--list", folder / "list.txt", "--samples", 40)


def large_pickle(folder: Path) -> None:
    path, joints = folder / "ntu.pkl", np.random.default_rng(0).random((2, 130, 25, 3)).astype(np.float16)
    clips = [joints[: 1 + (index % 5 == 0), : 40 + index % 90].copy() for index in range(57_000)]
    annotations = [{"frame_dir": str(index), "label": index % 60, "total_frames": clip.shape[1], "keypoint": clip} for index, clip in enumerate(clips)]
    path.write_bytes(pickle.dumps({"split": {"all": [clip["frame_dir"] for clip in annotations]}, "annotations": annotations}))
    del clips, annotations
    for workers in [1, 4]:
        report(f"a pickle of {path.stat().st_size / 1e6:.0f} MB, {workers} workers", *BENCH, "stgcn", "--list", path, "--samples", 8, "--workers", workers)
    start = time.perf_counter()
    with path.open("rb") as file:
        loaded = pickle.load(file)
    print(f"pickle.load of {len(loaded['annotations'])} samples: {time.perf_counter() - start:.3f} s")


def read_ntu(path: Path) -> np.ndarray:
    with path.open() as lines:
        poses = []
        for _ in range(int(next(lines))):
            for _ in range(int(next(lines))):
                next(lines)
                poses.append([[float(value) for value in next(lines).split()] for _ in range(int(next(lines)))])
    return np.array(poses)[..., :3]


def raw_ntu(folder: Path) -> None:
    def joint() -> str:
        return " ".join(f"{value:.7g}" for value in np.random.random(11) * [0.3, 1.7, 4, 500, 400, 1900, 1000, 1, 1, 1, 1]) + " 2\r\n"

    frames = ("1\r\n72057594037931101 0 1 1 1 1 0 0.02 0.05 2\r\n25\r\n" + "".join(joint() for _ in range(25)) for _ in range(100))
    (folder / "a.skeleton").write_text("100\r\n" + "".join(frames))
    (folder / "list.txt").write_text("a.skeleton 0\n")
    (folder / "read.yaml").write_text("pipeline: [{type: PoseDecode}]")
    report("10,000 NTU files", *BENCH, folder / "read.yaml", "--list", folder / "list.txt", "--samples", 10_000)
    start = time.perf_counter()
    for _ in range(500):
        read_ntu(folder / "a.skeleton")
    print(f"500 NTU files in Python: {time.perf_counter() - start:.3f} s")


if __name__ == "__main__":
    for case in [long_video, large_pickle, raw_ntu]:
        with tempfile.TemporaryDirectory() as scratch:
            case(Path(scratch))
