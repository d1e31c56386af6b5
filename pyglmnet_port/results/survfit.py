"""The result of `survfit`, and its summary."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Unpack

import numpy as np
import pandas as pd

from pyglmnet_port.plotting.axes import AxisOptions
from pyglmnet_port.plotting.survival import StepCurve, plot_step_curves
from pyrstats import plotting
from pyrstats.formatting import format_matrix, format_vector
from pyrstats.formatting.frames import format_row_labels, format_unnamed_rows
from pyrstats.formatting.numbering import get_row_numbering
from pyrstats.results import Result, RObject, make_labeled_matrix, make_named_vector
from pyrstats.runtime import settings
from pyrstats.typing import Axes, VectorLike
from pyrstats.validation import as_float_vector, validate_bool

_MEDIAN_TOLERANCE = np.sqrt(np.finfo(float).eps)


@dataclass(frozen=True, eq=False, repr=False)
class StepCurves(Result):
    """Step functions: concatenated, one for each stratum, or in columns over shared times."""

    call: str
    stratified: bool
    labels: list[Any]  # of each curve: text, or the integer label of a row of `newx`
    records: np.ndarray  # the number of rows in each stratum
    time_counts: np.ndarray  # the number of times in each stratum
    time: np.ndarray
    n_risk: np.ndarray
    n_event: np.ndarray
    n_censor: np.ndarray
    cumhaz: np.ndarray

    renamed_fields: ClassVar = {1: {"sizes": "time_counts"}}

    @property
    def n(self) -> int | np.ndarray:
        return int(self.records[0]) if len(self.records) == 1 else self.records.copy()

    @cached_property
    def surv(self) -> np.ndarray:
        return np.exp(-self.cumhaz)

    def _get_stratum_slices(self) -> list[slice]:
        ends = self.time_counts.cumsum().tolist()
        return list(map(slice, [0, *ends[:-1]], ends, strict=True))

    def _iterate_curves(self, values: np.ndarray) -> Iterator[tuple[int, slice, np.ndarray]]:
        """Yield the stratum index, the slice of `time` and the `values` of each curve."""
        for stratum, span in enumerate(self._get_stratum_slices()):
            for curve in values[span].T if values.ndim == 2 else [values[span]]:
                yield stratum, span, curve

    def tidy(self) -> pd.DataFrame:
        """Return the curves as a plain DataFrame.

        Returns
        -------
        DataFrame
            A row for each curve and time, with the counts and the survival `estimate`.

        Examples
        --------
        >>> from pyglmnet_port import Surv, glmnet, survfit
        >>> x = [[3, 1], [1, 0], [2, 0], [0, 1], [2, 1], [0, 0]]
        >>> y = Surv([1, 2, 3, 4, 5, 6], [1, 1, 0, 1, 1, 1])
        >>> curve = survfit(glmnet(x, y, "cox"), s=0.1, x=x, y=y)
        >>> curve.tidy().columns.tolist()
        ['time', 'n_risk', 'n_event', 'n_censor', 'estimate']
        """
        names = ("time", "n_risk", "n_event", "n_censor")
        repeat_count = len(self.labels) // len(self.time_counts)
        columns = {name: np.tile(getattr(self, name), repeat_count) for name in names}
        curves = np.repeat(
            np.array(self.labels, dtype=object), np.tile(self.time_counts, repeat_count)
        )
        curve_column = {"curve": curves} if len(self.labels) > 1 else {}
        return pd.DataFrame(curve_column | columns | {"estimate": self.surv.ravel(order="F")})


@dataclass(frozen=True, eq=False, repr=False)
class Survfit(StepCurves, kind="pyglmnet_port.Survfit"):
    """The result of `survfit`: survival curves, with R's fields.

    Attributes
    ----------
    time, n_risk, n_event, n_censor : ndarray
        The distinct times, and the numbers at risk, of events and censored at each.
    surv, cumhaz : ndarray
        The survival probability and the cumulative hazard at each time. Several rows of `newx` give
        a column for each, or with strata concatenated curves.
    strata : Series or None
        With strata, the length of each concatenated curve.
    n : int or ndarray
        The number of rows, by stratum if there are several.
    table : DataFrame
        The printed counts and median of each curve.

    Examples
    --------
    >>> from pyglmnet_port import Surv, glmnet, survfit
    >>> x = [[3, 1], [1, 0], [2, 0], [0, 1], [2, 1], [0, 0]]
    >>> y = Surv([1, 2, 3, 4, 5, 6], [1, 1, 0, 1, 1, 1])
    >>> curve = survfit(glmnet(x, y, "cox"), s=0.1, x=x, y=y)
    >>> curve.n_risk
    array([6., 5., 4., 3., 2., 1.])
    """

    _r_object = RObject("survfit", "n time n.risk n.event surv cumhaz")

    @property
    def strata(self) -> pd.Series | None:
        return make_named_vector(self.time_counts, self.labels) if self.stratified else None

    @cached_property
    def table(self) -> pd.DataFrame:
        rows = [
            (
                self.records[stratum],
                self.n_risk[span].max(),
                self.n_risk[span][0],
                self.n_event[span].sum(),
                _compute_median_time(self.time[span], curve),
            )
            for stratum, span, curve in self._iterate_curves(self.surv)
        ]
        names = ["records", "n.max", "n.start", "events", "median"]
        return make_labeled_matrix(np.array(rows), self.labels if len(rows) > 1 else None, names)

    def text(self) -> str:
        values, names = self.table.to_numpy(), list(self.table.columns)
        column_indices = [0, 1, 2, 3, 4]
        if (values[:, 1] == values[:, 2]).all():
            names[1], column_indices = "n", [0, 1, 3, 4]
        if (values[:, 0] == values[:, 1]).all():
            column_indices.remove(0)
        rows = (format_row_labels if len(values) > 1 else format_unnamed_rows)(self.table.index)
        table = format_matrix(
            values[:, column_indices],
            rows,
            [names[j] for j in column_indices],
            digits=_get_print_digits(),
        )
        return f"Call: {self.call}\n\n{table}"

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {self.call: self.glance()}

    def glance(self) -> pd.DataFrame:
        """Summarize each curve in one row.

        Returns
        -------
        DataFrame
            The numbers of rows and events, and the median survival time.

        Examples
        --------
        >>> from pyglmnet_port import Surv, glmnet, survfit
        >>> x = [[3, 1], [1, 0], [2, 0], [0, 1], [2, 1], [0, 0]]
        >>> y = Surv([1, 2, 3, 4, 5, 6], [1, 1, 0, 1, 1, 1])
        >>> curve = survfit(glmnet(x, y, "cox"), s=0.1, x=x, y=y)
        >>> curve.glance()["events"].item()
        5.0
        """
        return pd.DataFrame(self.table).rename(columns=lambda name: name.replace(".", "_"))

    def summary(
        self, times: VectorLike | None = None, censored: bool = False, extend: bool = False
    ) -> SurvfitSummary:
        """Evaluate the curves at the event times, or at `times`.

        Parameters
        ----------
        times : array_like, optional
            The times at which to evaluate the curves.
        censored : bool, default False
            Also list the times that have only censored rows.
        extend : bool, default False
            Keep the `times` after the last observed time.

        Returns
        -------
        SurvfitSummary
            The curves at each time, with the counts since the previous time.

        Examples
        --------
        >>> from pyglmnet_port import Surv, glmnet, survfit
        >>> x = [[3, 1], [1, 0], [2, 0], [0, 1], [2, 1], [0, 0]]
        >>> y = Surv([1, 2, 3, 4, 5, 6], [1, 1, 0, 1, 1, 1])
        >>> curve = survfit(glmnet(x, y, "cox"), s=0.1, x=x, y=y)
        >>> curve.summary(times=[2, 4]).n_event
        array([2., 1.])
        """
        requested_times = None if times is None else np.sort(as_float_vector("times", times))
        censored, extend = validate_bool("censored", censored), validate_bool("extend", extend)
        strata = []
        for span in self._get_stratum_slices():
            stratum_times = (
                self.time[span][(self.n_event[span] > 0) | censored]
                if requested_times is None
                else requested_times
            )
            strata.append(
                self._evaluate_at_times(
                    span, stratum_times[extend | (stratum_times <= self.time[span][-1])]
                )
            )
        time_counts = np.array([len(stratum[0]) for stratum in strata])
        columns = map(np.concatenate, zip(*strata, strict=True))
        return SurvfitSummary(
            self.call, self.stratified, self.labels, self.records, time_counts, *columns
        )

    def _evaluate_at_times(self, span: slice, times: np.ndarray) -> list[np.ndarray]:
        elapsed_counts = self.time[span].searchsorted(times, side="right")

        def evaluate_cumulative(totals: np.ndarray) -> np.ndarray:
            return np.concatenate([np.zeros_like(totals[:1]), totals])[elapsed_counts]

        at_risk = np.append(self.n_risk[span], 0.0)[self.time[span].searchsorted(times)]
        counts = [
            evaluate_cumulative(values[span].cumsum()) for values in (self.n_event, self.n_censor)
        ]
        increments = [np.diff(count, prepend=0) for count in counts]
        return [times, at_risk, *increments, evaluate_cumulative(self.cumhaz[span])]

    def plot(
        self,
        mark_time: bool = False,
        cumhaz: bool = False,
        *,
        col: VectorLike = 1,
        lty: VectorLike = 1,
        lwd: float = 1.0,
        legendpos: str | None = None,
        ax: Axes | None = None,
        **options: Unpack[AxisOptions],
    ) -> Axes:
        """Plot the survival curves.

        Parameters
        ----------
        mark_time : bool, default False
            Mark the censored times.
        cumhaz : bool, default False
            Plot the cumulative hazard instead.
        col, lty, lwd : optional
            R's colors and line types, which are recycled over the curves, and the line width.
        legendpos : str, optional
            R's keyword for the position of the legend, such as "topright".
        ax : Axes, optional
            The Axes to draw on. By default, a new figure is created.
        **options
            The titles and limits `main`, `xlab`, `ylab`, `xlim` and `ylim`.

        Returns
        -------
        Axes
            The Axes that contain the plot.

        Examples
        --------
        >>> from pyglmnet_port import Surv, glmnet, survfit
        >>> x = [[3, 1], [1, 0], [2, 0], [0, 1], [2, 1], [0, 0]]
        >>> y = Surv([1, 2, 3, 4, 5, 6], [1, 1, 0, 1, 1, 1])
        >>> curve = survfit(glmnet(x, y, "cox"), s=0.1, x=x, y=y)
        >>> curve.plot().get_ylabel()
        'Survival'
        """
        mark_time, cumhaz = validate_bool("mark_time", mark_time), validate_bool("cumhaz", cumhaz)
        curves = [
            StepCurve(self.time[span], values, self.n_censor[span] > 0)
            for _, span, values in self._iterate_curves(self.cumhaz if cumhaz else self.surv)
        ]
        ax, lines = plot_step_curves(curves, float(not cumhaz), mark_time, col, lty, lwd, ax)
        plotting.draw_legend(ax, legendpos, lines, list(map(str, self.labels)))
        ylab = "Cumulative hazard" if cumhaz else "Survival"
        return plotting.label_axes(ax, **{"xlab": "Time", "ylab": ylab, **options})


@dataclass(frozen=True, eq=False, repr=False)
class SurvfitSummary(StepCurves, kind="pyglmnet_port.SurvfitSummary"):
    """The fields of a `Survfit` at selected times.

    Attributes
    ----------
    time, n_risk, n_event, n_censor, surv, cumhaz : ndarray
        As in `Survfit`. Events and censored rows are counted since the previous time.
    strata : ndarray or None
        With strata, the curve label of each time.

    Examples
    --------
    >>> from pyglmnet_port import Surv, glmnet, survfit
    >>> x = [[3, 1], [1, 0], [2, 0], [0, 1], [2, 1], [0, 0]]
    >>> y = Surv([1, 2, 3, 4, 5, 6], [1, 1, 0, 1, 1, 1])
    >>> curve = survfit(glmnet(x, y, "cox"), s=0.1, x=x, y=y)
    >>> curve.summary().time
    array([1., 2., 4., 5., 6.])
    """

    _r_object = RObject("summary.survfit", Survfit._r_object.fields)

    @property
    def strata(self) -> np.ndarray | None:
        return np.repeat(self.labels, self.time_counts) if self.stratified else None

    def _get_curve_numbers(self) -> list[int]:
        """Return the integer label or the position of each row of `newx`. R counts them from 1."""
        if get_row_numbering() is not None:
            return list(range(1, len(self.labels) + 1))
        return self.labels if isinstance(self.labels[0], int) else list(range(len(self.labels)))

    def text(self) -> str:
        names = ["time", "n.risk", "n.event", "survival"]
        if self.surv.ndim == 2:
            names[3:] = [f"survival{number}" for number in self._get_curve_numbers()]
        values = np.column_stack([self.time, self.n_risk, self.n_event, self.surv])
        if not self.stratified:
            table = format_matrix(values, [""] * len(values), names, digits=_get_print_digits())
            return f"Call: {self.call}\n\n{table}"
        sections = [f"Call: {self.call}\n"]
        labels = format_row_labels(pd.Index(self.labels))
        for label, span in zip(labels, self._get_stratum_slices(), strict=True):
            rows = values[span]
            if len(rows) == 1:
                table = format_vector(rows[0], names, digits=_get_print_digits())
            else:
                table = format_matrix(rows, [""] * len(rows), names, digits=_get_print_digits())
            sections.append(f"{'':16}{label} \n{table}\n")
        return "\n".join(sections)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {self.call: self.tidy()}


def _get_print_digits() -> int:
    return max(settings.digits - 4, 3)


def _compute_median_time(time: np.ndarray, surv: np.ndarray) -> float:
    """Return the first time at which `surv` reaches 0.5.

    If `surv` equals 0.5 on an interval, return the midpoint of that interval.
    """
    indices_below_half = np.flatnonzero(surv < 0.5 + _MEDIAN_TOLERANCE)
    if len(indices_below_half) == 0:
        return np.nan
    first = indices_below_half[0]
    if surv[first] > 0.5 - _MEDIAN_TOLERANCE and surv[-1] < surv[first]:
        return float(time[first] + time[(surv < surv[first]).argmax()]) / 2
    return float(time[first])
