"""Likely causes of a mismatch, inferred from the differences and from R's call."""

import itertools
import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from pyrstats.comparison.report import Difference, Findings
from pyrstats.results.r_object import get_r_object

_ROW_COUNT_PATTERN = re.compile(
    r"_ (degrees of|samples|Total|DF|Residual$)|X dimension: _|^Residuals, Df$"
    r"|(^|\$)(nobs|nn|df\.residual|df\.null|(fitted\.values|scores|x) size)$"
)
_CROSS_VALIDATION_PATTERN = re.compile(
    r"(adj)?CV\b|.*\[(adj)?CV\b|validation|cvm|cvsd|(relaxed\$)?(lambda|gamma)\.(min|1se)"
    r"|fit\.preval|delta|min, |1se, "
)
_LAMBDA_PATTERN = re.compile(r"\d+, Lambda$|lambda\[")
_SCALING_PATTERN = re.compile(r"(^|\$)scale\b|^X, |^Xtotvar|^Standard deviation|^sdev")
_R_DEFAULTS = {"alpha": "1", "standardize": "TRUE", "scale": "FALSE", "center": "TRUE"}
_FOLDS_CAUSE = (
    "other folds. Call set_seed with R's seed immediately before the fit (with "
    'sample_kind="Rounding" for R before 3.6), or give both sides the same folds.'
)
_COX_REFIT_CAUSE = (
    "a Cox refit. R's iteration stops before the optimum on these columns, so ours was fitted "
    "again with centered columns (cox_refit is True). Center x in R, with "
    "scale(x, scale = FALSE); for all digits to agree, center it on both sides."
)


def diagnose_differences(actual: Any, findings: Findings) -> list[str]:
    """Return the likely causes of the differences in `findings`."""
    if not findings.differences:
        return []
    causes = [
        *_diagnose_arguments(actual, findings.call),
        *_diagnose_baseline(actual, findings),
        *_diagnose_row_count(findings),
    ]
    differences = [item for item in findings.differences if math.isfinite(item.error)]
    if not differences:
        return causes
    if getattr(actual, "cox_refit", False):
        causes.append(_COX_REFIT_CAUSE)
    heuristics = (_diagnose_small_errors, _diagnose_penalty, _diagnose_folds, _diagnose_scaling)
    fallback_causes = filter(None, (diagnose(actual, differences) for diagnose in heuristics))
    return causes or list(itertools.islice(fallback_causes, 1))


def _diagnose_row_count(findings: Findings) -> Iterator[str]:
    counts = [item for item in findings.differences if _ROW_COUNT_PATTERN.search(item.location)]
    has_same_terms = findings.actual_labels == findings.expected_labels
    if counts and (has_same_terms or not re.search(r"degrees|DF|[Rr]esidual", counts[0].location)):
        yield (
            f"other rows: a count is {counts[0].actual} here and {counts[0].expected} in R. "
            "Check rows with NA, and subset=, whose positions count from 0."
        )


def _diagnose_arguments(actual: Any, expected_call: str) -> Iterator[str]:
    actual_call = getattr(actual, "call", None)
    if not (expected_call and isinstance(actual_call, str)):
        return
    for name, default in _R_DEFAULTS.items():
        actual_value = _parse_argument(actual_call, name, default)
        expected_value = _parse_argument(expected_call, name, default)
        if actual_value and expected_value and actual_value != expected_value:
            topic = "alpha" if name == "alpha" else "scaling"
            yield f"{topic}: {name} is {actual_value} here and {expected_value} in R's call."


def _parse_argument(call: str, name: str, default: str) -> str | None:
    """Return the literal value of argument `name` in `call`, or None if it is not a literal."""
    match = re.search(rf"[(,]\s*{name}[._]?\s*=\s*([^,)\s]+)", call)
    value = match[1].upper() if match else default
    if re.fullmatch(r"\d*\.?\d+", value):
        return f"{float(value):g}"
    return {"T": "TRUE", "TRUE": "TRUE", "F": "FALSE", "FALSE": "FALSE"}.get(value)


def _diagnose_baseline(actual: Any, findings: Findings) -> Iterator[str]:
    """Detect a different baseline level, which replaces one column of a factor by another."""
    actual_only = sorted(findings.actual_labels - findings.expected_labels)[:50]
    expected_only = sorted(findings.expected_labels - findings.actual_labels)[:50]
    design = getattr(getattr(actual, "fit", actual), "design", None)
    for label in actual_only:
        for r_label in expected_only:
            prefix = next(
                label[:n] for n in range(len(label), -1, -1) if r_label.startswith(label[:n])
            )
            if design is not None and design.formula is not None:
                is_factor = any(prefix.startswith(factor) for factor in design.xlevels)
            else:
                is_variable_name = len(prefix) >= 3 and prefix.isidentifier() and prefix != "lambda"
                is_factor = is_variable_name and prefix not in (label, r_label)
            if is_factor:
                yield (
                    f"another baseline level: ours has {label} and R has {r_label}. "
                    "Give the factor's levels the same order on both sides."
                )
                return


def _diagnose_small_errors(actual: Any, differences: list[Difference]) -> str | None:
    is_off_by_one = all(
        item.error == -1 and item.actual_number.is_integer() for item in differences
    )
    if is_off_by_one and len(differences) > 2:
        return "positions count from 0 here and from 1 in R."
    if all(max(abs(item.actual_number), abs(item.expected_number)) < 1e-12 for item in differences):
        return "these numbers are all near zero, where they may be rounding error on both sides."
    if (max_error := max(item.relative_error for item in differences)) < 1e-6:
        return f"rounding error or convergence: tolerance={2 * max_error:.0e} would allow it."
    return None


def _find_common_ratio(differences: list[Difference], count: int = 10) -> float | None:
    """Return actual / expected if it is nearly constant over the `count` largest values."""
    pairs = [(item.actual_number, item.expected_number) for item in differences]
    pairs.sort(key=lambda pair: -min(map(abs, pair)))
    ratios = np.array([actual / expected for actual, expected in pairs[:count] if expected])
    is_common = len(ratios) > 1 and np.allclose(ratios, ratios[0], rtol=5e-3, atol=0)
    return float(ratios[0]) if is_common else None


def _diagnose_penalty(actual: Any, differences: list[Difference]) -> str | None:
    """Infer R's alpha from the first lambda, which is proportional to 1 / max(alpha, 0.001)."""
    fit = getattr(actual, "glmnet_fit", actual)
    alpha = getattr(getattr(fit, "settings", None), "alpha", None)
    lambda_differences = [item for item in differences if _LAMBDA_PATTERN.search(item.location)]
    ratio = _find_common_ratio(lambda_differences, 3)
    if alpha is None or ratio is None:
        return None
    implied = max(alpha, 1e-3) * ratio
    nearest = max(round(implied, 2), 1e-3)
    if nearest <= 1 and math.isclose(implied, nearest, rel_tol=1e-3):
        return f"alpha: it is {alpha:g} here, and R's lambdas are those of {round(nearest, 2):g}."
    return f"scaling (standardize=) or other rows: our lambdas are {ratio:.4g} times R's."


def _diagnose_folds(actual: Any, differences: list[Difference]) -> str | None:
    full_fit_field = getattr(get_r_object(actual), "full_fit_field", None)
    if full_fit_field and not any(full_fit_field in item.location for item in differences):
        return _FOLDS_CAUSE
    if not all(_CROSS_VALIDATION_PATTERN.match(item.location) for item in differences):
        return None
    lambdas = [item.expected_number for item in differences if item.location.endswith(", Lambda")]
    if all(np.isclose(actual.lambda_, value, rtol=2e-3).any() for value in lambdas):
        return _FOLDS_CAUSE
    return "alpha, scaling or other rows: R's lambda is not on our path."


def _diagnose_scaling(actual: Any, differences: list[Difference]) -> str | None:
    locations = [item.location for item in differences]
    is_sdev = hasattr(actual, "sdev") and "value 1" in locations
    if is_sdev or any(map(_SCALING_PATTERN.search, locations)):
        return "scaling: the variances of the predictors differ. Check scale= and the data."
    estimates_differ = any("Estimate" in location for location in locations)
    tests_differ = any(
        re.search(r"(?<!Intercept\)), [tz] value", location) for location in locations
    )
    if hasattr(actual, "cov_unscaled") and estimates_differ and not tests_differ:
        return "scaling: the estimates differ but their tests agree, so a variable has other units."
    if (ratio := _find_common_ratio(differences)) and abs(ratio - 1) > 0.02:
        return f"scaling: ours are {ratio:.4g} times R's."
    return None
