"""Rules that trace a difference to a bug in R or to rounding.

A rule takes the case, our fields and R's (empty if R raised an error). It tests its precondition
on R's own model matrix, and returns replacements for R's fields. A replacement is the value of an
oracle, or our value after it has passed an oracle's check. All fields are then compared again.
"""

import numpy as np

from tests.differential.sweep import oracles
from tests.differential.sweep.case import TOLERANCE, is_close
from tests.support.agreement import measure_disagreement

DEFAULT_NVMAX = 8
# If the residuals are below this fraction of the response, the AIC has no accurate digits.
PERFECT_FIT_RESIDUAL = 1e-6
SHUFFLE_COUNT = 5
MAX_ROW_ORDER_ERROR = 1e-3


def _has_perfect_fit_criterion(values, y):
    """Whether each AIC is NaN, or as low as that of residuals of `PERFECT_FIT_RESIDUAL`."""
    max_value = len(y) * (2 * np.log(PERFECT_FIT_RESIDUAL * np.abs(y).max()) + 5)
    return not np.any(np.asarray(values) > max_value)


def check_perfect_fit(case, actual, expected):
    """Statistics of residuals that are rounding error must be negligible."""
    x, y = case.data.x, case.data.y
    if not expected or case.arguments["family"] == "binomial" or not oracles.is_perfect_fit(x, y):
        return {}
    is_valid = {
        "standard_errors": lambda value: (
            np.array_equal(np.isnan(value), np.isnan(expected["standard_errors"]))
            and not np.any(value > TOLERANCE * np.nanmax(np.abs(expected["coef"])))
        ),
        "sigma": lambda value: 0 <= value <= oracles.ROUNDING_THRESHOLD * np.abs(y).max(),
        "r_squared": lambda value: np.ptp(y) == 0 and np.isnan(value),
        "aic": lambda value: _has_perfect_fit_criterion(value, y),
    }
    return {k: actual[k] for k, check in is_valid.items() if k in actual and check(actual[k])}


def check_perfect_step(case, actual, expected):
    """Rounding error ranks perfect models, so the selected one need only be perfect too."""
    data = case.data
    if not oracles.is_perfect_fit(data.x, data.y):
        return {}
    columns = {"(Intercept)": np.ones(len(data.y)), **dict(zip(data.names, data.x.T, strict=True))}
    if not set(actual["names"]) <= set(columns):
        return {}
    x = np.column_stack([columns[name] for name in actual["names"]])
    if not is_close(x @ np.nan_to_num(actual["coef"]), data.y):
        return {}
    replacements = {name: actual[name] for name in ("names", "coef")}
    replacements["fitted"] = data.y[: len(actual["fitted"])]
    is_low = _has_perfect_fit_criterion(actual["aic"], data.y)
    return replacements | ({"aic": actual["aic"]} if is_low else {})


def check_row_order(case, actual, expected):
    """Separation and aliasing amplify rounding: the row order must change R's result as much."""
    if not expected:
        return {}
    shuffled = [case.run_r(shuffle_seed=seed) for seed in range(SHUFFLE_COUNT)]
    return _accept_within_r_variation(actual, expected, shuffled, ("coef", "standard_errors"))


def _accept_within_r_variation(actual, expected, shuffled, names):
    """Return our fields that are within 10 times the distance of R's `shuffled` results."""
    replacements = {}
    for name in names:
        r_error = max(measure_disagreement(result[name], expected[name])[0] for result in shuffled)
        max_error = np.clip(10 * r_error, TOLERANCE, MAX_ROW_ORDER_ERROR)
        if measure_disagreement(actual[name], expected[name])[0] <= max_error:
            replacements[name] = actual[name]
    return replacements


def fit_single_subset(case, actual, expected):
    """R's regsubsets fails on one predictor, where the only subset is a simple regression."""
    x, y = case.data.x, case.data.y
    if expected or x.shape[1] != 1:
        return {}
    rss, row_count = oracles.compute_rss(x, y), len(y)
    bic = row_count * np.log(rss / oracles.compute_rss(x[:, :0], y)) + 2 * np.log(row_count)
    cp = 2 if row_count > 2 else np.nan
    fields = {"which": [[1, 1]], "rss": [rss], "bic": [bic], "cp": [cp]}
    return {k: np.array(v) for k, v in fields.items()} | {
        "names": ["(Intercept)", *case.data.names]
    }


def drop_extra_size(case, actual, expected):
    """R's nvmax grows by one when it reorders dependent columns."""
    x = case.data.x
    if len(expected.get("rss", ())) != DEFAULT_NVMAX + 1 or oracles.compute_rank(x) == x.shape[1]:
        return {}
    return {name: expected[name][:DEFAULT_NVMAX] for name in ("which", "rss", "bic", "cp")}


def check_tied_subsets(case, actual, expected):
    """Each of our subsets must have the size and, refitted, the RSS of R's."""
    if not expected or actual["which"].shape != expected["which"].shape:
        return {}
    x, y = case.data.x, case.data.y
    rss = [oracles.compute_rss(x[:, mask[1:] == 1], y) for mask in actual["which"]]
    has_same_sizes = np.array_equal(actual["which"].sum(axis=1), expected["which"].sum(axis=1))
    max_error = 1e-12 * oracles.compute_rss(x[:, :0], y)
    is_tied = has_same_sizes and np.abs(rss - expected["rss"]).max() <= max_error
    return {"which": actual["which"]} if is_tied else {}


def check_perfect_subsets(case, actual, expected):
    """With a perfect full model, Cp divides by rounding error and BIC takes its logarithm."""
    x, y = case.data.x, case.data.y
    if len(expected.get("rss", ())) != len(actual["rss"]) or not oracles.is_perfect_fit(x, y):
        return {}
    perfect_mask = np.array([oracles.is_perfect_fit(x[:, m[1:] == 1], y) for m in actual["which"]])
    max_bic = len(y) * (2 * np.log(PERFECT_FIT_RESIDUAL) + np.log(len(y)))
    bic = np.where(perfect_mask & (actual["bic"] <= max_bic), actual["bic"], expected["bic"])
    if not np.isfinite(actual["cp"]).any():
        return {"bic": bic, "cp": actual["cp"]}
    # Cp is RSS / variance + offset, for one variance that must be negligible.
    rss, offsets = actual["rss"], 2 * actual["which"].sum(axis=1) - len(y)
    if not rss.any():
        return {"bic": bic, "cp": offsets}
    variance = rss[0] / (actual["cp"][0] - offsets[0])
    is_negligible = 0 < variance <= oracles.ROUNDING_THRESHOLD**2 * (y @ y)
    return {"bic": bic} | ({"cp": rss / variance + offsets} if is_negligible else {})


def add_zero_column(case, actual, expected):
    """R's glmnet rejects one predictor, but ignores a second one that is constant."""
    if expected or case.data.x.shape[1] != 1 or not (padded := case.run_r(zero_column=True)):
        return {}
    return padded | {name: padded[name][:-1] for name in ("names", "coef")}


def check_path_length(case, actual, expected):
    """Rounding can decide where a path ends: R must give our path for some other row order."""
    if not case.run_r():
        return {}
    shuffled = [case.run_r(shuffle_seed=seed) for seed in range(SHUFFLE_COUNT)]
    matching = [result for result in shuffled if is_close(actual["lambda"], result["lambda"])]
    if not matching:
        return {}
    errors = _accept_within_r_variation(actual, matching[0], matching, ("cvm", "cvsd"))
    return {"lambda": matching[0]["lambda"]} | errors


def check_degenerate_components(case, actual, expected):
    """Replace the results of components that are tied, past the rank, or past convergence."""
    if not expected or actual["coef"].shape != expected["coef"].shape:
        return {}
    x, y, ncomp = case.data.x, case.data.y, case.arguments["ncomp"]
    solve = oracles.solve_pcr if case.model == "pcr" else oracles.solve_pls
    solutions, rank = solve(x, y, ncomp), oracles.compute_rank(x)
    coefficients, explvar = expected["coef"].copy(), expected["explvar"].copy()
    tolerance = TOLERANCE * max(np.linalg.norm(solution.midpoint) for solution in solutions)
    for index, solution in enumerate(solutions):
        if solution.is_degenerate and solution.contains(actual["coef"][:, index], tolerance):
            coefficients[:, index] = actual["coef"][:, index]
        if index >= rank or (case.model == "plsr" and np.ptp(y) == 0):
            explvar[index] = 0
        elif solution.is_degenerate and case.model == "plsr":
            # Any direction is a valid component now, but it cannot explain more than remains.
            explvar[index] = np.clip(actual["explvar"][index], 0, 100 - explvar[:index].sum())
    press = _bound_press(case.data, solve, actual["press"], expected["press"])
    return {"coef": coefficients, "explvar": explvar, "press": press}


def _bound_press(data, solve, actual, expected):
    """Return `expected`, or where a fold is degenerate, `actual` clipped to its bounds."""
    bounds, degenerate_mask = np.zeros((len(expected), 2)), np.zeros(len(expected), bool)
    for fold in np.unique(data.folds):
        test_mask = data.folds == fold
        x, y = data.x[~test_mask], data.y[~test_mask]
        test_x, test_y = data.x[test_mask] - x.mean(axis=0), data.y[test_mask] - y.mean()
        solutions = solve(x, y, len(expected))
        bounds += [solution.bound_squared_error(test_x, test_y) for solution in solutions]
        degenerate_mask |= [solution.is_degenerate for solution in solutions]
    return np.where(degenerate_mask, np.clip(actual, *bounds.T), expected)


_COMPONENT_RULES = {"degenerate components": check_degenerate_components}
RULES = {
    "lm": {"perfect fit": check_perfect_fit},
    "glm": {"perfect fit": check_perfect_fit, "row order": check_row_order},
    "step": {"perfect fit": check_perfect_step},
    "regsubsets": {
        "one predictor": fit_single_subset,
        "extra size": drop_extra_size,
        "tied subsets": check_tied_subsets,
        "perfect fit": check_perfect_subsets,
    },
    "cv_glmnet": {"one predictor": add_zero_column, "row order": check_path_length},
    "pcr": _COMPONENT_RULES,
    "plsr": _COMPONENT_RULES,
}
