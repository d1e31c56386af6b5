"""An R subprocess that evaluates code on inputs from Python. `Rscript` must be on PATH."""

import itertools
import json
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse

ROOT = Path(__file__).parents[2]


class RError(Exception):
    """R raised an error, crashed or timed out."""


class LiveR:
    def __init__(self, timeout: float = 600) -> None:
        if not shutil.which("Rscript"):
            raise SystemExit("This needs Rscript on PATH; fixtures/install-r installs it.")
        self._timeout = timeout
        self._directory = tempfile.TemporaryDirectory()
        self._process: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()
        self._directory.cleanup()

    def assign(self, inputs: Mapping[str, Any]) -> None:
        """Reset R's workspace, and assign the variables in it."""
        files = (Path(self._directory.name, f"{number}.bin") for number in itertools.count())
        self._send_request("inputs", inputs={name: _encode(inputs[name], files) for name in inputs})

    def run(self, code: str) -> Any:
        """Evaluate R code, and return its value as converted by `to_json` in fixtures/common.R."""
        return self._send_request("run", code=code)

    def time(self, code: str, budget: float) -> float:
        return self._send_request("time", code=code, budget=budget)

    def _send_request(self, action: str, **request: Any) -> Any:
        self._process = self._process or subprocess.Popen(
            ["Rscript", "tests/support/server.R"],
            cwd=ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        path = Path(self._directory.name, "reply.json")
        request |= {"action": action, "reply": str(path)}
        print(json.dumps(request), file=self._process.stdin, flush=True)
        watchdog = threading.Timer(self._timeout, self._process.kill)
        watchdog.start()
        try:
            replied = "<replied>\n" in self._process.stdout
        finally:
            watchdog.cancel()
        if not replied:
            self._stop()
            raise RError("R crashed or timed out")
        reply = json.loads(path.read_bytes())
        if "error" in reply:
            raise RError(reply["error"])
        return reply["value"]

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
        self._process = None


def _encode(value: Any, files: Any) -> dict[str, Any]:
    if value is None:
        return {"type": "null"}
    if isinstance(value, pd.DataFrame):
        items = {str(name): _encode(column, files) for name, column in value.items()}
        rows = None if value.index.dtype.kind in "iu" else list(value.index)
        return {"type": "frame", "items": items, "rows": rows}
    if isinstance(value, Mapping):
        return {"type": "list", "items": {name: _encode(value[name], files) for name in value}}
    if scipy.sparse.issparse(value):
        value = value.tocsc()
        arrays = {"i": value.indices, "p": value.indptr, "x": value.data}
        encoded = {name: _encode(array, files) for name, array in arrays.items()}
        return {"type": "sparse", "shape": list(map(int, value.shape)), **encoded}
    if isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
        levels = list(map(str, value.dtype.categories))
        factor = {"type": "factor", "levels": levels, "ordered": bool(value.dtype.ordered)}
        return factor | {"values": _to_strings(value)}
    array = np.asarray(value)
    shape = {"dim": array.shape} if array.ndim > 1 else {}
    kind = {"f": "double", "i": "integer", "u": "integer", "b": "logical"}.get(array.dtype.kind)
    if kind is None:
        return {"type": "character", "values": _to_strings(array.ravel(order="F")), **shape}
    path = next(files)
    array.astype(float, copy=False).ravel(order="F").tofile(path)
    return {"type": kind, "file": str(path), **shape}


def _to_strings(values: Any) -> list[str | None]:
    return [None if pd.isna(value) else str(value) for value in values]


def format_r_arguments(options):
    texts = {True: "TRUE", False: "FALSE"}
    return "".join(
        f", {name.replace('_', '.')} = {texts[value] if isinstance(value, bool) else repr(value)}"
        for name, value in options.items()
    )
