"""Where and in what precision the networks run. PyTorch is imported only where it is needed."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..core.errors import ChairsideError
from ..core.settings import Device

if TYPE_CHECKING:
    import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

# The drivers of NVIDIA, AMD and WSL. On Windows, NVIDIA's is known by its program.
_GPU_DRIVERS = "/dev/nvidiactl", "/dev/kfd", "/dev/dxg"


def uses_gpu(name: Device) -> bool:
    """Tell whether the models run on a GPU. PyTorch is imported only if there is a GPU driver."""
    has_driver = any(Path(path).exists() for path in _GPU_DRIVERS) or shutil.which("nvidia-smi")
    if name == "cpu" or (name == "auto" and not has_driver):
        return False
    import torch

    if name == "cuda" and not torch.cuda.is_available():
        raise ChairsideError("PyTorch finds no CUDA device. Set the device to auto or cpu.")
    return torch.cuda.is_available()


def choose_device(name: Device) -> "torch.device":
    import torch

    return torch.device("cuda" if uses_gpu(name) else "cpu")


def describe_device(device: "torch.device") -> str:
    """Name the device for a log. The index alone is ambiguous: each process has its own GPU 0."""
    import torch

    if device.type != "cuda":
        return device.type
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "unset")
    return f"{device} ({torch.cuda.get_device_name(device)}; CUDA_VISIBLE_DEVICES is {visible})"


def has_bfloat16(device: "torch.device") -> bool:
    """Tell whether the hardware computes in bfloat16. Emulating it is slower than float32."""
    import torch

    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def quickest_dtype(device: "torch.device") -> "torch.dtype":
    import torch

    if has_bfloat16(device):
        return torch.bfloat16
    return torch.float16 if device.type == "cuda" else torch.float32


def within_budget(sizes: Sequence[int], budget: int) -> Iterator[slice]:
    """Yield consecutive runs whose sizes add up to `budget` at most. A larger item goes alone."""
    start = total = 0
    for index, size in enumerate(sizes):
        if total + size > budget and index > start:
            yield slice(start, index)
            start, total = index, 0
        total += size
    if start < len(sizes):
        yield slice(start, len(sizes))


class Batcher:
    """Works through items in batches, and halves their size when a GPU runs out of memory."""

    def __init__(self, budget: int) -> None:
        self.budget = budget

    def map(
        self, work: Callable[[Sequence[Item]], Result], items: Sequence[Item], sizes: Sequence[int]
    ) -> Iterator[Result]:
        """Yield the result of `work` for each batch, in the order of the items."""
        import torch

        while items:
            for run in within_budget(sizes, self.budget):
                try:
                    result = work(items[run])
                except torch.OutOfMemoryError:
                    break  # The batch's tensors live as long as the exception, so leave it first.
                yield result
            else:
                return
            if len(items[run]) == 1:
                raise ChairsideError("The GPU has too little free memory. Set the device to cpu.")
            torch.cuda.empty_cache()
            self.budget = sum(sizes[run]) // 2
            items, sizes = items[run.start :], sizes[run.start :]


class _AcrossCores(Batcher):
    """Gives each core a batch of its own, since the matrices are too small to share.

    A lone batch gets one thread too, so that it is rounded as it would be among others.
    """

    def map(
        self, work: Callable[[Sequence[Item]], Result], items: Sequence[Item], sizes: Sequence[int]
    ) -> Iterator[Result]:
        import torch

        batches = [items[run] for run in within_budget(sizes, self.budget)]
        cores = torch.get_num_threads()
        if cores == 1:
            return map(work, batches)
        try:
            with ThreadPoolExecutor(cores, initializer=lambda: torch.set_num_threads(1)) as pool:
                return pool.map(work, batches)
        finally:
            torch.set_num_threads(cores)  # The last call also holds for threads yet to start.


def inference_batcher(device: "torch.device", budget: int) -> Batcher:
    """Return a batcher for work that changes no shared state, and so can use several threads."""
    return _AcrossCores(budget) if device.type == "cpu" else Batcher(budget)
