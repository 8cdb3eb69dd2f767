"""A CUDA device, through CuPy: its memory, and kernels from the package's `.cu` files."""

import os
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuhic.backends.host import cache_directory
from gpuhic.errors import DeviceError
from gpuhic.options.common import DeviceName

DeviceArray = Any  # A CuPy array. CuPy is optional, so it cannot be named here.

COMPILER_OPTIONS = ("--std=c++17",)
MOST_SHARED_BYTES = 48 * 1024  # What any GPU gives a thread block without being asked for more.


class Gpu:
    """All that kernel launchers ask of a device. The tests emulate it on the CPU."""

    def __init__(self) -> None:
        self.xp = cupy = _cupy()
        self._device = cupy.cuda.Device()
        properties = cupy.cuda.runtime.getDeviceProperties(self._device.id)
        self.name: str = properties["name"].decode()
        self.multiprocessors: int = properties["multiProcessorCount"]

    def free_memory(self) -> int:
        """Bytes that can still be allocated."""
        self.xp.get_default_memory_pool().free_all_blocks()
        return int(self._device.mem_info[0])

    def upload(self, array: np.ndarray) -> DeviceArray:
        return self.xp.asarray(np.ascontiguousarray(array))

    def download(self, array: DeviceArray) -> np.ndarray:
        return self.xp.asnumpy(array)

    def empty(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> DeviceArray:
        return self.xp.empty(shape, dtype)

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> DeviceArray:
        return self.xp.zeros(shape, dtype)

    def launch(
        self,
        source: Path,
        kernel: str,
        blocks: int,
        threads: int,
        *arguments: Any,
        shared_bytes: int = 0,
    ) -> None:
        """Run `kernel` on a 1-D grid. Scalars are NumPy's, of the types that it declares."""
        function = _module(source).get_function(kernel)
        function((blocks,), (threads,), arguments, shared_mem=shared_bytes)


def _cupy() -> Any:
    # CuPy makes its cache as it is imported, and fails where the home is read-only.
    os.environ.setdefault("CUPY_CACHE_DIR", str(cache_directory() / "cupy"))
    import cupy

    return cupy


@cache
def _module(source: Path) -> Any:
    return _cupy().RawModule(code=read_code(source), options=COMPILER_OPTIONS)


def read_code(source: Path) -> str:
    """A `.cu` file with its own headers written in, as CuPy's cache would miss a change in them."""
    lines = [f'#line 1 "{source.name}"']
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
        if header := re.fullmatch(r'#include "(.+)"', line):
            lines += [read_code(source.parent / header[1]), f'#line {number + 1} "{source.name}"']
        else:
            lines.append(line)
    return "\n".join(lines) + "\n"


def choose_gpu(device: DeviceName) -> Gpu | None:
    """The GPU that `--device` asks for, or None for the CPU."""
    if device == "cpu":
        return None
    obstacle = why_no_gpu()
    if obstacle is None:
        return Gpu()
    if device == "cuda":
        raise DeviceError(f"--device cuda cannot be used: {obstacle} Or use --device cpu.")
    return None


def why_no_gpu() -> str | None:
    """What keeps us from a GPU, with the cure; None if there is one."""
    if find_spec("cupy") is None:
        return (
            "CuPy is not installed. In gpuhic's directory, run pip install '.[cu12]' or "
            "pip install '.[cu13]', whichever CUDA version nvidia-smi shows."
        )
    try:
        # A driver alone is not enough: this also needs NVRTC, CUDA's headers and free memory.
        _cupy().arange(2).get()
    except Exception as error:  # CuPy and the libraries under it raise errors of many kinds.
        cause = first_line(error)
        return (
            f"CuPy cannot use a GPU ({cause}). Check that nvidia-smi lists one, that its CUDA "
            "version matches the installed extra (cu12 or cu13), and that the job was given the "
            "GPU (--gres=gpu:1 in Slurm, --gpus all in Docker)."
        )
    return None


def disagreement(device: str, results: str) -> DeviceError:
    return DeviceError(
        f"{device} and the CPU gave different {results}, so the GPU's are not used. Run with "
        "--device cpu, and report this with the output of nvidia-smi."
    )


def first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]


def device_label(gpu: Gpu | None, cores: int) -> str:
    """Where the work runs, in words, for the summary and `run.json`."""
    if gpu is not None:
        return f"cuda ({gpu.name})"
    return f"cpu ({cores} {'core' if cores == 1 else 'cores'})"
