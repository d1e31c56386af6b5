"""The registry of families. To add one, subclass `GlmnetFamily` and list it in `_INSTANCES`."""

from collections.abc import Mapping
from typing import Any

from pyglmnet_port.fitting.families import binomial, cox, gaussian, multinomial, poisson
from pyglmnet_port.fitting.families.base import GlmnetFamily
from pyglmnet_port.fitting.families.glm_family import GlmFamily
from pyrstats.families import Family, FamilyLike, as_family
from pyrstats.validation import validate_choice

# In the order that `glmnet_measures` prints.
_INSTANCES = (
    gaussian.GaussianFamily(),
    binomial.BinomialFamily(),
    poisson.PoissonFamily(),
    cox.CoxFamily(),
    multinomial.MultinomialFamily(),
    gaussian.MultiGaussianFamily(),
)
FAMILIES = {family.name: family for family in _INSTANCES}
FAMILY_CLASSES = {name: type(family) for name, family in FAMILIES.items()} | {"GLM": GlmFamily}
_OPTION_DEFAULTS = dict(option for family in _INSTANCES for option in family.options.items())


def get_family(family: str | Family) -> GlmnetFamily:
    """Return the implementation of a validated `family` argument."""
    return FAMILIES[family] if isinstance(family, str) else GlmFamily(family)


def validate_family(family: FamilyLike) -> str | Family:
    """Return the name of a built-in family if `family` is a string, else a family object."""
    if not isinstance(family, str):
        return as_family(family)
    try:
        return validate_choice("family", family, FAMILIES)
    except ValueError as error:
        raise ValueError(f"{error} Other families are objects, such as Gamma('log').") from None


def validate_family_arguments(arguments: Mapping[str, Any]) -> str | Family:
    """Return the validated family of `arguments`, and reject the options of other families."""
    family = validate_family(arguments["family"])
    for option, default in _OPTION_DEFAULTS.items():
        if arguments[option] != default and option not in get_family(family).options:
            names = [f'"{name}"' for name, other in FAMILIES.items() if option in other.options]
            raise ValueError(f"{option} applies only to family={' or '.join(names)}")
    return family
