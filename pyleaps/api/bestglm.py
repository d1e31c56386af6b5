"""`bestglm`: subset selection for linear and generalized linear models."""

from collections.abc import Callable, Mapping
from itertools import count
from typing import Any, cast

import numpy as np
import pandas as pd

from pyleaps.fitting.arguments import MAX_NBEST, METHODS, get_column_terms, validate_predictors
from pyleaps.fitting.bestglm.penalties import is_default, make_criterion
from pyleaps.fitting.bestglm.ranking import RankingJob, rank_subsets
from pyleaps.results.bestglm import Bestglm, FittedModel
from pyleaps.solver.problem import REFIT_TOLERANCE
from pyrstats.families import Family, FamilyLike, as_family
from pyrstats.formula import ModelData
from pyrstats.formula.data.columns import is_foreign_frame
from pyrstats.formula.data.table import Table
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.formula.formulaic_input import is_formulaic
from pyrstats.runtime import thread_budget
from pyrstats.typing import (
    Contrasts,
    Environment,
    FormulaOrMatrix,
    RowValues,
    Selector,
    TableLike,
    VectorLike,
)
from pyrstats.validation import (
    get_shared_index,
    reject_dask,
    validate_bool,
    validate_choice,
    validate_integer,
    validate_number,
)
lazy from pyrstats import models


def bestglm(
    Xy: FormulaOrMatrix | TableLike,
    family: FamilyLike = "gaussian",
    IC: str = "BIC",
    t: float | str = "default",
    CVArgs: Mapping[str, Any] | str = "default",
    qLevel: float = 0.99,
    TopModels: int = 5,
    method: str = "exhaustive",
    intercept: bool = True,
    weights: RowValues | None = None,
    nvmax: int | str | None = "default",
    RequireFullEnumerationQ: bool = False,
    *,
    y: VectorLike | TableLike | None = None,
    data: TableLike | None = None,
    subset: Selector | None = None,
    na_action: str | Callable[..., Any] | None = None,
    contrasts: Contrasts | None = None,
    env: Environment | None = None,
    n_jobs: int | None = None,
) -> Bestglm:
    """Select the best subset of inputs for a linear or generalized linear model.

    Parameters
    ----------
    Xy : FormulaOrMatrix or TableLike
        A data frame whose last column is the response, or a formula. For binomial counts, the last
        two columns are successes and failures. A factor counts as one input.
    family : FamilyLike, default "gaussian"
        A name such as "poisson", or an object such as ``binomial(link="probit")``.
    IC : str, default "BIC"
        The criterion: "AIC", "BIC", "BICg", "BICq", or for linear models "LOOCV" or "CV".
    t : float or str, default "default"
        g for BICg (default 1), q for BICq (0.25), or the repeats of delete-d CV (1000).
    CVArgs : Mapping[str, object] or str, default "default"
        For example ``{"Method": "HTF", "K": 10, "REP": 1}``. The methods are "HTF", "DH" and "d"
        (the default).
    qLevel : float, default 0.99
        The level at which `Bestq` selects a size.
    TopModels : int, default 5
        The number of models in `BestModels`.
    method : str, default "exhaustive"
        As for `regsubsets`. Other families than gaussian, and factors with more than 2 levels,
        require "exhaustive".
    intercept : bool, default True
        Whether the models have an intercept.
    weights : RowValues, optional
        Row weights, or the name of a column of `data`. By default all are 1.
    nvmax : int or str, default "default"
        The maximum number of inputs in a model. By default, all inputs.
    RequireFullEnumerationQ : bool, default False
        Whether to label the results as R's full enumeration does. The values are the same.
    y : VectorLike or TableLike, optional
        The response, if `Xy` contains only the inputs. ``bestglm(x, y)`` is also accepted.
    data : TableLike, optional
        The table with the variables of the formula.
    subset : Selector, optional
        The rows to use. By default, all rows.
    na_action : str or callable, optional
        The handling of missing values, as for `model_matrix`.
    contrasts : Contrasts, optional
        The contrasts of each factor, as for `model_matrix`.
    env : Environment, optional
        Additional variables and functions for the formula.
    n_jobs : int, optional
        The maximum number of threads. The result does not depend on it.

    Returns
    -------
    Bestglm
        The fit, with `BestModel` (an `lm` or `glm`), `BestModels` and `Subsets`.

    Examples
    --------
    >>> from pyleaps import bestglm
    >>> from pyrstats.datasets import load
    >>> credit = load("Credit")
    >>> fit = bestglm("Balance ~ Income + Rating + Age", data=credit)
    >>> list(fit.coef().index)
    ['(Intercept)', 'Income', 'Rating']
    """
    if y is None and hasattr(family, "__len__") and not isinstance(family, str):
        y, family = cast("VectorLike", family), "gaussian"
    family = as_family(family)
    x: Any = Xy
    if not is_formulaic(Xy):
        (x, data), y = _build_formula(Xy, y, data, family), None
    arguments = DataArguments(x, y, data, weights, None, subset, na_action, contrasts, env)
    model = arguments.to_model_data(drop_unused_levels=True)
    validate_predictors(model)
    input_count = len(model.design.term_labels)
    is_enumerated = validate_bool("RequireFullEnumerationQ", RequireFullEnumerationQ)
    job = RankingJob(
        data=model,
        family=family,
        criterion=make_criterion(IC, t, CVArgs, len(model.x)),
        intercept=validate_bool("intercept", intercept) and model.design.intercept,
        method=validate_choice("method", method, METHODS),
        max_size=input_count
        if is_default(nvmax)
        else min(validate_integer("nvmax", nvmax, minimum=1), input_count),
        top_count=validate_integer("TopModels", TopModels, minimum=1, maximum=MAX_NBEST),
        is_enumerated=is_enumerated,
    )
    level = validate_number("qLevel", qLevel, minimum=0, maximum=1, exclusive=True)
    _validate_job(job)
    with thread_budget(n_jobs):
        ranking = rank_subsets(job)
        best = _refit_subset(job, ranking.masks[ranking.best_size])
    algorithm = "leaps" if job.uses_leaps else "lm" if job.is_gaussian else "glm"
    names, label = model.design.term_labels, job.criterion.label
    column_counts = np.bincount(get_column_terms(model.design, by_term=True))
    return Bestglm(
        best,
        ranking,
        names,
        column_counts,
        label,
        algorithm,
        len(model.x),
        level,
        model.omitted.count,
    )


def _build_formula(
    table: Any, y: VectorLike | TableLike | None, data: TableLike | None, family: Family
) -> tuple[str, Any]:
    """Return the formula for the column layout of `table`, and its data."""
    if isinstance(table, str):
        if y is not None:
            raise TypeError("a formula names the response, so y is not needed; pass data= by name")
        return table, data
    if data is not None:
        raise TypeError("data= goes with a formula; Xy is already the data")
    if isinstance(table, np.ndarray) and table.ndim == 2:
        table = pd.DataFrame(table, columns=[f"V{j + 1}" for j in range(table.shape[1])])
    if not (isinstance(table, Mapping) or hasattr(table, "columns")):
        raise TypeError(f"Xy must be a data frame or a formula; got a {type(table).__name__}")
    reject_dask("Xy", table)
    names = Table(table).names if is_foreign_frame(table) else list(table)
    if y is not None:
        get_shared_index(Xy=table, y=y)
        response = next(name for k in count(1) if (name := "y" * k) not in names)
        return f"{response} ~ .", {name: table[name] for name in names} | {response: y}
    if len(names) < 2:
        raise ValueError(f"Xy needs inputs and then the response, but has {len(names)} column")
    quoted = [
        "`" + str(name).replace("\\", "\\\\").replace("`", "\\`") + "`" for name in names[-2:]
    ]
    if family.is_binomial and _has_binomial_counts(table, *names[-2:]):
        return f"cbind({quoted[0]}, {quoted[1]}) ~ .", table
    return f"{quoted[1]} ~ .", table


def _has_binomial_counts(table: Any, successes: Any, failures: Any) -> bool:
    last = pd.Series(np.asarray(table[failures])).dropna().infer_objects()
    is_factor = isinstance(getattr(table[failures], "dtype", None), pd.CategoricalDtype)
    if is_factor or last.dtype.kind not in "iuf" or last.between(0, 1).all():
        return False
    first = pd.to_numeric(pd.Series(np.asarray(table[successes])), errors="coerce")
    if (first + last).nunique() != 1:
        raise ValueError(
            f"the binomial response {failures!r} is not between 0 and 1, so {successes!r} and "
            f"{failures!r} must be successes and failures with a constant sum; for other counts "
            'use a formula such as "cbind(successes, failures) ~ ."'
        )
    return True


def _validate_job(job: RankingJob) -> None:
    data, name = job.data, job.criterion.name
    if job.is_gaussian and data.response.to_numeric().ndim != 1:
        raise ValueError(f"the response must be one column; {data.response.name} has several")
    if job.criterion.is_resampled and not job.is_simple_linear:
        raise ValueError(
            f"IC={name!r} is only for gaussian models without factors of more than 2 levels; "
            "use another IC, or cv_regsubsets"
        )
    if name == "CV" and data.weights is not None and not data.weights.all():
        raise ValueError("IC='CV' needs positive weights; remove the rows of weight 0")
    if job.method != "exhaustive" and not job.uses_leaps:
        raise ValueError(
            f"method={job.method!r} is only for gaussian models without factors of more than "
            "2 levels or RequireFullEnumerationQ; use method='exhaustive', or step()"
        )
    column_counts = np.sort(np.bincount(get_column_terms(data.design, by_term=True)))
    coefficient_count = column_counts[-job.max_size :].sum() + job.intercept
    rows = len(data.x) if data.weights is None else np.count_nonzero(data.weights)
    if job.family.scale_parameter_count and coefficient_count >= rows:
        raise ValueError(
            f"{coefficient_count} coefficients fit {rows} rows exactly, so the criterion is "
            "undefined; lower nvmax"
        )


def _refit_subset(job: RankingJob, masks: np.ndarray) -> FittedModel:
    data, columns = _restrict_model_data(job, masks)
    if job.is_gaussian:
        return models.lm_from_model_data(
            data, columns, intercept=job.intercept, tol=REFIT_TOLERANCE
        )
    return models.glm_from_model_data(data, job.family, columns, intercept=job.intercept)


def _restrict_model_data(job: RankingJob, masks: np.ndarray) -> tuple[ModelData, np.ndarray | None]:
    """Return the data of a formula with only the selected terms, so new data need only those.

    If that formula has another coding, as for an interaction without its main effects, return the
    original data and the indices of the selected columns.
    """
    design = job.data.design
    columns = np.flatnonzero(masks[get_column_terms(design, by_term=True)])
    if design.formula is None:
        return job.data, columns
    selected_terms = [design.term_variables[term] for term in np.flatnonzero(masks)]
    term_labels = [":".join(map(design.get_expression, term)) for term in selected_terms]
    right = " + ".join([*term_labels, *map(design.get_expression, design.offsets)]) or "1"
    left = design.get_expression(design.response or "")
    data = job.data.replace_formula(f"{left} ~ {right}{'' if job.intercept else ' - 1'}")
    if data.design.column_names == [design.column_names[j] for j in columns]:
        return data, None
    return job.data, columns
