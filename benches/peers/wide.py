"""Times each feature beside its best peer, on generated inputs, on one thread.

    benches/peers/python benches/peers/wide.py [WORD…]

Only cases whose names hold one of the words run. Steps on tensors are timed through `Clip` and through
`Pipeline`. Files are timed through `clipwick bench`, which is the loader, less the process's start.
The table's last column is the best peer's time over clipwick's slower way.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import contenders as peers
import numpy as np
import torch
import yaml
from PIL import Image, ImageEnhance, ImageOps
from torchvision.transforms import v2

ROOT = Path(__file__).resolve().parents[2]
CLIPWICK = ROOT / "target/release/clipwick"
tv = v2.functional
# A name, and what measures it: (clipwick's milliseconds, the peer's milliseconds).
Case = tuple[str, Callable[[], tuple[float, float]]]


def step(name: str, **keys: Any) -> peers.Step:
    return {"type": name, **keys}


def milliseconds(call: Callable[[], Any], seconds: float = 0.2) -> float:
    """The mean of a round, in the best of three."""
    rounds = []
    for _ in range(3):
        start, calls = time.perf_counter(), 0
        while time.perf_counter() - start < seconds:
            call()
            calls += 1
        rounds.append((time.perf_counter() - start) * 1e3 / calls)
    return min(rounds)


def output_of(*command: Any) -> str:
    return subprocess.run([str(word) for word in command], cwd=ROOT, check=True, capture_output=True, text=True).stdout


@cache
def tensor_bench() -> str:
    built = output_of("cargo", "build", "--release", "--bench", "tensor", "--message-format", "json")
    return next(line["executable"] for line in map(json.loads, built.splitlines()) if line.get("target", {}).get("name") == "tensor")


def on_tensor(steps: list[peers.Step], shape: tuple[int, int, int], peer: Callable[[np.ndarray], Any]) -> tuple[float, float]:
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as config:
        yaml.safe_dump({"input": "video", "pipeline": steps}, config)
        ours = json.loads(output_of(tensor_bench(), config.name, *shape))
    frames = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    return max(ours.values()), milliseconds(lambda: peer(frames))


def planar(call: Callable[[torch.Tensor], Any]) -> Callable[[np.ndarray], Any]:
    return lambda frames: call(torch.from_numpy(frames).permute(0, 3, 1, 2))


def float_chain(frames: torch.Tensor) -> torch.Tensor:
    """The main job in scepter's order: to floats first, and two resizes."""
    side = int(min(frames.shape[2:]) * np.random.uniform(0.6, 1.0))
    clip = tv.resize(tv.center_crop(frames.float() / 255, side), [256, 256])
    return tv.normalize(tv.resize(clip, 224), peers.MEAN, peers.STD).transpose(0, 1).contiguous()


def tensor_cases(mission: list[peers.Step]) -> Iterator[Case]:
    usual, clip = (16, 256, 340), (16, 224, 224)
    main_job = partial(peers.mission_clip, resize=peers.by_torchvision)
    for shape in [(1, 64, 64), usual, (256, 128, 171), (8, 1080, 1920), (2, 2160, 3840)]:
        yield f"tensor: main job, {shape}", partial(on_tensor, mission, shape, main_job)
    cases = {
        "main job against the float chain": (mission, usual, planar(float_chain)),
        "main job to f16": ([*mission, step("Cast", dtype="f16")], usual, lambda frames: main_job(frames).half()),
        "bicubic": ([step("Resize", size=224, interpolation="bicubic")], usual, planar(v2.Resize(224, 3))),
        "bilinear without antialiasing (OpenCV)": (
            [step("Resize", size=[224, 224], convention="cv2")], usual, partial(peers.by_opencv, height=224, width=224)),
        "padded crop": (
            [step("RandomCrop", size=224, padding=16, padding_mode="reflect")], clip,
            planar(lambda x: v2.RandomCrop(224, 16, padding_mode="reflect")(x).contiguous())),
        "flip": ([step("Flip", p=1)], clip, planar(tv.horizontal_flip)),
        "RandAugment": ([step("RandAugment", prob=1)], clip, planar(v2.RandAugment(2, 27, interpolation=2))),
        "ColorJitter": ([step("ColorJitter")], clip, planar(v2.ColorJitter(0.5, 0.5, 0.5, 0.1))),
        "RandomErasing": ([step("RandomErasing", erase_prob=1)], clip, planar(v2.RandomErasing(1.0, value=128))),
    }
    for name, case in cases.items():
        yield f"tensor: {name}", partial(on_tensor, *case)


def pba_cases() -> Iterator[Case]:
    def affine(*matrix: float) -> Callable[[Image.Image], Image.Image]:
        return lambda image: image.transform(image.size, Image.AFFINE, matrix, fillcolor=(124, 116, 104))

    def enhance(name: str, image: Image.Image) -> Image.Image:
        return getattr(ImageEnhance, name)(image).enhance(1.36)

    operations = {
        "ShearX": affine(1, 0.21, 0, 0, 1, 0),
        "ShearY": affine(1, 0, 0, 0.21, 1, 0),
        "TranslateX": affine(1, 0, 7, 0, 1, 0),
        "TranslateY": affine(1, 0, 0, 0, 1, 7),
        "Rotate": lambda image: image.rotate(21, Image.BILINEAR),
        **{name: partial(enhance, name) for name in ["Color", "Contrast", "Brightness", "Sharpness"]},
        "Posterize": partial(ImageOps.posterize, bits=3),
        "Solarize": partial(ImageOps.solarize, threshold=77),
        "Cutout": lambda image: image.paste((124, 116, 104), (9, 9, 48, 48)) or image,
        "AutoContrast": ImageOps.autocontrast,
        "Equalize": ImageOps.equalize,
        "Invert": ImageOps.invert,
        "FlipLR": ImageOps.mirror,
        "FlipUD": ImageOps.flip,
    }

    def in_pillow(operation: Callable[[Image.Image], Image.Image], frames: np.ndarray) -> np.ndarray:
        # PBA leaves a fifth of the samples as they are.
        return np.asarray(operation(Image.fromarray(frames[0]))) if np.random.random() < 0.8 else frames

    for name, operation in operations.items():
        steps = [step("Pba", policy={"operators": [name], "hp_policy": [1, 0.7]})]
        yield f"pba: {name}", partial(on_tensor, steps, (1, 224, 224), partial(in_pillow, operation))


def on_file(folder: Path, workload: str, name: str, size: str, encoding: str, samples: int) -> tuple[float, float]:
    config, listing, trace = ROOT / f"benches/workloads/{workload}.yaml", folder / "list.txt", folder / "trace"
    source = f"testsrc2=s={size}:r=30,noise=alls=8:allf=t"
    output_of("ffmpeg", "-y", "-f", "lavfi", "-i", source, *encoding.split(), folder / name)
    if "turned" in name:
        (folder / name).rename(folder / "flat.mp4")
        output_of("ffmpeg", "-i", folder / "flat.mp4", "-c", "copy", "-metadata:s:v", "rotate=90", folder / name)
    listing.write_text(f"{name} 0\n")
    command = [CLIPWICK, "bench", "-c", config, "--list", listing, "--samples", samples]
    output_of(*command, "--trace", trace)
    ours = milliseconds(lambda: output_of(*command), 1e-3) - milliseconds(lambda: output_of(CLIPWICK, "--version"))

    path = str(folder / name)
    items: list[Any] = [path] * samples
    rivals = peers.image_peers()
    if workload == "mission":
        items = [(path, json.loads(line)["frames"]) for line in trace.read_text().splitlines()]
        rivals = peers.video_peers(yaml.safe_load(config.read_text())["pipeline"])
    times = []
    for rival, sample in rivals.items():
        try:
            times.append(milliseconds(lambda: [sample(item) is None for item in items], 1e-3))
        except Exception:
            print(f"{rival} cannot read {name}", file=sys.stderr)
    return ours / samples, min(times) / samples


def file_cases(folder: Path) -> Iterator[Case]:
    h264 = "-c:v libx264 -preset veryfast -g 48"
    for name, size, encoding, samples in [
        ("h264-64.mp4", "64x64", h264, 32),
        ("h264-360.mkv", "640x360", h264, 8),
        ("h264-4k.mp4", "3840x2160", "-c:v libx264 -preset superfast -crf 33 -frames:v 64", 1),
        ("h264-10bit.mp4", "640x360", f"{h264} -pix_fmt yuv420p10le", 6),
        ("h264-turned.mp4", "640x360", h264, 8),
        ("hevc.mp4", "640x360", "-c:v libx265 -preset ultrafast -g 48", 8),
        ("vp9.webm", "640x360", "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 48", 8),
        ("av1.mp4", "640x360", "-c:v libsvtav1 -preset 12 -g 48", 8),
        ("mpeg4.avi", "640x360", "-c:v mpeg4 -q:v 6", 8),
    ]:
        yield f"video: {name}", partial(on_file, folder, "mission", name, size, f"-frames:v 120 {encoding}", samples)
    for name, size, samples in [("64.jpg", "64x64", 200), ("4k.jpg", "3840x2160", 6), ("720.png", "1280x720", 12), ("720.webp", "1280x720", 12)]:
        yield f"image: {name}", partial(on_file, folder, "imagenet", name, size, "-frames:v 1 -q:v 5", samples)


def main() -> None:
    output_of("cargo", "build", "--release")
    mission = yaml.safe_load((ROOT / "benches/workloads/mission.yaml").read_text())["pipeline"][1:]
    print("| Case | clipwick, ms | Peer, ms | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, measure in [*tensor_cases(mission), *pba_cases(), *file_cases(Path(folder))]:
            if any(word in name for word in sys.argv[1:] or [""]):
                ours, theirs = measure()
                print(f"| {name} | {ours:.3g} | {theirs:.3g} | {theirs / ours:.2f} |", flush=True)


if __name__ == "__main__":
    main()
