"""R's model matrix as a step of a pipeline."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from pyrstats.formula import model_data
from pyrstats.formula.data.table import Table, is_table
from pyrstats.formula.syntax.deparse import deparse
from pyrstats.formula.syntax.parser import parse_formula
from pyrstats.formula.syntax.tree import find_variable_names
from pyrstats.formula.terms import require_formula_string
from pyrstats.sklearn.base import drop_index_columns
from pyrstats.sklearn.labels import check_integer_labels
from pyrstats.typing import Contrasts, Environment, MatrixLike, TableLike, VectorLike
from pyrstats.validation import fill_masked, reject_dask


class FormulaTransformer(TransformerMixin, BaseEstimator):
    """Convert a table to the columns of R's `model.matrix`, without `(Intercept)`.

    `transform` drops no row: an NA stays NaN. An unseen level is an error, so give a column with
    rare levels a categorical dtype.

    Parameters
    ----------
    formula : str, default "~ ."
        An R formula, such as "~ . + poly(Age, 2)". The variables of a left side are only excluded
        from the dot. The columns of an array are named x0, x1 and so on.
    contrasts : mapping, optional
        The coding of each factor, by variable name.
    env : mapping, optional
        Constants and functions that the formula uses.
    sparse : bool, default False
        Return a SciPy sparse matrix.

    Attributes
    ----------
    design_ : Design
        The levels, knots and centers that `fit` learned.

    Examples
    --------
    >>> from pyrstats.sklearn import FormulaTransformer
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> transformer = FormulaTransformer("~ log(Income) + Region").fit(credit)
    >>> transformer.transform(credit[:1]).round(2)
    array([[2.7, 1. , 0. ]])
    """

    def __init__(
        self,
        formula: str = "~ .",
        *,
        contrasts: Contrasts | None = None,
        env: Environment | None = None,
        sparse: bool = False,
    ) -> None:
        self.formula = formula
        self.contrasts = contrasts
        self.env = env
        self.sparse = sparse

    def fit(self, X: MatrixLike | TableLike, y: object = None) -> Self:
        """Learn the levels, knots and centers of the formula's terms.

        Parameters
        ----------
        X : DataFrame or array_like
            A pandas, polars or Arrow table, or an array.
        y : None
            Not used; present for compatibility with pipelines.

        Returns
        -------
        Self
            The fitted transformer.

        Examples
        --------
        >>> from pyrstats.sklearn import FormulaTransformer
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> transformer = FormulaTransformer("~ log(Income) + Region").fit(credit)
        >>> transformer.design_.column_names
        ['log(Income)', 'RegionSouth', 'RegionWest']
        """
        require_formula_string(self.formula)
        response, predictors = parse_formula(self.formula)
        columns = self._read_columns(X, reset=True)
        for name in () if response is None else find_variable_names(response):
            columns.pop(name, None)
        design = model_data(
            self.formula if response is None else f"~ {deparse(predictors, exact=True)}",
            data=columns,
            contrasts=self.contrasts,
            env=self.env,
            sparse=self.sparse,
            needs_response=False,
        ).design
        if design.offsets:
            raise ValueError(f"a pipeline cannot pass on {design.offsets[0]}; remove it")
        if not design.column_names:
            raise ValueError(f"the formula {self.formula!r} has no predictors")
        self.design_ = design
        return self

    def transform(self, X: MatrixLike | TableLike) -> np.ndarray | Any:
        """Build the model matrix, with the encoding that `fit` learned.

        Parameters
        ----------
        X : DataFrame or array_like
            Rows with the columns that were passed to `fit`.

        Returns
        -------
        ndarray or sparse matrix
            The model matrix, without an intercept column.

        Examples
        --------
        >>> from pyrstats.sklearn import FormulaTransformer
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> transformer = FormulaTransformer("~ log(Income) + Region").fit(credit)
        >>> transformer.transform(credit).shape
        (400, 3)
        """
        check_is_fitted(self, "design_")
        x = self.design_.encode_new_data(self._read_columns(X, reset=False), "X").x
        # A formula of one matrix column gives that matrix itself.
        return x.copy() if len(self.design_.variables) == 1 else x

    def get_feature_names_out(self, input_features: VectorLike | None = None) -> np.ndarray:
        """Return R's names for the output columns.

        Parameters
        ----------
        input_features : array_like of str, optional
            If passed, these must equal the column names in `fit`.

        Returns
        -------
        ndarray of str
            The name of each column of `transform`.

        Examples
        --------
        >>> from pyrstats.sklearn import FormulaTransformer
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> transformer = FormulaTransformer("~ log(Income) + Region").fit(credit)
        >>> transformer.get_feature_names_out().tolist()
        ['log(Income)', 'RegionSouth', 'RegionWest']
        """
        check_is_fitted(self, "design_")
        self._get_input_names(input_features)
        return np.array(self.design_.column_names, dtype=object)

    def _get_input_names(self, input_features: Any = None) -> np.ndarray:
        return OneToOneFeatureMixin.get_feature_names_out(self, input_features)

    def _read_columns(self, X: Any, reset: bool) -> dict[str, Any]:
        """Return the columns of `X`, under the names that they had in `fit`."""
        reject_dask("X", X)
        check_integer_labels(self, X, reset=reset)
        X = fill_masked(X)
        if is_table(X) and not isinstance(X, Mapping):
            X = drop_index_columns(X)
            validate_data(self, X, reset=reset, skip_check_array=True)
            table = Table(X, "X")
            columns = [table.get_raw_column(name) for name in table.names]
        else:
            columns = list(validate_data(self, X, reset=reset, ensure_all_finite="allow-nan").T)
        return dict(zip(self._get_input_names(), columns, strict=True))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
