"""Every field of a fit equals R's for every method, including signs that are deterministic."""

import numpy as np
import pytest

from pypls import MSEP, explvar, mvr, var_jack
from pyrstats import set_seed
from tests.support.reference import assert_close, load_fixture, load_r_data

CASES = {
    "Hitters": ("Salary ~ .", 19, True),
    "gasoline": ("octane ~ NIR", 12, False),
    "yarn": ("density ~ NIR", 10, True),
    "oliveoil": ("sensory ~ chemical", 5, True),
    "longley": ("Employed ~ .", 6, False),
}
METHODS = ["svdpc", "kernelpls", "widekernelpls", "simpls", "oscorespls"]
UNSTABLE_IN_R = {"simpls", "widekernelpls"}
ALGORITHM_INDEPENDENT_FIELDS = {"coefficients", "pred", "variance", "MSEP", "explvar"}
# With several responses, these take their signs from an eigenvector, which rounding can flip.
UNSTABLE_SIGN_METHODS = {"kernelpls", "simpls"}


def subsample_rows(table):
    return np.asarray(table)[:: -(-len(table) // 12)]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", CASES)
def test_fit_equals_r(name, method):
    formula, ncomp, scale = CASES[name]
    set_seed(1)
    fit = mvr(
        formula,
        ncomp,
        data=load_r_data(name),
        method=method,
        scale=scale,
        validation="CV",
        segments=5,
        jackknife=True,
    )
    actual_fields = {
        "coefficients": fit.coefficients,
        "scores": fit.scores,
        "loadings": fit.loadings,
        "loading.weights": fit.loading_weights,
        "Yscores": fit.Yscores,
        "Yloadings": fit.Yloadings,
        "projection": fit.projection,
        "pred": fit.validation.pred,
        "variance": var_jack(fit, range(1, ncomp + 1)),
    }
    actual_fields = {
        field: None if table is None else subsample_rows(table)
        for field, table in actual_fields.items()
    }
    actual_fields |= {"MSEP": MSEP(fit, "all").values, "explvar": explvar(fit)}
    expected_fields = load_fixture("pls/numbers")[name][method]
    for field, values in actual_fields.items():
        if expected_fields[field] is None:
            assert values is None
            continue
        expected, tolerance = expected_fields[field], 1e-8
        if method in UNSTABLE_IN_R and name != "oliveoil" and field in ALGORITHM_INDEPENDENT_FIELDS:
            # One response: R's stable algorithm gives the same model, with more digits.
            expected = load_fixture("pls/numbers")[name]["oscorespls"][field]
        elif method in UNSTABLE_IN_R:
            tolerance = max(tolerance, expected_fields["moved"][field])
        if (
            name == "oliveoil"
            and method in UNSTABLE_SIGN_METHODS
            and field not in ALGORITHM_INDEPENDENT_FIELDS
        ):
            values = values * np.sign(np.vecdot(values, np.array(expected), axis=0))
        assert_close(np.ravel(values), np.ravel(expected), tolerance)
