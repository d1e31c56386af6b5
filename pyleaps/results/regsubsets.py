"""The result of `regsubsets`, with its summary, text and plots."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyleaps import plotting
from pyleaps.fitting.search import select_subsets
from pyleaps.fitting.training_data import TrainingData
from pyleaps.results.model_tables import make_model_table
from pyleaps.results.regsubsets_base import RegsubsetsBase
from pyleaps.solver.problem import LeastSquares
from pyleaps.solver.search import CANDIDATE, FORCED_IN, FORCED_OUT, SearchOptions
from pyrstats.formatting import format_matrix
from pyrstats.formula import Design
from pyrstats.results import FieldPairs, Result, RObject, RValue, make_unnamed_vector
from pyrstats.typing import Axes, Figure, VectorLike
from pyrstats.validation import suggest_name, validate_bool, validate_choice, validate_number

_FIELDS = ("which", "rsq", "rss", "adjr2", "cp", "bic", "outmat", "obj")
_SCALES = {"bic": "bic", "Cp": "cp", "adjr2": "adjr2", "r2": "rsq"}


@dataclass(frozen=True, eq=False, repr=False)
class Regsubsets(RegsubsetsBase, kind="pyleaps.Regsubsets"):
    """The subsets selected by `regsubsets`.

    A model's id is its row in the summary, from 1. With nbest=1 and no forced variables, it equals
    the number of variables.

    Attributes
    ----------
    xnames : list of str
        The labels of the summary's columns.
    sizes : ndarray
        The number of variables in each model.
    force_in, force_out : Series
        Whether each variable is in every model, or in none.
    nullrss : float
        The RSS of the null model.
    rss : Series
        The RSS along the search's path, by number of variables. `summary().rss` is by model id.
    nn : int
        The number of rows.

    Examples
    --------
    >>> from pyleaps import regsubsets
    >>> from pyrstats.datasets import load
    >>> credit = load("Credit")
    >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
    >>> fit.sizes.tolist()
    [1, 2, 3, 4]
    """

    _r_object = RObject("regsubsets", "nn nullrss", prints_estimates=False)

    @staticmethod
    def from_problem(
        problem: LeastSquares,
        options: SearchOptions,
        design: Design,
        call: str | None = None,
        training: TrainingData | None = None,
    ) -> Regsubsets:
        """Search the subsets of `problem`, and return the fit."""
        result = select_subsets(problem, options, design)
        sums = result.rss * problem.null_rss, result.full_rss * problem.null_rss
        return Regsubsets(
            call, design, options, problem, result.masks, *sums, result.independent, training
        )

    def summary(
        self,
        all_best: bool = True,
        matrix: bool = True,
        matrix_logical: bool = False,
        df: float | None = None,
    ) -> RegsubsetsSummary:
        """Compute the statistics of each model.

        Parameters
        ----------
        all_best : bool, default True
            If False, only the best model of each size is included, with its original id.
        matrix : bool, default True
            Whether to print the table of asterisks.
        matrix_logical : bool, default False
            Whether to print that table as TRUE and FALSE.
        df : float, optional
            The total degrees of freedom. By default, the row count minus 1 for any intercept.

        Returns
        -------
        RegsubsetsSummary
            The variables (`which`, `outmat`) and `rsq`, `rss`, `adjr2`, `cp` and `bic`.

        Examples
        --------
        >>> from pyleaps import regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
        >>> int(fit.summary().bic.idxmin())
        4
        """
        rows = np.arange(len(self.sizes))
        if not validate_bool("all_best", all_best):
            rows = np.unique(self.sizes, return_index=True)[1]
        row_count = self.nn if df is None else validate_number("df", df, minimum=1) + self.intercept
        statistics = self.compute_statistics(rows, row_count, warns=True)
        matrix = validate_bool("matrix", matrix)
        matrix_logical = validate_bool("matrix_logical", matrix_logical)
        return RegsubsetsSummary(self, rows + 1, statistics, matrix, matrix_logical)

    def plot(
        self,
        labels: Iterable[str] | None = None,
        main: str | None = None,
        scale: str = "bic",
        col: VectorLike | None = None,
        *,
        ax: Axes | None = None,
    ) -> Axes:
        """Plot the variables of each model, with the best model at the top.

        Parameters
        ----------
        labels : Iterable[str], optional
            The variable labels. By default, `xnames`.
        main : str, optional
            The title.
        scale : str, default "bic"
            The statistic that orders the models: "bic", "Cp", "adjr2" or "r2".
        col : VectorLike, optional
            The colors, from the best model to the worst. By default, a gray scale.
        ax : Axes, optional
            The Axes to draw on. By default, new Axes are created.

        Returns
        -------
        Axes
            The Axes of the plot.

        Examples
        --------
        >>> from pyleaps import regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
        >>> ax = fit.plot()
        """
        scale, summary = validate_choice("scale", scale, _SCALES), self._summarize_without_warning()
        labels = self.xnames if labels is None else list(labels)
        if len(labels) != len(self.xnames):
            raise ValueError(f"labels must have {len(self.xnames)} values; got {len(labels)}")
        masks, values = summary.which.to_numpy(), summary.statistics[_SCALES[scale]]
        return plotting.plot_model_grid(masks, values, labels, main, scale, col, ax)

    def plot_criteria(self, *, ax: Any = None) -> Figure:
        """Plot RSS, adjusted R², Cp and BIC against size, and mark each optimum.

        Parameters
        ----------
        ax : object, optional
            Four Axes to draw on. By default, a new figure is created.

        Returns
        -------
        Figure
            The figure with the four panels.

        Examples
        --------
        >>> from pyleaps import regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
        >>> figure = fit.plot_criteria()
        """
        return plotting.plot_criteria_curves(self.criteria(), ax)

    def tidy(self) -> pd.DataFrame:
        """Return the results as a data frame.

        Returns
        -------
        DataFrame
            One row per model, with `id`, `size`, a Boolean per variable, and the statistics.

        Examples
        --------
        >>> from pyleaps import regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
        >>> fit.tidy().shape
        (4, 18)
        """
        return self.summary().tidy()

    def glance(self) -> pd.DataFrame:
        """Summarize the fit in one row.

        Returns
        -------
        DataFrame
            The search settings, and the id of the model with the lowest BIC.

        Examples
        --------
        >>> from pyleaps import regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
        >>> list(fit.glance())
        ['method', 'nobs', 'variables', 'models', 'id', 'bic']
        """
        bic = self._summarize_without_warning().bic
        row = {"method": self.method, "nobs": self.nn, "variables": len(self.order)}
        return pd.DataFrame([row | {"models": len(bic), "id": bic.idxmin(), "bic": bic.min()}])

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the main tables by caption."""
        return self._summarize_without_warning().build_tables()

    def text(self) -> str:
        """Return the printed text."""
        roles = self.options.roles[self.order]
        is_dependent = np.bincount(self.options.terms, self.independent)[self.order] == 0
        display_order = np.lexsort((is_dependent, roles))
        if not self.intercept and len(roles) > 2 and (roles == CANDIDATE).all():
            display_order = display_order[1:]  # R omits the first row, as if it were the intercept.
        mask = np.column_stack([roles == FORCED_IN, roles == FORCED_OUT])[display_order]
        names = [self.xnames[self.intercept + index] for index in display_order]
        max_size = self.options.nvmax if self.independent.all() else self.sizes.max()
        selection_text = (
            f"by {self.options.criterion.upper()}, of size"
            if self.options.criterion
            else "of each size"
        )
        method = "'sequential replacement'" if self.method == "seqrep" else self.method
        lines = [
            "Subset selection object",
            *([] if self.call is None else [f"Call: {self.call}"]),
            f"{len(roles)} Variables {' (and intercept)' if self.intercept else ''}",
            format_matrix(mask, names, ["Forced in", "Forced out"]),
            f"{self.nbest} subsets {selection_text} up to {max_size}",
            f"Selection Algorithm: {method}",
        ]
        return "\n".join(lines)

    def _summarize_without_warning(self) -> RegsubsetsSummary:
        """Return the default summary, without the warning that Cp is NaN."""
        rows = np.arange(len(self.sizes))
        statistics = self.compute_statistics(rows, self.nn, warns=False)
        return RegsubsetsSummary(self, rows + 1, statistics, matrix=True, matrix_logical=False)

    def _pair_r_fields(self, expected: RValue) -> FieldPairs:
        """Pair the subsets. R's `lopt` concatenates the variables of all sizes, by rank."""
        names = expected["xnames"].data
        rss_matrix, packed = (
            expected[name].data.reshape(expected[name].get_attribute("dim"), order="F")
            for name in ("ress", "lopt")
        )
        has_intercept = int(expected["intercept"].data[0])
        forced_count = int(expected["force.in"].data.sum())
        max_size, models = min(expected["nvmax"].data[0], expected["last"].data[0]), {}
        for size, rank in np.argwhere(rss_matrix < 1e35) + np.array([1, 0]):
            if forced_count < size <= max_size:
                variables = names[packed[size * (size - 1) // 2 :, rank][:size] - 1]
                models[f"{size - has_intercept} ({rank + 1})"] = (
                    variables,
                    rss_matrix[size - 1, rank],
                )
        which = self.summary().which
        ranks = which.set_axis(self.sizes).groupby(level=0).cumcount() + 1
        rows = [f"{size} ({rank})" for size, rank in ranks.items()]
        return {
            "variables": (
                pd.Series([_join_names(which.columns[flags]) for flags in which.to_numpy()], rows),
                pd.Series({row: _join_names(variables) for row, (variables, _) in models.items()}),
            ),
            "rss": (
                pd.Series(self.sums_of_squares, rows),
                pd.Series({row: rss for row, (_, rss) in models.items()}),
            ),
        }


def _join_names(names: Any) -> str:
    return " ".join(sorted(name for name in names if name != "(Intercept)"))


@dataclass(frozen=True, eq=False, repr=False)
class RegsubsetsSummary(Result, kind="pyleaps.RegsubsetsSummary"):
    """The variables and statistics of each model of a `regsubsets` fit.

    Attributes
    ----------
    which, outmat : DataFrame
        The variables by model id, as Booleans and as asterisks. They print R's row labels.
    rsq, rss, adjr2, cp, bic : Series
        The statistics by model id, so ``bic.idxmin()`` is an id for `coef`.
    obj : Regsubsets
        The fit.

    Examples
    --------
    >>> from pyleaps import regsubsets
    >>> from pyrstats.datasets import load
    >>> credit = load("Credit")
    >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
    >>> fit.summary().rsq.round(2).tolist()
    [0.75, 0.88, 0.95, 0.95]
    """

    obj: Regsubsets
    ids: np.ndarray
    statistics: dict[str, np.ndarray]
    matrix: bool
    matrix_logical: bool

    _r_object = RObject("summary.regsubsets", "obj$nn which rsq rss adjr2 cp bic")

    @cached_property
    def which(self) -> pd.DataFrame:
        """Which variables each model has, by model id. As in R, the rows print their size."""
        mask = np.hstack([np.ones((len(self.ids), int(self.obj.intercept)), bool), self._masks])
        return make_model_table(mask, self.ids, self._sizes, self.obj.xnames)

    @cached_property
    def outmat(self) -> pd.DataFrame | None:
        """The printed table of stars, by model id."""
        if not self.matrix:
            return None
        cells, row_labels, names = self._build_outmat()
        return make_model_table(cells, self.ids, row_labels, names)

    @cached_property
    def rsq(self) -> pd.Series:
        """R²."""
        return self._get_statistic("rsq")

    @cached_property
    def rss(self) -> pd.Series:
        """The residual sum of squares."""
        return self._get_statistic("rss")

    @cached_property
    def adjr2(self) -> pd.Series:
        """Adjusted R²."""
        return self._get_statistic("adjr2")

    @cached_property
    def cp(self) -> pd.Series:
        """Mallows' Cp: RSS / s² - n + 2 q, for q coefficients."""
        return self._get_statistic("cp")

    @cached_property
    def bic(self) -> pd.Series:
        """n log(RSS / null RSS) + q log(n), for q coefficients."""
        return self._get_statistic("bic")

    def __getitem__(self, names: str | list[str]) -> Any:
        """Return one field by name, or a dict of several, like R's `s[c("cp", "bic")]`."""
        if isinstance(names, list):
            return {name: self[name] for name in names}
        if names not in _FIELDS:
            raise KeyError(f"a summary has no field {names!r}.{suggest_name(names, _FIELDS)}")
        return getattr(self, names)

    def tidy(self) -> pd.DataFrame:
        """Return the results as a data frame.

        Returns
        -------
        DataFrame
            One row per model, with `id`, `size`, a Boolean per variable, and the statistics.

        Examples
        --------
        >>> from pyleaps import regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
        >>> fit.summary().tidy().shape
        (4, 18)
        """
        frames = [
            pd.DataFrame({"id": self.ids, "size": self._sizes}),
            pd.DataFrame(self._masks, columns=self._names),
            pd.DataFrame(self.statistics),
        ]
        return pd.concat(frames, axis=1)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the main tables by caption."""
        index = pd.Index(self.ids, name="id")
        stars = pd.DataFrame(np.where(self._masks, "*", ""), index, self._names)
        statistics = pd.DataFrame({"size": self._sizes} | self.statistics, index)
        return {f"Subsets ({self.obj.method})": stars, "Statistics": statistics}

    @property
    def omitted_count(self) -> int:
        return self.obj.omitted_count

    @property
    def call(self) -> str | None:
        return self.obj.call

    def text(self) -> str:
        """Return the printed text."""
        return (
            f"{self.obj.text()}\n{format_matrix(*self._build_outmat()) if self.matrix else 'NULL'}"
        )

    @property
    def _masks(self) -> np.ndarray:
        return self.obj.masks[self.ids - 1][:, self.obj.order]

    @property
    def _sizes(self) -> np.ndarray:
        return self.obj.sizes[self.ids - 1]

    @property
    def _names(self) -> list[str]:
        return self.obj.xnames[self.obj.intercept :]

    def _build_outmat(self) -> tuple[np.ndarray, list[str], list[str]]:
        ranks = self.ids - np.searchsorted(self.obj.sizes, self._sizes)
        rows = [f"{size}  ( {rank} )" for size, rank in zip(self._sizes, ranks, strict=True)]
        cells = self._masks if self.matrix_logical else np.where(self._masks, "*", " ")
        return cells, rows, self._names

    def _get_statistic(self, name: str) -> pd.Series:
        return make_unnamed_vector(self.statistics[name], pd.Index(self.ids, name="id"), name)
