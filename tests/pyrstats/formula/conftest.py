import pytest

from tests.support.reference import load_r_data


@pytest.fixture
def mixed():
    return load_r_data("formula_mixed")


@pytest.fixture
def credit():
    return load_r_data("Credit")


@pytest.fixture
def hitters():
    return load_r_data("Hitters")
