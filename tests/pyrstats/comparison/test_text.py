"""R's printed output matches in every paste format, and no corruption of it matches."""

import random
import re

import numpy as np
import pandas as pd
import pytest

from pyrstats import compare, cv_glm, glm, options
from pyrstats.runtime import settings
from tests.pyrstats.comparison.cases import TEXTS, call_seeded, get_rds_path, get_result
from tests.support.reference import load_r_data, strip_calls

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NAMES = list(TEXTS["same"])


def get_default_text(name):
    return TEXTS["same"][name]["usual"]


def is_match(value, text, **arguments):
    try:
        return bool(compare(value, text, **arguments))
    except ValueError as error:
        assert "Nothing could be compared" in str(error)
        return False


def add_prefix(prefix, text):
    return "\n".join(prefix + line for line in text.split("\n"))


PASTE_FORMATS = {
    "prompts": lambda text: f"> fit <- f(y ~ x,\n+   data = d)\n> fit\n{text}\n> ",
    "knitr": lambda text: f"```r\n# the fit\nprint(fit)\n```\n{add_prefix('## ', text)}",
    "reprex": lambda text: f"## a remark\nfit\n{add_prefix('#> ', text)}",
    "comment": lambda text: f"# from the server\n{text}",
    "commented out": lambda text: add_prefix("# ", text),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "web page": lambda text: text.replace(" ", "\xa0"),
    "collapsed": lambda text: re.sub(r"[ \t]+", " ", text),
    "indented": lambda text: add_prefix("    ", text).strip(),
    "plain quotes": lambda text: re.sub("[‘’]", "'", text).expandtabs(),
    "warning": lambda text: f"{text}\nWarning message:\nIn f(x, 2) :\n  3 rows were odd",
}


@pytest.mark.parametrize("name", NAMES)
def test_r_output_matches_for_all_console_settings_and_paste_formats(name):
    for console, text in TEXTS["same"][name].items():
        result = compare(get_result(name), text)
        assert result, f"{console}\n{result}"
        assert result.compared == result.total > 0
    for format_name, paste in PASTE_FORMATS.items():
        for console in ("usual", "narrow"):
            result = compare(get_result(name), paste(TEXTS["same"][name][console]))
            assert result, f"{format_name}, {console}\n{result}"


def generate_corruptions(text, generator):
    """Yield variants of `text` with a wrong digit, sign, row or word order."""
    lines = [line for line in strip_calls(text) if line.strip() and line != "Call:"]
    text = "\n".join(lines)
    numbers = [m for m in re.finditer(r"(?<![\w.\[])\d+(\.\d+)?", text) if len(m[0]) < 13]
    numbers = [m for m in numbers if m[0] != "0.5938"]  # 19/32, which may round either way.
    for match in generator.sample(numbers, min(len(numbers), 3)):
        last = match.end() - 1
        yield (
            text[:last] + str((int(text[last]) + generator.choice([1, 9])) % 10) + text[last + 1 :]
        )
        if float(match[0]) and text[match.start() - 1] == " ":
            yield text[: match.start() - 1] + " -" + text[match.start() :]
    for row in {0, len(lines) - 1, generator.randrange(len(lines))}:
        yield "\n".join(lines[:row] + lines[row + 1 :])
        yield "\n".join(lines[: row + 1] + lines[row:])
    if lines[-1].split() != lines[0].split():
        yield "\n".join([lines[-1], *lines[:-1]])
    words = sorted(set(re.findall(r"\b[a-zA-Z]{2,}\b", text)))
    if len(words) > 1:
        first, second = generator.sample(words, 2)
        yield re.sub(
            rf"\b({first}|{second})\b", lambda m: first if m[0] == second else second, text
        )


@pytest.mark.parametrize("name", NAMES)
def test_no_corruption_passes(name):
    for text in generate_corruptions(get_default_text(name), random.Random(name)):
        assert not is_match(get_result(name), text), text


@pytest.mark.parametrize("name", NAMES)
def test_the_text_of_another_object_fails(name):
    index = NAMES.index(name)
    for other in (NAMES[index - 1], NAMES[(index + 1) % len(NAMES)]):
        assert not is_match(get_result(name), get_default_text(other)), other
        if other not in ("regsubsets", "explvar"):  # Excerpts of the adjacent cases.
            assert not is_match(get_result(name), get_default_text(other), partial=True), other


@pytest.mark.parametrize(
    ("name", "old", "new", "location"),
    [
        ("regsubsets_summary", '" "  "*" " "', '"*"  " " " "', "1  ( 1 ), drat"),
        ("lm_summary", " **\n", "   \n", "wt"),
        ("glm_summary", "1.436", "1.437", "wt, Std. Error"),
        ("cv_glmnet_coef", "disp         .", "disp         0", "disp, lambda.1se"),
        ("lm_summary", "on 25 degrees", "on 24 degrees", "_ degrees of freedom"),
    ],
)
def test_a_difference_reports_its_location(name, old, new, location):
    assert old in get_default_text(name)
    result = compare(get_result(name), get_default_text(name).replace(old, new, 1))
    assert not result
    assert location in result.differences["where"][0]


def test_a_loading_moved_into_a_blank_column_fails():
    moved, count = re.subn(
        r"( {7})( [ -]0\.\d{3})", r"\2\1", get_default_text("pls_loadings"), count=1
    )
    assert count == 1
    assert "under Comp" in repr(compare(get_result("pls_loadings"), moved))


def test_a_difference_reports_absolute_and_relative_error():
    result = compare(pd.Series({"a": 1.25, "b": 8.5}), "   a    b \n1.25 6.80")
    assert result.differences.iloc[0, :3].tolist() == ["b", "8.50", "6.80"]
    assert result.differences.iloc[0, 3:].tolist() == pytest.approx([1.7, 0.2])
    assert repr(result).startswith("False: 1 difference from R. Compared 2 of 2 values")
    assert compare(pd.Series({"a": 1.25, "b": 8.5}), "   a    b \n1.25 6.80", tolerance=0.3)


def test_numbers_are_compared_to_the_printed_digits():
    assert compare(get_result("lm_coef"), TEXTS["rounded"])
    for text in ("[1] 25.52821", "25.528", "[1] 25.5", "2.553e+01"):
        assert compare(25.528213, text)
    for text in ("[1] 25.52820", "25.529", "[1] 25.50", "-25.528"):
        assert not compare(25.528213, text)
    assert not compare(0.14, "[1] 0.1")
    assert not compare(0.3, "[1] 0")
    assert not compare(np.array([0.14, 1.234567]), "[1] 0.1 1.234567")
    assert compare(0.12345675 + 1e-15, "[1] 0.1234567") and compare(0.12345675, "[1] 0.1234568")


def test_an_excerpt_requires_partial_and_reports_its_coverage():
    lines = get_default_text("glmnet").split("\n")
    excerpt = "\n".join(lines[:-4])
    strict_result, partial_result = (
        compare(get_result("glmnet"), excerpt),
        compare(get_result("glmnet"), excerpt, partial=True),
    )
    assert not strict_result and "partial=True" in repr(strict_result)
    assert partial_result and partial_result.total - partial_result.compared == 16
    assert f"Compared {partial_result.compared} of {partial_result.total}" in repr(partial_result)
    assert compare(get_result("glmnet"), "\n".join(lines[6:9]), partial=True)
    assert not compare(get_result("glmnet"), "\n".join(lines[:6] + lines[7:]), partial=True)
    truncated = f"{excerpt}\n [ reached 'max' / getOption(\"max.print\") -- omitted 4 rows ]"
    assert compare(get_result("glmnet"), truncated, partial=True) and not compare(
        get_result("glmnet"), truncated
    )
    table = re.search(r" +Estimate.*(?=---)", get_default_text("lm_summary"), re.DOTALL)[0]
    assert compare(get_result("lm_summary"), table, partial=True)


def test_entire_components_may_flip_sign():
    for text in TEXTS["flipped"].values():
        result = compare(get_result("prcomp"), text)
        assert result and "PC1, PC4" in repr(result)
    assert compare(get_result("pls_loadings"), TEXTS["flipped_loadings"])
    assert compare(get_result("prcomp").rotation["PC1"], TEXTS["first_component"])
    assert compare(get_result("pls_scores") * [1, -1, -1, 1], get_default_text("pls_scores"))
    assert not compare(-get_result("lm_coef"), get_default_text("lm_coef"))
    assert not compare(-get_result("explvar"), get_default_text("explvar"))


@pytest.mark.parametrize("text", ["", " \n", "> summary(fit)\n> ", "Error: object not found"])
def test_nothing_compared_is_an_error(text):
    with pytest.raises(ValueError, match="Nothing could be compared"):
        compare(get_result("lm_summary"), text)


def test_a_fit_without_printed_numbers_suggests_its_summary():
    with pytest.raises(ValueError, match="compare its summary"):
        compare(get_result("pcr"), TEXTS["pcr"])
    assert "summary(fit)" in compare(get_result("plsr"), get_default_text("pls_summary")).causes[0]
    assert "summary(fit)" in compare(get_result("lm"), get_default_text("lm_summary")).causes[0]


def test_classes_compare_as_words():
    classes = pd.Categorical(["No", "Yes"])
    assert compare(classes, "[1] No  Yes\nLevels: No Yes")
    assert not compare(classes, "[1] Yes Yes\nLevels: No Yes")


def test_cv_glm_ignores_call_and_seed():
    cars = load_r_data("mtcars")
    result = call_seeded(cv_glm, cars, glm("mpg ~ wt", data=cars), K=4)
    assert compare(result, TEXTS["cv_glm"]) and compare(result, get_rds_path("cv_glm"))
    assert not compare(result, TEXTS["cv_glm"].replace("[1] 4", "[1] 5"))


def test_invalid_arguments_are_rejected():
    with pytest.raises(TypeError, match=r"compare\(ours, theirs\)"):
        compare(get_default_text("lm"), get_result("lm"))
    with pytest.raises(TypeError, match="None"):
        compare(None, "NULL")
    with pytest.raises(ValueError, match="tolerance"):
        compare(1.0, "1", tolerance=-1)


def test_options_are_unchanged_and_html_is_escaped():
    with options(width=50, digits=4):
        assert compare(get_result("lm_summary"), TEXTS["same"]["lm_summary"]["wide"])
        assert (settings.width, settings.digits) == (50, 4)
    assert "<b>" not in compare(pd.Series({"<b>": 1.5}), "a\n1.5")._repr_html_()
