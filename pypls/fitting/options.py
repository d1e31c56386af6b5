"""The default algorithms."""

from pyrstats.runtime import options
from pyrstats.validation import validate_choice

PLS_METHODS = ("kernelpls", "widekernelpls", "simpls", "oscorespls")
METHODS = {"mvr": (*PLS_METHODS, "svdpc"), "plsr": PLS_METHODS, "pcr": ("svdpc",)}

_defaults = {"mvr": "kernelpls", "plsr": "kernelpls", "pcr": "svdpc"}


def resolve_method(function_name: str, method: str | None) -> str:
    if method is None:
        return _defaults[function_name]
    return validate_choice("method", method, METHODS[function_name])


def pls_options(
    *,
    mvralg: str | None = None,
    plsralg: str | None = None,
    pcralg: str | None = None,
    parallel: int | None = None,
) -> dict[str, str]:
    """Set the default `method` of `mvr`, `plsr` and `pcr`.

    Parameters
    ----------
    mvralg : str, optional
        The new default `method` of `mvr`.
    plsralg : str, optional
        The new default `method` of `plsr`.
    pcralg : str, optional
        The new default `method` of `pcr`.
    parallel : int, optional
        The number of threads, the same setting as `pyrstats.options(n_jobs=)`.

    Returns
    -------
    dict
        The current default methods.

    Examples
    --------
    >>> from pypls import pls_options
    >>> pls_options()["plsralg"]
    'kernelpls'
    """
    arguments = {"mvr": mvralg, "plsr": plsralg, "pcr": pcralg}
    changes = {
        function_name: validate_choice(f"{function_name}alg", method, METHODS[function_name])
        for function_name, method in arguments.items()
        if method is not None
    }
    options(n_jobs=parallel)
    _defaults.update(changes)
    return {f"{function_name}alg": method for function_name, method in _defaults.items()}
