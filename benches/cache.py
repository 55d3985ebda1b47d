"""Measures the look-ahead cache through `clipwick bench`. It needs only the standard library.

    python3 benches/cache.py budgets CONFIG LIST    the gain against the budget for each clip
    python3 benches/cache.py long CONFIG LIST       every epoch's time, and the memory and disk in use
    python3 benches/cache.py ranks CONFIG LIST      two processes under mpirun, with one folder

The list's files are copied until there are --files of them. Each run shuffles, and starts empty.
"""
import argparse
import itertools
import os
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Run:
    seconds: float
    report: str
    resident_mb: float
    disk_mb: float

    def epochs(self):
        return [float(seconds) for seconds in re.search(r"seconds an epoch: (.*)", self.report)[1].split()]

    def hit_share(self):
        counts = re.findall(r"(\d+) hits, (\d+) misses", self.report)
        hits = sum(int(hits) for hits, _ in counts)
        return hits / max(1, hits + sum(int(misses) for _, misses in counts))


def copy_files(listing, count, folder):
    sources = [listing.parent / line.rsplit(" ", 1)[0] for line in listing.read_text().splitlines()]
    lines = []
    for number, source in zip(range(count or len(sources)), itertools.cycle(sources)):
        name = f"{number}{source.suffix}"
        shutil.copy(source, folder / name)
        lines.append(f"{name} 0\n")
    (folder / "list.txt").write_text("".join(lines))
    return len(lines)


def disk_mb(folder):
    blocks = 0
    for parent, _, names in os.walk(folder):
        for name in [".", *names]:
            try:
                blocks += os.stat(os.path.join(parent, name)).st_blocks
            except FileNotFoundError:
                pass
    return blocks * 512 / 1e6


def bench(args, epochs, clip_mb=0, on_disk=False, launcher=()):
    cache = args.folder / "cache"
    command = [*launcher, args.clipwick, "bench", "-c", args.config, "--list", args.folder / "list.txt", "--shuffle"]
    command += ["--epochs", str(epochs), "--workers", str(args.workers)]
    if clip_mb:
        command += ["--cache-size", f"{clip_mb * args.files}MB"]
    if clip_mb and on_disk:
        command += ["--cache-folder", cache]

    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    most_on_disk = 0
    for tick in itertools.count():
        pid, status, usage = os.wait4(process.pid, os.WNOHANG)
        if pid:
            break
        if tick % 200 == 0:
            most_on_disk = max(most_on_disk, disk_mb(cache))
        time.sleep(0.005)
    if status:
        raise SystemExit("clipwick failed")
    return Run(time.perf_counter() - start, process.stdout.read(), usage.ru_maxrss * 1024 / 1e6, most_on_disk)


def budgets(args):
    plain = bench(args, 2)
    epoch = min(plain.epochs())
    print(plain.report)
    for clip_mb in args.cache_mb:
        run = bench(args, args.epochs, clip_mb, args.on_disk)
        first, *later = run.epochs()
        print(
            f"{clip_mb:5} MB a clip: {args.epochs * epoch / (first + sum(later)):.2f} times as fast,"
            f" {run.hit_share():.0%} hits, first epoch {first / epoch:.2f} times as long"
        )


def long_run(args):
    run = bench(args, args.epochs, args.cache_mb[0], args.on_disk)
    later = run.epochs()[1:]
    print(run.report)
    print(f"the slowest later epoch takes {max(later) * len(later) / sum(later):.2f} times their mean")
    print(f"budget {args.cache_mb[0] * args.files:.0f} MB, process {run.resident_mb:.0f} MB, disk {run.disk_mb:.0f} MB")


def ranks(args):
    for launcher in [(), ("mpirun", "--oversubscribe", "--bind-to", "none", "-n", "2")]:
        epoch = bench(args, 2, launcher=launcher).seconds / 2
        run = bench(args, args.epochs, args.cache_mb[0], on_disk=True, launcher=launcher)
        print(
            f"{'two processes' if launcher else 'one process'}: {args.epochs * epoch / run.seconds:.2f} times as fast,"
            f" {run.hit_share():.0%} hits, disk {run.disk_mb:.0f} of {args.cache_mb[0] * args.files:.0f} MB"
        )


def main():
    measures = {"budgets": budgets, "long": long_run, "ranks": ranks}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("config")
    parser.add_argument("list", type=Path)
    parser.add_argument("--clipwick", default="target/release/clipwick")
    parser.add_argument("--files", type=int, help="by default, as many as the list has")
    parser.add_argument("--epochs", type=int, default=32)
    parser.add_argument("--cache-mb", type=float, nargs="+", default=[8], help="for each file")
    parser.add_argument("--on-disk", action="store_true")
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        args.folder = Path(folder)
        args.files = copy_files(args.list, args.files, args.folder)
        measures[args.measure](args)


if __name__ == "__main__":
    main()
