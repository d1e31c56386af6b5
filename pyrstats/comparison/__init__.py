"""Comparison of a result with R's printed output or saved object."""

from pyrstats.comparison.api import compare
from pyrstats.comparison.report import Comparison

__all__ = ["Comparison", "compare"]
