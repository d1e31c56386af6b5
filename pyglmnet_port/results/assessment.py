"""The results of `assess_glmnet`, `confusion_glmnet` and `roc_glmnet`."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyglmnet_port.fitting.families import FAMILY_CLASSES
from pyrstats.formatting import format_frame, format_matrix, format_number, format_vector, r_round
from pyrstats.formula.data.columns import format_label
from pyrstats.generics import plot
from pyrstats.plotting.parameters import GraphicalOptions
from pyrstats.results import (
    FieldPairs,
    Result,
    RObject,
    RValue,
    make_named_vector,
    make_unnamed_vector,
)
from pyrstats.results.pandas_types import RFrame
from pyrstats.results.saved_tables import register_saved_table
from pyrstats.typing import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Result, kind="pyglmnet_port.Assessment"):
    """The result of `assess_glmnet`: each measure of a family.

    Read a measure as `result.mse`, `result.class_` or `result["class"]`. It is a float for a single
    lambda, and otherwise a Series by lambda.

    Attributes
    ----------
    family : str
        The family name, or "GLM" for a family object.
    values : dict of ndarray
        The values at each lambda, by measure name.

    Examples
    --------
    >>> from pyglmnet_port import assess_glmnet
    >>> from pyglmnet_port import glmnet
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = glmnet("Balance ~ Income + Limit + Age", data=credit, nlambda=5)
    >>> assessment = assess_glmnet(fit, credit, s=10)
    >>> round(assessment.mae, 1)
    126.4
    """

    family: str
    values: dict[str, np.ndarray]
    labels: list[str] | None
    is_single: bool

    _r_object = RObject(None)

    def keys(self) -> list[str]:
        """Return the names of the measures."""
        return list(self.values)

    def __getitem__(self, measure: str) -> Any:
        if measure not in self.values:
            raise KeyError(f"the {self.family} family has {self.keys()}, not {measure!r}")
        if self.is_single:
            return float(self.values[measure][0])
        make_vector = (
            make_named_vector if self._has_printed_labels(measure) else make_unnamed_vector
        )
        return make_vector(self.values[measure], self.labels)

    def __getattr__(self, name: str) -> Any:
        measure = name.removesuffix("_")
        if measure not in vars(self).get("values", ()):
            raise AttributeError(f"this assessment has no measure {name!r}")
        return self[measure]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(name.replace("class", "class_") for name in self.values)]

    def _has_printed_labels(self, measure: str) -> bool:
        unlabeled_measures = FAMILY_CLASSES[self.family].unlabeled_measures
        return self.labels is not None and measure not in unlabeled_measures

    def text(self) -> str:
        sections = []
        for measure, values in self.values.items():
            body = format_vector(values, self.labels if self._has_printed_labels(measure) else None)
            name = FAMILY_CLASSES[self.family].get_measure_name(measure)
            sections.append(f'${measure}\n{body}\nattr(,"measure")\n[1] "{name}"\n')
        return "\n".join(sections)

    def tidy(self) -> pd.DataFrame:
        """Return the measures as a plain DataFrame.

        Returns
        -------
        DataFrame
            A row for each lambda and a column for each measure.

        Examples
        --------
        >>> from pyglmnet_port import assess_glmnet
        >>> from pyglmnet_port import glmnet
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = glmnet("Balance ~ Income + Limit + Age", data=credit, nlambda=5)
        >>> assessment = assess_glmnet(fit, credit, s=10)
        >>> assessment.tidy().columns.tolist()
        ['mse', 'mae']
        """
        return pd.DataFrame(self.values, index=self.labels)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {f"Measures of the {self.family} family": self.tidy()}

    def _pair_r_fields(self, expected: RValue) -> FieldPairs:
        return {"measures": (dict(self), expected)}


@register_saved_table("pyglmnet_port.ConfusionTable")
class ConfusionTable(RFrame):
    """Counts by predicted class (rows) and true class (columns).

    The totals are printed but not stored.

    Attributes
    ----------
    percent_correct : float
        The fraction of correct predictions.

    Examples
    --------
    >>> from pyglmnet_port import confusion_glmnet
    >>> table = confusion_glmnet([-1.0, 2, 1, 3], newy=["a", "a", "b", "b"])
    >>> table.percent_correct
    0.75
    """

    @property
    def percent_correct(self) -> float:
        """The fraction of correct predictions: from 0 to 1, despite R's name for it."""
        counts = self.to_numpy()
        match_mask = self.index.to_numpy(object)[:, None] == self.columns.to_numpy(object)
        return float(counts[match_mask].sum() / counts.sum())

    def tidy(self) -> pd.DataFrame:
        """Return the counts as a plain DataFrame.

        Returns
        -------
        DataFrame
            A row for each cell, with the columns `Predicted`, `True` and `n`.

        Examples
        --------
        >>> from pyglmnet_port import confusion_glmnet
        >>> table = confusion_glmnet([-1.0, 2, 1, 3], newy=["a", "a", "b", "b"])
        >>> table.tidy()["n"].tolist()
        [1, 0, 1, 2]
        """
        return pd.Series(pd.DataFrame(self).stack(), name="n").reset_index()

    def __repr__(self) -> str:
        counts = self.to_numpy()
        counts = np.column_stack([counts, counts.sum(axis=1)])
        counts = np.vstack([counts, counts.sum(axis=0)])
        rows, columns = ([*map(format_label, axis), "Total"] for axis in (self.index, self.columns))
        cells = counts.astype(int) if (counts % 1 == 0).all() else counts
        table = format_matrix(cells, rows, columns, titles=("Predicted", "True"))
        fraction = format_number(r_round(np.array([self.percent_correct]), 4)[0])
        return f"{table}\n\n Percent Correct:  {fraction} "


@register_saved_table("pyglmnet_port.RocCurve")
class RocCurve(RFrame):
    """The false and true positive rates, `FPR` and `TPR`, at decreasing thresholds.

    Attributes
    ----------
    thresholds : ndarray
        The score threshold of each row.

    Examples
    --------
    >>> from pyglmnet_port import roc_glmnet
    >>> curve = roc_glmnet([0.1, 0.9, 0.5], newy=[0, 1, 0])
    >>> curve.thresholds
    array([0.9, 0.5, 0.1])
    """

    r_style = "frame"
    thresholds: np.ndarray | None = None

    def __repr__(self) -> str:
        by_threshold = self.index.dtype.kind == "f"
        return format_frame(self.rename(index=format_label) if by_threshold else self)

    def tidy(self) -> pd.DataFrame:
        """Return the curve as a plain DataFrame.

        Returns
        -------
        DataFrame
            A row for each point, with the columns `threshold`, `FPR` and `TPR`.

        Examples
        --------
        >>> from pyglmnet_port import roc_glmnet
        >>> curve = roc_glmnet([0.1, 0.9, 0.5], newy=[0, 1, 0])
        >>> curve.tidy()["FPR"].tolist()
        [0.0, 0.5, 1.0]
        """
        rates = {name: self[name].to_numpy() for name in ("FPR", "TPR")}
        return pd.DataFrame({"threshold": self.thresholds, **rates})

    def plot(self, **options: Unpack[GraphicalOptions]) -> Axes:  # type: ignore[override]
        """Plot the curve, starting at the origin.

        Parameters
        ----------
        **options
            R's graphical arguments, such as `col`, `lty` and `main`, and `ax`.

        Returns
        -------
        Axes
            The Axes that contain the plot.

        Examples
        --------
        >>> from pyglmnet_port import roc_glmnet
        >>> curve = roc_glmnet([0.1, 0.9, 0.5], newy=[0, 1, 0])
        >>> curve.plot().get_xlabel()
        'FPR'
        """
        rates = [np.append(0.0, self[rate]) for rate in ("FPR", "TPR")]
        return plot(*rates, **{"type": "l", "xlab": "FPR", "ylab": "TPR", **options})
