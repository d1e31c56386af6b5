import numpy as np

from pyrstats import options
from pyrstats.formatting.coefficients import format_coefficient_matrix, format_pval
from tests.support.reference import assert_prints, load_fixture

COLUMNS = ["Estimate", "Std. Error", "z value", "Pr(>|z|)"]


def test_p_values_are_formatted_as_in_r():
    cases = load_fixture("models/families")["pvalues"]
    assert len(cases) == 60
    for case in cases:
        assert format_pval(np.array(case["p"], float), case["digits"]) == case["text"]


def test_tables_print_as_in_r_at_any_digits_and_width():
    cases = load_fixture("models/families")["tables"]
    assert len(cases) == 80
    for case in cases:
        rows = [f"x{i + 1}" for i in range(len(case["values"]))]
        with options(width=case["width"]):
            text = format_coefficient_matrix(case["values"], rows, COLUMNS, digits=case["digits"])
        assert_prints(text, case["text"])
