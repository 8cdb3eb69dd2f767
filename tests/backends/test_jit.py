import os
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from numba.extending import is_jitted

import gpuhic

_CALLER = """
import sys
import numpy as np
from callee import step
from gpuhic.backends.jit import compiled

@compiled
def ramp(count):
    return np.arange(count) * step()

print(ramp(3).tolist(), "compiled" if "numba.np.linalg" in sys.modules else "loaded")
"""
_CALLEE = """
from gpuhic.backends.jit import compiled_inline

@compiled_inline
def step():
    return {}
"""
_USER_OF_A_TYPE = """
from gpuhic.backends.jit import compiled
from {} import Pair

@compiled
def total(pair):
    return pair.left + pair.right

print(total(Pair(1, 2)))
"""


@pytest.fixture
def run(tmp_path):
    words = [sys.executable, "-B", tmp_path / "caller.py"]
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    return lambda: subprocess.check_output(words, env=env, text=True).strip()


def test_an_upgrade_may_remove_a_module_that_the_cache_names(tmp_path, run):
    for module in ("old", "new"):
        source = tmp_path / f"{module}.py"
        source.write_text("import collections; Pair = collections.namedtuple('Pair', 'left right')")
        (tmp_path / "caller.py").write_text(_USER_OF_A_TYPE.format(module))
        assert run() == "3"
        source.unlink()


def test_cached_code_runs_without_the_compiler_until_a_callees_file_changes(tmp_path, run):
    (tmp_path / "caller.py").write_text(_CALLER)
    (tmp_path / "callee.py").write_text(_CALLEE.format(1))
    assert [run(), run()] == ["[0, 1, 2] compiled", "[0, 1, 2] loaded"]
    (tmp_path / "callee.py").write_text(_CALLEE.format(5))
    assert run() == "[0, 5, 10] compiled"


def test_compiled_functions_call_only_those_in_their_directory():
    names = [m.name for m in pkgutil.walk_packages(gpuhic.__path__, "gpuhic.")]
    modules = [import_module(name) for name in names if name != "gpuhic.__main__"]
    calls = [
        (caller.py_func, callee.py_func)
        for module in modules
        for caller in filter(is_jitted, vars(module).values())
        for callee in map(caller.py_func.__globals__.get, caller.py_func.__code__.co_names)
        if is_jitted(callee)
    ]
    assert calls
    for pair in calls:
        assert len({Path(one.__code__.co_filename).parent for one in pair}) == 1, pair
