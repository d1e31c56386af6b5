"""All that we use of numba below its public interface, to cut the wait before a first fit.

Importing it raises ImportError if numba lacks one of these names; `numba_public` then replaces it.
"""

import functools
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba import types as numba_types
from numba.core import compiler
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.codegen import CPUCodeLibrary, JITCPUCodegen
from numba.core.cpu import CPUContext, CPUTargetOptions
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.core.sigutils import normalize_signature
from numba.extending import lower_builtin, type_callable

from pyrstats.runtime.fingerprints import add_dependencies
from pyrstats.runtime.kernel_cache import KernelFiles

# The upper bound on numba in pyproject.toml excludes later series; a test checks that.
TESTED_NUMBA_SERIES = (0, 68)

for _owner, _names in [
    (compiler, "Flags compile_extra"),
    (CompileResultCacheImpl, "locator check_cachable reduce rebuild"),
    (CPUCodeLibrary, "_optimize_final_module _finalize_final_module"),
    (CPUContext, "refresh codegen add_linking_libs call_internal"),
    (CPUTargetOptions, "parse_as_flags _nrt no_cfunc_wrapper"),
    (JITCPUCodegen, "magic_tuple"),
    (type(cpu_target), "options target_context typing_context"),
    (rtsys, "initialize"),
]:
    if _missing := [name for name in _names.split() if not hasattr(_owner, name)]:
        raise ImportError(f"numba {numba.__version__} has no {_missing[0]} in {_owner!r}")


def create_kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Return a dispatcher for `function` whose machine code is cached on disk."""
    dispatcher = numba.njit(no_cfunc_wrapper=True, **options)(function)
    dispatcher._cache = _KernelCache(dispatcher)
    return dispatcher


class _KernelCache(NullCache):
    """Replaces numba's cache, which notices a change only in the kernel's own file."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    @functools.cached_property
    def _serializer(self) -> Any:
        try:
            return CompileResultCacheImpl(self._dispatcher.py_func)
        except RuntimeError:
            # No directory is writable. The kernel still compiles.
            return None

    @property
    def cache_path(self) -> str | None:
        return self._serializer and self._serializer.locator.get_cache_path()

    @functools.cached_property
    def _files(self) -> KernelFiles:
        toolchain = " ".join(f"{m.__name__} {m.__version__}" for m in (numba, llvmlite, np))
        return KernelFiles(self._dispatcher, Path(str(self.cache_path)), toolchain)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if self._serializer is None:
            return None
        payload = self._files.load_payload(*_describe_variant(sig, target_context.codegen()))
        if payload is None:
            return None
        # `target_context.refresh()` would also import the whole compiler, which takes 0.5 s.
        rtsys.initialize(target_context)
        return self._serializer.rebuild(target_context, pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if self._serializer is not None and self._serializer.check_cachable(cres):
            payload = dumps(self._serializer.reduce(cres))
            self._files.save_payload(*_describe_variant(sig, cres.codegen), payload)


def _describe_variant(signature: Any, codegen: Any) -> tuple[str, list[type]]:
    """Return text that identifies the signature and the target, and the named tuple classes."""
    argument_types = tuple(normalize_signature(signature)[0])
    target = codegen.magic_tuple(), numba.config.BOUNDSCHECK, int(numba.config.OPT)
    classes = _collect_classes(argument_types)
    return repr((list(map(str, argument_types)), target)), classes


def _collect_classes(argument_types: Any) -> list[type]:
    classes = []
    for argument_type in argument_types:
        if isinstance(argument_type, numba_types.BaseNamedTuple):
            classes.append(argument_type.instance_class)
        if isinstance(argument_type, numba_types.BaseTuple):
            classes += _collect_classes(argument_type.types)
    return classes


class _ForLinking(CPUCodeLibrary):
    """numba would optimise a function and make machine code of it, and again in each caller."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _compile_for_linking(function: Callable[..., Any], types: Any, **options: Any) -> Any:
    """`function` as code that only a kernel can call."""
    flags, context = compiler.Flags(), cpu_target.target_context
    cpu_target.options.parse_as_flags(flags, {"nopython": True, **options})
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    library = _ForLinking(context.codegen(), function.__name__)
    return compiler.compile_extra(
        cpu_target.typing_context, context, function, types, None, flags, {}, library
    )


def register_helper(
    function: Callable[..., Any], select: Callable[[Any], Any], **options: Any
) -> None:
    """Let kernels call `function`, compiled from `select(type of the first argument)`."""
    add_dependencies(function, register_helper, select, options)

    @functools.cache
    def compile_helper(types: tuple[Any, ...]) -> Any:
        return _compile_for_linking(select(types[0]), types, **options)

    @type_callable(function)
    def _(context: Any) -> Any:
        @functools.wraps(function)
        def get_signature(*types: Any) -> Any:
            return compile_helper(tuple(map(numba_types.unliteral, types))).signature

        return get_signature

    @lower_builtin(function, numba_types.VarArg(numba_types.Any))
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        compiled = compile_helper(signature.args)
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, compiled.signature, values)
