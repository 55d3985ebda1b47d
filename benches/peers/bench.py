"""Times clipwick beside the peers on one workload, in one run.

    benches/peers/python benches/peers/bench.py benches/workloads/slowfast.yaml LIST --clipwick BIN

LIST is a `path label` list or a pose pickle. The peers decode the very frames
that clipwick drew. Rounds alternate and each contender keeps its best. Imports
are left out of a peer's time; clipwick's is the whole process. The last line is the ratio.

With --epochs, every file is drawn once in each epoch. clipwick then starts each round with an empty
cache of --cache-mb for each file, which must not change its samples.
"""
import argparse
import itertools
import json
import os
import pickle
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import contenders
import numpy as np
import torch
import yaml


def read_items(listing: Path) -> list[Any]:
    if listing.suffix == ".pkl":
        data = pickle.loads(listing.read_bytes())
        return data["annotations"] if isinstance(data, dict) else data
    return [str(listing.parent / line.rsplit(" ", 1)[0]) for line in listing.read_text().splitlines()]


class Samples(torch.utils.data.Dataset):
    def __init__(self, sample: contenders.Sampler, items: list[Any]) -> None:
        self.sample, self.items = sample, items

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Any:
        return self.sample(self.items[index])


def peer_round(sample: contenders.Sampler, items: list[Any], workers: int) -> Callable[[], Any]:
    if workers == 1:
        return lambda: [sample(item) is None for item in items]
    loader = torch.utils.data.DataLoader(Samples(sample, items), batch_size=4, num_workers=workers, persistent_workers=True)
    return lambda: [batch is None for batch in loader]


def traced(command: list[Any], samples: int) -> list[dict[str, Any]]:
    with tempfile.NamedTemporaryFile("r") as trace:
        subprocess.run([*command, "--trace", trace.name], check=True, stdout=subprocess.DEVNULL)
        lines = [json.loads(line) for line in Path(trace.name).read_text().splitlines()]
    if len(lines) != samples or len({line["checksum"] for line in lines}) < 2:
        sys.exit(f"the trace does not show {samples} rendered samples")
    return lines


def clipwick_round(command: list[Any], workers: int) -> None:
    before, start = os.times(), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    after, wall = os.times(), time.perf_counter() - start
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    if cpu > 1.15 * workers * wall + 0.03:
        sys.exit(f"clipwick kept {cpu / wall:.2f} cores busy with --workers {workers}")


def rounds(args: argparse.Namespace) -> dict[str, Callable[[], Any]]:
    config = yaml.safe_load(args.workload.read_text())
    steps, runs = config["pipeline"], {}
    files = read_items(args.list)
    if args.epochs:
        args.samples = args.epochs * len(files)
    items = list(itertools.islice(itertools.cycle(files), args.samples))
    command = [args.clipwick, "bench", "-c", args.workload, "--list", args.clipwick_list or args.list]
    command += ["--workers", str(args.workers), "--seed", str(args.seed)]
    command += ["--epochs", str(args.epochs)] if args.epochs else ["--samples", str(args.samples)]

    trace = traced(command, args.samples) if args.clipwick else None
    if trace and args.cache_mb:
        command += ["--cache-size", f"{args.cache_mb * len(files)}MB"]
        if args.cache_folder:
            command += ["--cache-folder", args.cache_folder]
        if traced(command, args.samples) != trace:
            sys.exit("the samples differ with the cache")

    peers = {"mmaction2": contenders.mmaction(steps)} if config.get("dialect") == "mmaction2" else {}
    if sampler := next((step for step in steps if step["type"] == "SampleFrames"), None):
        np.random.seed(args.seed)
        frames = [line["frames"] for line in trace] if trace else [contenders.draw_frames(p, sampler) for p in items]
        items = list(zip(items, frames, strict=True))
        peers |= contenders.video_peers(steps)
    elif not peers:
        peers = contenders.image_peers()
        next_batch, size = contenders.dali_images(items, args.workers)
        runs["dali"] = lambda: [next_batch() is None for _ in range(args.samples // size)]

    if trace:
        name = "decord+torchvision" if sampler else next(iter(peers))
        if np.prod(trace[0]["shape"]) != np.prod(peers[name](items[0]).shape):
            sys.exit(f"clipwick's sample, {trace[0]['shape']}, is not the size of {name}'s")

    runs |= {name: peer_round(sample, items, args.workers) for name, sample in peers.items()}
    runs = {name: run for name, run in runs.items() if not args.peers or name in args.peers}
    if args.clipwick:
        runs["clipwick"] = lambda: clipwick_round(command, args.workers)
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workload", type=Path)
    parser.add_argument("list", type=Path)
    parser.add_argument("--clipwick", help="the release binary; without it only the peers run")
    parser.add_argument("--clipwick-list", type=Path, help="another list for clipwick alone, such as a packed copy")
    parser.add_argument("--samples", type=int, default=24, help="for images, a multiple of 16")
    parser.add_argument("--epochs", type=int, help="in place of --samples")
    parser.add_argument("--cache-mb", type=int, help="the cache's budget for each file")
    parser.add_argument("--on-disk", action="store_true", help="keep the cache in a temporary folder")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peers", nargs="*", help="run only these")
    parser.add_argument("--at-least", type=float, default=0, help="exit 1 below this ratio")
    args = parser.parse_args()
    scratch = tempfile.TemporaryDirectory()
    args.cache_folder = scratch.name if args.on_disk else None

    runs, best = rounds(args), {}
    for _, name in itertools.product(range(args.rounds), list(runs)):
        if name not in runs:
            continue
        random.seed(args.seed), np.random.seed(args.seed), torch.manual_seed(args.seed)
        start = time.perf_counter()
        try:
            runs[name]()
        except Exception as error:
            if name == "clipwick":
                sys.exit(f"clipwick failed: {getattr(error, 'stderr', error)}")
            print(f"{name:28} fails: {str(error).splitlines()[0][:90]}")
            del runs[name]
            best.pop(name, None)
            continue
        best[name] = min(best.get(name, np.inf), (time.perf_counter() - start) * 1e3 / args.samples)

    for name, ms in sorted(best.items(), key=lambda row: row[1]):
        print(f"{name:28} {ms:9.3f} ms/sample")
    if args.clipwick:
        ours = best.pop("clipwick")
        leader = min(best, key=best.get)
        print(f"{best[leader] / ours:.2f}x {leader}")
        sys.exit(best[leader] / ours < args.at_least)


if __name__ == "__main__":
    main()
