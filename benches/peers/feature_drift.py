"""Prints how far X-CLIP's embedding of a clip moves when videos are packed, and when FFmpeg re-encodes them as usual.

    benches/peers/python benches/peers/feature_drift.py LIST PACKED_LIST…

It downloads microsoft/xclip-base-patch32. Each video gives two clips of eight frames, spread over its length. The
drift is the mean, over all clips, of the distance between the embeddings over the length of the original's.
"""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import torch
from transformers import XCLIPModel

CLIPWICK = Path(__file__).resolve().parents[2] / "target/release/clipwick"
CLIPS = 2
FRAMES = 8
STEPS = f"""
val:
  - {{type: SampleFrames, clip_len: 1, num_clips: {CLIPS * FRAMES}}}
  - {{type: Resize, size: 224}}
  - {{type: CenterCrop, size: 224}}
  - {{type: VideoToTensor}}
  - {{type: Normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}}
  - {{type: FormatShape, input_format: NCHW}}
"""
SHRINK = "scale='if(gt(iw,ih),-2,min(iw,256))':'if(gt(iw,ih),min(ih,256),-2)'"


@cache
def model() -> XCLIPModel:
    torch.set_num_threads(os.cpu_count() or 1)
    return XCLIPModel.from_pretrained("microsoft/xclip-base-patch32").eval().requires_grad_(False)


def files_of(listing: Path) -> list[Path]:
    return [listing.parent / line.rsplit(" ", 1)[0] for line in listing.read_text().splitlines()]


def embed(video: Path) -> torch.Tensor:
    """An embedding for each clip."""
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "steps.yaml")
        config.write_text(STEPS)
        output = Path(folder, "frames.npy")
        subprocess.run([CLIPWICK, "run", "-c", config, video, "-o", output], check=True, capture_output=True)
        frames = torch.from_numpy(np.load(output))
    clips = frames.unflatten(0, (FRAMES, CLIPS)).transpose(0, 1)
    return model().get_video_features(pixel_values=clips).pooler_output


def embed_reencoded(video: Path) -> torch.Tensor:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.mp4")
        # A repeated or dropped frame would count as drift.
        subprocess.run(["ffmpeg", "-v", "error", "-i", video, "-an", "-vf", SHRINK, "-fps_mode", "passthrough", copy], check=True)
        return embed(copy)


def drift(originals: torch.Tensor, copies: torch.Tensor) -> float:
    return ((copies - originals).norm(dim=1) / originals.norm(dim=1)).mean().item()


def main() -> None:
    videos = files_of(Path(sys.argv[1]))
    originals = torch.cat([embed(video) for video in videos])
    usual = drift(originals, torch.cat([embed_reencoded(video) for video in videos]))
    print(f"| Copy | Drift | Over ffmpeg's |\n|---|--:|--:|\n| ffmpeg | {usual:.3f} | 1.00 |")
    for listing in sys.argv[2:]:
        packed = drift(originals, torch.cat([embed(video) for video in files_of(Path(listing))]))
        print(f"| {listing} | {packed:.3f} | {packed / usual:.2f} |", flush=True)


if __name__ == "__main__":
    main()
