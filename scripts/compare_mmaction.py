"""Loads every config of the installed MMAction2, and compares the test pipelines' tensors.

    python scripts/compare_mmaction.py CLIPWICK VIDEO POSES_3D.pkl POSES_2D.pkl

Each distinct test pipeline that reads a video or a pose pickle is run by `clipwick run`, and by
MMAction2 followed by its data preprocessor. The last two lines are the tallies.
"""

import argparse
import copy
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

import mmaction
import numpy as np
from mmaction.registry import MODELS
from mmaction.utils import register_all_modules
from mmengine import Config
from mmengine.dataset import Compose, pseudo_collate

CONFIGS = Path(mmaction.__file__).parent / ".mim/configs"
TASKS = ["recognition", "skeleton", "recognition_audio", "detection"]
# The (mean, largest) error allowed. For video it is in levels of 255: decord's colours are a level dark.
VIDEO, JOINTS, HEATMAPS = (1.7, 5.0), (1e-5, 1e-4), (1e-5, 0.02)


def first_pose(path: Path) -> dict[str, Any]:
    data = pickle.loads(path.read_bytes())
    pose = (data["annotations"] if isinstance(data, dict) else data)[0]
    # MMAction2 would otherwise compute in the stored f16.
    pose = {key: value.astype(np.float32) if isinstance(value, np.ndarray) else value for key, value in pose.items()}
    return {**pose, "start_index": 0, "modality": "Pose"}


def by_mmaction(steps: list[dict[str, Any]], preprocessor: dict[str, Any], record: dict[str, Any]) -> np.ndarray:
    batch = pseudo_collate([Compose(steps)(copy.deepcopy(record))])
    return MODELS.build(preprocessor)(batch, False)["inputs"][0].numpy()


def difference(command: list[Any], expected: np.ndarray, tolerance: tuple[float, ...]) -> str | None:
    with tempfile.NamedTemporaryFile(suffix=".npy") as output:
        done = subprocess.run([*command, "-o", output.name], capture_output=True, text=True)
        if done.returncode:
            return done.stderr.strip()
        got = np.load(output.name)
    if got.shape != expected.shape:
        return f"shape {got.shape}, not {expected.shape}"
    error = np.abs(got - expected)
    mean, largest = error.mean(), error.max()
    agrees = mean <= tolerance[0] and largest <= tolerance[1]
    return None if agrees else f"mean error {mean:.3g}, largest {largest:.3g}; allowed {tolerance}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ["clipwick", "video", "poses_3d", "poses_2d"]:
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    # MMAction2's wheel lacks a part of this package, which no pipeline needs.
    sys.modules["mmaction.models.localizers"] = ModuleType("localizers")
    register_all_modules()

    loaded: list[bool] = []
    faults: dict[str, str | None] = {}
    for path in sorted(path for task in TASKS for path in (CONFIGS / task).rglob("*.py")):
        config = Config.fromfile(path)
        if "pipeline" not in config.pretty_text:
            continue
        done = subprocess.run([arguments.clipwick, "explain", "-c", path], capture_output=True, text=True)
        loaded.append(done.returncode == 0)
        print(done.stderr, end="")

        steps = config.get("test_dataloader", {}).get("dataset", {}).get("pipeline", [])
        names = {step["type"] for step in steps}
        preprocessor = {"type": "ActionDataPreprocessor", **config.model.get("data_preprocessor", {})}
        preprocessor.pop("blending", None)
        key = repr((steps, preprocessor))
        if key in faults or not names & {"DecordInit", "PyAVInit", "OpenCVInit", "PoseDecode"}:
            continue
        if "PoseDecode" in names:
            source = arguments.poses_3d if "PreNormalize3D" in names else arguments.poses_2d
            record, tolerance = first_pose(source), HEATMAPS if "GeneratePoseTarget" in names else JOINTS
        else:
            source = arguments.video
            record = {"filename": str(source), "start_index": 0, "modality": "RGB", "label": 0}
            tolerance = tuple(limit / min(preprocessor.get("std") or [1]) for limit in VIDEO)
        command = [arguments.clipwick, "run", "-c", path, "--split", "test", source]
        faults[key] = difference(command, by_mmaction(steps, preprocessor, record), tolerance)
        if faults[key]:
            print(f"{path.name}: {faults[key]}", flush=True)

    print(f"{sum(loaded)}/{len(loaded)} configs load")
    print(f"{list(faults.values()).count(None)}/{len(faults)} test pipelines agree")
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
