"""Compile hot loops with Numba, and keep the machine code where the user can write."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import xxhash
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from gpuhic.backends.host import cache_directory


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call. The code releases the GIL, so plain threads run it in parallel.

    It is compiled again when any Python file in its directory changes, so the compiled functions
    that it calls, and the constants that it reads, must stand in that directory.
    """
    return _compile(function)


def compiled_in_place[Function: Callable[..., Any]](function: Function) -> Function:
    """`compiled`, for a function that makes no array and returns none.

    It keeps no reference counts, which otherwise take nearly half of a Louvain run.
    """
    return _compile(function, _nrt=False)


def compiled_inline[Function: Callable[..., Any]](function: Function) -> Function:
    """`compiled_in_place`, for a step of a hot loop whose arguments are slow to pass."""
    return _compile(function, _nrt=False, forceinline=True)


def compiled_sums[Function: Callable[..., Any]](function: Function) -> Function:
    """`compiled_in_place`, free to add floats in the order that suits the processor's vectors."""
    return _compile(function, _nrt=False, fastmath={"reassoc", "contract"})


class _Cache(FunctionCache):
    """Reaches into private parts of Numba, which are the same from 0.61 to 0.68."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Machine code holds its callees', but Numba's stamp is of the caller's file alone.
        # The version is compared before any type is unpickled, whose module may be gone.
        neighbours = _digest(Path(function.__code__.co_filename).parent)
        self._cache_file._version = self._cache_file._version, neighbours

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba's own first imports all that it needs to compile, which takes half a second."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


@cache
def _digest(directory: Path) -> int:
    sources = sorted(directory.glob("[!.]*.py"))  # An editor's lock is a hidden, broken link.
    return xxhash.xxh3_64_intdigest(b"".join(map(Path.read_bytes, sources)))


def _compile[Function: Callable[..., Any]](function: Function, **flags: Any) -> Function:
    config: Any = numba.config
    users_choice = config.CACHE_DIR
    config.CACHE_DIR = users_choice or str(cache_directory() / "numba")
    try:
        dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **flags)(function)
        if not config.DISABLE_JIT:
            dispatcher._cache = _Cache(function)
        return cast(Function, dispatcher)
    finally:
        config.CACHE_DIR = users_choice
