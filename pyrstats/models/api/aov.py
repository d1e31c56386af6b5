"""`aov` and `TukeyHSD`."""

import itertools
import re
import warnings
from collections.abc import Sequence

import numpy as np

from pyrstats.linalg.least_squares import solve_columns
from pyrstats.models.api.regression import lm
from pyrstats.models.fitting.observations import NaAction
from pyrstats.models.results.aov import Aov
from pyrstats.models.results.lm import Lm
from pyrstats.models.results.tukey import TukeyIntervals
from pyrstats.models.solver.studentized_range import compute_range_p_value, compute_range_quantile
from pyrstats.runtime import limit_blas, warn
from pyrstats.typing import Contrasts, Environment, RowValues, Selector, TableLike
from pyrstats.validation import reject_dask, suggest_name, validate_bool, validate_number


def aov(
    formula: str | Lm,
    data: TableLike | None = None,
    *,
    contrasts: Contrasts | None = None,
    subset: Selector | None = None,
    weights: RowValues | None = None,
    na_action: NaAction | None = None,
    offset: RowValues | None = None,
    env: Environment | None = None,
) -> Aov:
    """Fit an analysis-of-variance model with one response and one error stratum.

    Parameters
    ----------
    formula : str or Lm
        An R formula, or an `lm` fit to one, with no other argument.
    data : DataFrame or mapping, optional
        The variables of the formula, in memory.
    contrasts : mapping, optional
        The coding of factors, such as `{"Region": "contr.sum"}`.
    subset : array-like or str, optional
        The rows to use: indices from 0, a Boolean mask, or an R expression.
    weights : array-like or str, optional
        Non-negative weights, a column name or an R expression.
    na_action : {"na.omit", "na.exclude", "na.fail"}, optional
        The treatment of rows with an NA. The default is "na.omit".
    offset : array-like or str, optional
        A term with the fixed coefficient 1, in any form that `weights` takes.
    env : mapping, optional
        Constants and functions that the formula uses.

    Returns
    -------
    Aov
        An `lm` fit that prints its sums of squares, and whose summary has the F tests.

    Examples
    --------
    >>> from pyrstats import aov, datasets
    >>> aov("Balance ~ Region", datasets.load("Credit")).tidy()["df"].tolist()
    [2.0, 397.0]
    """
    if isinstance(formula, str):
        if re.search(r"(?<![\w.`])Error\s*\(", formula):
            raise ValueError(f"aov does not support Error() strata; got {formula!r}")
        reject_dask("data", data)
        fit = lm(
            formula, data, subset, weights, na_action, contrasts=contrasts, offset=offset, env=env
        )
    elif any(v is not None for v in (data, contrasts, subset, weights, na_action, offset, env)):
        raise TypeError("formula must be a string if aov has other arguments")
    else:
        fit = formula
    if isinstance(fit, Aov):
        return fit
    if not isinstance(fit, Lm) or fit.source is None:
        raise TypeError(
            "formula must be a formula with one response, or an lm fit to one that was not "
            f"loaded from a file; got {type(fit).__name__}"
        )
    source = fit.source
    with warnings.catch_warnings(action="ignore"):  # `lm` has issued them.
        frame = source.build_model_data(fit.design.expanded_formula).frame
    return Aov.from_lm(fit, frame).with_source(source, call=re.sub(r"^lm\(", "aov(", fit.call))


@limit_blas
def TukeyHSD(
    x: Aov,
    which: str | Sequence[str] | None = None,
    ordered: bool = False,
    conf_level: float = 0.95,
) -> TukeyIntervals:
    """Compare all pairs of levels by Tukey's honest significant differences.

    Parameters
    ----------
    x : Aov
        A fit from `aov`, without weights.
    which : str or list of str, optional
        The terms to compare. By default, all that consist of factors.
    ordered : bool, default False
        Whether to sort the levels by their means, so that all differences are positive.
    conf_level : float, default 0.95
        The family-wise confidence level of each term.

    Returns
    -------
    TukeyIntervals
        For each term, the differences, their limits and the adjusted p-values.

    Examples
    --------
    >>> from pyrstats import TukeyHSD, aov, datasets
    >>> fit = aov("Balance ~ Student", datasets.load("Credit"))
    >>> TukeyHSD(fit)["Student"]["diff"].round(1).tolist()
    [396.5]
    """
    if not isinstance(x, Aov):
        raise TypeError(f"x must be a fit from aov; got {type(x).__name__}")
    ordered = validate_bool("ordered", ordered)
    conf_level = validate_number("conf_level", conf_level, minimum=0, maximum=1, exclusive=True)
    if x.fitted_rows.weights is not None:
        raise ValueError("TukeyHSD requires a fit without weights")
    if x.df_residual < 1:
        raise ValueError("TukeyHSD requires residual degrees of freedom; the fit has 0")
    comparisons, pair_labels = {}, {}
    for term in _select_terms(x, which):
        means, counts, levels = _compute_cell_means(x, term)
        order = np.argsort(means, kind="stable") if ordered else np.arange(len(means))
        first, second = (order[indices] for indices in np.triu_indices(len(means), 1))
        differences = means[second] - means[first]
        with np.errstate(divide="ignore", invalid="ignore"):
            errors = np.sqrt(x.dispersion / 2 * (1 / counts[first] + 1 / counts[second]))
            statistics = np.abs(differences) / errors
        margins = errors * compute_range_quantile(conf_level, len(means), x.df_residual)
        p_values = [compute_range_p_value(q, len(means), x.df_residual) for q in statistics]
        comparisons[term] = np.column_stack(
            [differences, differences - margins, differences + margins, p_values]
        )
        pair_labels[term] = [f"{levels[j]}-{levels[i]}" for i, j in zip(first, second, strict=True)]
    return TukeyIntervals(x.call, comparisons, pair_labels, conf_level, ordered)


def _select_terms(fit: Aov, which: str | Sequence[str] | None) -> list[str]:
    terms = fit.columns.terms
    selected = list(terms) if which is None else [which] if isinstance(which, str) else list(which)
    for term in selected:
        if term not in terms:
            raise ValueError(
                f"which names {term!r}, which is not a term.{suggest_name(term, terms)}"
            )
    estimable = {
        fit.term_labels[number - 1]
        for number in fit.columns.assign[fit.solution.independent_mask]
        if number
    }
    factor_terms = [
        term for term in selected if term in estimable and terms[term] <= fit.factor_codes.keys()
    ]
    if not factor_terms:
        raise ValueError(
            f"no factors among the terms {selected}; write factor(x) for numeric codes"
        )
    if dropped := [term for term in selected if term not in factor_terms]:
        warn(f"terms that are not estimable factors are dropped: {', '.join(dropped)}")
    return factor_terms


def _compute_cell_means(fit: Aov, term: str) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Return the mean, row count and label of each cell of `term`, with its first factor fastest.

    As in R's `model.tables`, the means add the sequential effects of `term` and its margins.
    """
    variables = fit.design.term_variables[fit.design.term_labels.index(term)][::-1]
    levels = [fit.factor_levels[variable] for variable in variables]
    labels = [":".join(cell[::-1]) for cell in itertools.product(*levels)]
    codes = [fit.factor_codes[variable] for variable in variables]
    cells = np.ravel_multi_index(codes, [len(item) for item in levels])
    coefficients = sum(
        _solve_leading_columns(fit, block[-1] + 1) - _solve_leading_columns(fit, block[0])
        for label, block in fit.columns.blocks.items()
        if fit.columns.terms[label] <= fit.columns.terms[term]
    )
    effects = fit.fitted_rows.x @ np.asarray(coefficients)[int(fit.columns.intercept) :]
    counts = np.bincount(cells, minlength=len(labels))
    with np.errstate(invalid="ignore"):
        return np.bincount(cells, effects, len(labels)) / counts, counts, labels


def _solve_leading_columns(fit: Aov, count: int) -> np.ndarray:
    """Return the coefficients of the fit on the first `count` columns, and 0 for the others."""
    coefficients = np.zeros(len(fit.columns.names))
    if count:
        solution = solve_columns(
            fit.solution.factor, np.arange(count), fit.tol, fit.columns.intercept
        )
        coefficients[:count] = solution.slopes
    return coefficients
