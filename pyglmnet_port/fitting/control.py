"""The solver's thresholds, which R keeps in `glmnet.control`."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

from pyrstats.formatting import format_value
from pyrstats.results import Serializable
from pyrstats.validation import suggest_name, validate_bool, validate_integer, validate_number


@dataclass(frozen=True, repr=False)
class Control(Serializable, kind="pyglmnet_port.Control"):
    """The solver's thresholds, as `glmnet_control` returns them and `control=` accepts them.

    Attributes
    ----------
    thresh : float
        Coordinate descent stops when no update gains this fraction of the null deviance.
    maxit : int
        The maximum number of passes over the data, for all lambdas together.
    dfmax, pmax : int or None
        The maximum number of nonzero coefficients at one lambda, and over the whole path.
    fdev, devmax : float
        The path ends when the deviance ratio gains less than `fdev` or exceeds `devmax`.
    mnlam : int
        The number of lambdas before `fdev` and `devmax` apply.
    eps, big : float
        The minimum `lambda_min_ratio`, and the lambda of the null model.
    pmin, exmx : float
        The minimum class probability and the maximum linear predictor.
    prec, mxit : float, int
        The tolerance and iteration limit for limits on grouped coefficients.
    epsnr, mxitnr : float, int
        The tolerance and iteration limit of Newton's method for family objects.
    trace_it : bool
        Whether to show a progress bar.

    Examples
    --------
    >>> from pyglmnet_port import glmnet_control
    >>> glmnet_control().thresh
    1e-07
    """

    fdev: float = 1e-5
    devmax: float = 0.999
    eps: float = 1e-6
    big: float = 9.9e35
    mnlam: int = 5
    pmin: float = 1e-9
    exmx: float = 250.0
    prec: float = 1e-10
    mxit: int = 100
    epsnr: float = 1e-6
    mxitnr: int = 25
    thresh: float = 1e-7
    maxit: int = 100_000
    dfmax: int | None = None
    pmax: int | None = None
    trace_it: bool = False

    def __repr__(self) -> str:
        return format_value({name: getattr(self, name) for name in _FIELD_NAMES})


class ControlOptions(TypedDict, total=False):
    """The keyword arguments of `glmnet_control`."""

    fdev: float
    devmax: float
    eps: float
    big: float
    mnlam: int
    pmin: float
    exmx: float
    prec: float
    mxit: int
    epsnr: float
    mxitnr: int
    thresh: float
    maxit: int
    dfmax: int | None
    pmax: int | None
    trace_it: bool
    itrace: int


_DEFAULT_CONTROL = Control()
_FIELD_NAMES = [field.name for field in dataclasses.fields(Control)]
_MIN_COUNTS = {"mnlam": 1, "mxit": 1, "mxitnr": 1, "maxit": 1, "dfmax": 0, "pmax": 1}
_MAX_COUNT = 2**60
_current_control = _DEFAULT_CONTROL


def glmnet_control(*, factory: bool = False, **thresholds: Unpack[ControlOptions]) -> Control:
    """Set the solver's thresholds for the rest of the process, and return them all.

    To change them for one fit, pass `control={"fdev": 0}` to that fit instead.

    Parameters
    ----------
    factory : bool, default False
        Restore the defaults before applying `thresholds`.
    **thresholds
        New values for any of these, whose defaults are in parentheses:

        - `thresh` (1e-7): coordinate descent stops when no update gains this fraction of the
          null deviance.
        - `maxit` (100000): the maximum number of passes over the data, for all lambdas together.
        - `dfmax`, `pmax` (None): the maximum number of nonzero coefficients at one lambda, and
          over the whole path.
        - `fdev` (1e-5), `devmax` (0.999): the path ends when the deviance ratio gains less than
          `fdev` or exceeds `devmax`.
        - `mnlam` (5): the number of lambdas before `fdev` and `devmax` apply.
        - `eps` (1e-6): the minimum `lambda_min_ratio`.
        - `big` (9.9e35): the lambda of the null model.
        - `pmin` (1e-9), `exmx` (250): the minimum class probability and the maximum linear
          predictor.
        - `prec` (1e-10), `mxit` (100): the tolerance and iteration limit for limits on grouped
          coefficients.
        - `epsnr` (1e-6), `mxitnr` (25): the tolerance and iteration limit of Newton's method for
          family objects.
        - `trace_it` (False), or R's `itrace`: show a progress bar.

    Returns
    -------
    Control
        All thresholds after the change.

    Examples
    --------
    >>> from pyglmnet_port import glmnet_control
    >>> glmnet_control(fdev=0).fdev
    0.0
    >>> glmnet_control(factory=True).fdev
    1e-05
    """
    global _current_control
    base = _DEFAULT_CONTROL if validate_bool("factory", factory) else _current_control
    _current_control = _apply_changes(base, thresholds)
    return _current_control


def resolve_control(control: Mapping[str, Any] | Control | None, **arguments: Any) -> Control:
    """Return the thresholds of one call, from `control` and the `arguments` that also set them."""
    overrides = {name: value for name, value in arguments.items() if value is not None}
    if control is None or isinstance(control, Control):
        return _apply_changes(control or _current_control, overrides)
    if not isinstance(control, Mapping):
        raise TypeError(f'control must be a mapping such as {{"thresh": 1e-10}}; got {control!r}')
    for name, value in overrides.items():
        if control.get(name, value) != value:
            raise ValueError(f"{name} is {value} as an argument but {control[name]} in control")
    return _apply_changes(_current_control, {**control, **overrides})


def _apply_changes(control: Control, changes: Mapping[str, Any]) -> Control:
    if not changes:
        return control
    validated = dict(_validate_threshold(name, value) for name, value in changes.items())
    return dataclasses.replace(control, **validated)


def _validate_threshold(name: str, value: Any) -> tuple[str, Any]:
    if name in ("trace_it", "trace.it", "itrace"):
        if value not in (0, 1):
            raise ValueError(f"{name} must be True or False; got {value!r}")
        return "trace_it", bool(value)
    if name not in _FIELD_NAMES:
        hint = suggest_name(name, _FIELD_NAMES)
        raise ValueError(f"control has no {name!r}; it takes {', '.join(_FIELD_NAMES)}.{hint}")
    if value is None and name in ("dfmax", "pmax"):
        return name, None
    if name in _MIN_COUNTS:
        return name, min(validate_integer(name, value, minimum=_MIN_COUNTS[name]), _MAX_COUNT)
    if name in ("fdev", "devmax", "eps"):
        return name, validate_number(name, value, minimum=0, maximum=1)
    maximum = {"pmin": 0.5, "exmx": 700}.get(name)
    return name, validate_number(name, value, minimum=0, maximum=maximum, exclusive=True)
