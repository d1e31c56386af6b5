"""`which` and `outmat` have the same index as the statistics."""

import pandas as pd
import pytest

from pyleaps import coef, leaps, regsubsets, summary
from tests.support.reference import load_r_data

CARS = load_r_data("mtcars")


@pytest.mark.parametrize("options", [{"nbest": 3}, {"force_in": ["hp", "drat"]}])
@pytest.mark.parametrize("all_best", [True, False])
def test_row_of_an_id_has_the_variables_of_its_coefficients(options, all_best):
    fit = regsubsets("mpg ~ .", CARS, **options)
    result = summary(fit, all_best=all_best)
    for model_id in result.bic.index:
        expected = list(coef(fit, model_id).index)
        assert list(result.which.columns[result.which.loc[model_id]]) == expected
        assert list(result.outmat.columns[result.outmat.loc[model_id] == "*"]) == expected[1:]
    table = pd.concat([result.which, result.outmat, result.cp], axis=1)
    assert table["cp"].tolist() == result.cp.tolist()


def test_rows_print_the_labels_of_r():
    result = summary(regsubsets("mpg ~ wt + hp + am", CARS, nbest=2))
    assert [line[0] for line in str(result.which).splitlines()[1:]] == list("11223")
    assert str(result.outmat).splitlines()[2].startswith("1  ( 2 )")


def test_leaps_selects_the_best_row_by_id():
    fit = leaps(CARS[["wt", "hp", "drat"]], CARS["mpg"])
    assert fit.which.loc[fit.Cp.idxmin()].tolist() == [True, True, False]
    assert (fit.which.sum(axis=1) + 1).to_dict() == fit.size.to_dict()
