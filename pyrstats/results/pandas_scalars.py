"""The saved form of pandas' scalars, which occur as row labels and as classes."""

from typing import Any

import pandas as pd

KIND = "pyrstats.Label"


def export_scalar(value: Any) -> dict[str, Any] | None:
    """Return the arguments of `build_scalar` for `value`, or None if it is not a pandas scalar."""
    if value is pd.NA or value is pd.NaT:
        return {"type": "NA" if value is pd.NA else "NaT", "parts": []}
    if isinstance(value, pd.Interval):
        return {"type": "Interval", "parts": [value.left, value.right, value.closed]}
    if isinstance(value, pd.Timestamp):
        return {"type": "Timestamp", "parts": [value.isoformat()]}
    if isinstance(value, pd.Timedelta):
        return {"type": "Timedelta", "parts": [value.isoformat()]}
    if isinstance(value, pd.Period):
        return {"type": "Period", "parts": [value.start_time.isoformat(), value.freqstr]}
    return None


def build_scalar(type: str, parts: list[Any]) -> Any:
    return getattr(pd, type)(*parts) if parts else getattr(pd, type)
