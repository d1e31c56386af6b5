"""The stored fields of a glmnet fit, which prediction and refitting read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from pyglmnet_port.fitting.families import get_family
from pyglmnet_port.fitting.families.base import GlmnetFamily
from pyglmnet_port.fitting.options import Settings
from pyglmnet_port.fitting.solutions import Path
from pyrstats.families import Family
from pyrstats.formula import Design
from pyrstats.results import Result


@dataclass(frozen=True, eq=False, repr=False)
class PathFit(Result):
    """The base of `Glmnet`: a solution path with its settings and labels."""

    call: str
    settings: Settings
    design: Design
    path: Path
    nobs: int
    offset: bool
    weighted: bool
    responses: list[str] | None = None
    classes: list[Any] | None = None
    rows_omitted: int = 0

    @property
    def omitted_count(self) -> int:
        return self.rows_omitted

    @property
    def family(self) -> str | Family:
        return self.settings.family

    @property
    def _family(self) -> GlmnetFamily:
        return get_family(self.settings.family)

    @property
    def is_multiresponse(self) -> bool:
        """Whether there are coefficients for each of several responses or classes."""
        return self._family.is_multiresponse

    @property
    def grouped(self) -> bool:
        return self._family.is_grouped(self.settings)

    @cached_property
    def point_names(self) -> list[str]:
        """R's labels for the points of the path: s0, s1 and so on."""
        return [f"s{point}" for point in range(len(self.path.lambdas))]

    @cached_property
    def _label_indexes(self) -> tuple[pd.Index, pd.Index]:
        """The term and point labels, cached because building them dominates a small `coef`."""
        terms = ["(Intercept)"] * (not self._family.is_survival) + self.design.column_names
        return pd.Index(terms), pd.Index(self.point_names)
