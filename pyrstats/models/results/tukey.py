"""Tukey's simultaneous intervals for differences of means."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting import format_number, format_value, r_round
from pyrstats.plotting import convert_color, create_grid, escape_label, label_axes
from pyrstats.plotting.parameters import get_axes_or_figure
from pyrstats.results import FieldPairs, Result, RObject, RValue, make_labeled_matrix
from pyrstats.runtime import settings
from pyrstats.typing import Axes, Figure
from pyrstats.validation import suggest_name

_COLUMNS = ["diff", "lwr", "upr", "p adj"]


@dataclass(frozen=True, eq=False, repr=False)
class TukeyIntervals(Result, kind="pyrstats.TukeyIntervals"):
    """The result of `TukeyHSD`. `result[term]` is the table of one term.

    Attributes
    ----------
    tables : dict of DataFrame
        For each term, the columns diff, lwr, upr and "p adj", with a row per pair of levels.
    conf_level : float
        The family-wise confidence level.
    ordered : bool
        Whether the levels were sorted by their means.

    Examples
    --------
    >>> from pyrstats import TukeyHSD, aov, datasets
    >>> TukeyHSD(aov("Balance ~ Region", datasets.load("Credit")))["Region"].index.tolist()
    ['South-East', 'West-East', 'West-South']
    """

    fit_call: str
    comparisons: dict[str, np.ndarray]
    pair_labels: dict[str, list[str]]
    conf_level: float
    ordered: bool

    _r_object = RObject("TukeyHSD", "@conf.level")

    def _pair_r_fields(self, expected: RValue) -> FieldPairs:
        terms = dict.fromkeys([*self, *expected.get_attribute("names")])
        return {term: (self.tables.get(term), expected[term]) for term in terms}

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {term: self[term] for term in self}

    def __iter__(self) -> Iterator[str]:
        return iter(self.comparisons)

    def __getitem__(self, term: str) -> pd.DataFrame:
        if term not in self.comparisons:
            raise KeyError(f"{term!r} is not a compared term.{suggest_name(term, self)}")
        return make_labeled_matrix(self.comparisons[term], self.pair_labels[term], _COLUMNS)

    def tidy(self) -> pd.DataFrame:
        """Stack the tables of all terms.

        Returns
        -------
        DataFrame
            A row per pair of levels, with broom's column names.

        Examples
        --------
        >>> from pyrstats import TukeyHSD, aov, datasets
        >>> TukeyHSD(aov("Balance ~ Region", datasets.load("Credit"))).tidy().shape
        (3, 7)
        """
        table = pd.concat(self.tables, names=["term", "contrast"])
        table = pd.DataFrame(table).set_axis(
            ["estimate", "conf_low", "conf_high", "adj_p_value"], axis=1
        )
        table.insert(0, "null_value", 0.0)
        return table.reset_index()

    def plot(
        self, *, col: Any = 1, xlim: tuple[float, float] | None = None, ax: Axes | None = None
    ) -> Axes | Figure:
        """Draw the intervals, in one panel per term.

        Parameters
        ----------
        col : int or str, default 1
            The color of the intervals.
        xlim : tuple of float, optional
            The limits of the horizontal axis.
        ax : Axes, optional
            The Axes to draw on, if there is one term.

        Returns
        -------
        Axes or Figure
            The Axes of one term, or the figure of several.

        Examples
        --------
        >>> from pyrstats import TukeyHSD, aov, datasets
        >>> TukeyHSD(aov("Balance ~ Region", datasets.load("Credit"))).plot().get_title()
        '95% family-wise confidence level'
        """
        term_count = len(self.comparisons)
        if ax is not None and term_count > 1:
            raise ValueError(f"ax= requires one term, not {term_count}; pass which= to TukeyHSD")
        heights = [1.5 + 0.25 * len(labels) for labels in self.pair_labels.values()]
        size = 6.4, float(np.clip(sum(heights), 4.8, 40))
        panels = (
            [ax]
            if ax
            else list(create_grid(term_count, 1, figsize=size, height_ratios=heights)[1].flat)
        )
        for panel, (term, values) in zip(panels, self.comparisons.items(), strict=True):
            positions = np.arange(len(values), 0, -1)
            panel.hlines(positions, values[:, 1], values[:, 2], color=convert_color(col))
            panel.plot(values[:, :3].ravel(), positions.repeat(3), "|", color=convert_color(col))
            panel.axvline(0, color="black", linestyle="--", linewidth=0.5)
            panel.set_yticks(positions, list(map(escape_label, self.pair_labels[term])))
            xlab, ylim = f"Differences in mean levels of {term}", (0.5, len(values) + 0.5)
            label_axes(panel, main=self._format_level(), xlab=xlab, xlim=xlim, ylim=ylim)
        return get_axes_or_figure(panels)

    def _format_level(self) -> str:
        return f"{format_number(100 * self.conf_level, 2)}% family-wise confidence level"

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return self.tables

    def text(self) -> str:
        lines = ["  Tukey multiple comparisons of means", f"    {self._format_level()}"]
        lines += ["    factor levels have been ordered"] * self.ordered
        tables = self.tables
        for table in tables.values():
            table["p adj"] = r_round(table["p adj"], settings.digits)
        return "\n".join([*lines, "", f"Fit: {self.fit_call}", "", format_value(tables)])
