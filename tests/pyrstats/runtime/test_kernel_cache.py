"""A cached kernel runs only if it was compiled from the installed sources."""

import importlib
import os
import shutil
import subprocess
import sys
import tomllib

import numba
import numpy as np
import pytest
from packaging.requirements import Requirement

from pyglmnet_port import glmnet
from pyrstats import datasets, rnorm, set_seed
from pyrstats.runtime import jit, numba_compat, numba_public
from pyrstats.runtime.fingerprints import compute_fingerprint
from tests.support.reference import ROOT

DECORATORS = """
from pyrstats.runtime.kernel_helpers import generic_helper, implements, inline_helper, kernel_helper
"""
SOURCES = {
    "__init__": "",
    "api": '"""The public functions."""\n',
    "constants": "import numpy as np\nOFFSET = 1\nFACTOR = 2\nTABLE = np.array([3])\nUNUSED = 0\n",
    "shapes": DECORATORS
    + """
from typing import NamedTuple
class Pair(NamedTuple):
    first: int
    second: int
@generic_helper()
def get_value(pair):
    raise NotImplementedError
""",
    "helpers": DECORATORS
    + """
from toy import constants
from toy.constants import OFFSET, TABLE
@inline_helper
def add_offset(value):
    return value + OFFSET + TABLE[0]
@kernel_helper
def scale_value(value):
    return add_offset(value) * constants.FACTOR
""",
    "pairs": DECORATORS
    + """
from toy.shapes import Pair, get_value
@implements(get_value, Pair)
def get_pair_value(pair):
    return pair.first
""",
    "kernels": """
from pyrstats.runtime import kernel
from toy import pairs
from toy.helpers import scale_value
from toy.shapes import Pair, get_value
@kernel
def negate_value(value):
    return -value
@kernel
def compute_value(pair):
    return negate_value(scale_value(get_value(pair)))
""",
}
INITIAL_VALUE = -28


class ToyPackage:
    """A package of kernels that is imported again for each call, as by a new process."""

    def __init__(self, directory):
        self.directory = directory
        directory.mkdir()
        for name, source in SOURCES.items():
            (directory / f"{name}.py").write_text(source)

    def edit_module(self, name, old, new):
        path = self.directory / f"{name}.py"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def unload_modules(self):
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]
        importlib.invalidate_caches()
        numba_public._hash_packages.cache_clear()
        numba_public._remove_unusable_files.cache_clear()

    def run_kernel(self, first=10, module="kernels"):
        """Return the kernel's value, and whether it came from the cache."""
        self.unload_modules()
        kernels = importlib.import_module(f"toy.{module}")
        value = kernels.compute_value(kernels.Pair(first, 20))
        return value, bool(kernels.compute_value.stats.cache_hits)

    def list_cache_files(self):
        return sorted(self.directory.rglob("*.nb[ic]*"))


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    package = ToyPackage(tmp_path / "toy")
    yield package
    package.unload_modules()


@pytest.fixture(params=[numba_compat, numba_public], ids=["internals", "public"])
def backend(request, monkeypatch):
    monkeypatch.setattr(jit, "_load_backend", lambda: request.param)


def test_each_edit_that_reaches_the_kernel_recompiles_it(toy, backend):
    assert toy.run_kernel() == (INITIAL_VALUE, False)
    assert toy.run_kernel() == (INITIAL_VALUE, True)
    file_count = len(toy.list_cache_files())
    for module, old, new, expected in [
        ("constants", "OFFSET = 1", "OFFSET = 2", -30),
        ("constants", "FACTOR = 2", "FACTOR = 3", -45),
        ("constants", "[3]", "[4]", -48),
        ("helpers", "value + OFFSET", "value - OFFSET", -36),
        ("pairs", "pair.first", "pair.second", -66),
        ("shapes", "first: int\n    second: int", "second: int\n    first: int", -36),
        ("kernels", "-value", "+value", 36),
    ]:
        toy.edit_module(module, old, new)
        assert toy.run_kernel() == (expected, False)
    assert len(toy.list_cache_files()) == file_count


def test_other_edits_and_a_new_location_do_not_recompile(toy, tmp_path, monkeypatch):
    toy.run_kernel()
    toy.edit_module("api", "public", "documented")
    toy.edit_module("constants", "UNUSED = 0", "UNUSED = 1")
    toy.edit_module("kernels", "@kernel", "# A comment.\n@kernel")
    toy.directory = shutil.move(toy.directory, tmp_path / "elsewhere" / "toy")
    monkeypatch.syspath_prepend(tmp_path / "elsewhere")
    assert toy.run_kernel() == (INITIAL_VALUE, True)


def test_compiler_options_are_part_of_the_fingerprint(toy):
    def compute_current_fingerprint():
        toy.unload_modules()
        return compute_fingerprint(importlib.import_module("toy.kernels").compute_value)

    fingerprints = {compute_current_fingerprint()}
    for edit in [
        ("helpers", "@inline_helper", "@kernel_helper"),
        ("kernels", "@kernel", "@kernel(fast=True)"),
    ]:
        toy.edit_module(*edit)
        fingerprints.add(compute_current_fingerprint())
    assert len(fingerprints) == 3


@pytest.mark.parametrize("length", [0, 100])
def test_truncated_files_are_compiled_again(toy, backend, length):
    toy.run_kernel()
    for path in toy.list_cache_files():
        path.write_bytes(path.read_bytes()[:length].rstrip(b"."))
    assert toy.run_kernel() == (INITIAL_VALUE, False)
    assert toy.run_kernel() == (INITIAL_VALUE, True)


def test_a_file_with_one_changed_bit_is_compiled_again(toy):
    toy.run_kernel()
    for path in toy.list_cache_files():
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
    assert toy.run_kernel() == (INITIAL_VALUE, False)


def test_stale_files_are_deleted_and_other_signatures_are_kept(toy):
    toy.run_kernel(10.0)
    toy.run_kernel()
    assert toy.run_kernel(10.0) == (INITIAL_VALUE, True)
    abandoned_path = toy.list_cache_files()[0].with_suffix(".nbc.tmp.0")
    abandoned_path.touch()
    os.utime(abandoned_path, (0, 0))
    toy.edit_module("kernels", "negate_value", "flip_sign")
    toy.run_kernel()
    assert len(toy.list_cache_files()) == 2
    (toy.directory / "kernels.py").rename(toy.directory / "renamed.py")
    assert toy.run_kernel(module="renamed") == (INITIAL_VALUE, False)
    assert [path.name.partition(".")[0] for path in toy.list_cache_files()] == ["renamed"] * 2


def test_concurrent_processes_fill_one_cache(toy):
    code = "from toy.kernels import *; print(*(compute_value(Pair(x, 20)) for x in {}))"
    env = os.environ | {"PYTHONPATH": str(toy.directory.parent), "NUMBA_CACHE_DIR": ""}
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", code.format(values)], cwd=ROOT, env=env, stdout=subprocess.PIPE
        )
        for values in ([10, 0.5], [0.5, 10])
    ]
    outputs = [process.communicate(timeout=300)[0].split() for process in processes]
    assert outputs == [[b"-28", b"-9.0"], [b"-9.0", b"-28"]]
    assert [toy.run_kernel(10), toy.run_kernel(0.5)] == [(INITIAL_VALUE, True), (-9, True)]


def test_the_numba_requirement_allows_only_the_tested_series():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (allowed,) = (r.specifier for r in map(Requirement, dependencies) if r.name == "numba")
    major, minor = numba_compat.TESTED_NUMBA_SERIES
    assert numba.version_info.short == (major, minor)
    assert numba.__version__ in allowed
    assert f"{major}.{minor + 1}.0" not in allowed
    assert jit._load_backend() is numba_compat


def test_glmnet_runs_on_the_public_interface_if_a_private_name_is_missing(tmp_path):
    code = """
import sys
from numba.core import caching
del caching.CompileResultCacheImpl
from pyglmnet_port import glmnet
from pyrstats import datasets, rnorm, set_seed
set_seed(1)
print(*glmnet("Balance ~ .", data=datasets.load("Credit")).dev_ratio, rnorm(20_000).sum())
assert "pyrstats.runtime.numba_compat" not in sys.modules
"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=env)
    set_seed(1)
    expected = [*glmnet("Balance ~ .", data=datasets.load("Credit")).dev_ratio, rnorm(20_000).sum()]
    np.testing.assert_allclose(list(map(float, output.split())), expected, rtol=1e-12, atol=1e-14)
    assert list(tmp_path.rglob("*.nbi"))
