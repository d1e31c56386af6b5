"""Registers the influence measures that a formula can call on a fit in `env`."""

from pyrstats.formula.references import ACCESSORS
from pyrstats.models.api.influence import cooks_distance, hatvalues, rstandard, rstudent

ACCESSORS.update(
    {
        "cooks.distance": cooks_distance,
        "hatvalues": hatvalues,
        "rstandard": rstandard,
        "rstudent": rstudent,
    }
)
