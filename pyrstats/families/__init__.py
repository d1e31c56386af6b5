"""Families and links, shared by `glm`, `glmnet` and `bestglm`."""

from pyrstats.families.constructors import FamilyLike as FamilyLike
from pyrstats.families.constructors import (
    Gamma,
    binomial,
    gaussian,
    inverse_gaussian,
    negative_binomial,
    poisson,
    quasi,
    quasibinomial,
    quasipoisson,
)
from pyrstats.families.constructors import as_family as as_family
from pyrstats.families.family import Family
from pyrstats.families.links import Link, make_link, power
from pyrstats.families.response import FamilyResponse as FamilyResponse
from pyrstats.families.response import validate_family_response as validate_family_response

__all__ = [
    "Family",
    "Gamma",
    "Link",
    "binomial",
    "gaussian",
    "inverse_gaussian",
    "make_link",
    "negative_binomial",
    "poisson",
    "power",
    "quasi",
    "quasibinomial",
    "quasipoisson",
]
