"""The result of `cva_glmnet`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyglmnet_port.fitting.measures import HIGHER_IS_BETTER
from pyglmnet_port.plotting.axes import AxisOptions
from pyglmnet_port.plotting.cross_validation import plot_alpha_curves, plot_alpha_minima
from pyglmnet_port.results.cv_glmnet import CvGlmnet
from pyglmnet_port.results.glmnet import Glmnet
from pyglmnet_port.results.points import Lambdas
from pyglmnet_port.results.prediction import Prediction
from pyrstats import plotting
from pyrstats.formatting import format_number, format_value
from pyrstats.linalg import find_first_minimum
from pyrstats.results import Result, RObject, make_labeled_frame
from pyrstats.runtime import options, settings
from pyrstats.typing import Axes, MatrixLike, TableLike
from pyrstats.validation import validate_choice, validate_number


@dataclass(frozen=True, eq=False, repr=False)
class CvaGlmnet(Result, kind="pyglmnet_port.CvaGlmnet"):
    """The result of `cva_glmnet`: a cross-validated path for each alpha.

    Attributes
    ----------
    alpha : ndarray
        The candidate values.
    modlist : list of CvGlmnet
        The cross-validation of each alpha.
    foldid : ndarray
        The fold label of each row.
    table : DataFrame
        The best lambda of each alpha, with its measure.
    alpha_min : float
        The best alpha. A tie selects the largest.
    best : CvGlmnet
        The cross-validation of `alpha_min`, which `coef` and `predict` use by default.
    lambda_min, lambda_1se : float
        The selected lambdas of `best`.

    Examples
    --------
    >>> from pyglmnet_port import cva_glmnet
    >>> from pyrstats import datasets, set_seed
    >>> credit = datasets.load("Credit")
    >>> set_seed(1)
    >>> cva = cva_glmnet("Balance ~ Income + Limit + Age", data=credit, alpha=[0, 1])
    >>> cva.alpha_min
    1.0
    """

    call: str
    modlist: list[CvGlmnet]
    foldid: np.ndarray

    _r_object = RObject("cva.glmnet", "alpha modlist")

    @property
    def alpha(self) -> np.ndarray:
        return np.array([cv.glmnet_fit.settings.alpha for cv in self.modlist])

    @property
    def omitted_count(self) -> int:
        return self.modlist[0].omitted_count

    @property
    def cox_refit(self) -> bool:
        return any(cv.cox_refit for cv in self.modlist)

    @property
    def name(self) -> str:
        return self.modlist[0].name

    @cached_property
    def _minimum_indices(self) -> list[tuple[int, int]]:
        """The indices of the best lambda and gamma, for each alpha."""
        return [
            cv.relaxed.selected_indices["min"]
            if cv.relaxed
            else (int(cv.index.to_numpy()[0, 0]), 0)
            for cv in self.modlist
        ]

    @cached_property
    def _table_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "alpha": cv.glmnet_fit.settings.alpha,
                **({"gamma_min": cv.gammas[gamma_index]} if cv.relaxed else {}),
                "lambda_min": cv.lambda_[lambda_index],
                "lambda_1se": (cv.relaxed or cv).lambda_1se,
                "cvm": cv.means[gamma_index, lambda_index],
                "cvsd": cv.standard_errors[gamma_index, lambda_index],
                "nzero": cv.nzero.iloc[lambda_index],
            }
            for cv, (lambda_index, gamma_index) in zip(
                self.modlist, self._minimum_indices, strict=True
            )
        ]

    @cached_property
    def _best_index(self) -> int:
        sign = -1 if self.modlist[0].type_measure in HIGHER_IS_BETTER else 1
        losses = sign * np.array([row["cvm"] for row in self._table_rows])
        descending_order = np.argsort(-self.alpha, kind="stable")
        return int(descending_order[find_first_minimum(losses[descending_order])])

    @property
    def table(self) -> pd.DataFrame:
        return make_labeled_frame(self._table_rows)

    @property
    def best(self) -> CvGlmnet:
        return self.modlist[self._best_index]

    @property
    def alpha_min(self) -> float:
        return float(self.alpha[self._best_index])

    @property
    def lambda_min(self) -> float:
        return (self.best.relaxed or self.best).lambda_min

    @property
    def lambda_1se(self) -> float:
        return (self.best.relaxed or self.best).lambda_1se

    def get_cv(self, alpha: float | None) -> CvGlmnet:
        """Return the cross-validation of `alpha`, or of the best alpha if it is None."""
        if alpha is None:
            return self.best
        distances = np.abs(self.alpha - validate_number("alpha", alpha))
        if distances.min() > 1e-12:
            raise ValueError(f"alpha must be one of {self.alpha.tolist()}; got {alpha!r}")
        return self.modlist[distances.argmin()]

    def coef(
        self, s: Lambdas = "lambda.1se", *, alpha: float | None = None, **arguments: Any
    ) -> Prediction:
        """Return the coefficients at one alpha.

        Parameters
        ----------
        s : {"lambda.1se", "lambda.min"}, float or array_like, default "lambda.1se"
            The values of lambda.
        alpha : float, optional
            One of the candidate values. The default is `alpha_min`.
        **arguments
            The other arguments of `CvGlmnet.coef`.

        Returns
        -------
        Series, DataFrame or dict
            A Series for a scalar `s`, and otherwise a column for each lambda. Several responses
            give a dict by response.

        Examples
        --------
        >>> from pyglmnet_port import cva_glmnet
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> cva = cva_glmnet("Balance ~ Income + Limit + Age", data=credit, alpha=[0, 1])
        >>> round(float(cva.coef(alpha=0)["Income"]), 2)
        -3.42
        """
        return self.get_cv(alpha).coef(s, **arguments)

    def predict(
        self,
        newx: MatrixLike | TableLike | None = None,
        s: Lambdas = "lambda.1se",
        type: str = "link",
        *,
        alpha: float | None = None,
        **arguments: Any,
    ) -> Prediction:
        """Predict new rows at one alpha.

        Parameters
        ----------
        newx : array_like or DataFrame
            The new rows. Dask input returns a lazy result.
        s : {"lambda.1se", "lambda.min"}, float or array_like, default "lambda.1se"
            The values of lambda.
        type : {"link", "response", "class", "coefficients", "nonzero"}, default "link"
            "response" returns means, probabilities or relative risks, and "nonzero" the indices of
            the columns with a nonzero coefficient.
        alpha : float, optional
            One of the candidate values. The default is `alpha_min`.
        **arguments
            The other arguments of `CvGlmnet.predict`.

        Returns
        -------
        Series or DataFrame
            A Series for a scalar `s`, and otherwise a column for each lambda. Several responses add
            a column level.

        Examples
        --------
        >>> from pyglmnet_port import cva_glmnet
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> cva = cva_glmnet("Balance ~ Income + Limit + Age", data=credit, alpha=[0, 1])
        >>> cva.predict(credit[:2]).round().tolist()
        [427.0, 628.0]
        """
        return self.get_cv(alpha).predict(newx, s, type, **arguments)

    def plot(
        self,
        xvar: str = "lambda",
        sign_lambda: int = -1,
        legendpos: str | None = "topright",
        *,
        ax: Axes | None = None,
        **options: Unpack[AxisOptions],
    ) -> Axes:
        """Plot the cross-validated measure.

        Parameters
        ----------
        xvar : {"lambda", "alpha"}, default "lambda"
            Draw a curve over lambda for each alpha, or the best measure against alpha.
        sign_lambda : {-1, 1}, default -1
            The sign of log lambda on the x axis.
        legendpos : str or None, default "topright"
            R's keyword for the position of the legend. None omits the legend.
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
        >>> from pyglmnet_port import cva_glmnet
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> cva = cva_glmnet("Balance ~ Income + Limit + Age", data=credit, alpha=[0, 1])
        >>> cva.plot().get_ylabel()
        'Mean-Squared Error'
        """
        if validate_choice("xvar", xvar, ("lambda", "alpha")) == "alpha":
            alphas, means, standard_errors = self.table[["alpha", "cvm", "cvsd"]].to_numpy().T
            ax = plot_alpha_minima(alphas, means, standard_errors, self._best_index, ax)
        else:
            pairs = zip(self.modlist, self._minimum_indices, strict=True)
            curves = [(cv.lambda_, cv.means[gamma_index]) for cv, (_, gamma_index) in pairs]
            best = self._best_index, self._minimum_indices[self._best_index][0]
            ax = plot_alpha_curves(self.alpha, curves, best, sign_lambda, legendpos, ax)
        return plotting.label_axes(ax, **{"ylab": self.name, **options})

    def tidy(self, s: Lambdas | None = None, **arguments: Any) -> pd.DataFrame:
        """Return the measures, or the coefficients at `s`, as a plain DataFrame.

        Parameters
        ----------
        s : str, float or array_like, optional
            The lambdas at which to list the coefficients.
        **arguments
            With `s`: `alpha` (by default `alpha_min`), `gamma` and `return_zeros`.

        Returns
        -------
        DataFrame
            A row for each alpha and lambda, or with `s` for each nonzero coefficient.

        Examples
        --------
        >>> from pyglmnet_port import cva_glmnet
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> cva = cva_glmnet("Balance ~ Income + Limit + Age", data=credit, alpha=[0, 1])
        >>> cva.tidy().columns.tolist()
        ['alpha', 'lambda', 'estimate', 'std_error', 'conf_low', 'conf_high', 'nzero']
        """
        if s is not None or arguments:
            return self.get_cv(arguments.pop("alpha", None)).tidy(s, **arguments)
        frames = {cv.glmnet_fit.settings.alpha: cv.tidy() for cv in self.modlist}
        return pd.concat(frames, names=["alpha"]).reset_index(level=0).reset_index(drop=True)

    def glance(self) -> pd.DataFrame:
        """Summarize the selected model in one row.

        Returns
        -------
        DataFrame
            The best alpha with its lambdas and measure, and the number of rows.

        Examples
        --------
        >>> from pyglmnet_port import cva_glmnet
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> cva = cva_glmnet("Balance ~ Income + Limit + Age", data=credit, alpha=[0, 1])
        >>> cva.glance()["alpha"].item()
        1.0
        """
        return pd.DataFrame(
            [self._table_rows[self._best_index] | {"nobs": self.best.glmnet_fit.nobs}]
        )

    def text(self) -> str:
        with options(digits=max(3, settings.digits - 3)):
            table = format_value(self.table)
            best = f"alpha = {format_number(self.alpha_min)}"
            best += f", lambda = {format_number(self.lambda_min)}"
        return f"\nCall:  {self.call} \n\nMeasure: {self.name} \n\n{table}\n\nBest: {best}"

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {f"{self.call}: {self.name}": pd.DataFrame(self._table_rows).set_index("alpha")}


AnyFit = Glmnet | CvGlmnet | CvaGlmnet


def resolve_full_fit(fit: AnyFit, s: Lambdas | None, gamma: Any) -> tuple[Glmnet, Any, Any]:
    """Return the fit on all rows, with `s` and `gamma` resolved by any cross-validation."""
    fit = fit.best if isinstance(fit, CvaGlmnet) else fit
    if isinstance(fit, Glmnet):
        return fit, s, gamma
    return fit.glmnet_fit, *fit.resolve_tuning_values("lambda.1se" if s is None else s, gamma)
