"""The signatures and keyword types of the functions built on `glmnet` cover its arguments."""

import inspect
import typing

import pytest

from pyglmnet_port import bigGlm, cv_glmnet, cva_glmnet, glmnet


@pytest.mark.parametrize(
    ("function", "unsupported"),
    [(cv_glmnet, set()), (bigGlm, {"lambda_", "relax", "maxp"}), (cva_glmnet, set())],
)
def test_typed_keywords_cover_glmnet_arguments(function, unsupported):
    parameters = inspect.signature(function).parameters
    (options,) = typing.get_args(parameters["options"].annotation)
    assert {"family", "data"} <= parameters.keys()
    assert options.__optional_keys__.isdisjoint(parameters)
    accepted = options.__optional_keys__ | parameters.keys()
    assert inspect.signature(glmnet).parameters.keys() - accepted == unsupported
