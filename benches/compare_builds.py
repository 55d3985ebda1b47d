"""Compares two builds of the command: the same tensors for three seeds, and their times in alternation.

    python3 benches/compare_builds.py BEFORE AFTER CONFIG:LIST:SAMPLES...
"""
import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path


def bench(binary: str, config: str, listing: str, *options: object) -> str:
    command = [binary, "bench", "-c", config, "--list", listing, *map(str, options)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def checksums(binary: str, config: str, listing: str) -> list[str]:
    found = []
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.jsonl")
        for seed in range(3):
            bench(binary, config, listing, "--seed", seed, "--workers", 2, "--trace", trace)
            found += [json.loads(line)["checksum"] for line in trace.read_text().splitlines()]
    return found


def milliseconds(binary: str, config: str, listing: str, samples: str) -> float:
    report = bench(binary, config, listing, "--samples", samples)
    return float(re.findall(r"([\d.]+) ms each", report)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("before")
    parser.add_argument("after")
    parser.add_argument("cases", nargs="+")
    parser.add_argument("--rounds", type=int, default=7, help="0 compares only the tensors")
    args = parser.parse_args()

    differing = 0
    for case in args.cases:
        config, listing, samples = case.split(":")
        is_same = checksums(args.before, config, listing) == checksums(args.after, config, listing)
        differing += not is_same
        line = f"{Path(config).stem:10} {Path(listing).stem:16} {'same tensors' if is_same else 'OTHER TENSORS'}"
        ratios = []
        for _ in range(args.rounds):
            before = milliseconds(args.before, config, listing, samples)
            ratios.append(milliseconds(args.after, config, listing, samples) / before)
        if ratios:
            line += f", {statistics.median(ratios):.3f} of the time ({min(ratios):.2f} to {max(ratios):.2f})"
        print(line, flush=True)
    sys.exit(differing > 0)


if __name__ == "__main__":
    main()
