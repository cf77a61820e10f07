"""Lengths of time, as users write them."""

import math
import re
from datetime import timedelta

Duration = timedelta | float | str
"""A timedelta, a number of seconds, or text such as "30s", "1h 30m" or "2 days"."""

_SECONDS_IN = {
    name: length
    for names, length in [
        ("ms millisecond milliseconds", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hour hours", 3600),
        ("d day days", 86400),
        ("w week weeks", 7 * 86400),
    ]
    for name in names.split()
}
_TERM = re.compile(rf"(\d+(?:\.\d+)?) *({'|'.join(_SECONDS_IN)})(?![a-z]) *")


def seconds(duration: Duration) -> float:
    """The length of a duration that the client itself must measure."""
    if isinstance(duration, timedelta):
        return duration.total_seconds()
    if isinstance(duration, str):
        if duration and not _TERM.sub("", duration):
            return sum(float(n) * _SECONDS_IN[unit] for n, unit in _TERM.findall(duration))
    elif math.isfinite(duration):
        return float(duration)
    raise ValueError(f'{duration!r} is not a duration: give seconds, a timedelta or, say, "5 min"')


def positive_seconds(name: str, duration: Duration) -> float:
    if (length := seconds(duration)) <= 0:
        raise ValueError(f"{name} must be above zero")
    return length


def interval(duration: Duration) -> str:
    """The text of a PostgreSQL interval. Text is left for the server to read."""
    return duration if isinstance(duration, str) else f"{seconds(duration):f} seconds"
