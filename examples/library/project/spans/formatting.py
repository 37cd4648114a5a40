"""From seconds to text."""

from spans.units import SECONDS


def format_span(seconds: int) -> str:
    """A text such as "1h 30m"."""
    if seconds < 0:
        raise ValueError("a length of time cannot be negative")
    parts = []
    for unit, size in SECONDS.items():
        amount, seconds = divmod(seconds, size)
        if amount:
            parts.append(f"{amount}{unit}")
    return " ".join(parts) or "0s"
