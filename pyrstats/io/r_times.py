"""R's `Date`, `POSIXct` and `POSIXlt` as pandas datetimes in microseconds."""

import datetime
import re
import zoneinfo

import numpy as np
import pandas as pd

from pyrstats.results import RValue
from pyrstats.runtime import warn

SECONDS_PER_DAY = 86400
# The years 1 to 9999, in seconds since 1970. pandas cannot print or localize other years reliably.
_MIN_SECONDS, _MAX_SECONDS = -62135596800, 253402300800
_FIXED_OFFSET = re.compile(r"(?:[A-Za-z]{3,}|<[^>]+>)([-+]?)([01]?\d|2[0-3])(?::([0-5]\d))?")


def convert_seconds(seconds: np.ndarray, location: str) -> pd.DatetimeIndex:
    """Convert seconds since 1970 to naive datetimes, with NaT for NA and out-of-range values."""
    is_valid = (seconds >= _MIN_SECONDS) & (seconds < _MAX_SECONDS)
    _warn_out_of_range(~is_valid & ~np.isnan(seconds), location)
    fraction, integral = np.modf(np.where(is_valid, seconds, 0))
    microseconds = integral.astype(np.int64) * 10**6 + np.rint(fraction * 1e6).astype(np.int64)
    times = microseconds.view("datetime64[us]")
    times[~is_valid] = np.datetime64("NaT", "us")
    return pd.DatetimeIndex(times)


def convert_posixct(seconds: np.ndarray, value: RValue, location: str) -> pd.DatetimeIndex:
    zone = _resolve_time_zone(value, location)
    # Near either limit, the local time can be out of range although UTC is not.
    first_offset, last_offset = (
        (zone.utcoffset(time) or datetime.timedelta()).total_seconds()
        for time in (datetime.datetime.min, datetime.datetime.max)
    )
    is_outside = (seconds + first_offset < _MIN_SECONDS) | (seconds + last_offset >= _MAX_SECONDS)
    seconds = np.where(is_outside, np.inf, seconds)
    return convert_seconds(seconds, location).tz_localize("UTC").tz_convert(zone)


def convert_posixlt(value: RValue, location: str) -> pd.DatetimeIndex:
    """Combine the calendar fields, which R recycles and allows to exceed their usual ranges."""
    second, minute, hour, day, month, year, is_dst = np.broadcast_arrays(
        *(
            np.ma.filled(np.ma.asarray(value[name].data).astype(float), np.nan)
            for name in ("sec", "min", "hour", "mday", "mon", "year", "isdst")
        )
    )
    with np.errstate(invalid="ignore"):  # R's NA is a signalling NaN.
        months = (year - 70) * 12 + month
        first_days = np.nan_to_num(months).astype(np.int64).view("M8[M]").astype("M8[D]")
        days = np.where(np.isnan(months), np.nan, first_days.view(np.int64)) + day - 1
        seconds = days * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second
    seconds[np.isinf(second)] = np.inf
    local_times = convert_seconds(seconds, location)
    zone = _resolve_time_zone(value, location)
    times = local_times.tz_localize(zone, ambiguous=is_dst > 0, nonexistent="NaT")
    if skipped_count := np.count_nonzero(times.isna() != local_times.isna()):
        warn(f"{location}: {skipped_count} local time(s) do not exist in {zone} and are read as NA")
    return times


def _warn_out_of_range(mask: np.ndarray, location: str) -> None:
    if mask.any():
        warn(
            f"{location}: {np.count_nonzero(mask)} date(s) are infinite or outside the years 1 to "
            f"9999 and are read as NA; the first is at position {mask.argmax()}"
        )


def _resolve_time_zone(value: RValue, location: str) -> datetime.tzinfo:
    name = next(iter(value.get_attribute("tzone")), None) or "UTC"
    if name == "UTC":
        return datetime.UTC
    try:
        return zoneinfo.ZoneInfo(name)
    except KeyError, ValueError, OSError:
        match = _FIXED_OFFSET.fullmatch(name)
    if match is None:
        warn(f"{location}: the time zone {name!r} is unknown, so the times are in UTC")
        return datetime.UTC
    offset = datetime.timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
    return datetime.timezone(offset if match[1] == "-" else -offset)  # POSIX counts westward.
