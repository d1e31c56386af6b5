"""All use of Dask's private expression classes, for two questions that have no public answer."""

import contextlib
from typing import Any


def is_partitioned_by_size(collection: Any) -> bool:
    """Whether `collection` derives from `repartition(partition_size=)`.

    Dask measures the partitions after column projection, so their boundaries depend on the columns.
    """
    # If these classes move, failing is better than pairing the wrong rows.
    from dask.dataframe.dask_expr._repartition import Repartition, RepartitionSize

    return any(
        isinstance(expression, RepartitionSize)
        or (type(expression) is Repartition and expression.partition_size is not None)
        for expression in collection.expr.walk()
    )


def get_stored_lengths(table: Any) -> list[int] | None:
    """Return the row count of each partition if it is in metadata, such as Parquet's."""
    # If these classes change, only speed is affected.
    with contextlib.suppress(ImportError, AttributeError, ValueError):
        from dask.dataframe.dask_expr._expr import Lengths, Literal

        if isinstance(lengths := Lengths(table.expr).simplify(), Literal):
            return list(lengths.value)
    return None
