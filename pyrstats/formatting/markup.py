"""Tables as HTML, Markdown and LaTeX, with all labels escaped."""

import html
import re

import pandas as pd
lazy from tabulate import tabulate

from pyrstats.formatting.frames import format_column, format_labels, format_row_labels

_MAX_HTML_ROWS = 200


def format_html(tables: dict[str, pd.DataFrame]) -> str:
    sections = []
    for caption, table in tables.items():
        body = _render_table(_format_rows(table.iloc[:_MAX_HTML_ROWS]), "html")
        if len(table) > _MAX_HTML_ROWS:
            body += f"\n<p>The first {_MAX_HTML_ROWS} of {len(table)} rows.</p>"
        sections.append(f"<p><strong>{html.escape(caption)}</strong></p>\n{body}")
    return "\n".join(sections)


def format_markdown(tables: dict[str, pd.DataFrame]) -> str:
    sections = []
    for caption, table in tables.items():
        cells = [[_escape_markdown(cell) for cell in row] for row in _format_rows(table)]
        sections.append(f"**{_escape_markdown(caption)}**\n\n{_render_table(cells, 'pipe')}")
    return "\n\n".join(sections)


def format_latex(tables: dict[str, pd.DataFrame]) -> str:
    return "\n\n".join(
        f"% {' '.join(caption.split())}\n{_format_latex_table(table)}"
        for caption, table in tables.items()
    )


def _format_latex_table(table: pd.DataFrame) -> str:
    """Format `table`, and escape what tabulate does not: |, `, and a [ or * that starts a row."""
    text = _render_table(_format_rows(table), "latex_booktabs")
    text = text.replace("|", r"\textbar{}").replace("`", r"\textasciigrave{}")
    return re.sub(r"^ ([\[*])", r" {\1}", text, flags=re.MULTILINE)


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))


def _format_rows(table: pd.DataFrame) -> list[list[str]]:
    columns = [format_column(column) for _, column in table.items()]
    rows = zip(format_row_labels(table.index), *columns, strict=True)
    header = [str(table.index.name or ""), *format_labels(table.columns)]
    return [header, *([cell.strip() for cell in row] for row in rows)]


def _render_table(cells: list[list[str]], table_format: str) -> str:
    header, *rows = cells
    alignment = ["left"] + ["right"] * (len(header) - 1) if rows else None
    return str(tabulate(rows, header, table_format, disable_numparse=True, colalign=alignment))
