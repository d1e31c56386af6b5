"""A blank level, as in a totals row, is an error that names the level and its row."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from pyglmnet_port import glmnet, makeX
from pyrstats import glm, lm, model_matrix
from tests.support.models import for_each_model, make_predictors

DATA = make_predictors().assign(group=["a", "b"] * 23 + ["a", ""])
BLANK_ERROR = r"group\)? has the blank level '' in row 47"


@pytest.mark.parametrize("dtype", ["str", "category"])
@pytest.mark.parametrize("blank", ["", " \t"])
@for_each_model(lambda model: model.kind != "none" and model.name != "leaps")
def test_every_model_names_the_blank_level_and_its_row(model, blank, dtype):
    x, y = model.make_data()
    x["group"] = DATA["group"].replace("", blank).astype(dtype)
    x.index = [*range(100, 147), "Total"]
    with pytest.raises(ValueError, match=r"group has the blank level '.*' in row 'Total'"):
        model.fit("formula", x, y)


@pytest.mark.parametrize(
    "call",
    [
        lambda: lm("age ~ factor(group)", DATA),
        lambda: lm("age ~ group", pa.Table.from_pandas(DATA)),
        lambda: lm("age ~ group", dd.from_pandas(DATA, npartitions=3)),
        lambda: glm("group ~ age", "binomial", DATA),
        lambda: model_matrix("~ group", DATA),
        lambda: makeX(DATA),
    ],
)
def test_other_entry_points_reject_a_blank_level(call):
    with pytest.raises(ValueError, match=BLANK_ERROR):
        call()


def test_a_blank_class_of_a_matrix_fit_is_rejected():
    with pytest.raises(ValueError, match="y has the blank level '' in row 47"):
        glmnet(make_predictors(), DATA["group"], "multinomial")


def test_a_formula_may_compute_a_blank_level():
    assert (
        'ifelse(dose > 0, "high", "")high' in lm("age ~ ifelse(dose > 0, 'high', '')", DATA).coef()
    )


def test_fixes_suggested_by_the_error_work():
    expected = lm("age ~ group", DATA[:-1]).coef()
    for fit in (
        lm("age ~ group", DATA, subset="group != ''"),
        lm("age ~ group", DATA.replace("", None)),
        lm("age ~ group", dd.from_pandas(DATA, npartitions=3), subset="group != ''"),
        lm("age ~ group", DATA.astype({"group": "category"})[:-1]),
    ):
        pd.testing.assert_series_equal(fit.coef(), expected)
    assert "groupblank" in lm("age ~ group", DATA.replace("", "blank")).coef()
    np.testing.assert_allclose(
        lm("age ~ . - group", DATA).coef(), lm("age ~ .", make_predictors()).coef()
    )
