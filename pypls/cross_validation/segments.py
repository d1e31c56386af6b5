"""Partitions of the rows into segments for cross-validation."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pyrstats.formatting import format_vector
from pyrstats.formatting.numbering import get_row_numbering
from pyrstats.formula import Response
from pyrstats.formula.data.columns import as_value
from pyrstats.linalg.row_blocks import split_rows_by_code
from pyrstats.results.serialization import register_saved_type
from pyrstats.rng import sample_int
from pyrstats.row_messages import describe_row
from pyrstats.runtime import warn
from pyrstats.typing import Selector, VectorLike
from pyrstats.validation import (
    reject_arguments,
    reject_dask,
    resolve_indices,
    validate_choice,
    validate_integer,
)

SEGMENT_TYPES = ("random", "consecutive", "interleaved")
LEAVE_ONE_OUT = "leave-one-out"

# A number of segments, or the rows of each.
type SegmentsLike = int | Iterable[Selector] | Mapping[Any, Selector]


@register_saved_type(
    "pypls.Segments", lambda segments: {"segments": list(segments), "type": segments.type}
)
class Segments(list[np.ndarray]):
    """A list of arrays of row positions, from 0, that prints as in R.

    Attributes
    ----------
    type : str
        How the rows were assigned to segments.
    incomplete : int
        The number of segments that are shorter than the longest.

    Examples
    --------
    >>> from pypls import cvsegments
    >>> cvsegments(5, 2, type="consecutive").incomplete
    1
    """

    def __init__(self, segments: Iterable[np.ndarray] = (), type: str = "user supplied") -> None:
        super().__init__(segments)
        self.type = type

    @property
    def incomplete(self) -> int:
        """The number of segments that are shorter than the longest."""
        max_length = max(map(len, self), default=0)
        return sum(len(segment) < max_length for segment in self)

    def __repr__(self) -> str:
        offset = 0 if get_row_numbering() is None else 1
        lines = [f"$V{j}\n{format_vector(rows + offset)}\n" for j, rows in enumerate(self, 1)]
        lines += ['attr(,"incomplete")', f"[1] {self.incomplete}"]
        return "\n".join([*lines, 'attr(,"type")', f'[1] "{self.type}"'])


@reject_arguments("stratify")
def cvsegments(
    N: int, k: int | None = None, length_seg: int | None = None, nrep: int = 1, type: str = "random"
) -> Segments:
    """Partition rows into segments for cross-validation, as R does.

    Parameters
    ----------
    N : int
        The number of rows.
    k : int, optional
        The number of segments.
    length_seg : int, optional
        The number of rows per segment, instead of the number of segments.
    nrep : int, default 1
        The number of consecutive replicate rows, which share a segment.
    type : {"random", "consecutive", "interleaved"}, default "random"
        How rows are assigned to segments.

    Returns
    -------
    Segments
        The row positions of each segment, from 0.

    Examples
    --------
    >>> from pypls import cvsegments
    >>> [rows.tolist() for rows in cvsegments(6, 2, type="interleaved")]
    [[0, 2, 4], [1, 3, 5]]
    """
    N, nrep = validate_integer("N", N, minimum=1), validate_integer("nrep", nrep, minimum=1)
    type = validate_choice("type", type, SEGMENT_TYPES)
    if N % nrep:
        raise ValueError(f"nrep must divide the number of rows, {N}; got {nrep}")
    group_count, k = N // nrep, _resolve_segment_count(N, k, length_seg, nrep)
    order = sample_int(group_count, group_count) if type == "random" else np.arange(group_count)
    rows = order[:, None] * nrep + np.arange(nrep)
    if k == group_count:
        return Segments(rows, LEAVE_ONE_OUT)
    index_arrays = (
        np.array_split(rows, k) if type == "consecutive" else [rows[j::k] for j in range(k)]
    )
    return Segments((indices.ravel() for indices in index_arrays), type)


def _resolve_segment_count(n: int, k: int | None, length_seg: int | None, nrep: int) -> int:
    if length_seg is not None:
        length_seg = validate_integer("length_seg", length_seg, minimum=1, maximum=n)
        k = -(-n // length_seg)
        if n % length_seg:
            warn(f"length_seg={length_seg} does not divide the {n} rows; some segments are shorter")
    elif k is None:
        raise TypeError("pass the number of segments as k, or their length as length_seg")
    k = validate_integer("the number of segments", k, minimum=1, maximum=n // nrep)
    if -(-n // k) % nrep:
        warn(f"the length of the segments is not a multiple of nrep={nrep}, so they are uneven")
    return k


def fac2seg(fac: VectorLike) -> Segments:
    """Make one segment for each level of a factor, in R's order of levels.

    Parameters
    ----------
    fac : vector
        A factor, or a label for each row.

    Returns
    -------
    Segments
        The row positions of each segment, from 0.

    Examples
    --------
    >>> from pypls import fac2seg
    >>> [rows.tolist() for rows in fac2seg(["b", "a", "b"])]
    [[1], [0, 2]]
    """
    codes = Response.from_value("fac", as_value(fac, "fac")).as_factor().codes
    if (codes < 0).any():
        location = describe_row(codes.argmin(), fac)
        raise ValueError(f"fac has NA at {location}; every row needs a segment")
    return Segments(indices for indices in split_rows_by_code(codes) if len(indices))


def make_loo_segments(n: int) -> Segments:
    return Segments(np.arange(n)[:, None], LEAVE_ONE_OUT)


def make_segments(
    n: int, segments: SegmentsLike, segment_type: str, length_seg: int | None
) -> Segments:
    """Build segments for `n` rows from the arguments of a fit. Lists must partition the rows."""
    reject_dask("segments", segments)
    segment_type = validate_choice("segment_type", segment_type, SEGMENT_TYPES)
    if not isinstance(segments, Iterable):
        if length_seg is None:
            segments = validate_integer("segments", segments, minimum=2)
            if segments > n:
                raise ValueError(f"segments must be at most the {n} rows; got {segments}")
        return cvsegments(n, segments, length_seg, type=segment_type)
    if length_seg is not None or segment_type != "random":
        raise TypeError("segments lists row positions, so length_seg and segment_type do not apply")
    row_lists = list(segments.values() if isinstance(segments, Mapping) else segments)
    if all(map(np.isscalar, row_lists)) and (len(row_lists) != n or len(set(row_lists)) < n):
        raise TypeError(
            "segments must be a count or lists of row positions; for a label by row, "
            "pass fac2seg(labels)"
        )
    index_arrays = [resolve_indices("segments", indices, n) for indices in row_lists]
    _validate_partition(index_arrays, n)
    return Segments(
        index_arrays, segments.type if isinstance(segments, Segments) else "user supplied"
    )


def _validate_partition(index_arrays: list[np.ndarray], n: int) -> None:
    if not all(map(len, index_arrays)):
        raise ValueError("segments has an empty segment; each needs at least one row")
    occurrences = np.bincount(np.concatenate(index_arrays), minlength=n)
    if (occurrences != 1).any():
        row = int((occurrences != 1).argmax())
        raise ValueError(
            f"segments must contain each of the {n} fitted rows once, by position from 0; "
            f"position {row} occurs {occurrences[row]} times"
        )
