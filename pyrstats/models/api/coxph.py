"""`coxph` and `coxph_control`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypedDict, Unpack

from pyrstats.formula.terms import require_formula_string
from pyrstats.models.fitting.cox import CHOLESKY_TOLERANCE, resolve_control
from pyrstats.models.fitting.formula_text import find_dot_columns
from pyrstats.models.fitting.observations import DataSource, NaAction
from pyrstats.models.results.coxph import Coxph
from pyrstats.results import format_call
from pyrstats.runtime import thread_budget
from pyrstats.typing import Contrasts, Environment, RowValues, Selector, TableLike, VectorLike


class CoxphControlOptions(TypedDict, total=False):
    """The arguments of `coxph_control`, which `coxph` also takes directly."""

    eps: float
    toler_chol: float
    iter_max: int
    toler_inf: float | None
    timefix: bool


def coxph_control(
    eps: float = 1e-9,
    toler_chol: float = CHOLESKY_TOLERANCE,
    iter_max: int = 20,
    toler_inf: float | None = None,
    *,
    timefix: bool = True,
) -> dict[str, Any]:
    """Set the stopping rule and the tolerances of `coxph`.

    Parameters
    ----------
    eps : float, default 1e-9
        The relative change in the log partial likelihood below which the fit has converged.
    toler_chol : float, default 1.8e-12
        The relative size of a Cholesky pivot below which its column is dependent.
    iter_max : int, default 20
        The maximum number of iterations. With 0, the model is evaluated at `init`.
    toler_inf : float, optional
        The relative size of the next step above which a coefficient is reported as possibly
        infinite. By default, the square root of `eps`.
    timefix : bool, default True
        Whether times that differ only by rounding error are tied.

    Returns
    -------
    dict
        The value for the `control` argument of `coxph`.

    Examples
    --------
    >>> from pyrstats import coxph_control
    >>> coxph_control(iter_max=50)["iter_max"]
    50
    """
    tolerances = {"eps": eps, "toler_chol": toler_chol, "toler_inf": toler_inf}
    return resolve_control(tolerances, {"iter_max": iter_max, "timefix": timefix})


def coxph(
    formula: str,
    data: TableLike | None = None,
    weights: RowValues | None = None,
    subset: Selector | None = None,
    na_action: NaAction | None = None,
    init: VectorLike | None = None,
    control: Mapping[str, Any] | None = None,
    ties: str | None = None,
    singular_ok: bool = True,
    robust: bool | None = None,
    *,
    method: str | None = None,
    contrasts: Contrasts | None = None,
    env: Environment | None = None,
    n_jobs: int | None = None,
    **controls: Unpack[CoxphControlOptions],
) -> Coxph:
    """Fit a Cox proportional hazards model, as R's survival package does.

    Parameters
    ----------
    formula : str
        An R formula with the response `Surv(time, event)` or `Surv(start, stop, event)`. It may
        contain `strata()` and `offset()` terms.
    data : DataFrame or mapping, optional
        The variables of the formula.
    weights : array-like or str, optional
        Positive case weights, as values, a column name or an R expression.
    subset : array-like or str, optional
        The rows to use: indices from 0, a Boolean mask, or an R expression.
    na_action : {"na.omit", "na.exclude", "na.fail"}, default "na.omit"
        The treatment of rows with an NA.
    init : array-like, optional
        The initial coefficients, which are also the null hypothesis of the tests. By default, 0.
    control : mapping, optional
        The stopping rule; see `coxph_control`.
    ties : {"efron", "breslow"}, default "efron"
        The approximation for tied event times.
    singular_ok : bool, default True
        If False, a dependent column raises an error instead of getting a NaN coefficient.
    robust : bool, optional
        Whether to use the sandwich covariance. By default, only if a weight is not an integer.
    method : str, optional
        R's other name for `ties`.
    contrasts : mapping, optional
        The coding of factors, such as `{"Region": "contr.sum"}`.
    env : mapping, optional
        Constants and functions that the formula uses.
    n_jobs : int, optional
        The maximum number of threads. By default, that of `options`.
    **controls
        The arguments of `coxph_control`, which override those of `control`.

    Returns
    -------
    Coxph
        The fit.

    Examples
    --------
    >>> from pyrstats import coxph, datasets
    >>> fit = coxph("Surv(time, status) ~ age + sex", datasets.load("lung"))
    >>> fit.summary().conf_int["exp(coef)"].round(3).tolist()
    [1.017, 0.599]
    """
    require_formula_string(formula)
    source = DataSource(formula, None, data, weights, None, subset, na_action, contrasts, env)
    options: dict[str, Any] = {"init": init, "control": control, "ties": ties, "robust": robust}
    options |= {"method": method}
    arguments = {"formula": formula, "singular_ok": singular_ok, "controls": controls}
    call = format_call(coxph, source, options, arguments, n_jobs=n_jobs)
    with thread_budget(n_jobs):
        options["control"] = resolve_control(control, controls)
        fit = Coxph.from_model_data(source.build_model_data(), call, **options)
    fit.validate_rank(singular_ok)
    columns = replace(fit.columns, dot_columns=find_dot_columns(formula, data))
    return fit.with_source(source.take_snapshot(formula), columns=columns)
