"""Prints how far ResNet-18's features move when videos are packed, and when FFmpeg re-encodes them as usual.

    benches/peers/python benches/peers/feature_drift.py LIST PACKED_LIST

It needs the weights that the `classify_photo` example downloads. The figure is the mean, over 25 frames of
each video, of the distance between the features over the length of the original's.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import torchvision
from safetensors.torch import load_file

ROOT = Path(__file__).resolve().parents[2]
STEPS = """val: [{type: SampleFrames, clip_len: 1, num_clips: 25}, {type: Resize, size: 256}, {type: CenterCrop, size: 224},
  {type: VideoToTensor}, {type: Normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}, {type: FormatShape, input_format: NCHW}]"""


def backbone() -> torch.nn.Module:
    network = torchvision.models.resnet18()
    network.load_state_dict(load_file(ROOT / "target/resnet18.a1_in1k.safetensors"))
    network.fc = torch.nn.Identity()
    return network.eval().requires_grad_(False)


def features(network: torch.nn.Module, video: Path, folder: Path) -> torch.Tensor:
    (folder / "steps.yaml").write_text(STEPS)
    subprocess.run([ROOT / "target/release/clipwick", "run", "-c", folder / "steps.yaml", video, "-o", folder / "out.npy"], check=True, capture_output=True)
    return network(torch.from_numpy(np.load(folder / "out.npy")))


def main() -> None:
    originals, packed = ([Path(name).parent / line.rsplit(" ", 1)[0] for line in Path(name).read_text().splitlines()] for name in sys.argv[1:3])
    network, drifts = backbone(), []
    with tempfile.TemporaryDirectory() as scratch:
        usual, scale = Path(scratch, "usual.mp4"), "scale='if(gt(iw,ih),-2,256)':'if(gt(iw,ih),256,-2)'"
        for original, copy in zip(originals, packed, strict=True):
            subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", original, "-an", "-vf", scale, usual], check=True)
            truth, *others = (features(network, video, Path(scratch)) for video in (original, copy, usual))
            drifts.append([((other - truth).norm(dim=1) / truth.norm(dim=1)).mean().item() for other in others])
    print("packed: {:.3f}, ffmpeg: {:.3f}".format(*np.mean(drifts, axis=0)))


if __name__ == "__main__":
    main()
