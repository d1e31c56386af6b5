"""Short forms of names and numbers, as R's `abbreviate` and MASS's `fractions` print them."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from pyrstats.formatting.numbers import format_number

_MAX_CYCLE_COUNT = 10
_MAX_PARTIAL_DENOMINATOR = 2000


def abbreviate_names(names: Sequence[str], min_length: int = 4) -> list[str]:
    """Shorten `names` to `min_length` characters, or as many more as keep them distinct."""
    abbreviations = {name: _abbreviate_name(name, min_length) for name in names}
    for length in range(min_length + 1, max(map(len, names), default=0) + 1):
        counts = Counter(abbreviations.values())
        for name, abbreviation in abbreviations.items():
            if counts[abbreviation] > 1:
                abbreviations[name] = _abbreviate_name(name, length)
    return [abbreviations[name] for name in names]


def _abbreviate_name(name: str, length: int) -> str:
    """Drop lowercase vowels, lowercase letters, then any characters, from the end of `name`.

    The first character of each word stays, and spaces do not count.
    """
    if len(name) <= length:
        return name
    characters = [(char, index > 0) for word in name.split() for index, char in enumerate(word)]
    for is_droppable in ("aeiou".__contains__, str.islower, bool):
        for index in reversed(range(len(characters))):
            character, is_inside_word = characters[index]
            if len(characters) > length and is_inside_word and is_droppable(character):
                del characters[index]
    return "".join(character for character, _ in characters)


def approximate_fraction(value: float) -> Fraction:
    """Return the continued fraction of `value`, truncated before a large partial denominator."""
    terms, remainder = [math.floor(value)], value % 1
    while len(terms) <= _MAX_CYCLE_COUNT and remainder > 1 / _MAX_PARTIAL_DENOMINATOR:
        terms.append(math.floor(1 / remainder))
        remainder = 1 / remainder % 1
    fraction = Fraction(terms.pop())
    for term in reversed(terms):
        fraction = term + 1 / fraction
    return fraction


def format_fraction(value: float) -> str:
    """Format the rational approximation of `value`, such as `1/3`."""
    fraction = approximate_fraction(value)
    return format_number(float(fraction), 15) if fraction.denominator == 1 else str(fraction)
