"""After a shuffle, Dask would give each choice of columns its own order of rows."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from pyrstats import lm
from tests.support.reference import assert_close

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(RANDOM.random((4000, 4)), columns=["a", "w", "y", "unused"])
FRAME = FRAME.assign(key=RANDOM.integers(0, 20, 4000), y=FRAME.y / 10 + FRAME.a * FRAME.w)
KEYS = dd.from_pandas(pd.DataFrame({"key": range(20), "more": 1.0}), npartitions=4)
SHUFFLES = {
    "merge": lambda table: table.merge(KEYS, on="key", broadcast=False),
    "set_index": lambda table: table.set_index("key"),
    "sort": lambda table: table.sort_values("key").reset_index(drop=True),
}


@pytest.fixture(params=SHUFFLES)
def table(request):
    return SHUFFLES[request.param](dd.from_pandas(FRAME, npartitions=8))


def test_columns_of_one_table_stay_paired(table):
    expected = lm("y ~ a", FRAME, weights="w")
    for fit in (lm("y ~ a", table, weights=table.w), lm(table[["a"]], table.y, weights=table.w)):
        assert_close(fit.coef(), expected.coef())
        assert_close(fit.residuals.std().compute(), expected.residuals.std())


def test_lazy_results_align_with_table(table):
    fit = lm("y ~ a", FRAME)
    for predicted in (fit.predict(table), lm(table[["a"]], table.y).fitted()):
        assert_close(((table.y - predicted) ** 2).sum().compute(), fit.deviance)


def test_unaligned_arguments_require_persisted_table(table):
    with pytest.raises(ValueError, match="persist that DataFrame"):
        lm(table[["a"]].values, table.y.values)
    with pytest.raises(ValueError, match="persist that DataFrame"):
        lm("y ~ a", table, weights=FRAME.w.to_numpy())
    persisted = table.persist()
    weighted = lm("y ~ a", persisted, weights=persisted.w.compute().to_numpy())
    assert_close(weighted.coef(), lm("y ~ a", FRAME, weights="w").coef())
    assert_close(lm(persisted[["a"]].values, persisted.y.values).coef(), lm("y ~ a", FRAME).coef())
