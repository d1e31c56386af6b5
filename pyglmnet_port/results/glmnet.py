"""The result of `glmnet`."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyglmnet_port.plotting.axes import AxisOptions
from pyglmnet_port.plotting.path import PathLabels, plot_path
from pyglmnet_port.results.path_fit import PathFit
from pyglmnet_port.results.points import Lambdas, select_solutions
from pyglmnet_port.results.prediction import Prediction, predict_path
from pyglmnet_port.results.refitting import RefitData
from pyglmnet_port.results.tidy import tabulate_coefficients
from pyrstats.dask import dispatch_lazily_on_dask
from pyrstats.formatting import r_round, signif
from pyrstats.formatting.coefficients import format_coefficient_matrix
from pyrstats.results import RObject, make_labeled_matrix, make_named_vector
from pyrstats.runtime import settings
from pyrstats.typing import Axes, MatrixLike, RowValues, TableLike, VectorLike
lazy from pyglmnet_port.results.named_sparse import NamedSparseMatrix

# `Any` stands for the dict by response that a fit with several responses has instead.
type _SparseCoefficients = NamedSparseMatrix | Any


def format_rounded_table(
    columns: Sequence[tuple[str, np.ndarray]], rows: Sequence[str], digits: int | None = None
) -> str:
    """Format a table as glmnet does, rounding each column to the digits of its largest value."""
    headers, values = zip(*columns, strict=True)
    return format_coefficient_matrix(
        np.column_stack(values),
        rows,
        headers,
        digits=digits,
        cs_ind=(),
        tst_ind=(),
        zap_ind=range(len(headers)),
        has_pvalue=False,
        na_print="",
    )


@dataclass(frozen=True, eq=False, repr=False)
class Glmnet(PathFit, kind="pyglmnet_port.Glmnet"):
    """The result of `glmnet`: a path of elastic-net solutions, with R's fields.

    Attributes
    ----------
    lambda_, df, dev_ratio : ndarray
        The penalty, the number of nonzero coefficients, and the fraction of the null deviance
        explained, at each point of the path.
    a0 : Series, DataFrame or None
        The intercepts, with a row for each response if there are several. None for a Cox model.
    beta : sparse matrix or dict
        The coefficients, as columns x lambdas. Several responses give a dict by response.
    relaxed : Glmnet or None
        The path of unpenalized refits.
    nulldev : float
        The null deviance.
    nobs, npasses : int
        The number of rows, and of passes over the data.
    offset, weighted : bool
        Whether the call had `offset` and `weights`.

    Examples
    --------
    >>> from pyglmnet_port import glmnet
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = glmnet("Balance ~ Income + Limit + Age", data=credit, nlambda=5)
    >>> fit.dev_ratio.round(2)
    array([0.  , 0.8 , 0.87, 0.87, 0.87])
    """

    _r_object = RObject(
        "glmnet",
        "nobs nulldev lambda a0 df dev.ratio relaxed beta",
        scales={"a0": lambda fit: np.sqrt(fit.nulldev / fit.nobs)},
    )

    @property
    def cox_refit(self) -> bool:
        """Whether R's Cox iteration ended early, so the path was refitted on centered columns."""
        return self.path.cox_refit

    @property
    def classnames(self) -> list[str] | None:
        return None if self.classes is None else self.responses

    @property
    def lambda_(self) -> np.ndarray:
        return self.path.lambdas.copy()

    @property
    def dev_ratio(self) -> np.ndarray:
        return self.path.dev_ratio.copy()

    @property
    def nulldev(self) -> float:
        return self.path.nulldev

    @property
    def npasses(self) -> int:
        return self.path.passes

    @property
    def jerr(self) -> int:
        return self.path.jerr

    @property
    def dim(self) -> tuple[int, int]:
        return len(self.design.column_names), len(self.path.lambdas)

    @property
    def df(self) -> np.ndarray:
        return self.path.nonzero.sum(axis=1)

    @cached_property
    def dfmat(self) -> pd.DataFrame | None:
        if not self.is_multiresponse:
            return None
        counts = np.count_nonzero(self.path.coefficients, axis=2)
        return make_labeled_matrix(counts.T, self.responses, self.point_names)

    @cached_property
    def a0(self) -> pd.Series | Any:
        if self._family.is_survival:
            return None
        if self.is_multiresponse:
            return make_labeled_matrix(self.path.intercepts.T, self.responses, self.point_names)
        return make_named_vector(self.path.intercepts[:, 0], self.point_names)

    @cached_property
    def beta(self) -> _SparseCoefficients:

        matrices = []
        for values in self.path.coefficients.transpose(1, 0, 2):
            points, indices = values.nonzero()
            entries = (values[points, indices], (self.path.columns[indices], points))
            matrix = NamedSparseMatrix(entries, shape=self.dim)
            matrices.append(matrix.set_dimnames(self.design.column_names, self.point_names))
        if self.is_multiresponse:
            return dict(zip(self.responses or (), matrices, strict=True))
        return matrices[0]

    @cached_property
    def relaxed(self) -> Glmnet | None:
        refits = self.path.relaxed
        return None if refits is None else dataclasses.replace(self, path=refits)

    def deviance(self) -> np.ndarray:
        """Return the deviance along the path.

        Returns
        -------
        ndarray
            The deviance at each lambda.

        Examples
        --------
        >>> from pyglmnet_port import glmnet
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = glmnet("Balance ~ Income + Limit + Age", data=credit, nlambda=5)
        >>> (fit.deviance() / fit.nulldev).round(2)
        array([1.  , 0.2 , 0.13, 0.13, 0.13])
        """
        return (1 - self.path.dev_ratio) * self.path.nulldev

    def coef(
        self,
        s: Lambdas | None = None,
        exact: bool = False,
        *,
        gamma: VectorLike | None = None,
        **data: Unpack[RefitData],
    ) -> Prediction:
        """Return the coefficients, including the intercept.

        Parameters
        ----------
        s : float, array_like or dict, optional
            The values of lambda; by default those of the path. Coefficients are interpolated
            between the lambdas of the path, and constant beyond its ends.
        exact : bool, default False
            Refit with `s` on the path instead of interpolating. This requires `**data`.
        gamma : float or array_like, optional
            For a relaxed fit, the mixture of the unpenalized refit (0) and the penalized fit (1,
            the default). A list returns a dict by gamma.
        **data
            The training data of the fit: `x` and `y` (or `data`), and any `weights`, `offset` and
            `subset`.

        Returns
        -------
        Series, DataFrame or dict
            A Series for a scalar `s`, and otherwise a column for each lambda. Several responses
            give a dict by response.

        Examples
        --------
        >>> from pyglmnet_port import glmnet
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = glmnet("Balance ~ Income + Limit + Age", data=credit, nlambda=5)
        >>> round(float(fit.coef(s=10)["Income"]), 2)
        -6.23
        """
        return self.predict(None, s, "coefficients", exact, gamma=gamma, **data)

    @dispatch_lazily_on_dask
    def predict(
        self,
        newx: MatrixLike | TableLike | None = None,
        s: Lambdas | None = None,
        type: str = "link",
        exact: bool = False,
        newoffset: RowValues | None = None,
        *,
        gamma: VectorLike | None = None,
        newdata: MatrixLike | TableLike | None = None,
        **data: Unpack[RefitData],
    ) -> Prediction:
        """Predict new rows.

        Parameters
        ----------
        newx : array_like or DataFrame
            The new rows. Dask input returns a lazy result.
        s : float, array_like or dict, optional
            The values of lambda; by default those of the path. Coefficients are interpolated
            between the lambdas of the path, and constant beyond its ends.
        type : {"link", "response", "class", "coefficients", "nonzero"}, default "link"
            "response" returns means, probabilities or relative risks, and "nonzero" the indices of
            the columns with a nonzero coefficient.
        exact : bool, default False
            Refit with `s` on the path instead of interpolating. This requires `**data`.
        newoffset : array_like or str, optional
            The offset of the new rows. It is required if the fit had `offset=`.
        gamma : float or array_like, optional
            For a relaxed fit, the mixture of the unpenalized refit (0) and the penalized fit (1,
            the default). A list returns a dict by gamma.
        newdata : array_like or DataFrame, optional
            An alias of `newx`.
        **data
            The training data of the fit: `x` and `y` (or `data`), and any `weights`, `offset` and
            `subset`.

        Returns
        -------
        Series or DataFrame
            A Series for a scalar `s`, and otherwise a column for each lambda. Several responses add
            a column level.

        Examples
        --------
        >>> from pyglmnet_port import glmnet
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = glmnet("Balance ~ Income + Limit + Age", data=credit, nlambda=5)
        >>> fit.predict(credit[:2], s=10).round().tolist()
        [446.0, 591.0]
        """
        if newx is not None and newdata is not None:
            raise TypeError("newx and newdata are the same argument; pass only one")
        rows = newdata if newx is None else newx
        return predict_path(self, rows, s, type, exact, newoffset, gamma, data)

    def _build_path_table(self, digits: int) -> dict[str, np.ndarray]:
        table = {"Df": self.df, "%Dev": r_round(100 * self.path.dev_ratio, 2)}
        if (refits := self.path.relaxed) is not None:
            table["%Dev R"] = np.full(len(self.path.lambdas), np.nan)
            refitted_mask = np.isin(self.path.lambdas, refits.lambdas)
            table["%Dev R"][refitted_mask] = r_round(100 * refits.dev_ratio, 2)
        return table | {"Lambda": signif(self.path.lambdas, digits)}

    def text(self) -> str:
        table = self._build_path_table(max(3, settings.digits - 3))
        rows = [str(point + 1) for point in range(len(self.path.lambdas))]
        body = format_rounded_table(list(table.items()), rows)
        heading = "" if self.path.relaxed is None else "Relaxed\n"
        return f"\nCall:  {self.call} \n{heading}\n{body}"

    def build_tables(self) -> dict[str, pd.DataFrame]:
        points = pd.RangeIndex(1, len(self.path.lambdas) + 1, name="Step")
        return {
            self.call: pd.DataFrame(
                self._build_path_table(max(3, settings.digits - 3)), index=points
            )
        }

    def plot(
        self,
        xvar: str = "lambda",
        label: bool | str = False,
        sign_lambda: int = -1,
        type_coef: str = "coef",
        gamma: float | None = None,
        *,
        col: VectorLike | None = None,
        lty: int | str = 1,
        lwd: float = 1.0,
        ax: Axes | Sequence[Axes] | np.ndarray | None = None,
        **options: Unpack[AxisOptions],
    ) -> Axes | Any:
        """Plot the coefficient paths, with the number of nonzero coefficients on the top axis.

        Parameters
        ----------
        xvar : {"lambda", "norm", "dev"}, default "lambda"
            The x axis: log lambda, the L1 norm, or the fraction of deviance explained.
        label : bool or "names", default False
            Label the curves with their column numbers from 1, as R does, or with their names.
        sign_lambda : {-1, 1}, default -1
            The sign of log lambda on the x axis.
        type_coef : {"coef", "2norm"}, default "coef"
            With several responses, draw a panel for each, or the L2 norm over the responses.
        gamma : float, optional
            For a relaxed fit, the mixture of the refit (0) and the penalized fit (1, the default).
        col, lty, lwd : optional
            R's colors, line type and line width.
        ax : Axes or sequence of Axes, optional
            The Axes of each panel. By default, a new figure is created.
        **options
            The titles and limits `main`, `xlab`, `ylab`, `xlim` and `ylim`.

        Returns
        -------
        Axes or Figure
            The Axes, or the Figure if there are several panels.

        Examples
        --------
        >>> from pyglmnet_port import glmnet
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = glmnet("Balance ~ Income + Limit + Age", data=credit, nlambda=5)
        >>> fit.plot(xvar="norm").get_xlabel()
        'L1 Norm'
        """
        style = {"col": col, "lty": lty, "lwd": lwd, **options}
        path = select_solutions(self, None, gamma)[0]
        labels = PathLabels(
            self.design.column_names, self.responses if self.is_multiresponse else None
        )
        return plot_path(path, labels, xvar, label, sign_lambda, type_coef, style, ax)

    def tidy(
        self, return_zeros: bool = False, *, s: Lambdas | None = None, gamma: float | None = None
    ) -> pd.DataFrame:
        """Return the coefficients as a plain DataFrame, with the columns of R's broom.

        Parameters
        ----------
        return_zeros : bool, default False
            Include the coefficients that are 0.
        s : float or array_like, optional
            The values of lambda; by default those of the path.
        gamma : float, optional
            For a relaxed fit, the mixing parameter, as in `predict`.

        Returns
        -------
        DataFrame
            A row for each response, term and lambda.

        Examples
        --------
        >>> from pyglmnet_port import glmnet
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = glmnet("Balance ~ Income + Limit + Age", data=credit, nlambda=5)
        >>> fit.tidy(s=100)["term"].tolist()
        ['(Intercept)', 'Income', 'Limit']
        """
        return tabulate_coefficients(self, s, gamma, return_zeros)

    def glance(self) -> pd.DataFrame:
        """Summarize the fit in one row.

        Returns
        -------
        DataFrame
            The null deviance, the number of passes and the number of rows.

        Examples
        --------
        >>> from pyglmnet_port import glmnet
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = glmnet("Balance ~ Income + Limit + Age", data=credit, nlambda=5)
        >>> fit.glance().columns.tolist()
        ['nulldev', 'npasses', 'nobs']
        """
        return pd.DataFrame([{"nulldev": self.nulldev, "npasses": self.npasses, "nobs": self.nobs}])


@dataclass(frozen=True, eq=False, repr=False)
class BigGlm(Glmnet, kind="pyglmnet_port.BigGlm"):
    """The result of `bigGlm`: a `Glmnet` whose only lambda is 0.

    Examples
    --------
    >>> from pyglmnet_port import bigGlm
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> bigGlm("Balance ~ Income + Limit", data=credit, lower_limits=0).df
    array([1])
    """

    _r_object = RObject(
        "bigGlm", "nobs nulldev a0 df dev.ratio beta", scales=Glmnet._r_object.scales
    )

    @property
    def point_names(self) -> list[Any]:
        return [None]
