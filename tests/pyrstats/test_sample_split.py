"""The class proportions, groups and input validation of `sample_split`."""

import numpy as np
import pytest

from pyrstats import sample_split

CLASSES = np.repeat(["a", "b"], [80, 20])


def test_split_keeps_class_proportions_and_groups():
    mask = sample_split(CLASSES, 0.7, group=np.arange(100) // 2)
    assert (mask[:80].sum(), mask[80:].sum()) == (56, 14)
    assert (mask[::2] == mask[1::2]).all()


@pytest.mark.parametrize("count", [1, 7, 99])
def test_count_is_exact(count):
    assert sample_split(CLASSES, count).sum() == count


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((CLASSES, 100), "below the length of Y"),
        ((CLASSES, -0.5), "at least 0"),
        ((CLASSES, 0.5, [1, 2]), "group must have 100 values"),
        ((np.eye(4),), "Y must be a vector"),
    ],
)
def test_invalid_input_names_its_cause(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sample_split(*arguments)
