"""Decorators for the helper functions that kernels call.

No helper allocates memory, so all are compiled without reference counting, which would cost more
than a coordinate update does on small data.
"""

import functools
from collections.abc import Callable
from typing import Any

from pyrstats.runtime.jit import register_helper

_FASTMATH_FLAGS = {"reassoc", "contract"}


def kernel_helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Make `function` callable from kernels. Its sums may be reordered so that loops vectorize."""
    register_helper(function, fastmath=_FASTMATH_FLAGS)
    return function


def inline_helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Inline `function` into the kernels that call it, keeping the order of its arithmetic."""
    register_helper(function, fastmath={"contract"}, forceinline=True)
    return function


def generic_helper[Function: Callable[..., Any]](
    *, inline: bool = False
) -> Callable[[Function], Function]:
    """Declare a helper that dispatches at compile time on the class of its first argument."""

    def declare_helper(stub: Any) -> Any:
        # This body runs only with NUMBA_DISABLE_JIT=1.
        @functools.wraps(stub)
        def dispatch_call(*arguments: Any) -> Any:
            return dispatcher.implementations[type(arguments[0])](*arguments)

        def select_implementation(first_type: Any) -> Any:
            return dispatcher.implementations[first_type.instance_class]

        dispatcher: Any = dispatch_call
        # The cache's fingerprint reads this attribute.
        dispatcher.implementations = {}
        register_helper(
            dispatcher, select_implementation, fastmath=_FASTMATH_FLAGS, forceinline=inline
        )
        return dispatcher

    return declare_helper


def implements[Function: Callable[..., Any]](
    stub: Any, *classes: type
) -> Callable[[Function], Function]:
    """Register the implementation of the generic helper `stub` for the named tuples `classes`."""

    def register_implementation(function: Function) -> Function:
        stub.implementations.update(dict.fromkeys(classes, function))
        return function

    return register_implementation
