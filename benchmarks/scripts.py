"""Time scripts in new processes: the example in Python and R, and single fits, cold and warm."""

import os
import subprocess
import sys
import tempfile
import time

from tests.support.live_r import ROOT

IMPORTS = "import numpy, pandas, numba, formulaic"
DATA = """
import numpy as np
random = np.random.default_rng(0)
x = random.standard_normal((200, 10))
y = x[:, 0] + random.standard_normal(200)
"""
GLMNET = "from pyglmnet_port import Surv, glmnet; glmnet"
SINGLE_FIT_SCRIPTS = {
    "lm": "from pyrstats import lm; lm(x, y)",
    "pcr": "from pypls import pcr; pcr(x, y)",
    "regsubsets": "from pyleaps import regsubsets; regsubsets(x, y)",
    "glmnet, gaussian": f"{GLMNET}(x, y)",
    "glmnet, binomial": f"{GLMNET}(x, y > 0, 'binomial')",
    "glmnet, poisson": f"{GLMNET}(x, np.abs(y).round(), 'poisson')",
    "glmnet, multinomial": f"{GLMNET}(x, np.digitize(y, [-1, 1]), 'multinomial')",
    "glmnet, mgaussian": f"{GLMNET}(x, np.c_[y, y**2], 'mgaussian')",
    "glmnet, cox": f"{GLMNET}(x, Surv(np.exp(y)), 'cox')",
    "glmnet, family object": f"from pyrstats import binomial; {GLMNET}(x, y > 0, binomial())",
}


def measure_command(command: list[str], directory: str, repeats: int = 1) -> float:
    """Return the minimum time of `command`, with `directory` as its cwd and numba cache."""
    environment = os.environ | {"NUMBA_CACHE_DIR": directory, "PYTHONPATH": str(ROOT)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(command, cwd=directory, env=environment, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        python_seconds = measure_command(
            [sys.executable, str(ROOT / "examples" / "workflows.py")], directory, 4
        )
        r_seconds = measure_command(
            ["Rscript", str(ROOT / "examples" / "workflows.R")], directory, 3
        )
        import_seconds = measure_command([sys.executable, "-c", IMPORTS], directory, 5)
    speedup = r_seconds / python_seconds
    print(f"The example takes {python_seconds:.2f} s, and {r_seconds:.2f} s in R: {speedup:.2f}x.")
    print(f"`{IMPORTS}` takes {import_seconds:.2f} s.\n")
    print("| Script with one fit | First run ever | Later runs | Later / imports |")
    print("|---|--:|--:|--:|")
    for name, code in SINGLE_FIT_SCRIPTS.items():
        with tempfile.TemporaryDirectory() as directory:
            command = [sys.executable, "-c", DATA + code]
            cold_seconds = measure_command(command, directory)
            warm_seconds = measure_command(command, directory, 3)
        ratio = warm_seconds / import_seconds
        print(f"| {name} | {cold_seconds:.1f} s | {warm_seconds:.2f} s | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
