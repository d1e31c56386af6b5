"""What we infer from Dask's graphs and expressions. These tests fail when Dask changes either."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from pyrstats.dask.dask_internals import get_stored_lengths, is_partitioned_by_size
from pyrstats.dask.shuffles import find_shuffle_tasks

FRAME = pd.DataFrame({"a": np.arange(60.0), "b": 1.0, "key": np.arange(60) % 7})
TABLE = dd.from_pandas(FRAME, npartitions=6)
SHUFFLES = {
    "shuffle": lambda **method: TABLE.shuffle("key", **method),
    "stages": lambda **method: TABLE.shuffle("key", max_branch=2, **method),
    "one output": lambda **method: TABLE.shuffle("key", npartitions=1, **method),
    "selection": lambda **method: TABLE.shuffle("key", **method).partitions[0],
    "merge": lambda **method: TABLE.merge(TABLE[["key"]], on="key", broadcast=False, **method),
    "sort": lambda **method: TABLE.sort_values("key", **method),
    "set_index": lambda **method: TABLE.set_index("key", **method),
}
ORDERED = {
    "filter": lambda: TABLE[TABLE.a > 3].dropna(),
    "repartition": lambda: TABLE.repartition(npartitions=2).repartition(npartitions=5),
    "by size": lambda: TABLE.repartition(partition_size="100B"),
    "center": lambda: TABLE.assign(a=TABLE.a - TABLE.a.mean(), b=TABLE.b.cumsum()),
    "keywords": lambda: TABLE.fillna(0).astype(float).rename(columns={"b": "c"}).reset_index(),
    "concat": lambda: dd.concat([TABLE, TABLE]),
    "small merge": lambda: TABLE.merge(FRAME[["key"]][:7], on="key"),
    "broadcast": lambda: TABLE.merge(TABLE[["key"]].partitions[:2], on="key", broadcast=0.99),
    "rechunk": lambda: TABLE.to_dask_array(lengths=True).rechunk(-1).rechunk((7, 1)),
    "persisted": lambda: TABLE.shuffle("key").persist(),
}


@pytest.mark.parametrize("method", ["disk", "tasks", "p2p"])
@pytest.mark.parametrize("name", SHUFFLES)
def test_columns_share_shuffle_of_table(name, method):
    if method == "p2p":
        pytest.importorskip("distributed")
    table = SHUFFLES[name](shuffle_method=method)
    assert find_shuffle_tasks(table) == find_shuffle_tasks(table.a) != set()
    arrays = table[["a"]].values, table.b.values
    assert set() != find_shuffle_tasks(arrays[0]) != find_shuffle_tasks(arrays[1]) != set()


@pytest.mark.parametrize("name", ORDERED)
def test_other_operations_are_not_shuffles(name):
    assert not find_shuffle_tasks(ORDERED[name]())


def test_repartition_by_size_is_detected():
    table = TABLE.repartition(partition_size="1kB")
    assert is_partitioned_by_size(table.a) and is_partitioned_by_size(table.optimize())
    assert not is_partitioned_by_size(TABLE.repartition(npartitions=2))


def test_lengths_come_from_parquet_metadata(tmp_path, no_compute):
    TABLE.to_parquet(tmp_path)
    with no_compute():
        assert get_stored_lengths(dd.read_parquet(tmp_path)) == [10] * 6
        assert get_stored_lengths(TABLE[TABLE.a > 3]) is None
