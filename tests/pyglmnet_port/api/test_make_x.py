"""`makeX` and `na_replace`."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pyglmnet_port import coef, glmnet, makeX, na_replace
from tests.support.reference import load_r_data


def test_makex_encodes_each_column_type():
    train = {"on": [True, False], "m": np.array([[1, 2], [3, 4]]), "f": ["v", "u"]}
    x, xtest = makeX(train, {"f": [np.nan], "m": np.array([[5, np.nan]]), "on": [True]}, True)
    assert list(x.columns) == ["onTRUE", "m.1", "m.2", "fu", "fv"]
    assert xtest.to_numpy().tolist() == [[1, 5, 3, 0.5, 0.5]]
    with pytest.raises(ValueError, match="'on'"):
        makeX(train, {"m": train["m"], "f": train["f"]})
    with pytest.raises(ValueError, match="'a' is all NA"):
        makeX({"a": [np.nan]}, na_impute=True)
    with pytest.warns(UserWarning, match="single level"):
        makeX({"f": ["u", "u"]})


def test_sparse_makex_stays_sparse_in_glmnet():
    frame = load_r_data("warpbreaks")
    y, rows = frame["breaks"], frame[["tension"]].assign(order=range(54))
    fit = glmnet(makeX(rows, sparse=True), y, alpha=0.5)
    assert fit.design.sparse
    pd.testing.assert_frame_equal(coef(fit), coef(glmnet(makeX(rows), y, alpha=0.5)))


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, pd.DataFrame])
def test_na_replace_uses_column_means_and_keeps_the_input(container):
    def to_dense(values):
        return values.toarray() if sparse.issparse(values) else np.asarray(values)

    x = container([[0, np.nan], [np.nan, 5], [3, 7]])
    assert to_dense(na_replace(x)).tolist() == [[0, 6], [1.5, 5], [3, 7]]
    assert to_dense(na_replace(x, [8, 9])).tolist() == [[0, 9], [8, 5], [3, 7]]
    assert sparse.issparse(na_replace(x)) == sparse.issparse(x)
    assert np.isnan(to_dense(x)).sum() == 2
