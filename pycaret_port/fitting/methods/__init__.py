"""The registry of `train`'s model adapters. Each imports its package on first use."""

from pycaret_port.fitting.methods.base import Method
from pycaret_port.fitting.methods.components import ComponentMethod
from pycaret_port.fitting.methods.elastic_net import GlmnetMethod
from pycaret_port.fitting.methods.linear import GlmMethod, LmMethod
from pycaret_port.fitting.methods.subsets import SubsetMethod
from pyrstats.validation import suggest_name

METHODS: dict[str, Method] = {
    method.name: method
    for method in [
        SubsetMethod("leapForward", "Linear Regression with Forward Selection", "forward"),
        SubsetMethod("leapBackward", "Linear Regression with Backwards Selection", "backward"),
        SubsetMethod("leapSeq", "Linear Regression with Stepwise Selection", "seqrep"),
        GlmnetMethod("glmnet", "glmnet"),
        ComponentMethod("pcr", "Principal Component Analysis", "svdpc"),
        ComponentMethod("pls", "Partial Least Squares", "oscorespls"),
        ComponentMethod("kernelpls", "Partial Least Squares", "kernelpls"),
        ComponentMethod("simpls", "Partial Least Squares", "simpls"),
        ComponentMethod("widekernelpls", "Partial Least Squares", "widekernelpls"),
        LmMethod("lm", "Linear Regression"),
        GlmMethod("glm", "Generalized Linear Model"),
    ]
}


def get_method(name: object) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        known = ", ".join(map(repr, METHODS))
        raise ValueError(
            f"method must be one of {known}; got {name!r}.{suggest_name(name, METHODS)}"
        )
    return METHODS[name]
