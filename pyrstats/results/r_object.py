"""How a result class declares the R object that `compare` checks it against.

A class sets `_r_object` to an `RObject`, or to None if R has no such object. A subclass of a pandas
type or of `float` may do the same, and is otherwise compared as a plain value. Two methods are
optional:

- `_pair_r_fields(self, expected: RValue) -> FieldPairs`, for values that R stores differently;
- `_align_signs(self, infer_signs)`, for a result that prints components. It returns a copy with
  the signs that `infer_signs(table)` reads from R's text, and those signs.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

# By the name to report, the actual value and the expected one, which may be an `RValue`.
type FieldPairs = dict[str, tuple[Any, Any]]


@dataclass(frozen=True)
class RObject:
    """The class and the fields of the R counterpart of a result.

    `r_class` is None for an object without a class. `fields` lists R's names, separated by spaces;
    the result has attributes of the same names, with `_` for `.`. `a$b` is a nested field, `@a` is
    an R attribute, and `.` is the value itself. A field marked `?` is compared only if both sides
    store it. A field marked `~` contains components, whose signs are arbitrary.
    """

    r_class: str | None
    fields: str = ""
    _: KW_ONLY
    # R's subclasses of `r_class` that correspond to other results.
    excluded_classes: tuple[str, ...] = ()
    # By field, the magnitude to which its tolerance is relative, as a function of the result.
    # For example, the mean of centered data is only rounding error.
    scales: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    prints_estimates: bool = True
    # In a result that otherwise depends on random resamples, the field fitted to all rows.
    full_fit_field: str | None = None

    def accepts_classes(self, classes: list[str]) -> bool:
        if self.r_class is None:
            return not classes
        return self.r_class in classes and set(classes).isdisjoint(self.excluded_classes)


def get_r_object(result: object) -> RObject | None:
    return getattr(type(result), "_r_object", None)


@dataclass(frozen=True)
class RValue:
    """An R object: a flat array, a list of R objects, the text of a call, or None."""

    data: Any = None
    attributes: dict[str, RValue] = field(default_factory=dict)

    def get_attribute(self, name: str) -> list[Any]:
        data = self.attributes.get(name, RValue()).data
        return [] if data is None else data.tolist() if hasattr(data, "tolist") else data

    @property
    def classes(self) -> list[str]:
        return self.get_attribute("class")

    def __getitem__(self, name: str) -> RValue:
        """R's `x[[name]]` of a list: NULL where there is none."""
        names = self.get_attribute("names") if isinstance(self.data, list) else []
        return self.data[names.index(name)] if name in names else RValue()
