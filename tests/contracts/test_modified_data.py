"""Tables that were filtered, sorted or changed between one call and the next."""

import pickle

import dask.dataframe as dd
import numpy as np
import pyarrow as pa
import pytest

from pycaret_port import trainControl
from pyglmnet_port import glmnet
from pyleaps import bestglm, cv_regsubsets
from pypls import pcr
from pyrstats import add1, cv_glm, datasets, drop_rows, glm, lm, step, take_rows, update
from tests.support.reference import assert_close

CREDIT = datasets.load("Credit")
SORTED = CREDIT[["Income", "Limit", "Balance"]].sort_values("Income")
LABELS = SORTED.index[::3]


def test_an_unused_first_level_of_a_response_is_not_the_failure():
    two_regions = CREDIT[CREDIT.Region != "East"]
    expected = glm(two_regions[["Income"]], two_regions.Region == "West", "binomial").coef()
    assert_close(glm(two_regions[["Income"]], two_regions.Region, "binomial").coef(), expected)
    subset_argument = {"subset": CREDIT.Region != "East"}
    assert_close(
        glm(CREDIT[["Income"]], CREDIT.Region, "binomial", **subset_argument).coef(), expected
    )
    with pytest.raises(ValueError, match="'East' has no rows"):
        glmnet(two_regions[["Income", "Age"]], two_regions.Region, "binomial")


@pytest.mark.parametrize("column", ["Balance", "Limit", "Cards", "Age"])
@pytest.mark.parametrize("model", [lm, glm])
def test_data_other_than_the_training_data_is_rejected(model, column):
    fit = model("Balance ~ Limit", data=CREDIT, weights="Cards", offset="Age")
    other = CREDIT.assign(**{column: CREDIT[column] + 1})
    for fit_version in (fit, pickle.loads(pickle.dumps(fit))):
        for call in (add1, step):
            with pytest.raises(ValueError, match="the data that the model was fitted to"):
                call(fit_version, "~ . + Income", data=other)
        with pytest.raises(ValueError, match="the data that the model was fitted to"):
            cv_glm(other, fit_version)
    refitted = model("Balance ~ Limit", data=other, weights="Cards", offset="Age")
    assert_close(update(fit, data=other).coef(), refitted.coef())


@pytest.mark.parametrize("formula", [". ~ . + Income", ". ~ . - Age"])
@pytest.mark.parametrize("subset", [None, "Cards > 1", range(300, -1, -1)])
def test_saved_fit_updates_like_the_original(formula, subset):
    incomplete = CREDIT.assign(Age=CREDIT.Age.where(np.arange(400) > 9))
    rows = {"weights": incomplete.Cards, "offset": "log(Rating)", "na_action": "na.exclude"}
    fit = lm("Balance ~ Limit + Age", incomplete, subset=subset, **rows)
    saved, original = (
        update(pickle.loads(pickle.dumps(fit)), formula, data=incomplete),
        update(fit, formula),
    )
    assert saved.residuals.equals(original.residuals)
    assert saved.predict(incomplete).equals(original.predict(incomplete))


def test_an_index_means_labels_everywhere():
    assert take_rows(SORTED, LABELS).equals(SORTED.loc[LABELS])
    assert drop_rows(SORTED, LABELS).equals(SORTED.drop(LABELS))
    by_label, by_position = (
        cv_regsubsets("Balance ~ .", SORTED, validation=rows) for rows in (LABELS, range(0, 400, 3))
    )
    assert by_label.cvm.equals(by_position.cvm)


def test_an_index_is_rejected_where_rows_have_no_labels():
    x, y = SORTED[["Income", "Limit"]].to_numpy(), SORTED.Balance.to_numpy()
    for call in (
        lambda: take_rows(y, LABELS),
        lambda: lm(x, y, subset=LABELS),
        lambda: trainControl(index={"one": LABELS}),
        lambda: pcr(x, y, validation="CV", segments=[LABELS, SORTED.index.drop(LABELS)]),
    ):
        with pytest.raises(TypeError, match="get_indexer"):
            call()


def test_index_stored_by_arrow_is_not_a_column():
    table = pa.Table.from_pandas(SORTED)
    assert table.num_columns == 4
    assert lm("Balance ~ .", table).coef().equals(lm("Balance ~ .", SORTED).coef())
    assert bestglm(table).coef().equals(bestglm(SORTED).coef())


def test_foldid_may_name_a_column():
    by_name, by_value = (
        cv_regsubsets("Balance ~ Limit + Age", CREDIT, foldid=folds)
        for folds in ("Region", CREDIT.Region)
    )
    assert by_name.cvm.equals(by_value.cvm)


def test_a_dask_table_that_was_categorized_and_then_filtered():
    table = dd.from_pandas(CREDIT.astype({"Region": str}), npartitions=4).categorize("Region")
    table, formula = table[table.Age > 30], "Balance ~ Limit + Region"
    assert_close(lm(formula, table).coef(), lm(formula, table.compute()).coef())
