"""`compare`, the entry point for R's printed output and .rds files."""

import os
from pathlib import Path
from typing import Any

from pyrstats.comparison.diagnosis import diagnose_differences
from pyrstats.comparison.rds import compare_saved
from pyrstats.comparison.report import Comparison
from pyrstats.comparison.text import compare_text, suggest_other_output
from pyrstats.io.rds import parse_rds
from pyrstats.validation import validate_bool, validate_number

_FILE_TOLERANCE = 1.5e-8


def compare(
    ours: Any,
    theirs: str | os.PathLike[str],
    *,
    tolerance: float | None = None,
    partial: bool = False,
) -> Comparison:
    """Compare a fit, summary, table or number with R's result.

    Parameters
    ----------
    ours : object
        The Python result.
    theirs : str or path
        The text that R printed for the same object, or the path of a file from `saveRDS`. Text
        may have any width and `digits`, prompts, and `##` or `#>` prefixes. Its numbers are
        compared to the printed digits, its labels exactly, and its `Call:` not at all. R's row
        numbers may equal the integer row labels of `ours`, or all be those labels plus 1.
    tolerance : float, optional
        The allowed relative difference. The default is 1.5e-8 for a file. For text it is added to
        the rounding error, and is 1e-11, or 1e-9 for a number with more than 12 digits.
    partial : bool, default False
        Whether to accept text that omits leading or trailing lines.

    Returns
    -------
    Comparison
        True only if all values agree; entire components may differ in sign. Print it to see the
        differences.

    Raises
    ------
    ValueError
        If no value could be compared.

    Examples
    --------
    >>> from pyrstats import compare
    >>> compare(25.528213, "[1] 25.52821")
    True: as R. Compared 1 of 1 values to the digits shown.
    >>> bool(compare(25.528213, "[1] 25.6"))
    False
    """
    if not isinstance(theirs, str | os.PathLike):
        raise TypeError(
            "theirs must be the text that R printed or the Path of an .rds file, not "
            f"{type(theirs).__name__}; the order is compare(ours, theirs)"
        )
    if ours is None:
        raise TypeError("ours is None; pass the object itself, not print() of it")
    if getattr(ours, "dimnames", None) is not None:
        ours = ours.to_frame()
    if tolerance is not None:
        tolerance = validate_number("tolerance", tolerance, minimum=0)
    partial = validate_bool("partial", partial)
    if isinstance(theirs, str) and not theirs.lower().endswith(".rds"):
        findings = compare_text(ours, theirs, tolerance, partial)
        hint = suggest_other_output(ours, theirs) if findings.differences else None
    elif partial:
        raise ValueError("partial=True is for pasted text; a file is always compared in full")
    else:
        tolerance = _FILE_TOLERANCE if tolerance is None else tolerance
        findings, hint = compare_saved(ours, parse_rds(Path(theirs)), tolerance), None
    if not findings.compared:
        reason = hint or " ".join(findings.notes) or "R's side has no values in common with ours."
        raise ValueError(f"Nothing could be compared. {reason}")
    return Comparison(findings, [hint] if hint else diagnose_differences(ours, findings))
