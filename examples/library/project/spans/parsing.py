"""From text to seconds."""

import re

from spans.units import SECONDS

PART = re.compile(r"(\d+(?:\.\d+)?) ?([a-z])")


def parse_span(text: str) -> int:
    """The number of seconds in a text such as "1h 30m"."""
    parts = PART.findall(text.lower())
    if not parts or any(unit not in SECONDS for _, unit in parts):
        raise ValueError(f"not a length of time: {text!r}")
    return sum(_seconds(amount, unit) for amount, unit in parts)


def _seconds(amount: str, unit: str) -> int:
    return int(amount) * SECONDS[unit]
