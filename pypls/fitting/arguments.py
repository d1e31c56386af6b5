"""The unvalidated arguments of `mvr`, `pcr` and `plsr`, which a fit keeps for refitting."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from pyrstats.formula.data_arguments import DataArguments
from pyrstats.formula.snapshots import snapshot_arguments
from pyrstats.typing import MatrixLike, VectorLike


@dataclass(eq=False)
class SegmentArguments:
    """The arguments that configure cross-validation."""

    validation: str
    segments: Any
    segment_type: str
    length_seg: int | None
    jackknife: bool
    trace: bool = False


@dataclass(eq=False)
class MvrCall:
    """A call of `function`. `source.x` is its first argument, and `x` is the keyword `x=`."""

    function: Callable[..., Any]
    source: DataArguments
    cv: SegmentArguments
    ncomp: int | None
    method: str | None
    scale: bool | VectorLike
    center: bool
    model: bool
    x: MatrixLike | bool | None
    n_jobs: int | None

    def take_snapshot(self) -> MvrCall:
        """Return a copy that the caller's later changes do not affect."""
        source, cv = snapshot_arguments(self.source), snapshot_arguments(self.cv)
        return replace(self, source=source, cv=cv, scale=copy.copy(self.scale))

    def repeat(self, **changes: Any) -> Any:
        """Call `function` again, with `changes` in place of the original arguments."""
        values = {"formula": self.source.x} | vars(self.source) | vars(self.cv) | vars(self)
        names = inspect.signature(self.function).parameters
        return self.function(**{name: values[name] for name in names} | changes)
