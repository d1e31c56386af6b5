"""The settings that R keeps in `options()`."""

from dataclasses import dataclass
from typing import Any, Self

from pyrstats.validation import validate_integer


@dataclass
class Settings:
    width: int = 80
    digits: int = 7
    scipen: int = 0
    max_print: int = 99_999
    n_jobs: int = -1


settings = Settings()


class PreviousOptions(dict[str, int]):
    """The values before a call of `options`. As a context manager, it restores them."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        vars(settings).update(self)


def validate_n_jobs(n_jobs: Any) -> int:
    job_count = validate_integer("n_jobs", n_jobs)
    if job_count == 0:
        raise ValueError(
            "n_jobs must be a number of threads, -1 for all CPUs, or -2 for all but one; got 0"
        )
    return job_count


def options(
    *,
    width: int | None = None,
    digits: int | None = None,
    scipen: int | None = None,
    max_print: int | None = None,
    n_jobs: int | None = None,
) -> PreviousOptions:
    """Change settings for the process, or for a `with` block.

    Parameters
    ----------
    width : int, optional
        Characters per printed line. Initially 80.
    digits : int, optional
        Significant digits in printed numbers. Initially 7.
    scipen : int, optional
        Extra characters that fixed notation may take before scientific notation is used.
        Initially 0.
    max_print : int, optional
        Maximum number of printed entries. Initially 99,999.
    n_jobs : int, optional
        Threads that a call may use, BLAS included; -1 is all CPUs, -2 all but one. Initially -1.

    Returns
    -------
    dict
        All the previous values. As a context manager, it restores them on exit.

    Examples
    --------
    >>> from pyrstats import options, rprint
    >>> with options(digits=3):
    ...     rprint(3.14159)
    [1] 3.14
    """
    previous = PreviousOptions(vars(settings))
    changes = {
        name: validate_integer(name, value, minimum=minimum, maximum=maximum)
        for name, value, minimum, maximum in [
            ("width", width, 10, 10_000),
            ("digits", digits, 1, 22),
            ("scipen", scipen, -9, 9_999),
            ("max_print", max_print, 1, None),
        ]
        if value is not None
    }
    if n_jobs is not None:
        changes["n_jobs"] = validate_n_jobs(n_jobs)
    vars(settings).update(changes)
    return previous
