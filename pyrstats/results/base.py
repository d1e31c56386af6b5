"""The base class of fits and summaries: R's text at a console, tables in a notebook."""

import functools
import html
import inspect
import reprlib
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyrstats.results.immutability import make_read_only, wrap_cached_properties
from pyrstats.results.r_object import RObject
from pyrstats.results.serialization import Serializable
lazy from pyrstats.formatting.markup import format_html, format_latex, format_markdown

_OMISSION_PHRASE = "deleted due to missingness"


class Result(Serializable):
    """A result whose arrays are read-only, and whose public cached properties return copies."""

    _r_object: ClassVar[RObject | None] = None

    def __init_subclass__(cls, kind: str | None = None) -> None:
        super().__init_subclass__(kind)
        wrap_cached_properties(cls)

    def __post_init__(self) -> None:
        fields = vars(self)
        for name, value in fields.items():
            if type(value) in (np.ndarray, dict):
                fields[name] = make_read_only(value)

    @property
    def omitted_count(self) -> int:
        """The number of rows that the fit dropped for a missing value."""
        return 0

    def text(self) -> str:
        """Return R's printed text, without the final newline."""
        raise NotImplementedError

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the main tables by caption, for notebooks, Markdown and LaTeX."""
        return {}

    def to_markdown(self) -> str:
        """Format the main tables as Markdown.

        Returns
        -------
        str
            The tables with their captions, or the printed text if there are none.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> fit = lm("Balance ~ Income", datasets.load("Credit"))
        >>> print(fit.to_markdown())
        **lm(...)**...Estimate...
        """
        return format_markdown(self._get_captioned_tables()) or f"```\n{self!r}\n```"

    def to_latex(self) -> str:
        """Format the main tables as LaTeX, for the booktabs package.

        Returns
        -------
        str
            The tables with their captions, or the printed text if there are none.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> fit = lm("Balance ~ Income", datasets.load("Credit"))
        >>> print(fit.to_latex())
        % lm(...\\end{tabular}
        """
        return (
            format_latex(self._get_captioned_tables())
            or f"\\begin{{verbatim}}\n{self!r}\n\\end{{verbatim}}"
        )

    def __repr__(self) -> str:
        """Return R's text. If it has no line for omitted rows, append their count to the call."""
        text = self.text()
        call = getattr(self, "call", None) if self.omitted_count else None
        if call is None or _OMISSION_PHRASE in text:
            return text
        annotated_call = f"{call}  # {self._format_omission()}"
        if call in text:
            return text.replace(call, annotated_call, 1)
        return f"Call: {annotated_call}\n{text}"

    def _format_omission(self) -> str:
        count = self.omitted_count
        return f"{count} observation{'s' * (count > 1)} {_OMISSION_PHRASE}"

    def _get_captioned_tables(self) -> dict[str, pd.DataFrame]:
        """Return `build_tables()`, with the count of dropped rows in the first caption."""
        tables = list(self.build_tables().items())
        if tables and self.omitted_count:
            tables[0] = f"{tables[0][0]} ({self._format_omission()})", tables[0][1]
        return dict(tables)

    def _repr_html_(self) -> str:
        return format_html(self._get_captioned_tables()) or f"<pre>{html.escape(repr(self))}</pre>"


def format_call(function: Callable[..., Any], /, *groups: object, **values: object) -> str:
    """Return the text of a `Call:` line, without the arguments that have their defaults.

    Each parameter of `function` is looked up in `values`, and then in `groups`, which are
    dataclasses or typed dictionaries, from last to first.
    """
    arguments: dict[str, Any] = {}
    for group in (*groups, values):
        arguments |= group if isinstance(group, dict) else vars(group)
    formatted_arguments = []
    for name, default, is_variadic in _get_parameters(function):
        if (value := arguments.get(name, default)) is default:
            continue
        if is_variadic:
            formatted_arguments += [
                f"{key}={_format_argument(item)}" for key, item in value.items()
            ]
        elif not (isinstance(value, str | int | float) and value == default):
            formatted_arguments.append(
                f"{name}={_format_argument(value)}"
                if formatted_arguments
                else _format_argument(value)
            )
    return f"{function.__name__}({', '.join(formatted_arguments)})"


@functools.cache
def _get_parameters(function: Callable[..., Any]) -> list[tuple[str, Any, bool]]:
    return [
        (name, parameter.default, parameter.kind is parameter.VAR_KEYWORD)
        for name, parameter in inspect.signature(function).parameters.items()
    ]


def _format_argument(value: Any) -> str:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        return f'"{value}"' if '"' not in value else repr(value)
    if value is None or isinstance(value, int | float | range):
        return repr(value)
    if hasattr(type(value), "__dask_graph__"):
        return f"<Dask {type(value).__name__}>"
    if hasattr(value, "shape"):
        return f"<{' x '.join(map(str, value.shape))} {type(value).__name__}>"
    if hasattr(type(value), "model_spec"):
        return f"<{type(value).__name__}>"
    if isinstance(value, list | tuple) and len(value) <= 8:
        return f"[{', '.join(map(_format_argument, value))}]"
    if isinstance(value, Mapping) and len(value) <= 4:
        return (
            "{"
            + ", ".join(f"{_format_argument(k)}: {_format_argument(v)}" for k, v in value.items())
            + "}"
        )
    if isinstance(value, list | tuple | Mapping):
        return f"<{type(value).__name__} of {len(value)}>"
    if isinstance(value, Serializable) or hasattr(value, "__name__"):
        return getattr(value, "call_text", None) or getattr(value, "__name__", "...")
    return reprlib.repr(value)
