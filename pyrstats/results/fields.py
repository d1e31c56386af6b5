"""Names that are both a field and a generic function in R, such as `residuals`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, overload


@dataclass(frozen=True)
class GenericField[Value]:
    """A descriptor that gives the value of `method` on an instance, and `method` on the class."""

    method: Callable[..., Value]
    arguments: dict[str, Any]

    @overload
    def __get__(self, fit: None, owner: type | None = None) -> Callable[..., Value]: ...
    @overload
    def __get__(self, fit: object, owner: type | None = None) -> Value: ...
    def __get__(self, fit: object, owner: type | None = None) -> Any:
        return self.method if fit is None else self.method(fit, **self.arguments)


def define_generic_field[Value](
    **field_arguments: Any,
) -> Callable[[Callable[..., Value]], GenericField[Value]]:
    """Make `fit.name` the method's value at `field_arguments`; `name(fit, ...)` calls the method.

    The value is never callable, because pandas calls any callable passed to `assign` or `where`.
    """
    return lambda method: GenericField(method, field_arguments)
