import pickle

from pyrstats import Htest, compare, tidy

RESULT = Htest(
    "Z test",
    "x",
    1e-20,
    {"z": 12.345678},
    alternative="less",
    null_values={"mean": 0.0},
    estimates={"mean of x": 1.5},
    interval=(-10.0, 1.23456789),
    conf_level=0.9,
)


def test_text_has_every_section():
    assert repr(RESULT).splitlines() == [
        "",
        "\tZ test",
        "",
        "data:  x",
        "z = 12.346, p-value < 2.2e-16",
        "alternative hypothesis: true mean is less than 0",
        "90 percent confidence interval:",
        " -10.000000   1.234568",
        "sample estimates:",
        "mean of x ",
        "      1.5 ",
    ]


def test_pickle_preserves_the_fields():
    assert tidy(pickle.loads(pickle.dumps(RESULT))).equals(tidy(RESULT))


def test_compare_ignores_the_data_name_but_not_the_numbers():
    text = repr(RESULT).replace("data:  x", "data:  rnorm(10)")
    assert compare(RESULT, text)
    assert not compare(RESULT, text.replace("12.346", "12.446"))
