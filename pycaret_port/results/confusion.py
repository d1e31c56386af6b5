"""Tables of predicted against observed classes, and their statistics."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pycaret_port.fitting.scoring import proportions
from pyrstats.formatting import format_number, format_numbers, format_table_lines, r_round
from pyrstats.formatting.cells import escape_text
from pyrstats.formatting.coefficients import format_pval, get_reduced_digits
from pyrstats.formula.data.columns import format_label
from pyrstats.results import Result, RObject, make_labeled_matrix, make_named_vector
from pyrstats.results.pandas_types import set_print_style

HIDDEN_STATISTICS = {
    "sens_spec": ("Precision", "Recall", "F1"),
    "prec_recall": ("Sensitivity", "Specificity", "Pos Pred Value", "Neg Pred Value"),
    "everything": (),
}
# R shows NA for a rate without cases, and NaN for 0 / 0 in one derived from rates that exist.
_SOURCE_RATES = {
    "Pos Pred Value": ("Sensitivity", "Specificity"),
    "Neg Pred Value": ("Sensitivity", "Specificity"),
    "F1": ("Precision", "Recall"),
}
NORM_DESCRIPTIONS = {
    "overall": "percentual average cell counts across resamples",
    "average": "average cell counts across resamples",
    "none": "un-normalized aggregated counts",
}


def _format_count_table(table: pd.DataFrame) -> str:
    titles = (str(table.index.name), str(table.columns.name))
    rows, columns = ([escape_text(format_label(label)) for label in axis] for axis in table.axes)
    cells = np.reshape(format_numbers(table.to_numpy()), table.shape).T.tolist()
    return "\n".join(format_table_lines(cells, rows, columns, titles=titles))


def _build_count_table(counts: np.ndarray, levels: list[str], titles: list[str]) -> pd.DataFrame:
    rows, columns = (pd.Index(levels, name=title) for title in titles)
    return set_print_style(make_labeled_matrix(counts, rows, columns), _format_count_table)


@dataclass(frozen=True, eq=False, repr=False)
class ConfusionMatrix(Result, kind="pycaret_port.ConfusionMatrix"):
    """A table of predicted against observed classes, from `confusionMatrix`.

    Attributes
    ----------
    table : DataFrame
        The counts, with predicted classes in the rows.
    overall : Series
        Accuracy with its interval and p-value, kappa, and McNemar's p-value.
    byClass : Series or DataFrame
        Sensitivity, specificity and related rates; for three or more classes, a row for each.
    positive : str or None
        For two classes, the event.

    Examples
    --------
    >>> from pycaret_port import confusionMatrix
    >>> result = confusionMatrix(list("aabbab"), list("abbbaa"))
    >>> round(float(result.overall.Accuracy), 3)
    0.667
    """

    counts: np.ndarray
    levels: list[str]
    titles: list[str]
    positive: str | None
    prevalence: np.ndarray | None
    mode: str

    _r_object = RObject("confusionMatrix", "table overall byClass")

    @cached_property
    def table(self) -> pd.DataFrame:
        """Counts, with predicted classes in the rows and observed ones in the columns."""
        return _build_count_table(self.counts, self.levels, self.titles)

    @cached_property
    def _overall(self) -> dict[str, float]:
        return proportions.compute_overall_statistics(self.counts)

    @cached_property
    def _rates(self) -> dict[str, np.ndarray]:
        rates = proportions.compute_class_statistics(self.counts, self.prevalence)
        class_indices = slice(None) if self.positive is None else [self.levels.index(self.positive)]
        return {name: values[class_indices] for name, values in rates.items()}

    @cached_property
    def overall(self) -> pd.Series:
        return make_named_vector(list(self._overall.values()), list(self._overall))

    @cached_property
    def byClass(self) -> pd.Series | Any:
        """A Series for two classes, or a DataFrame of one-versus-rest statistics for more."""
        values = np.column_stack(list(self._rates.values()))
        if self.positive is not None:
            return make_named_vector(values[0], list(self._rates))
        return make_labeled_matrix(values, self._format_class_labels(), list(self._rates))

    def tidy(self) -> pd.DataFrame:
        """Return the per-class statistics as a table.

        Returns
        -------
        DataFrame
            A row for each class, or of two classes for the positive one.

        Examples
        --------
        >>> from pycaret_port import confusionMatrix
        >>> result = confusionMatrix(list("aabbab"), list("abbbaa"))
        >>> result.tidy()[["class", "Sensitivity"]]
          class  Sensitivity
        0     a     0.666667
        """
        classes = self.levels if self.positive is None else [self.positive]
        return pd.DataFrame({"class": classes, **self._rates})

    def glance(self) -> pd.DataFrame:
        """Return the overall statistics as a table.

        Returns
        -------
        DataFrame
            `overall` as one row.

        Examples
        --------
        >>> from pycaret_port import confusionMatrix
        >>> result = confusionMatrix(list("aabbab"), list("abbbaa"))
        >>> result.glance()[["Accuracy", "Kappa"]]
           Accuracy     Kappa
        0  0.666667  0.333333
        """
        return pd.DataFrame([self._overall])

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {
            f"{self.titles[0]} (rows) against {self.titles[1]} (columns)": self.table,
            "Overall statistics": self.overall.to_frame("Value"),
            "Statistics by class": self.tidy().set_index("class").T,
        }

    def text(self) -> str:
        digits = get_reduced_digits(3)
        lines = ["Confusion Matrix and Statistics", "", repr(self.table)]
        rates = {k: v for k, v in self._rates.items() if k not in HIDDEN_STATISTICS[self.mode]}
        cells = [
            self._format_cells(rates, class_index, digits)
            for class_index in range(len(rates["Prevalence"]))
        ]
        entries = self._format_overall_entries(digits)
        if self.positive is not None:
            entries += [("", ""), *zip(rates, cells[0], strict=True), ("", "")]
            entries += [("'Positive' Class", escape_text(self.positive)), ("", "")]
            return "\n".join([*lines, *_align_entries(entries)])
        lines += [
            "",
            "Overall Statistics",
            *_align_entries(entries),
            "",
            "Statistics by Class:",
            "",
        ]
        headers = list(map(escape_text, self._format_class_labels()))
        return "\n".join([*lines, *format_table_lines(cells, list(rates), headers)])

    def _format_class_labels(self) -> list[str]:
        return [f"Class: {level}" for level in self.levels]

    def _format_cells(
        self, rates: dict[str, np.ndarray], class_index: int, digits: int
    ) -> list[str]:
        cells = format_numbers([values[class_index] for values in rates.values()], digits)
        for row, name in enumerate(rates):
            sources = [self._rates[source][class_index] for source in _SOURCE_RATES.get(name, ())]
            if sources and np.isnan(rates[name][class_index]) and not np.isnan(sources).any():
                cells[row] = "NaN"
        max_length = max(map(len, cells))
        return [cell.rjust(max_length) for cell in cells]

    def _format_overall_entries(self, digits: int) -> list[tuple[str, str]]:
        overall = self._overall
        formatted = {k: format_number(r_round(v, digits), 15) for k, v in overall.items()}
        p_values = format_pval([overall["AccuracyPValue"], overall["McnemarPValue"]], digits)
        return [
            ("Accuracy", formatted["Accuracy"]),
            ("95% CI", f"({formatted['AccuracyLower']}, {formatted['AccuracyUpper']})"),
            ("No Information Rate", formatted["AccuracyNull"]),
            ("P-Value [Acc > NIR]", p_values[0]),
            ("", ""),
            ("Kappa", formatted["Kappa"].replace("NA", "NaN")),
            ("", ""),
            ("Mcnemar's Test P-Value", p_values[1]),
        ]


@dataclass(frozen=True, eq=False, repr=False)
class ResampledConfusion(Result, kind="pycaret_port.ResampledConfusion"):
    """The confusion matrix of a trained model's best candidate on its held-out rows.

    Attributes
    ----------
    table : DataFrame
        The cells, normalized by `norm`, with predicted classes in the rows.
    norm : str
        "overall", "average" or "none".
    B : int
        The number of resamples.

    Examples
    --------
    >>> from pycaret_port import confusionMatrix, train, trainControl
    >>> from pyrstats import datasets, set_seed
    >>> credit = datasets.load("Credit")
    >>> set_seed(1)
    >>> control = trainControl("cv", number=3)
    >>> fit = train("Student ~ Limit + Balance", credit, "glm", trControl=control)
    >>> confusionMatrix(fit, norm="none").table
              Reference
    Prediction  No Yes
           No  359  21
           Yes   1  19
    """

    counts: np.ndarray
    levels: list[str]
    titles: list[str]
    norm: str
    B: int
    scheme: str

    _r_object = RObject("confusionMatrix.train", "table")

    @cached_property
    def table(self) -> pd.DataFrame:
        normalized = {
            "overall": self.counts / self.counts.sum() * 100,
            "average": self.counts / self.B,
        }
        return _build_count_table(normalized.get(self.norm, self.counts), self.levels, self.titles)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {f"{self.scheme}: {NORM_DESCRIPTIONS[self.norm]}": self.table}

    def text(self) -> str:
        values = self.counts if self.norm == "none" else r_round(self.table.to_numpy(), 1)
        accuracy = np.trace(self.counts) / self.counts.sum()
        lines = [
            f"{self.scheme} Confusion Matrix ",
            "",
            f"(entries are {NORM_DESCRIPTIONS[self.norm]})",
            " ",
        ]
        lines += [repr(_build_count_table(values, self.levels, self.titles))]
        return "\n".join([*lines, *_align_entries([("Accuracy (average)", f"{accuracy:.4g}")]), ""])


def _align_entries(entries: list[tuple[str, str]]) -> list[str]:
    labels = [f"{label} :" if label else "" for label, _ in entries]
    max_length = max(map(len, labels))
    cells = [[label.rjust(max_length) for label in labels], [value for _, value in entries]]
    return list(format_table_lines(cells, [""] * len(entries), ["", ""], right=False))
