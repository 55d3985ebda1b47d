"""Writes the pickles and arrays in tests/fixtures with Python's and NumPy's own writers."""
import collections
import datetime
import pickle
from pathlib import Path, PurePosixPath

import numpy as np

OUT = Path(__file__).resolve().parent.parent / "tests/fixtures"


def counting(*shape: int) -> np.ndarray:
    """0, 0.25, 0.5 and so on, which every float type holds exactly."""
    return (np.arange(np.prod(shape)) / 4).reshape(shape)


def annotations() -> dict[str, object]:
    keypoint = counting(2, 3, 17, 2)
    stored = [keypoint.astype("f2"), np.asfortranarray(keypoint.astype("f4")), keypoint.astype(">f8")]
    common = {"total_frames": 3, "img_shape": (60, 80), "keypoint_score": counting(2, 3, 17).astype("f2")}
    samples = [{"frame_dir": f"clip é{i}", "label": np.int64(i), "keypoint": k, **common} for i, k in enumerate(stored)]
    samples.append({"frame_dir": "nobody", "label": 300, "total_frames": 3, "keypoint": np.zeros((0, 3, 17, 2), "f2")})
    detections = {"frame_inds": np.array([1, 1, 3], "i2"), "box_score": np.array([0.9, 0.4, 0.9], "f2"), "valid": {0.5: 2}}
    samples.append({"frame_dir": "compressed", "label": 70000, "total_frames": 5, "keypoint": counting(3, 17, 3), **detections})
    return {"split": {"val": ["nobody", "clip é1"]}, "annotations": samples}


def unusual_annotations() -> collections.UserDict:
    """Names, containers and labels in the forms that people's own scripts give them."""
    keypoint = counting(1, 3, 2, 2).astype("f4")
    transposed = keypoint.transpose(2, 0, 1, 3).copy().transpose(1, 2, 0, 3)
    long_id = 2**60 + 1
    names = [np.str_("é"), 7, np.int64(long_id), long_id + 1, PurePosixPath("a/b"), np.bytes_(b"c")]
    labels = [1, [3, 1], (2,), np.array([0, 4]), np.array([]), {0}]
    samples = [
        collections.OrderedDict(frame_dir=name, label=label, keypoint=transposed, made=np.datetime64("2020"))
        for name, label in zip(names, labels)
    ]
    split = collections.defaultdict(list)
    split[np.str_("strings")] = np.array(["é", "a/b"])
    split["numbers"] = np.array([7, long_id])
    split["set"] = frozenset([long_id + 1, "c"])
    split[1] = range(5, 9)
    notes = [collections.Counter("aab"), datetime.date(2020, 1, 2)]
    return collections.UserDict(split=split, annotations=np.array(samples, object), notes=notes)


def main() -> None:
    for protocol in (2, 5):
        (OUT / f"unusual{protocol}.pkl").write_bytes(pickle.dumps(unusual_annotations(), protocol))
    for protocol in (2, 3, 4, 5):
        (OUT / f"poses{protocol}.pkl").write_bytes(pickle.dumps(annotations(), protocol))
    clips = counting(2, 2, 3, 25, 3).astype("f4")
    np.save(OUT / "nctvm_data.npy", clips.transpose(0, 4, 2, 3, 1).copy())
    (OUT / "nctvm_label.pkl").write_bytes(pickle.dumps((["a", "b"], [4, 1])))
    flat = clips.transpose(0, 2, 1, 3, 4).reshape(2, 3, 150)
    np.savez_compressed(OUT / "ctrgcn.npz", x_train=flat[:1], y_train=np.eye(5)[[4]], x_test=flat[1:], y_test=np.eye(5)[[1]])
    boxes = {"video,0902": np.array([[0.1, 0.2, 0.5, 0.6, 0.95], [0.0, 0.0, 0.25, 0.25, 0.3]])}
    (OUT / "proposals.pkl").write_bytes(pickle.dumps(boxes))
    np.save(OUT / "audio.npy", counting(20, 2).astype("f4"))


if __name__ == "__main__":
    main()
