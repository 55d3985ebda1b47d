"""Times PyTorch's pinned copy of a u8 batch to the GPU, bare and followed by normalisation to f16."""

import time
from collections.abc import Callable

import torch

batch = torch.randint(0, 256, (32, 3, 16, 224, 224), dtype=torch.uint8).pin_memory()
mean, std = (255 * torch.tensor(v).view(3, 1, 1, 1).cuda().half() for v in ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))


def report(name: str, call: Callable[[], torch.Tensor], batches: int = 200) -> None:
    call()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(batches):
        call()
    torch.cuda.synchronize()
    print(f"PyTorch, {name}: {(time.perf_counter() - start) * 1e3 / batches:.2f} ms a batch")


report("bare copy", lambda: batch.cuda(non_blocking=True))
report("copy and normalise", lambda: batch.cuda(non_blocking=True).half().sub_(mean).div_(std))
