"""`foldid` is validated against the row labels, and may name a column of the data."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from pyglmnet_port import cv_glmnet, cva_glmnet
from pyleaps import cv_regsubsets

pytestmark = pytest.mark.parametrize("validate", [cv_glmnet, cva_glmnet, cv_regsubsets])


@pytest.fixture
def frame():
    values = np.random.default_rng(0).standard_normal((60, 3))
    return pd.DataFrame(values, columns=["a", "b", "y"]).assign(fold=np.arange(60) // 20)


def test_permuted_labels_are_rejected_for_every_input_form(validate, frame):
    foldid = frame.fold.sample(frac=1, random_state=0)
    x = frame[["a", "b"]]
    for call in [
        lambda: validate("y ~ a + b", data=frame, foldid=foldid),
        lambda: validate("y ~ a + b", frame, foldid=foldid),
        lambda: validate(x, frame.y.to_numpy(), foldid=foldid),
        lambda: validate(x.to_numpy(), frame.y, foldid=foldid),
    ]:
        with pytest.raises(ValueError, match="and foldid disagree"):
            call()


def test_fold_column_is_resolved_in_positional_data(validate, frame):
    by_name = validate("y ~ a + b", frame, foldid="fold")
    by_value = validate("y ~ a + b", data=frame, foldid=frame.fold.to_numpy())
    assert str(by_name).splitlines()[-2:] == str(by_value).splitlines()[-2:]
    with pytest.raises(KeyError, match="Did you mean 'fold'"):
        validate("y ~ a + b", frame, foldid="Fold")


@pytest.mark.parametrize(
    ("formula", "explicit_formula"),
    [
        ("y ~ .", "y ~ a + b"),
        ("y ~ .^2", "y ~ a * b"),
        ("y ~ . - `the fold`", "y ~ a + b"),
        ("y ~ . + `the fold`", "y ~ a + b + `the fold`"),
    ],
)
def test_the_dot_excludes_the_fold_column(validate, frame, formula, explicit_formula):
    data = frame.rename(columns={"fold": "the fold"})
    expected = validate(explicit_formula, data=data, foldid=frame.fold.to_numpy())
    sources = [data, dict(data)]
    if validate is not cva_glmnet:
        sources.append(dd.from_pandas(data, npartitions=2))
    for source in sources:
        actual = validate(formula, data=source, foldid="the fold")
        pd.testing.assert_series_equal(actual.coef(), expected.coef())
        pd.testing.assert_series_equal(actual.predict(data), expected.predict(data))


def test_the_dot_keeps_weights_and_subset_columns_as_in_r(validate, frame):
    data = frame.assign(w=np.arange(60) % 2 + 1.0, s=np.arange(60) % 7)
    actual = validate("y ~ .", data=data, foldid="fold", weights="w", subset="s > 0")
    expected = validate("y ~ a + b + w + s", data=data, foldid="fold", weights="w", subset="s > 0")
    pd.testing.assert_series_equal(actual.coef(), expected.coef())
