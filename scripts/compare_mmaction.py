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
VIDEO_READERS, POSE_READERS = {"DecordInit", "PyAVInit", "OpenCVInit"}, {"PoseDecode", "MMDecode"}
Arrays = dict[str, np.ndarray]
AVA_KEY_FRAME = {"fps": 30, "timestamp": 904, "timestamp_start": 900, "start_index": 0}


def first_pose(path: Path) -> dict[str, Any]:
    data = pickle.loads(path.read_bytes())
    pose = (data["annotations"] if isinstance(data, dict) else data)[0]
    # MMAction2 would otherwise compute in the stored f16.
    pose = {key: value.astype(np.float32) if isinstance(value, np.ndarray) else value for key, value in pose.items()}
    return {**pose, "start_index": 0, "modality": "Pose"}


def compressed(pose: dict[str, Any]) -> dict[str, Any]:
    """The same people in the form of the Kinetics pickles: one row for each detection."""
    joints = np.concatenate([pose["keypoint"], pose["keypoint_score"][..., None]], axis=-1).swapaxes(0, 1)
    frames = np.repeat(np.arange(len(joints)), joints.shape[1])
    rest = {key: value for key, value in pose.items() if key != "keypoint_score"}
    return {**rest, "keypoint": joints.reshape(-1, *joints.shape[2:]).astype(np.float16), "frame_inds": frames}


def by_mmaction(steps: list[dict[str, Any]], preprocessor: dict[str, Any], record: dict[str, Any]) -> Arrays:
    batch = pseudo_collate([Compose(steps)(copy.deepcopy(record))])
    inputs = MODELS.build(preprocessor)(batch, False)["inputs"]
    fields = inputs if isinstance(inputs, dict) else {"": inputs}
    return {name: tensor[0].numpy() for name, tensor in fields.items()}


def difference(command: list[Any], expected: np.ndarray, field: str, tolerance: tuple[float, ...]) -> str | None:
    with tempfile.NamedTemporaryFile(suffix=".npz" if field else ".npy") as output:
        done = subprocess.run([*command, "-o", output.name], capture_output=True, text=True)
        if done.returncode:
            return done.stderr.strip()
        got = np.load(output.name)[field] if field else np.load(output.name)
    if got.shape != expected.shape:
        return f"shape {got.shape}, not {expected.shape}"
    error = np.abs(got - expected)
    mean, largest = error.mean(), error.max()
    agrees = mean <= tolerance[0] and largest <= tolerance[1]
    return None if agrees else f"{field} mean error {mean:.3g}, largest {largest:.3g}; allowed {tolerance}"


def compare(path: Path, steps: list[dict[str, Any]], preprocessor: dict[str, Any], inputs: argparse.Namespace) -> str | None:
    names = {step["type"] for step in steps}
    command = [inputs.clipwick, "run", "-c", path, "--split", "test"]
    with tempfile.NamedTemporaryFile(suffix=".pkl") as poses:
        if names & POSE_READERS:
            record = first_pose(inputs.poses_3d if "PreNormalize3D" in names else inputs.poses_2d)
            record = compressed(record) if "DecompressPose" in names else record
            record |= {"filename": str(inputs.video.resolve())} if "MMDecode" in names else {}
            Path(poses.name).write_bytes(pickle.dumps([record]))
            command.append(poses.name)
        else:
            record = {"filename": str(inputs.video), "start_index": 0, "modality": "RGB", "label": 0}
            command.append(inputs.video)
        if "SampleAVAFrames" in names:
            record |= {**AVA_KEY_FRAME, "shot_info": (0, 10**6)}
            command += [f"--meta={name}={value}" for name, value in AVA_KEY_FRAME.items()]

        for field, expected in by_mmaction(steps, preprocessor, record).items():
            if field == "imgs" or not names & {"PoseDecode", "GeneratePoseTarget"}:
                std = preprocessor.get("preprocessors", {"imgs": preprocessor})["imgs"].get("std") or [1]
                tolerance = tuple(limit / min(std) for limit in VIDEO)
            else:
                tolerance = HEATMAPS if "GeneratePoseTarget" in names else JOINTS
            if fault := difference(command, expected, field, tolerance):
                return fault
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ["clipwick", "video", "poses_3d", "poses_2d"]:
        parser.add_argument(name, type=Path)
    parser.add_argument("--tasks", nargs="*", default=TASKS)
    arguments = parser.parse_args()
    # MMAction2's wheel lacks a part of this package, which no pipeline needs.
    sys.modules["mmaction.models.localizers"] = ModuleType("localizers")
    register_all_modules()
    np.Inf = np.inf  # NumPy 2 dropped this name, which MMAction2 uses.

    loaded: list[bool] = []
    faults: dict[str, str | None] = {}
    for path in sorted(path for task in arguments.tasks for path in (CONFIGS / task).rglob("*.py")):
        config = Config.fromfile(path)
        if "pipeline" not in config.pretty_text:
            continue
        done = subprocess.run([arguments.clipwick, "explain", "-c", path], capture_output=True, text=True)
        loaded.append(done.returncode == 0)
        print(done.stderr, end="")

        steps = config.get("test_dataloader", {}).get("dataset", {}).get("pipeline", [])
        preprocessor = {"type": "ActionDataPreprocessor", **config.model.get("data_preprocessor", {})}
        preprocessor.pop("blending", None)
        key = repr((steps, preprocessor))
        if key in faults or not any(step["type"] in VIDEO_READERS | POSE_READERS for step in steps):
            continue
        faults[key] = compare(path, steps, preprocessor, arguments)
        if faults[key]:
            print(f"{path.name}: {faults[key]}", flush=True)

    print(f"{sum(loaded)}/{len(loaded)} configs load")
    print(f"{list(faults.values()).count(None)}/{len(faults)} test pipelines agree")
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
