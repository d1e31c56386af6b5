"""scikit-learn's estimator checks, and the import error when it is not installed."""

import subprocess
import sys

import pytest
from sklearn.utils import estimator_checks

import pyglmnet_port.sklearn
import pyleaps.sklearn
import pypls.sklearn
import pyrstats.sklearn
from tests.support.reference import ROOT

MODULES = [pyrstats.sklearn, pyleaps.sklearn, pyglmnet_port.sklearn, pypls.sklearn]
CLASSES = [getattr(module, name) for module in MODULES for name in module.__all__]

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("estimator", CLASSES)
def test_check_estimator_with_no_expected_failure(estimator):
    results = estimator_checks.check_estimator(estimator())
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("estimator", CLASSES)
def test_column_names_and_output_frames(estimator):
    checks = [estimator_checks.check_dataframe_column_names_consistency]
    if hasattr(estimator, "transform"):
        checks += [
            estimator_checks.check_get_feature_names_out_error,
            estimator_checks.check_transformer_get_feature_names_out,
            estimator_checks.check_transformer_get_feature_names_out_pandas,
            estimator_checks.check_set_output_transform_pandas,
        ]
    for check in checks:
        check(estimator.__name__, estimator())


WITHOUT_SKLEARN = """
import importlib, sys
sys.modules["sklearn"] = None
import pycaret_port
for name in sys.argv[1:]:
    try:
        importlib.import_module(name)
    except ImportError as error:
        print(error)
"""


def test_a_missing_scikit_learn_gives_the_install_command():
    command = [sys.executable, "-c", WITHOUT_SKLEARN, *(module.__name__ for module in MODULES)]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert printed.count('pip install "pyrstats[sklearn]"') == len(MODULES)
