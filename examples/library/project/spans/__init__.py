"""Lengths of time, as people write them."""

from spans.formatting import format_span
from spans.parsing import parse_span

__all__ = ["format_span", "parse_span"]
