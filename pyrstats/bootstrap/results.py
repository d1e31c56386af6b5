"""The results of `boot` and `boot_ci`."""

from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
import pandas as pd
lazy from scipy import special

from pyrstats.bootstrap.resampling import Resampler
from pyrstats.formatting import format_matrix, format_number, format_numbers, r_round
from pyrstats.plotting.parameters import GraphicalOptions, GraphicalParameters, get_axes_or_figure
from pyrstats.results import Result, RObject
from pyrstats.results.serialization import TRANSIENT
from pyrstats.typing import Figure
from pyrstats.validation import resolve_indices

# By field of `BootCi`: the column title, and the name in the notes.
_INTERVAL_NAMES = {
    "normal": ("      Normal        ", "normal"),
    "basic": ("      Basic         ", "basic"),
    "student": ("    Studentized     ", "studentized"),
    "percent": ("     Percentile     ", "percentile"),
    "bca": ("       BCa          ", "BCa"),
}
# A limit that is within this many order statistics of an end is reported as unstable.
_MIN_STABLE_RANK = 10


@dataclass(frozen=True, eq=False, repr=False)
class Boot(Result, kind="pyrstats.Boot"):
    """The bootstrap replicates of a statistic, as returned by `boot`.

    Attributes
    ----------
    t0 : ndarray
        The statistic of the original data.
    t : ndarray
        The replicates, with one row per resample.
    R : int
        The number of replicates.
    sim, stype : str
        The arguments of `boot`.

    Examples
    --------
    >>> from pyrstats import boot
    >>> boot([1.0, 2, 4], lambda data, i: data[i].mean(), 50).t.shape
    (50, 1)
    """

    call: str
    t0: np.ndarray
    t: np.ndarray
    sim: str
    stype: str
    names: list[str] | None
    is_stratified: bool
    stratum_codes: np.ndarray
    # Stored only if there are enough replicates to regress on them.
    indices: np.ndarray | None
    resampler: Resampler | None = field(default=None, metadata=TRANSIENT)

    _r_object = RObject("boot", "R sim t0 t")

    @property
    def R(self) -> int:
        return len(self.t)

    def tidy(self) -> pd.DataFrame:
        """Tabulate each component's estimate, bias and standard error, omitting NA replicates.

        Returns
        -------
        DataFrame
            The columns `statistic`, `bias` and `std_error`, after `term` if they have names.

        Examples
        --------
        >>> from pyrstats import boot
        >>> list(boot([1.0, 2, 4], lambda data, i: data[i].mean(), 50).tidy())
        ['statistic', 'bias', 'std_error']
        """
        replicates = pd.DataFrame(self.t)
        columns = {"statistic": self.t0, "bias": replicates.mean() - self.t0}
        terms = {} if self.names is None else {"term": self.names}
        return pd.DataFrame(terms | columns | {"std_error": replicates.std()})

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {"Bootstrap Statistics": self.tidy()}

    def text(self) -> str:
        title = {
            "parametric": "PARAMETRIC BOOTSTRAP",
            "permutation": "STRATIFIED " * self.is_stratified + "DATA PERMUTATION",
            "ordinary": ("STRATIFIED" if self.is_stratified else "ORDINARY NONPARAMETRIC")
            + " BOOTSTRAP",
        }[self.sim]
        labels = np.array([f"t{j + 1}*" for j in range(len(self.t0))])
        is_missing = np.isnan(self.t).all(axis=0)
        lines = [f"\n{title}\n\n\nCall:\n{self.call}\n\n\nBootstrap Statistics :"]
        if not is_missing.all():
            values = self.tidy().iloc[:, -3:].to_numpy()[~is_missing]
            columns = ["original", " bias  ", " std. error"]
            lines.append(format_matrix(values, labels[~is_missing].tolist(), columns))
        return "\n".join(lines + [f"WARNING: All values of {t} are NA" for t in labels[is_missing]])

    def plot(
        self, index: int | str = 0, nclass: int | None = None, **options: Unpack[GraphicalOptions]
    ) -> Figure:
        """Draw a histogram and a normal quantile plot of the replicates.

        Parameters
        ----------
        index : int or str, default 0
            The component of the statistic: a position from 0, or its name.
        nclass : int, optional
            The number of bins. By default, one per 25 replicates, from 10 to 100.
        **options
            R's graphical arguments, and `ax` for two Axes.

        Returns
        -------
        Figure
            The figure of both panels.

        Examples
        --------
        >>> from pyrstats import boot
        >>> len(boot([1.0, 2, 4], lambda data, i: data[i].mean(), 50).plot().axes)
        2
        """
        (column,) = resolve_indices("index", index, len(self.t0), self.names)
        values = np.sort(self.t[np.isfinite(self.t[:, column]), column])
        if len(values) < 2 or values[0] == values[-1]:
            raise ValueError(f"the replicates of index={index!r} are constant or NA")
        parameters = GraphicalParameters.from_options(options)
        histogram, quantile_plot = panels = parameters.get_panels(2, 1, 2)
        bin_count = int(np.clip(np.ceil(len(values) / 25), 10, 100)) if nclass is None else nclass
        histogram.hist(values, bin_count, density=True, color="0.85", edgecolor="black")
        histogram.axvline(self.t0[column], color="black", linestyle="--")
        parameters.configure_axes(histogram, "Histogram of t", "t*", "Density")
        scores = special.ndtri(np.arange(1, len(values) + 1) / (len(values) + 1))
        parameters.draw_points(quantile_plot, scores, values, None)
        line = values.mean() + values.std(ddof=1) * scores
        quantile_plot.plot(scores, line, color="black", linestyle="--", linewidth=1)
        parameters.configure_axes(quantile_plot, None, "Quantiles of Standard Normal", "t*", 1)
        figure: Any = get_axes_or_figure(panels)
        return figure


@dataclass(frozen=True, eq=False, repr=False)
class BootCi(Result, kind="pyrstats.BootCi"):
    """Bootstrap confidence intervals, as returned by `boot_ci`.

    Attributes
    ----------
    R : int
        The number of finite replicates.
    t0 : float
        The observed statistic, on the scale of the intervals.
    normal : ndarray or None
        One row per level: the level, and the lower and upper limits.
    basic, student, percent, bca : ndarray or None
        One row per level: the level, the ranks of two order statistics, and the two limits.

    Examples
    --------
    >>> from pyrstats import boot, boot_ci
    >>> replicates = boot([1.0, 2, 4], lambda data, i: data[i].mean(), 99)
    >>> boot_ci(replicates, type="perc").percent.shape
    (1, 5)
    """

    call: str
    R: int
    t0: float
    scale_note: str
    normal: np.ndarray | None = None
    basic: np.ndarray | None = None
    student: np.ndarray | None = None
    percent: np.ndarray | None = None
    bca: np.ndarray | None = None

    _r_object = RObject("bootci", "R t0 normal basic student percent bca")

    def _get_intervals(self) -> dict[str, np.ndarray]:
        return {name: v for name in _INTERVAL_NAMES if (v := getattr(self, name)) is not None}

    def tidy(self) -> pd.DataFrame:
        """Tabulate the intervals.

        Returns
        -------
        DataFrame
            The columns `type`, `conf`, `conf_low` and `conf_high`.

        Examples
        --------
        >>> from pyrstats import boot, boot_ci
        >>> replicates = boot([1.0, 2, 4], lambda data, i: data[i].mean(), 99)
        >>> boot_ci(replicates, type=["norm", "perc"]).tidy()["type"].tolist()
        ['normal', 'percent']
        """
        intervals = self._get_intervals().items()
        rows = [(name, row[0], *row[-2:]) for name, table in intervals for row in table]
        return pd.DataFrame(rows, columns=["type", "conf", "conf_low", "conf_high"])

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {"Bootstrap confidence intervals": self.tidy()}

    def text(self) -> str:
        heading = (
            f"BOOTSTRAP CONFIDENCE INTERVAL CALCULATIONS\nBased on {self.R} bootstrap replicates"
            f"\n\nCALL : \n{self.call}\n\nIntervals : "
        )
        return "\n".join([heading, self._format_limits(), self.scale_note, *self._list_notes()])

    def _format_limits(self) -> str:
        intervals = self._get_intervals()
        names, percents = list(intervals), 100 * next(iter(intervals.values()))[:, 0]
        decimals = int(np.clip(3 - np.floor(np.log10(abs(self.t0) or 1e-9)), 0, 4))
        limits = np.array([table[:, -2:] for table in intervals.values()])
        blocks = []
        for group in np.array_split(np.arange(len(names)), 1 + (len(names) > 3)):
            # The levels take part in choosing the common width, as in R.
            cells = format_numbers(r_round(np.append(limits[group], percents), decimals))
            pairs = np.reshape(cells[: -len(percents)], limits[group].shape)
            rows = [
                f"{format_number(percent)}%"
                + "".join(f"   ({low}, {high} )" for low, high in pairs[:, level])
                for level, percent in enumerate(percents)
            ]
            titles = "".join(_INTERVAL_NAMES[names[j]][0] for j in group)
            blocks.append(f"Level{titles}\n" + "   \n".join(rows) + "  ")
        return "\n\n".join(blocks)

    def _list_notes(self) -> list[str]:
        notes = []
        for name, table in self._get_intervals().items():
            title, label = _INTERVAL_NAMES[name]
            ranks = table[:, 1:-2]
            min_rank = np.minimum(ranks, self.R + 1 - ranks).min(initial=np.inf)
            if min_rank <= 1:
                notes.append(f"Warning : {title.strip()} Intervals used Extreme Quantiles")
            if min_rank <= _MIN_STABLE_RANK:
                notes.append(f"Some {label} intervals may be unstable")
        return notes
