"""Importing the packages loads no slow or optional dependency."""

import subprocess
import sys

from pyrstats.runtime.diagnostics import PACKAGES
from tests.support.reference import ROOT

DEFERRED = {"matplotlib", "formulaic", "narwhals", "tabulate", "tqdm", "joblib", "dask", "sklearn"}
DEFERRED |= {
    "distributed",
    "rdata",
    "polars",
    "scipy.linalg",
    "scipy.sparse",
    "scipy.special",
    "scipy.stats",
}


def list_loaded_modules(*packages):
    imports = "".join(f"from {package} import *\n" for package in packages)
    command = [sys.executable, "-c", f"{imports}import sys; print(*sys.modules)"]
    output = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    return set(output.split())


def test_slow_dependencies_are_imported_on_first_use():
    assert DEFERRED & list_loaded_modules(*PACKAGES) == set()
