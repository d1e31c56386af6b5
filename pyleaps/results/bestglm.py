"""The result of `bestglm`, and its summary."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyleaps import plotting
from pyleaps.fitting.bestglm.penalties import compute_q_intervals
from pyleaps.fitting.bestglm.ranking import Ranking
from pyrstats.formatting import format_number
from pyrstats.formatting.coefficients import format_coefficient_matrix, format_pval
from pyrstats.generics import residuals
from pyrstats.results import Result, RObject, make_labeled_frame, make_labeled_matrix
from pyrstats.runtime import settings
from pyrstats.typing import Axes, MatrixLike, TableLike
lazy from pyrstats import models
lazy from pyrstats.linalg.least_squares import RANK_TOLERANCE
lazy from pyrstats.models.solver.p_values import compute_chisq_p_value

type FittedModel = models.Lm | models.Glm


@dataclass(frozen=True, eq=False, repr=False)
class Bestglm(Result, kind="pyleaps.Bestglm"):
    """The subsets ranked by `bestglm`.

    Attributes
    ----------
    BestModel : Lm or Glm
        The selected model, to which `coef`, `predict` and similar methods delegate.
    Subsets : DataFrame
        The best model of each size.
    BestModels : DataFrame or None
        The `TopModels` best models.
    qTable, Bestq : DataFrame or None
        The sizes that BICq selects, with their ranges of q.

    Examples
    --------
    >>> from pyleaps import bestglm
    >>> from pyrstats.datasets import load
    >>> credit = load("Credit")
    >>> fit = bestglm("Balance ~ Income + Rating + Age", data=credit)
    >>> fit.Subsets.shape
    (4, 6)
    """

    BestModel: FittedModel
    ranking: Ranking
    inputs: list[str]
    column_counts: np.ndarray
    label: str
    algorithm: str
    nobs: int
    qLevel: float
    rows_omitted: int = 0

    renamed_fields: ClassVar = {1: {"widths": "column_counts"}}
    _r_object = RObject("bestglm", "BestModel Subsets BestModels")

    @property
    def omitted_count(self) -> int:
        return self.rows_omitted

    @property
    def call(self) -> str:
        return "bestglm(...)"

    @cached_property
    def Subsets(self) -> pd.DataFrame:
        """The best model with 0, 1, ... inputs, and its criterion. The best of all is starred."""
        ranking, sizes = self.ranking, range(len(self.ranking.masks))
        rows = pd.Index([f"{size}{'*' if size == ranking.best_size else ' '}" for size in sizes])
        intercept_column = {"(Intercept)" if self.algorithm == "leaps" else "Intercept": True}
        frames = [
            pd.DataFrame(intercept_column if self._intercept else {}, rows),
            pd.DataFrame(ranking.masks, rows, self.inputs),
            pd.DataFrame({"logLikelihood": ranking.loglik} | ranking.scores, rows),
        ]
        return make_labeled_frame(pd.concat(frames, axis=1))

    @cached_property
    def BestModels(self) -> pd.DataFrame | None:
        """The `TopModels` best models by rank; None for cross-validation or TopModels=1."""
        if self.ranking.top_masks is None:
            return None
        rows = pd.RangeIndex(1, len(self.ranking.top_masks) + 1, name="rank")
        masks = pd.DataFrame(self.ranking.top_masks, rows, self.inputs)
        scores = pd.Series(self.ranking.top_scores, rows, name="Criterion")
        return make_labeled_frame(pd.concat([masks, scores], axis=1))

    @cached_property
    def qTable(self) -> pd.DataFrame | None:
        """The sizes `k` that BICq chooses for some q, each with its range of q."""
        if self._q_rows is None:
            return None
        # As in R, a range within rounding of 0 counts as empty.
        nonempty_rows = self._q_rows[1 + self._q_rows[:, 1] < 1 + self._q_rows[:, 2]]
        return make_labeled_matrix(nonempty_rows, None, ["LogL", "q1", "q2", "k"])

    @cached_property
    def Bestq(self) -> pd.DataFrame | None:
        """Two choices of size at `qLevel`, from the chi-squared cost of one more input.

        BICq1 is chosen at that cost. BICq2, no smaller, is chosen over the widest range of costs.
        """
        if self.qTable is None:
            return None
        table = self.qTable.to_numpy()
        with np.errstate(divide="ignore"):
            costs = np.log(self.nobs) - 2 * np.log(table[:, 1:3] / (1 - table[:, 1:3]))
        limit = NormalDist().inv_cdf((1 + self.qLevel) / 2) ** 2
        first = (costs[:, 1] <= limit).argmax()
        rows = [first, first + np.diff(costs[first:].clip(0)).argmin()]
        return make_labeled_matrix(table[rows, 1:], ["BICq1", "BICq2"], ["q1", "q2", "selected k"])

    @property
    def Title(self) -> str:
        table, best = self._q_rows, self.ranking.best_size
        if table is None:
            return self.label
        if table[best, 1] > table[best, 2]:
            return f"{self.label}\nNo BICq equivalent"
        lower, upper = (format_number(end, digits=15) for end in table[best, 1:3])
        return f"{self.label}\nBICq equivalent for q in ({lower}, {upper})"

    @property
    def ModelReport(self) -> dict[str, Any]:
        """R's description of the problem. `Bestk` is the number of selected inputs."""
        deviance, null_df = self.summary().null
        return {
            "NullModel": pd.Series({"Deviance": deviance, "DF": null_df}),
            "LEAPSQ": self.algorithm == "leaps",
            "glmQ": self.algorithm == "glm",
            "gaussianQ": self.algorithm != "glm",
            "NumDF": self.column_counts.copy(),
            "CategoricalQ": self._has_factors,
            "IncludeInterceptQ": self._intercept,
            "Bestk": self.ranking.best_size,
        }

    def summary(self) -> BestglmSummary:
        """Test the best model against the null model.

        Returns
        -------
        BestglmSummary
            The likelihood-ratio test.

        Examples
        --------
        >>> from pyleaps import bestglm
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = bestglm("Balance ~ Income + Rating + Age", data=credit)
        >>> int(fit.summary().df)
        2
        """
        model, name = self.BestModel, next(iter(self.ranking.scores))
        if isinstance(model, models.Glm):
            null = model.null_deviance
        else:
            null = self.nobs * np.exp(-2 * self.ranking.loglik[0] / self.nobs)
        return BestglmSummary(
            algorithm=f"{name}-{self.algorithm}",
            null=(float(null), model.nobs - self._intercept),
            best=(model.deviance, model.df_residual),
            dispersion=float(model.dispersion),
        )

    def coef(self) -> pd.Series:
        """Return the coefficients of the best model.

        Returns
        -------
        Series
            The coefficients.

        Examples
        --------
        >>> from pyleaps import bestglm
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = bestglm("Balance ~ Income + Rating + Age", data=credit)
        >>> fit.coef().round(2).tolist()
        [-534.81, -7.67, 3.95]
        """
        return self.BestModel.coef()

    def vcov(self) -> pd.DataFrame:
        """Return the covariance matrix of the coefficients of the best model.

        Returns
        -------
        DataFrame
            The matrix, which is not adjusted for the selection.

        Examples
        --------
        >>> from pyleaps import bestglm
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = bestglm("Balance ~ Income + Rating + Age", data=credit)
        >>> fit.vcov().shape
        (3, 3)
        """
        return self.BestModel.vcov()

    def predict(self, newdata: TableLike | MatrixLike | None = None, **options: Any) -> Any:
        """Predict the response with the best model.

        Parameters
        ----------
        newdata : TableLike or MatrixLike, optional
            The rows to predict. By default, the training rows.
        **options
            Arguments of ``BestModel.predict``, such as `type`.

        Returns
        -------
        Series or DataFrame
            The result of ``BestModel.predict``.

        Examples
        --------
        >>> from pyleaps import bestglm
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = bestglm("Balance ~ Income + Rating + Age", data=credit)
        >>> fit.predict(credit[:2]).round().tolist()
        [469.0, 559.0]
        """
        if isinstance(newdata, np.ndarray | list | tuple) and (shape := np.shape(newdata)):
            names = [f"V{j + 1}" for j in range(shape[-1])]
            # The fit used an array, and BestModel has only a subset of its columns.
            if names == self.inputs and not isinstance(next(iter(newdata), None), Mapping):
                newdata = pd.DataFrame(np.atleast_2d(newdata), columns=names)
        return self.BestModel.predict(newdata, **options)

    def fitted(self) -> pd.Series:
        """Return the fitted values of the best model.

        Returns
        -------
        Series
            One value per row.

        Examples
        --------
        >>> from pyleaps import bestglm
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = bestglm("Balance ~ Income + Rating + Age", data=credit)
        >>> fit.fitted()[:2].round().tolist()
        [469.0, 559.0]
        """
        return self.BestModel.fitted()

    def residuals(self, **options: Any) -> pd.Series:
        """Return the residuals of the best model.

        Parameters
        ----------
        **options
            Arguments of ``BestModel.residuals``, such as `type`.

        Returns
        -------
        Series
            One value per row.

        Examples
        --------
        >>> from pyleaps import bestglm
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = bestglm("Balance ~ Income + Rating + Age", data=credit)
        >>> fit.residuals()[:2].round().tolist()
        [-136.0, 344.0]
        """
        return residuals(self.BestModel, **options)

    def plot(self, *, main: str | None = None, ax: Axes | None = None) -> Axes:
        """Plot the criterion against the number of inputs, and mark the selected size.

        Parameters
        ----------
        main : str, optional
            The title.
        ax : Axes, optional
            The Axes to draw on. By default, new Axes are created.

        Returns
        -------
        Axes
            The Axes of the plot.

        Examples
        --------
        >>> from pyleaps import bestglm
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = bestglm("Balance ~ Income + Rating + Age", data=credit)
        >>> ax = fit.plot()
        """
        values = pd.Series(next(iter(self.ranking.scores.values())))
        return plotting.plot_size_curve(
            values, self.ranking.best_size, ax, main=main, ylab=self.label
        )

    def tidy(self) -> pd.DataFrame:
        """Return the results as a data frame.

        Returns
        -------
        DataFrame
            One row per coefficient of the best model.

        Examples
        --------
        >>> from pyleaps import bestglm
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = bestglm("Balance ~ Income + Rating + Age", data=credit)
        >>> fit.tidy().shape
        (3, 5)
        """
        return self.BestModel.tidy()

    def glance(self) -> pd.DataFrame:
        """Summarize the fit in one row.

        Returns
        -------
        DataFrame
            The criterion, and its value and the size of the best model.

        Examples
        --------
        >>> from pyleaps import bestglm
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = bestglm("Balance ~ Income + Rating + Age", data=credit)
        >>> list(fit.glance())
        ['IC', 'value', 'size', 'logLikelihood', 'nobs']
        """
        best, values = self.ranking.best_size, next(iter(self.ranking.scores.values()))
        row = {"IC": self.label, "value": values[best], "size": best}
        return pd.DataFrame([row | {"logLikelihood": self.ranking.loglik[best], "nobs": self.nobs}])

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the main tables by caption."""
        best = self.BestModel.summary().coefficients
        return {f"Best model by {self.label}": best, "Subsets": self.Subsets}

    def text(self) -> str:
        """Return the printed text."""
        model = self.BestModel
        if not len(model.estimates):
            return f"{self.Title}\nBest Model is the null model with no parameters."
        if self._has_factors and getattr(model, "trials", None) is None:
            return f"{self.Title}\nBest Model:\n{_format_anova_table(model)}"
        return f"{self.Title}\nBest Model:\n{model.summary().coefficients!r}"

    @property
    def _intercept(self) -> bool:
        return bool(self.BestModel.columns.intercept)

    @property
    def _has_factors(self) -> bool:
        return bool((self.column_counts > 1).any())

    @cached_property
    def _q_rows(self) -> np.ndarray | None:
        """Each size's log-likelihood, range of q and size; None where R gives no ranges."""
        if self._has_factors or len(self.ranking.loglik) <= len(self.inputs):
            return None
        loglik = self.ranking.loglik
        return np.column_stack(
            [loglik, compute_q_intervals(loglik, self.nobs), np.arange(len(loglik))]
        )


def _format_anova_table(model: FittedModel) -> str:
    """Format R's summary(aov(model)), which uses least squares for any family."""
    table = models.anova(
        models.Lm.from_observations(model.call, model.columns, model.fitted_rows, RANK_TOLERANCE)
    )
    width = max(len("(Intercept)") * model.columns.intercept, *map(len, table.index))
    rows, digits = [name.ljust(width) for name in table.index], max(3, settings.digits - 3)
    options: dict[str, Any] = {"cs_ind": (), "tst_ind": [3], "zap_ind": [0, 1, 2], "na_print": ""}
    return format_coefficient_matrix(
        table.to_numpy(), rows, list(table.columns), digits=digits, **options
    )


@dataclass(frozen=True, eq=False, repr=False)
class BestglmSummary(Result, kind="pyleaps.BestglmSummary"):
    """The likelihood-ratio test of the best model of `bestglm` against the null model.

    Attributes
    ----------
    null, best : tuple
        The deviance and residual degrees of freedom of each model.
    statistic, df, p_value : float
        The test statistic, its degrees of freedom and its p-value.

    Examples
    --------
    >>> from pyleaps import bestglm
    >>> from pyrstats.datasets import load
    >>> credit = load("Credit")
    >>> fit = bestglm("Balance ~ Income + Rating + Age", data=credit)
    >>> fit.summary().p_value < 0.001
    True
    """

    algorithm: str
    null: tuple[float, int]
    best: tuple[float, int]
    dispersion: float

    _r_object = None

    @property
    def statistic(self) -> float:
        """The decrease in deviance."""
        return self.null[0] - self.best[0]

    @property
    def df(self) -> int:
        return self.null[1] - self.best[1]

    @property
    def p_value(self) -> float:
        """The p-value of `statistic` over the dispersion, not adjusted for the selection."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(compute_chisq_p_value(np.divide(self.statistic, self.dispersion), self.df))

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the main tables by caption."""
        values = np.array([self.null[::-1], self.best[::-1]])
        table = make_labeled_matrix(values, ["Null Model", "Full Model"], ["df", "deviance"])
        return {f"Deviances ({self.algorithm})": table}

    def text(self) -> str:
        """Return the printed text."""
        heading = f"Fitting algorithm:  {self.algorithm}"
        if not self.df:
            return f"{heading}\nBest model is null model!"
        statistic = format_number(self.statistic, digits=max(1, settings.digits - 2))
        p_value = format_pval(self.p_value, digits=max(1, settings.digits - 3))[0]
        relation = "" if p_value.startswith("<") else "= "
        return (
            f"{heading}\nBest Model:\n{next(iter(self.build_tables().values()))!r}\n\n"
            "\tlikelihood-ratio test - GLM\n\n"
            f"data:  H0: Null Model vs. H1: Best Fit {self.algorithm}\n"
            f"X = {statistic}, df = {self.df}, p-value {relation}{p_value}\n"
        )
