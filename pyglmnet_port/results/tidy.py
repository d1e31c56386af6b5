"""The coefficients of a fit as a plain DataFrame, with the columns of R's broom."""

import numpy as np
import pandas as pd

from pyglmnet_port.results.path_fit import PathFit
from pyglmnet_port.results.points import Lambdas, select_solutions
from pyrstats.validation import validate_bool


def tabulate_coefficients(
    fit: PathFit, s: Lambdas | None, gamma: float | None, return_zeros: bool
) -> pd.DataFrame:
    """Return a row for each response, term and lambda, sorted in that order."""
    path = select_solutions(fit, s, gamma)[0]
    terms = np.array(["(Intercept)", *fit.design.column_names], dtype=object)
    values = np.concatenate([path.intercepts[:, :, None], path.coefficients], axis=2)
    term_indices = np.append(0, path.columns + 1)
    selected_terms = np.unique(term_indices)
    if validate_bool("return_zeros", return_zeros):
        selected_terms = np.arange(int(fit._family.is_survival), len(terms))
    table = np.zeros((values.shape[1], len(selected_terms), len(values)))
    selected_mask = np.isin(term_indices, selected_terms)
    table[:, selected_terms.searchsorted(term_indices[selected_mask])] = values[
        :, :, selected_mask
    ].transpose(1, 2, 0)
    response, term, point = np.nonzero((table != 0) | return_zeros)
    columns = {
        "term": terms[selected_terms[term]],
        "step": point + 1,
        "estimate": table[response, term, point],
        "lambda": path.lambdas[point],
        "dev_ratio": path.dev_ratio[point],
    }
    if fit.is_multiresponse:
        name = "class" if fit._family.has_classes else "response"
        columns = {name: np.array(fit.responses, dtype=object)[response], **columns}
    return pd.DataFrame(columns)
