"""R formulas in scikit-learn pipelines, and the base of the other packages' estimators."""

from pyrstats.runtime import import_optional_dependency

import_optional_dependency("sklearn", "sklearn")

from pyrstats.sklearn.formulas import FormulaTransformer  # noqa: E402

__all__ = ["FormulaTransformer"]
