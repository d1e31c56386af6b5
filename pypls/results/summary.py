"""R's summary of a fit."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from pypls.results.base import MvrBase
from pypls.results.labels import ComponentSelection
from pypls.results.metrics import MvrVal, compute_metric
from pyrstats.formatting import format_matrix
from pyrstats.results import Result, make_labeled_matrix
from pyrstats.results.component_tables import set_formatter
from pyrstats.validation import validate_choice, validate_integer


@dataclass(frozen=True, eq=False, repr=False)
class MvrSummary(Result, kind="pypls.MvrSummary"):
    """The summary of an `Mvr`.

    Attributes
    ----------
    RMSEP : MvrVal or None
        The cross-validated errors.
    training : DataFrame or None
        The cumulative percentage of explained variance of X and of each response.

    Examples
    --------
    >>> from pypls import plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> fit.summary().training.shape
    (2, 3)
    """

    method: str
    nobj: int
    npred: int
    ncomp: int
    responses: list[str]
    segments_text: str | None
    RMSEP: MvrVal | None
    percentages: np.ndarray | None
    rows_omitted: int
    digits: int
    print_gap: int

    renamed_fields: ClassVar = {1: {"omitted": "rows_omitted"}}
    _r_object = None

    @property
    def training(self) -> pd.DataFrame | None:
        """The cumulative percentage explained of X and of each response."""
        if self.percentages is None:
            return None
        rows, models = ["X", *self.responses], ComponentSelection.from_ncomp(None, self.ncomp)
        return set_formatter(
            make_labeled_matrix(self.percentages, rows, models.index), self._format_table
        )

    def _format_table(self, values: np.ndarray, rows: list[str]) -> str:
        titles = ComponentSelection.from_ncomp(None, self.ncomp).titles
        return format_matrix(values, rows, titles, digits=self.digits, print_gap=self.print_gap)

    @property
    def omitted_count(self) -> int:
        return self.rows_omitted

    def text(self) -> str:
        """Return the text that R prints for the summary."""
        lines = [
            f"Data: \tX dimension: {self.nobj} {self.npred} ",
            f"\tY dimension: {self.nobj} {len(self.responses)}",
            f"Fit method: {self.method}",
            f"Number of components considered: {self.ncomp}",
        ]
        if self.RMSEP is not None:
            errors = self.RMSEP.text(self.digits, self.print_gap)
            lines += ["", "VALIDATION: RMSEP", str(self.segments_text), errors]
        if self.percentages is not None:
            table = self._format_table(self.percentages, ["X", *self.responses])
            lines += [""] * (self.RMSEP is not None) + ["TRAINING: % variance explained", table]
        if self.rows_omitted:
            lines.append(f"({self.rows_omitted} observations deleted due to missingness)")
        return "\n".join(lines)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the RMSEP and the explained variance as tables by caption."""
        tables = {} if self.RMSEP is None else self.RMSEP.build_tables()
        return tables if self.training is None else tables | {"% variance explained": self.training}


def build_summary(fit: MvrBase, what: str, digits: int, print_gap: int) -> MvrSummary:
    what = validate_choice("what", what, ("all", "validation", "training"))
    validation = None if what == "training" else fit.validation
    summary = MvrSummary(
        method=fit.method,
        nobj=fit.nobj,
        npred=len(fit.names.predictors),
        ncomp=fit.ncomp,
        responses=fit.names.responses,
        segments_text=validation.text() if validation else None,
        RMSEP=compute_metric("RMSEP", fit) if validation else None,
        percentages=_compute_percentages(fit),
        rows_omitted=fit.omitted_count,
        digits=validate_integer("digits", digits, minimum=1, maximum=22),
        print_gap=validate_integer("print_gap", print_gap, minimum=0, maximum=100),
    )
    return replace(summary, percentages=None) if what == "validation" and validation else summary


def _compute_percentages(fit: MvrBase) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        y_percentages = 100 * (1 - fit.components.sse[:, 1:] / fit.y_squares[:, None])
    return np.vstack([fit.explained_percentages.cumsum(), y_percentages])
