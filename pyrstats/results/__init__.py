"""The base of every result: saved as plain data, viewed as pandas objects, printed as in R."""

from pyrstats.results.base import Result, format_call
from pyrstats.results.pandas_types import (
    make_labeled_column,
    make_labeled_frame,
    make_labeled_matrix,
    make_named_vector,
    make_sparse_coefficients,
    make_unnamed_vector,
)
from pyrstats.results.r_object import FieldPairs, RObject, RValue
from pyrstats.results.serialization import Serializable, restore

__all__ = [
    "FieldPairs",
    "RObject",
    "RValue",
    "Result",
    "Serializable",
    "format_call",
    "make_labeled_column",
    "make_labeled_frame",
    "make_labeled_matrix",
    "make_named_vector",
    "make_sparse_coefficients",
    "make_unnamed_vector",
    "restore",
]
