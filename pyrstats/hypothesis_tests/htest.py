"""The result of a hypothesis test, as R's class `htest`."""

import textwrap
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting import format_number, format_numbers, format_vector
from pyrstats.formatting.coefficients import format_pval
from pyrstats.results import (
    Result,
    RObject,
    make_labeled_matrix,
    make_named_vector,
    make_unnamed_vector,
)
from pyrstats.runtime import settings

_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}


@dataclass(frozen=True, eq=False, repr=False)
class Htest(Result, kind="pyrstats.Htest"):
    """The result of a hypothesis test. A field that the test does not have is None.

    Attributes
    ----------
    method, data_name : str
        The names of the test and of its data.
    p_value : float
        The p-value.
    statistic, parameter, estimate, null_value : Series
        R's named vectors. `statistics`, `parameters`, `estimates` and `null_values` hold the same
        numbers in dicts.
    alternative : str
        "two.sided", "less", "greater", or a description.
    conf_int : Series
        The confidence limits at `conf_level`. `interval` holds them in a tuple.
    stderr : float
        The denominator of a t statistic.
    observed, expected, residuals, stdres : Series or DataFrame
        The counts of a chi-squared test, and its Pearson and standardized residuals.

    Examples
    --------
    >>> from pyrstats import Htest
    >>> Htest("Z test", "x", 0.0455, {"z": 2.0}).statistic.item()
    2.0
    """

    method: str
    data_name: str
    p_value: float
    statistics: dict[str, float] = field(default_factory=dict)
    parameters: dict[str, float] = field(default_factory=dict)
    alternative: str | None = None
    null_values: dict[str, float] = field(default_factory=dict)
    estimates: dict[str, float] = field(default_factory=dict)
    interval: tuple[float, float] | None = None
    conf_level: float | None = None
    stderr: float | None = None
    cells: dict[str, np.ndarray] = field(default_factory=dict, kw_only=True)
    cell_labels: list[list[str] | None] = field(default_factory=list, kw_only=True)

    _r_object = RObject(
        "htest", "method alternative statistic parameter p.value estimate null.value conf.int"
    )

    @property
    def statistic(self) -> pd.Series | None:
        """The test statistic, under its name."""
        return _to_named_vector(self.statistics)

    @property
    def parameter(self) -> pd.Series | None:
        """The parameters of the null distribution, such as the degrees of freedom."""
        return _to_named_vector(self.parameters)

    @property
    def estimate(self) -> pd.Series | None:
        """The sample estimates."""
        return _to_named_vector(self.estimates)

    @property
    def null_value(self) -> pd.Series | None:
        """The value of the tested quantity under the null hypothesis."""
        return _to_named_vector(self.null_values)

    @property
    def conf_int(self) -> pd.Series | None:
        """The lower and upper confidence limits."""
        return None if self.interval is None else make_unnamed_vector(self.interval)

    @property
    def observed(self) -> pd.Series | pd.DataFrame | None:
        """The observed counts."""
        return self._label_cells("observed")

    @property
    def expected(self) -> pd.Series | pd.DataFrame | None:
        """The expected counts under the null hypothesis."""
        return self._label_cells("expected")

    @property
    def residuals(self) -> pd.Series | pd.DataFrame | None:
        """The Pearson residuals of the counts."""
        return self._label_cells("residuals")

    @property
    def stdres(self) -> pd.Series | pd.DataFrame | None:
        """The residuals of the counts, divided by their standard errors."""
        return self._label_cells("stdres")

    def _label_cells(self, name: str) -> pd.Series | pd.DataFrame | None:
        if name not in self.cells:
            return None
        values, (rows, *columns) = self.cells[name], self.cell_labels
        if columns:
            return make_labeled_matrix(values, rows, columns[0])
        return make_unnamed_vector(values) if rows is None else make_named_vector(values, rows)

    def tidy(self) -> pd.DataFrame:
        """Return the test as one row, with broom's columns.

        Returns
        -------
        DataFrame
            The estimates, statistic, p-value, parameters, limits, method and alternative.

        Examples
        --------
        >>> from pyrstats import Htest
        >>> Htest("Z test", "x", 0.0455, {"z": 2.0}).tidy()
           statistic  p_value  method
        0        2.0   0.0455  Z test
        """
        estimates = list(self.estimates.values())
        row: dict[str, Any] = {}
        if len(estimates) == 1:
            row["estimate"] = estimates[0]
        else:
            if self.method.endswith("Two Sample t-test"):
                row["estimate"] = estimates[0] - estimates[1]
            row |= {f"estimate{number}": value for number, value in enumerate(estimates, 1)}
        if len(self.parameters) > 1:
            row |= {name.replace(" ", "_"): value for name, value in self.parameters.items()}
        row |= zip(["statistic"], self.statistics.values(), strict=False)
        row["p_value"] = self.p_value
        if len(self.parameters) == 1:
            (row["parameter"],) = self.parameters.values()
        if self.interval is not None:
            row["conf_low"], row["conf_high"] = self.interval
        row["method"] = self.method.strip()
        if self.alternative is not None:
            row["alternative"] = self.alternative
        return pd.DataFrame([row])

    glance = tidy

    def build_tables(self) -> dict[str, pd.DataFrame]:
        table = self.tidy().drop(columns="method").set_axis([self.data_name])
        return {" ".join(self.method.split()): table}

    def text(self) -> str:
        lines = ["", *(f"\t{line}" for line in _wrap_words(self.method)), ""]
        lines += [f"data:  {self.data_name}", *_wrap_words(self._format_statistics())]
        lines += self._format_alternative()
        if self.interval is not None and self.conf_level is not None:
            lines.append(f"{format_number(100 * self.conf_level)} percent confidence interval:")
            lines.append(" " + " ".join(format_numbers(self.interval)))
        if self.estimates:
            lines += ["sample estimates:", _format_named_values(self.estimates)]
        return "\n".join([*lines, ""])

    def _format_statistics(self) -> str:
        items = []
        # R's undefined statistic is NaN, unless it comes from an estimate that is NA.
        undefined = "NA" if np.isnan(list(self.estimates.values())).any() else "NaN"
        for values, na in ((self.statistics, undefined), (self.parameters, "NA")):
            cells = format_numbers(list(values.values()), max(1, settings.digits - 2), na=na)
            items += [f"{name} = {cell}" for name, cell in zip(values, cells, strict=True)]
        (p_value,) = format_pval(self.p_value, max(1, settings.digits - 3))
        return ", ".join([*items, f"p-value {'' if p_value.startswith('<') else '= '}{p_value}"])

    def _format_alternative(self) -> list[str]:
        if self.alternative is None:
            return []
        if len(self.null_values) == 1:
            ((name, value),) = self.null_values.items()
            relation = _RELATIONS[self.alternative]
            return [f"alternative hypothesis: true {name} is {relation} {format_number(value)}"]
        lines = [f"alternative hypothesis: {self.alternative}"]
        if self.null_values:
            lines += ["null values:", _format_named_values(self.null_values)]
        return lines


def get_data_name(value: Any, default: str) -> str:
    """Return the name of the Series `value`, or else `default`. R deparses the argument."""
    name = getattr(value, "name", None)
    return name if isinstance(name, str) and name else default


def _to_named_vector(values: dict[str, float]) -> pd.Series | None:
    return make_named_vector(list(values.values()), list(values)) if values else None


def _format_named_values(values: dict[str, float]) -> str:
    return format_vector(list(values.values()), list(values))


def _wrap_words(text: str) -> list[str]:
    """Wrap `text` as R's `strwrap` does, in lines shorter than 0.9 times the `width` option."""
    max_width = -(-9 * settings.width // 10) - 1
    words = " ".join(text.split())
    return textwrap.wrap(words, max_width, break_long_words=False, break_on_hyphens=False)
