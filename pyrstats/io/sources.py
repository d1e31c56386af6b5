"""The text of a table, from a path, a URL, an open file or a string."""

import codecs
import contextlib
import importlib
import io
import os
from collections.abc import Iterator
from typing import IO, Any, TextIO
lazy from urllib.request import urlopen

# A path, a URL, or a file that is open in text or binary mode.
type TextSource = str | os.PathLike[str] | IO[Any]

_COMPRESSION_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "zstd"}
# R's names that Python's codec registry lacks.
_CODEC_NAMES = {
    "": "utf-8",
    "UTF-8-BOM": "utf-8",
    "UCS-2": "utf-16",
    "UCS-2LE": "utf-16-le",
    "UCS-2BE": "utf-16-be",
    "UCS-4LE": "utf-32-le",
    "UCS-4BE": "utf-32-be",
}
ENCODING_HINT = (
    'pass the encoding of the file, such as fileEncoding="cp1252" for a CSV file from Excel on '
    'Windows, or fileEncoding="UTF-16" for its "Unicode text"'
)


@contextlib.contextmanager
def open_text(file: Any, text: str | None, file_encoding: str) -> Iterator[TextIO]:
    """Yield a stream with universal newlines. An open `file` stays open."""
    if (file is None) == (text is None):
        raise TypeError("pass either file or text=")
    try:
        codec = codecs.lookup(_CODEC_NAMES.get(file_encoding.upper(), file_encoding)).name
    except LookupError:
        raise ValueError(f"fileEncoding={file_encoding!r} is unknown; {ENCODING_HINT}") from None
    content = file.read() if hasattr(file, "read") else text
    if isinstance(content, str):
        yield _StringReader(content)  # type: ignore[misc]
        return
    if text is not None and not isinstance(text, bytes):
        raise TypeError(f"text must be a string; got {type(text).__name__}")
    try:
        with (
            _open_binary(file) if content is None else io.BytesIO(content) as binary,
            io.TextIOWrapper(_decompress(binary, file if content is None else ""), codec) as stream,
        ):
            yield stream
    except UnicodeError as error:
        raise ValueError(f"the file is not {codec} text ({error}); {ENCODING_HINT}") from None


class _StringReader:
    """A text reader without the copy, at four bytes per character, that `io.StringIO` makes."""

    def __init__(self, text: str) -> None:
        self.text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    def read(self, size: int = -1) -> str:
        chunk, self.text = (self.text, "") if size < 0 else (self.text[:size], self.text[size:])
        return chunk


def _open_binary(file: Any) -> Any:
    if isinstance(file, str) and file.startswith(("http://", "https://", "ftp://", "file://")):
        return urlopen(file)
    return open(os.path.expanduser(file), "rb")


def _decompress(binary: Any, file: Any) -> Any:
    module = _COMPRESSION_MODULES.get(os.path.splitext(file)[1].lower())
    return importlib.import_module(f"compression.{module}").open(binary) if module else binary
