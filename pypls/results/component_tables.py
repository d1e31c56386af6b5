"""Scores and loadings as frames that print as R's do."""

from functools import partial

import numpy as np
import pandas as pd

from pypls.results.labels import ComponentSelection, Labels, format_component_titles
from pyrstats.formatting import format_matrix, format_numbers, format_vector
from pyrstats.results import make_labeled_matrix
from pyrstats.results.component_tables import format_loadings, set_formatter


def make_scores_table(
    values: np.ndarray, rows: Labels, percentages: np.ndarray | None
) -> pd.DataFrame:
    titles = format_component_titles(range(1, values.shape[1] + 1))

    def format_scores(scores: np.ndarray, names: list[str]) -> str:
        lines = [format_matrix(scores, names, titles), 'attr(,"class")', '[1] "scores"']
        if percentages is not None:
            lines += ['attr(,"explvar")', format_vector(percentages, titles)]
        return "\n".join(lines)

    return set_formatter(_make_component_table(values, rows, percentages), format_scores)


def make_loadings_table(
    values: np.ndarray, rows: Labels, percentages: np.ndarray | None
) -> pd.DataFrame:
    titles = format_component_titles(range(1, values.shape[1] + 1))
    table = _make_component_table(values, rows, percentages)
    return set_formatter(table, partial(format_loadings, titles=titles))


def append_percentages(titles: list[str], percentages: np.ndarray) -> list[str]:
    """Return `titles` with their `percentages` of explained variance, as in "Comp 1 (71.0 %)"."""
    pairs = zip(titles, format_numbers(percentages, 2), strict=True)
    return [f"{title} ({percentage.strip()} %)" for title, percentage in pairs]


def _make_component_table(
    values: np.ndarray, rows: Labels, percentages: np.ndarray | None
) -> pd.DataFrame:
    components = ComponentSelection.from_comps(None, values.shape[1])
    table = make_labeled_matrix(values, rows, components.index)
    if percentages is not None:
        table.attrs["explvar"] = dict(zip(components.titles, percentages.tolist(), strict=True))
    return table
