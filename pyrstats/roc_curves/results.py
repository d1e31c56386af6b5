"""The results of `roc`, `auc` and `ci_auc`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy import special

from pyrstats.formatting import format_number, signif
from pyrstats.formula.data.columns import format_label
from pyrstats.results import Result
from pyrstats.results.r_object import RObject
from pyrstats.results.serialization import register_saved_type
from pyrstats.roc_curves.counts import (
    accumulate_totals,
    compute_area,
    encode_classes,
    integrate_curve,
    sum_by_score,
)
from pyrstats.roc_curves.delong import compute_placements, compute_variance
from pyrstats.runtime import settings
from pyrstats.typing import Axes
lazy from pyrstats.roc_curves.roc_plot import draw_roc


def _format_area(value: float, percent: bool) -> str:
    # An area such as 31.875% is often an exact tie, which its last bit must not break.
    rounded = float(signif(signif(value, 14), max(3, settings.digits - 3)))
    return format_number(rounded, 15) + "%" * percent


@dataclass(frozen=True, eq=False, repr=False)
class Roc(Result, kind="pyrstats.Roc"):
    """An ROC curve, as pROC's class `roc`.

    Attributes
    ----------
    thresholds, sensitivities, specificities : ndarray
        The points of the curve, in order of increasing specificity.
    auc : Auc or None
        The area under the curve.
    ci : CiAuc or None
        Its confidence interval, if `roc` was called with `ci=True`.
    response, predictor, controls, cases : ndarray
        The data, without missing values and other classes.
    original_predictor : ndarray
        The predictor of all rows. `class_codes` is 0 for a control, 1 for a case, and otherwise -1.
    levels : list
        The class of the controls, then that of the cases.
    direction : {"<", ">"}
        "<" if a value at or above the threshold predicts a case.
    percent : bool
        Whether rates and areas are percentages.

    Examples
    --------
    >>> from pyrstats import roc
    >>> roc([0, 0, 1, 1], [1, 3, 2, 4], quiet=True).thresholds.tolist()
    [-inf, 1.5, 2.5, 3.5, inf]
    """

    _r_object = RObject("roc", "direction thresholds sensitivities specificities ?auc ?ci")

    call: str
    class_codes: np.ndarray
    original_predictor: np.ndarray
    levels: list[Any]
    direction: str
    percent: bool
    response_name: str | None
    predictor_name: str | None
    has_auc: bool = True
    partial_auc: tuple[float, float] | None = None
    partial_auc_focus: str = "specificity"
    partial_auc_correct: bool = False
    conf_level: float | None = None

    @property
    def scale(self) -> float:
        """The value of a perfect rate: 100 if `percent`, and otherwise 1."""
        return 100.0 if self.percent else 1.0

    @cached_property
    def _is_used(self) -> np.ndarray:
        return (self.class_codes >= 0) & ~np.isnan(self.original_predictor)

    @property
    def omitted_count(self) -> int:
        return int(np.count_nonzero(~self._is_used))

    @property
    def is_case(self) -> np.ndarray:
        """Whether each row of `response` is a case."""
        return self.class_codes[self._is_used] == 1

    @property
    def response(self) -> np.ndarray:
        """The class of each row that the curve uses."""
        return np.array(self.levels)[self.class_codes[self._is_used]]

    @property
    def predictor(self) -> np.ndarray:
        """The predictor of each row that the curve uses."""
        return self.original_predictor[self._is_used]

    @property
    def controls(self) -> np.ndarray:
        """The predictor of the controls."""
        return self.predictor[~self.is_case]

    @property
    def cases(self) -> np.ndarray:
        """The predictor of the cases."""
        return self.predictor[self.is_case]

    @property
    def sign(self) -> int:
        """The factor that orients `predictor` so that larger values predict a case."""
        return 1 if self.direction == "<" else -1

    @cached_property
    def _score_totals(self) -> tuple[np.ndarray, np.ndarray]:
        return sum_by_score(self.sign * self.predictor, encode_classes(self.is_case))

    @cached_property
    def _rates(self) -> dict[str, np.ndarray]:
        false_positives, true_positives = accumulate_totals(self._score_totals[1])[:, ::-1]
        return {
            "specificity": (false_positives[0] - false_positives) / false_positives[0],
            "sensitivity": true_positives / true_positives[0],
        }

    @property
    def thresholds(self) -> np.ndarray:
        """The midpoints of consecutive predictor values, between two infinite values."""
        scores = self._score_totals[0]
        midpoints = scores[:-1] / 2 + scores[1:] / 2
        # The midpoint of adjacent floats can round to the lower one, and would not separate them.
        midpoints = np.where(midpoints > scores[:-1], midpoints, scores[1:])
        return self.sign * np.concatenate([[-np.inf], midpoints, [np.inf]]) + 0.0

    @property
    def sensitivities(self) -> np.ndarray:
        """The true positive rate at each threshold."""
        return self.scale * self._rates["sensitivity"]

    @property
    def specificities(self) -> np.ndarray:
        """The true negative rate at each threshold."""
        return self.scale * self._rates["specificity"]

    @property
    def auc(self) -> Auc | None:
        """The area under the curve, or None after `roc(auc=False)`."""
        return Auc(self.scale * self._area, self) if self.has_auc else None

    @cached_property
    def _area(self) -> float:
        if self.partial_auc is None:
            return compute_area(self._score_totals[1])
        upper, lower = (bound / self.scale for bound in self.partial_auc)
        x, y = self._rates["specificity"], self._rates["sensitivity"]
        if self.partial_auc_focus == "sensitivity":
            x, y = y[::-1], x[::-1]
        area = integrate_curve(x, y, lower, upper)
        if not self.partial_auc_correct:
            return area
        # The standardization of McClish (1989).
        diagonal_area = (upper - lower) * (1 - (upper + lower) / 2)
        return (1 + (area - diagonal_area) / (upper - lower - diagonal_area)) / 2

    @cached_property
    def ci(self) -> CiAuc | None:
        """DeLong's confidence interval of the area, or None unless `roc(ci=True)` was called."""
        if self.conf_level is None:
            return None
        is_case = self.is_case
        variance = compute_variance(
            compute_placements(self.sign * self.predictor, is_case), is_case
        )
        margin = special.ndtri((1 + self.conf_level) / 2) * math.sqrt(variance)
        values = self.scale * np.clip(self._area + margin * np.array([-1, 0, 1]), 0, 1)
        return CiAuc(values, self.conf_level, self.percent)

    def plot(self, **options: Any) -> Axes:
        """Draw sensitivity against specificity.

        Parameters
        ----------
        **options
            The graphical arguments of `plot_roc`.

        Returns
        -------
        Axes
            The plot.

        Examples
        --------
        >>> from pyrstats import roc
        >>> roc([0, 0, 1, 1], [1, 3, 2, 4], quiet=True).plot().get_xlabel()
        'Specificity'
        """
        return draw_roc(self, **options)

    def tidy(self) -> pd.DataFrame:
        """Return one row per threshold.

        Returns
        -------
        DataFrame
            The threshold, specificity and sensitivity.

        Examples
        --------
        >>> from pyrstats import roc
        >>> roc([0, 0, 1, 1], [1, 3, 2, 4], quiet=True).tidy().shape
        (5, 3)
        """
        rates = {name: self.scale * values for name, values in self._rates.items()}
        return pd.DataFrame({"threshold": self.thresholds, **rates})

    def build_tables(self) -> dict[str, pd.DataFrame]:
        row: dict[str, Any] = {"controls": len(self.controls), "cases": len(self.cases)}
        row["direction"] = self.direction
        if self.has_auc:
            row["partial AUC" if self.partial_auc else "AUC"] = self.scale * self._area
        if self.ci is not None:
            row["conf_low"], _, row["conf_high"] = self.ci
        return {"ROC curve": pd.DataFrame(row, [self.predictor_name or "predictor"])}

    def text(self) -> str:
        groups = [f"{len(self.controls)} controls", f"{len(self.cases)} cases"]
        prefix = ""
        if self.response_name is not None:
            prefix = f"{self.predictor_name} in "
            groups = [
                f"{group} ({self.response_name} {format_label(level)})"
                for group, level in zip(groups, self.levels, strict=True)
            ]
        lines = ["", "Call:", self.call, ""]
        lines.append(f"Data: {prefix}{groups[0]} {self.direction} {groups[1]}.")
        lines.append(repr(self.auc) if self.has_auc else "Area under the curve not computed.")
        return "\n".join(lines if self.ci is None else [*lines, self.ci.text()])


@register_saved_type("pyrstats.Auc", lambda area: {"value": float(area), "roc": area.roc})
class Auc(float):
    """The area under an ROC curve: a float that prints as in R.

    Attributes
    ----------
    roc : Roc
        The curve, whose `partial_auc` holds the bounds of a partial area.

    Examples
    --------
    >>> from pyrstats import auc
    >>> area = auc([0, 0, 1, 1], [1, 3, 2, 4], quiet=True)
    >>> area
    Area under the curve: 0.75
    >>> 2 * area - 1
    0.5
    """

    _r_object = RObject("auc", ".")

    roc: Roc

    def __new__(cls, value: float, roc: Roc) -> Auc:
        self = super().__new__(cls, value)
        self.roc = roc
        return self

    def __repr__(self) -> str:
        curve, label = self.roc, "Area under the curve"
        if curve.partial_auc is not None:
            bounds = "-".join(format_number(x) + "%" * curve.percent for x in curve.partial_auc)
            prefix = "Corrected partial" if curve.partial_auc_correct else "Partial"
            label = f"{prefix} area under the curve ({curve.partial_auc_focus} {bounds})"
        return f"{label}: {_format_area(self, curve.percent)}"


@dataclass(frozen=True, eq=False, repr=False)
class CiAuc(Result, kind="pyrstats.CiAuc"):
    """The confidence interval of an AUC: a sequence of the lower limit, AUC and upper limit.

    Attributes
    ----------
    values : ndarray
        The three numbers.
    conf_level : float
        The confidence level.
    percent : bool
        Whether `values` are percentages.

    Examples
    --------
    >>> from pyrstats import ci_auc
    >>> lower, area, upper = ci_auc([0, 0, 1, 1], [1, 3, 2, 4], quiet=True)
    >>> area
    0.75
    """

    _r_object = RObject("ci.auc", ". @conf.level")

    values: np.ndarray
    conf_level: float
    percent: bool

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Any:
        return self.values[index]

    def __iter__(self) -> Iterator[float]:
        return iter(self.values.tolist())

    def tidy(self) -> pd.DataFrame:
        """Return the interval as one row.

        Returns
        -------
        DataFrame
            The AUC and its limits.

        Examples
        --------
        >>> from pyrstats import ci_auc
        >>> list(ci_auc([0, 0, 1, 1], [1, 3, 2, 4], quiet=True).tidy())
        ['estimate', 'conf_low', 'conf_high']
        """
        lower, area, upper = self
        return pd.DataFrame([{"estimate": area, "conf_low": lower, "conf_high": upper}])

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {f"{self._label} (DeLong)": self.tidy().set_axis(["AUC"])}

    @property
    def _label(self) -> str:
        return f"{format_number(100 * self.conf_level)}% CI"

    def text(self) -> str:
        lower, _, upper = (_format_area(value, self.percent) for value in self)
        return f"{self._label}: {lower}-{upper} (DeLong)"
