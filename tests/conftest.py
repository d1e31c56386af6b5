import os
import sys

import pytest
from hypothesis import HealthCheck, settings

import pyrstats

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# These start processes, or run one property over many large problems.
SLOW_MODULES = """
test_arrays test_cluster test_conformance test_docs test_docstrings test_estimators test_every_fit
test_folds test_formulaic test_hard_data test_kernel_cache test_process_state test_processes
test_progress test_stored_problems test_strategies test_text
""".split()  # noqa: SIM905


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.stem in SLOW_MODULES:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def fresh_state():
    pyrstats.set_seed(0, sample_kind="Rejection")
    with pyrstats.options():
        yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
