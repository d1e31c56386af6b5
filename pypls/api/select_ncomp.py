"""Selection of the number of components from cross-validated residuals."""

from typing import Unpack

import numpy as np

from pypls.plotting.validation import draw_selection
from pypls.results.base import validate_fit
from pypls.results.mvr import Mvr
from pypls.solver.batches import make_slices
from pyrstats.linalg import find_first_minimum
from pyrstats.plotting.parameters import GraphicalOptions
from pyrstats.rng.stream import get_stream
from pyrstats.runtime import limit_blas
from pyrstats.validation import validate_bool, validate_choice, validate_integer, validate_number

_MAX_DRAWS_PER_BLOCK = 250_000


class SelectionPlotOptions(GraphicalOptions, total=False):
    legendpos: str | None


def selectNcomp(
    fit: Mvr,
    method: str = "randomization",
    nperm: int = 999,
    alpha: float = 0.01,
    ncomp: int | None = None,
    plot: bool = False,
    **options: Unpack[SelectionPlotOptions],
) -> int:
    """Select the smallest model whose cross-validated error is not significantly above the minimum.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    method : {"randomization", "onesigma"}, default "randomization"
        A sign-flip test (van der Voet 1994) with R's random draws, or the one-standard-error rule.
    nperm : int, default 999
        The number of permutations of the test.
    alpha : float, default 0.01
        The significance level of the test.
    ncomp : int, optional
        The maximum number of components. Defaults to all that were fitted.
    plot : bool, default False
        Whether to draw the selection.
    **options
        With `plot=True`: `legendpos`, `ax` and R's graphical arguments.

    Returns
    -------
    int
        The number of components, which may be 0.

    Examples
    --------
    >>> from pypls import plsr, selectNcomp
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit, validation="LOO")
    >>> selectNcomp(fit, "onesigma")
    2
    """
    method = validate_choice("method", method, ("randomization", "onesigma"))
    validate_fit(fit)
    nperm = validate_integer("nperm", nperm, minimum=1)
    alpha = validate_number("alpha", alpha, minimum=0, maximum=1)
    if not validate_bool("plot", plot) and options:
        raise TypeError(
            f"unexpected argument {next(iter(options))!r}; graphical ones need plot=True"
        )
    residuals = _compute_cv_residuals(fit, ncomp)
    rmsep = np.sqrt((residuals**2).mean(axis=0))
    best_ncomp, standard_errors = find_first_minimum(rmsep), None
    if method == "onesigma":
        standard_errors = residuals.std(axis=0, ddof=1) / np.sqrt(len(residuals))
        is_candidate = (rmsep - standard_errors < rmsep[best_ncomp])[:best_ncomp]
    else:
        best_squares = residuals[:, best_ncomp] ** 2
        p_values = [
            _compute_p_value(residuals[:, k] ** 2 - best_squares, nperm) for k in range(best_ncomp)
        ]
        is_candidate = np.array(p_values) > alpha
    selected_ncomp = int(np.append(is_candidate, True).argmax())
    if plot:
        draw_selection(
            rmsep, standard_errors, np.flatnonzero(is_candidate), selected_ncomp, **options
        )
    return selected_ncomp


def _compute_cv_residuals(fit: Mvr, ncomp: int | None) -> np.ndarray:
    """Return the cross-validated residuals of the models with 0 to `ncomp` components."""
    if fit.validation is None:
        raise ValueError('selectNcomp needs a fit with validation="CV" or "LOO"')
    if len(fit.names.responses) > 1:
        raise ValueError(f"selectNcomp needs one response; the fit has {len(fit.names.responses)}")
    if ncomp is not None:
        ncomp = validate_integer("ncomp", ncomp, minimum=1, maximum=fit.ncomp)
    y = fit.get_training_data("selectNcomp").y
    null_residuals = (y - y.mean()) * (len(y) / (len(y) - 1))
    return np.hstack([null_residuals, y - fit.validation.predictions[:, 0, :ncomp]])


@limit_blas
def _compute_p_value(differences: np.ndarray, nperm: int) -> float:
    """Return the p value of the sum of `differences` under `nperm` random sign flips.

    A permutation reaches the observed sum if the differences that it negates sum to at most 0.
    """
    n, extreme_count = len(differences), 0
    for block in make_slices(nperm, max(_MAX_DRAWS_PER_BLOCK // n, 1)):
        draws = get_stream().draw_uniforms(len(range(nperm)[block]) * n).reshape(-1, n)
        extreme_count += int(((draws <= 0.5) @ differences <= 0).sum())
    return (extreme_count + 0.5) / (nperm + 1)
