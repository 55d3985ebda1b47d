"""Packs a list with several x264 settings, and prints the time to pack and to read, the size and the fidelity.

    python3 benches/pack_sweep.py CLIPWICK LIST [SETTING…]

A setting is the name of a trade-off, or x264 parameters that override the default's. `ffmpeg` is the usual
re-encode. PSNR is against the originals, scaled to the packed size.
"""

import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

WORKLOADS = [Path(__file__).parent / f"workloads/{name}.yaml" for name in ("mission", "tsn", "slowfast")]
SAMPLES = 48


def cpu_seconds(*command: Any) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def files_of(listing: Path) -> list[Path]:
    return [listing.parent / line.rsplit(" ", 1)[0] for line in listing.read_text().splitlines()]


def psnr(packed: Path, original: Path) -> float:
    graph = "[1][0]scale2ref[b][a];[a]settb=1,setpts=N[x];[b]settb=1,setpts=N[y];[x][y]psnr"
    command = ["ffmpeg", "-i", packed, "-i", original, "-an", "-lavfi", graph, "-f", "null", "-"]
    return float(re.findall(r"average:(\S+)", subprocess.run(command, capture_output=True, text=True).stderr)[-1])


def pack(clipwick: str, listing: Path, setting: str, folder: Path) -> float:
    if setting != "ffmpeg":
        flag = "--x264-params" if "=" in setting else "--tradeoff"
        return cpu_seconds(clipwick, "pack", "--list", listing, "-o", folder, flag, setting)
    sources, scale = files_of(listing), "scale='if(gt(iw,ih),-2,256)':'if(gt(iw,ih),256,-2)'"
    (folder / "list.txt").write_text("".join(f"{index}.mp4 0\n" for index in range(len(sources))))
    commands = [["ffmpeg", "-i", source, "-an", "-vf", scale, folder / f"{index}.mp4"] for index, source in enumerate(sources)]
    return sum(cpu_seconds(*command) for command in commands)


def main() -> None:
    clipwick, listing, settings = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]
    originals = files_of(listing)
    print("| Setting | Packing, s | mission, ms | tsn, ms | slowfast, ms | Size | PSNR, dB |\n|---|--:|--:|--:|--:|--:|--:|")
    for setting in settings or ["ffmpeg", "balanced", "fast", "small", "lossless"]:
        with tempfile.TemporaryDirectory() as folder:
            seconds, packed_list = pack(clipwick, listing, setting, Path(folder)), Path(folder, "list.txt")
            bench = [clipwick, "bench", "--list", packed_list, "--samples", SAMPLES, "-c"]
            reads = " | ".join(f"{cpu_seconds(*bench, workload) * 1e3 / SAMPLES:.1f}" for workload in WORKLOADS)
            packed = files_of(packed_list)
            size = sum(file.stat().st_size for file in packed) / sum(file.stat().st_size for file in originals)
            fidelity = sum(map(psnr, packed, originals)) / len(packed)
            print(f"| `{setting}` | {seconds:.1f} | {reads} | {size:.2f} | {fidelity:.1f} |", flush=True)


if __name__ == "__main__":
    main()
