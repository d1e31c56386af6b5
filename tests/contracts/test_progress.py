"""Long-running calls show a progress bar on a terminal, and write nothing to a pipe."""

import contextlib
import os
import subprocess
import sys

import pytest

from tests.support.reference import ROOT

# The script removes tqdm's one-second `delay`, so that short calls show a progress bar.
SCRIPT = """
import numpy as np, tqdm
tqdm.tqdm.__init__ = lambda self, *, start=tqdm.tqdm.__init__, **options: start(
    self, **options | {"delay": 0, "ncols": 80, "nrows": 24}
)
from pycaret_port import train
from pyglmnet_port import cv_glmnet, glmnet
from pyleaps import regsubsets
from pypls import plsr

rng = np.random.default_rng(0)
x, y = rng.normal(size=(2000, 600)), rng.normal(size=2000)
print(glmnet(x, y > 0, "binomial", lambda_min_ratio=0.3).dev_ratio.tolist())
cv_glmnet(x[:400], y[:400], nlambda=5, lambda_min_ratio=0.3)
regsubsets(x[:100, :46], y[:100], nvmax=None)
plsr(x[:50], y[:50], 3, validation="LOO")
train(x[:, :100], y, method="lm")
"""


def start_script(stderr):
    command = [sys.executable, "-c", SCRIPT]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=stderr)


def test_bars_show_on_a_terminal_only_and_change_no_result():
    reader, terminal = pytest.importorskip("pty").openpty()
    terminal_output = b""
    with start_script(terminal) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # On Linux, a pty raises EIO at end of file.
            while chunk := os.read(reader, 4096):
                terminal_output += chunk
        os.close(reader)
        result = process.stdout.read()
    assert process.returncode == 0, terminal_output.decode()
    for label in ("glmnet", "folds", "searching subsets", "cross-validating", "resampling"):
        assert f"{label}:   0%" in terminal_output.decode()
    with start_script(subprocess.PIPE) as piped:
        assert piped.communicate() == (result, b"")
