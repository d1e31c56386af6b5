"""R's formula language, and the conversion of every model's input to validated arrays."""

from pyrstats.formula.api import factor, model_frame, model_matrix, na_omit
from pyrstats.formula.data.rows import OmittedRows as OmittedRows
from pyrstats.formula.data.rows import RowLabels as RowLabels
from pyrstats.formula.design import Design
from pyrstats.formula.editing import reformulate, update
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.functions.registry import register_function
from pyrstats.formula.model import ModelData, model_data
from pyrstats.formula.prediction import NewData as NewData
from pyrstats.formula.response import Response as Response
from pyrstats.formula.terms import Terms, model_terms

__all__ = [
    "Design",
    "FormulaError",
    "ModelData",
    "Terms",
    "factor",
    "model_data",
    "model_frame",
    "model_matrix",
    "model_terms",
    "na_omit",
    "reformulate",
    "register_function",
    "update",
]
