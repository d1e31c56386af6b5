"""Dicts that print as R's lists."""

from typing import Any

import numpy as np

from pyrstats.formatting import format_value
from pyrstats.results.saved_tables import export_items
from pyrstats.results.serialization import register_saved_type


@register_saved_type(
    "pyglmnet_port.NamedList",
    lambda named: {"items": export_items(named)},
    lambda items: NamedList(items),
)
class NamedList(dict[str, Any]):
    """A dict that prints as R's list."""

    def __repr__(self) -> str:
        return format_value(dict(self))

    def __copy__(self) -> NamedList:
        return type(self)(self)


@register_saved_type(
    "pyglmnet_port.PerLambda",
    lambda named: {"items": export_items(named)},
    lambda items: PerLambda(items),
)
class PerLambda(NamedList):
    """Results by lambda label. An integer index, such as one from `cv.index`, is also a key."""

    def __missing__(self, key: Any) -> Any:
        if isinstance(key, int | np.integer) and 0 <= key < len(self):
            return list(self.values())[key]
        raise KeyError(f"{key!r} is neither a label nor a position from 0 to {len(self) - 1}")
