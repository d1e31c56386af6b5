"""Detection of merges, sorts and shuffles, after which the row order of Dask data is undefined.

Dask has no query for this, and an array keeps only the task graph of its table. So we shuffle a
small table through the public API, and look for the functions that only this graph calls.
"""

import functools
import sys
from collections.abc import Hashable
from typing import Any

import pandas as pd
lazy import dask.dataframe as dd
lazy from dask.task_spec import Task

from pyrstats.validation import is_dask


def find_shuffle_tasks(argument: Any) -> set[Hashable]:
    """Return the keys of the tasks of `argument` that redistribute rows among blocks."""
    if not is_dask(argument):
        return set()
    functions = _get_task_functions(argument)
    # Building a graph with a peer-to-peer shuffle imports `distributed`.
    methods = ("disk", "tasks", "p2p") if "distributed" in sys.modules else ("disk", "tasks")
    shuffle_functions = _find_shuffle_functions(methods)
    return {key for key, function in functions.items() if id(function) in shuffle_functions}


@functools.cache
def _find_shuffle_functions(methods: tuple[str, ...]) -> dict[int, Any]:
    """Return the functions by `id`, because those of a user's graph need not be hashable."""
    table = dd.from_pandas(pd.DataFrame({"key": range(4), "value": 0}), npartitions=2)
    unshuffled = table.assign(other=1)[["key"]].repartition(npartitions=1)
    ordinary_functions = list(_get_task_functions(unshuffled).values())
    functions: dict[int, Any] = {}
    for method in methods:
        shuffled = table.shuffle("key", shuffle_method=method)
        # Some keys differ each time that the graph is built, so they identify no shuffle.
        first, second = _get_task_functions(shuffled), _get_task_functions(shuffled)
        functions |= {id(first[key]): first[key] for key in first.keys() & second.keys()}
    return {k: function for k, function in functions.items() if function not in ordinary_functions}


def _get_task_functions(collection: Any) -> dict[Hashable, Any]:
    """Return the function of each task: a `Task`, or a tuple that starts with a function."""
    functions = {}
    for key, task in collection.__dask_graph__().items():
        if isinstance(task, Task):
            functions[key] = task.func
        elif type(task) is tuple and task and callable(task[0]):
            functions[key] = task[0]
    return functions
