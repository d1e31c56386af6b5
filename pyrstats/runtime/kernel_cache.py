"""The files of cached kernels: one per kernel, signature and machine.

A file is a checksum line, a JSON header line and the payload. There is no shared index and each
write is an atomic rename, so concurrent processes need no lock.
"""

import contextlib
import hashlib
import json
import pkgutil
import sys
import time
import uuid
from pathlib import Path
from typing import Any

from pyrstats.runtime.fingerprints import compute_fingerprint, get_qualified_name

PYTHON_TAG = f"py{sys.version_info.major}{sys.version_info.minor}{getattr(sys, 'abiflags', '')}"
# A temporary file that is older was left by a process that was killed.
_MAX_TEMPORARY_AGE_SECONDS = 3600


class KernelFiles:
    """The cache files of one kernel. `toolchain` identifies the versions of the compiler."""

    def __init__(self, dispatcher: Any, directory: Path, toolchain: str) -> None:
        self._dispatcher, self._directory, self._toolchain = dispatcher, directory, toolchain
        self._source_path = Path(dispatcher.py_func.__code__.co_filename)
        self._prefix = f"{self._source_path.stem}.{dispatcher.py_func.__name__.strip('<>')}"

    def load_payload(self, variant: str, classes: list[type]) -> bytes | None:
        """Return the payload for `variant`, or None if it is missing, corrupt or stale."""
        header, payload = _read_file(self._get_path(variant))
        return payload if header == self._build_header(classes) else None

    def save_payload(self, variant: str, classes: list[type], payload: bytes) -> None:
        """Store `payload`. If that fails, as on a full disk, the next process compiles again."""
        content = json.dumps(self._build_header(classes)).encode() + b"\n" + payload
        path = self._get_path(variant)
        temporary_path = path.with_name(f"{path.name}.tmp.{uuid.uuid4().hex[:16]}")
        with contextlib.suppress(OSError):
            try:
                temporary_path.write_bytes(_compute_checksum(content) + b"\n" + content)
                temporary_path.replace(path)
            finally:
                temporary_path.unlink(missing_ok=True)
        for sibling in list(self._directory.glob("*.nb[ic]*")):
            with contextlib.suppress(OSError):
                if sibling != path and self._is_stale(sibling):
                    sibling.unlink()

    def _get_path(self, variant: str) -> Path:
        digest = hashlib.sha256(variant.encode()).hexdigest()[:20]
        return self._directory / f"{self._prefix}-{digest}.{PYTHON_TAG}.nbc"

    def _build_header(self, classes: list[type]) -> dict[str, Any]:
        return {
            "toolchain": self._toolchain,
            "classes": list(map(get_qualified_name, classes)),
            "fingerprint": compute_fingerprint(self._dispatcher, classes),
        }

    def _is_stale(self, path: Path) -> bool:
        """Return whether no process with the installed sources can use the file at `path`."""
        if ".tmp." in path.name:
            return time.time() - path.stat().st_mtime > _MAX_TEMPORARY_AGE_SECONDS
        prefix = path.name.rpartition("-")[0]
        module_stem, _, function_name = prefix.partition(".")
        if not self._source_path.with_stem(module_stem).exists():
            return True
        if f".{PYTHON_TAG}." not in path.name:
            return False
        if (header := _read_file(path)[0]) is None:
            return True
        if prefix != self._prefix:
            # A kernel of another module is checked when that module's kernels are next compiled.
            is_same_module = module_stem == self._source_path.stem
            return is_same_module and function_name not in self._dispatcher.py_func.__globals__
        try:
            classes = list(map(pkgutil.resolve_name, header["classes"]))
        except ImportError, AttributeError, ValueError:
            return True
        return header != self._build_header(classes)


def _compute_checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _read_file(path: Path) -> tuple[dict[str, Any] | None, bytes]:
    """Return the header and the payload. The header is None if the file is missing or corrupt."""
    try:
        checksum, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        return None, b""
    if checksum != _compute_checksum(content):
        return None, b""
    header, _, payload = content.partition(b"\n")
    return json.loads(header), payload
