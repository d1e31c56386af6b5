"""`boot` and `boot_ci`."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.bootstrap import intervals
from pyrstats.bootstrap.resampling import Resampler, estimate_regression_influence
from pyrstats.bootstrap.results import Boot, BootCi
from pyrstats.formatting import r_round
from pyrstats.formula import factor
from pyrstats.indexing import count_table_rows
from pyrstats.results import format_call
from pyrstats.runtime import show_progress, warn
from pyrstats.typing import Selector, TableLike, VectorLike
from pyrstats.validation import (
    as_float_vector,
    fill_masked,
    get_shared_index,
    reject_arguments,
    resolve_indices,
    validate_bool,
    validate_choice,
    validate_integer,
)

_MAX_REPLICATES = 10_000_000
_MAX_STORED_INDICES = 1_000_000_000
_UNSUPPORTED_ARGUMENTS = ("L", "m", "weights", "parallel", "ncpus", "cl")
_FIELDS = {"norm": "normal", "basic": "basic", "stud": "student", "perc": "percent", "bca": "bca"}


def boot(
    data: TableLike | VectorLike,
    statistic: Callable[..., Any],
    R: int,
    sim: str = "ordinary",
    stype: str = "i",
    strata: VectorLike | None = None,
    *,
    ran_gen: Callable[[Any, Any], Any] | None = None,
    mle: Any = None,
    simple: bool = False,
    **arguments: Any,
) -> Boot:
    """Compute bootstrap replicates of a statistic. After `set_seed`, the resamples are R's.

    Parameters
    ----------
    data : table, mapping or array-like
        The observations, one per row.
    statistic : callable
        `statistic(data, indices)` returns a number or a vector. `indices` are positions from 0,
        for `take_rows`, `.iloc` or `subset=`. With `sim="parametric"` it takes only the data.
    R : int
        The number of replicates.
    sim : {"ordinary", "permutation", "parametric"}, default "ordinary"
        Resample with replacement, permute the rows, or generate data with `ran_gen`.
    stype : {"i", "f", "w"}, default "i"
        Pass `statistic` indices, frequencies, or weights that sum to 1 in each stratum.
    strata : array-like, optional
        A label per row. Rows are resampled within their stratum.
    ran_gen : callable, optional
        For `sim="parametric"`, `ran_gen(data, mle)` returns a random data set.
    mle : object, optional
        The second argument of `ran_gen`.
    simple : bool, default False
        Draw each resample just before its use, which saves memory but gives other resamples.
    **arguments
        Passed on to `statistic`.

    Returns
    -------
    Boot
        The observed statistic `t0` and its replicates `t`.

    Examples
    --------
    >>> from pyrstats import boot, datasets, set_seed
    >>> set_seed(1)
    >>> mpg = boot(datasets.load("mtcars"), lambda d, i: d.mpg.iloc[i].mean(), R=200)
    >>> mpg.t0.round(2)
    array([20.09])
    """
    options = {"sim": sim, "stype": stype, "strata": strata, "ran_gen": ran_gen, "mle": mle}
    options |= {"data": data, "statistic": statistic, "R": R, "simple": simple}
    call = format_call(boot, options | {"arguments": arguments})
    simple, R = (
        validate_bool("simple", simple),
        validate_integer("R", R, minimum=1, maximum=_MAX_REPLICATES),
    )
    sim = validate_choice("sim", sim, ("ordinary", "permutation", "parametric"))
    stype = validate_choice("stype", stype, ("i", "f", "w"))
    if not callable(statistic):
        raise TypeError(f"statistic must be a function; got a {type(statistic).__name__}")
    for name in arguments.keys() & _UNSUPPORTED_ARGUMENTS:
        raise TypeError(
            f"R's argument {name}= of boot is not supported; to pass a value of that name to "
            "statistic, use functools.partial"
        )
    statistic = functools.partial(statistic, **arguments)
    data = np.asarray(data) if isinstance(data, list | tuple | range) else data
    if sim == "parametric":
        if ran_gen is None or strata is not None or stype != "i" or simple:
            raise ValueError('sim="parametric" needs ran_gen, and takes no strata, stype or simple')
        observed = statistic(data)
        t0, t = _collect_replicates(observed, lambda _: statistic(ran_gen(data, mle)), R)
        return Boot(call, t0, t, sim, stype, _get_names(observed), False, np.zeros(0, int), None)
    if ran_gen is not None or mle is not None:
        raise ValueError(f'ran_gen and mle apply only to sim="parametric"; got sim={sim!r}')
    if sim == "permutation" and (stype != "i" or simple):
        raise ValueError('sim="permutation" needs stype="i" and simple=False')
    resampler = Resampler(data, statistic, stype, _encode_strata(strata, data))
    n = len(resampler.codes)
    if n * R > _MAX_STORED_INDICES and not simple:
        raise ValueError(
            f"R={R:,} resamples of {n:,} rows exceed the limit of {_MAX_STORED_INDICES:,} stored "
            "indices; pass simple=True"
        )
    indices = None if simple else resampler.draw_indices(R, sim == "permutation")

    def compute_replicate(r: int) -> Any:
        rows = resampler.draw_indices(1, False)[0] if indices is None else indices[r]
        return resampler.evaluate_indices(rows)

    observed = resampler.evaluate_indices(np.arange(n))
    t0, t = _collect_replicates(observed, compute_replicate, R)
    names, stored_indices = _get_names(observed), indices if n <= R else None
    return Boot(
        call,
        t0,
        t,
        sim,
        stype,
        names,
        strata is not None,
        resampler.codes,
        stored_indices,
        resampler,
    )


def _encode_strata(strata: Any, data: Any) -> np.ndarray:
    row_count = count_table_rows(data, "data")
    if not row_count:
        raise ValueError("data has no rows")
    if strata is None:
        return np.zeros(row_count, np.intp)
    get_shared_index(data=data, strata=strata)
    if isinstance(strata, str) or np.shape(strata) != (row_count,):
        raise ValueError(
            f"strata needs one label for each of {row_count} rows; got shape {np.shape(strata)}"
        )
    codes = pd.Categorical(factor(strata)).remove_unused_categories().codes.astype(np.intp)
    if (codes < 0).any():
        raise ValueError("strata has missing values; every row needs a stratum")
    return codes


def _get_names(observed: Any) -> list[str] | None:
    return list(map(str, observed.keys())) if isinstance(observed, pd.Series | Mapping) else None


def _convert_statistic(value: Any, length: int | None = None) -> np.ndarray:
    values = list(value.values()) if isinstance(value, Mapping) else value
    flat_values = np.ravel(fill_masked(values), order="F")
    return as_float_vector("the result of statistic", flat_values, length, finite=False)


def _collect_replicates(
    observed: Any, compute_replicate: Callable[[int], Any], replicate_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Run on the caller's thread, since the statistic may draw random numbers."""
    t0, names = _convert_statistic(observed), _get_names(observed)
    t = np.empty((replicate_count, len(t0)))
    with show_progress(replicate_count, "bootstrap") as advance:
        for r in range(replicate_count):
            replicate = compute_replicate(r)
            if _get_names(replicate) != names:
                raise ValueError(
                    f"statistic returned the labels {_get_names(replicate)} in replicate {r}, but "
                    f"{names} for the original data; return the same labels, or an array"
                )
            t[r] = _convert_statistic(replicate, len(t0))
            advance()
    return t0, t


@reject_arguments("t", "t0", "var_t", "var_t0")
def boot_ci(
    boot_out: Boot,
    conf: float | Sequence[float] = 0.95,
    type: str | Sequence[str] = "all",
    index: Selector | None = None,
    *,
    L: VectorLike | None = None,
    h: Callable[[Any], Any] | None = None,
    hdot: Callable[[Any], Any] | None = None,
    hinv: Callable[[Any], Any] | None = None,
) -> BootCi:
    """Compute bootstrap confidence intervals.

    Parameters
    ----------
    boot_out : Boot
        The result of `boot`.
    conf : float or list of float, default 0.95
        The confidence levels.
    type : str or list of str, default "all"
        Any of "norm", "basic", "stud", "perc" and "bca".
    index : int, str or pair of those, optional
        The component of the statistic, as a position from 0 or a name, and optionally that of its
        variance. By default the first two components, as in R.
    L : array-like, optional
        Each row's influence on the untransformed statistic, for "bca". By default it is estimated.
    h, hdot, hinv : callable, optional
        A transformation on whose scale to compute, its derivative (needed with a variance), and
        the function to apply to the limits.

    Returns
    -------
    BootCi
        One table of limits for each type.

    Examples
    --------
    >>> from pyrstats import boot, boot_ci, datasets, set_seed
    >>> set_seed(1)
    >>> mpg = boot(datasets.load("mtcars"), lambda d, i: d.mpg.iloc[i].mean(), R=999)
    >>> boot_ci(mpg, type="perc").percent[0, :3]
    array([9.50e-01, 2.50e+01, 9.75e+02])
    """
    options = {"boot_out": boot_out, "conf": conf, "type": type, "index": index}
    call = format_call(boot_ci, options | {"L": L, "h": h, "hdot": hdot, "hinv": hinv})
    if not isinstance(boot_out, Boot):
        raise TypeError(f"boot_out must be a result of boot; got a {boot_out.__class__.__name__}")
    levels = as_float_vector("conf", conf)
    if not (len(levels) and ((levels > 0) & (levels < 1)).all()):
        raise ValueError(f"conf must be between 0 and 1; got {conf}")
    component_count = len(boot_out.t0)
    index = range(min(2, component_count)) if index is None else index
    columns = resolve_indices("index", index, component_count, boot_out.names)
    if len(columns) not in (1, 2):
        raise ValueError(f"index must have 1 or 2 values; got {len(columns)}")
    types = _resolve_types(
        type, boot_out, has_variance=len(columns) == 2, has_influence=L is not None
    )
    transform, inverse = h or np.asarray, hinv or np.asarray
    # Row 0 is the observed statistic.
    values = np.vstack([boot_out.t0, boot_out.t])[:, columns]
    estimates = np.asarray(transform(values[:, 0]), float)
    is_finite = np.isfinite(estimates[1:])
    t0, t = estimates[0], estimates[1:][is_finite]
    if not np.isfinite(t0) or len(t) < 2 or np.ptp(t) == 0:
        raise ValueError(
            f"the statistic at index {columns[0]} is constant or NA, so it has no interval"
        )
    tails, tables = intervals.get_tail_probabilities(levels), {}
    for name in types:
        ranks = np.empty((len(levels), 0))
        if name == "norm":
            limits = intervals.compute_normal_limits(levels, 2 * t0 - t.mean(), t.var(ddof=1))
        elif name == "basic":
            ranks, quantiles = intervals.interpolate_quantiles(t, tails[:, ::-1])
            limits = 2 * t0 - quantiles
        elif name == "stud":
            if h is not None and hdot is None:
                raise ValueError('type="stud" with h= needs its derivative, hdot=')
            with np.errstate(all="ignore"):
                errors = np.sqrt(values[:, 1]) * (1 if hdot is None else np.abs(hdot(values[:, 0])))
                z = (t - t0) / errors[1:][is_finite]
            if not (np.isfinite(errors[0]) and np.isfinite(z).any()):
                raise ValueError(
                    f'type="stud" reads index {columns[1]} of the statistic as a variance, but it '
                    f"is {values[0, 1]:g}; pass one index, or another type"
                )
            ranks, quantiles = intervals.interpolate_quantiles(z[np.isfinite(z)], tails[:, ::-1])
            limits = t0 - errors[0] * quantiles
        elif name == "perc":
            ranks, limits = intervals.interpolate_quantiles(t, tails)
        else:
            influence = _resolve_influence(L, boot_out, columns[0], is_finite)
            # As in R, this interval is computed on the original scale and then transformed.
            original_t0, original_t = values[0, 0], values[1:, 0][is_finite]
            probabilities = intervals.compute_bca_probabilities(
                levels, original_t0, original_t, influence
            )
            ranks, quantiles = intervals.interpolate_quantiles(original_t, probabilities)
            limits = transform(quantiles)
        tables[_FIELDS[name]] = np.column_stack([levels, r_round(ranks, 2), inverse(limits)])
    if hinv is not None:
        note = "Calculations on Transformed Scale;  Intervals on Original Scale"
    else:
        note = f"Calculations and Intervals on {' Transformed' if h else 'Original'} Scale"
    return BootCi(call, len(t), float(inverse(t0)), note, **tables)


def _resolve_types(
    requested: str | Sequence[str], boot_out: Boot, *, has_variance: bool, has_influence: bool
) -> list[str]:
    names = [requested] if isinstance(requested, str) else requested
    types = {validate_choice("type", name, ("all", *_FIELDS)) for name in names}
    unavailable = {}
    if not has_variance:
        unavailable["stud"] = "bootstrap variances needed for studentized intervals"
    if boot_out.sim == "parametric" and not has_influence:
        unavailable["bca"] = "BCa intervals of a parametric bootstrap need L"
    if not types - unavailable.keys():
        raise ValueError("; ".join(unavailable[name] for name in sorted(types)) or "type is empty")
    types = set(_FIELDS) if "all" in types else types
    for name in sorted(types & unavailable.keys()):
        warn(unavailable[name])
    return [name for name in _FIELDS if name in types - unavailable.keys()]


def _resolve_influence(L: Any, boot_out: Boot, column: int, is_finite: np.ndarray) -> np.ndarray:
    """Return `L`, or estimate it by regression if the resamples are stored, else by jackknife."""
    if L is not None:
        return as_float_vector("L", L, len(boot_out.stratum_codes) or None)
    if boot_out.indices is not None and boot_out.stype != "w":
        indices, replicates = boot_out.indices[is_finite], boot_out.t[is_finite, column]
        return estimate_regression_influence(indices, boot_out.stratum_codes, replicates)
    if boot_out.resampler is None:
        raise ValueError('type="bca" needs the data, which a saved result does not store; pass L')
    return boot_out.resampler.estimate_jackknife_influence(lambda v: _convert_statistic(v)[column])
