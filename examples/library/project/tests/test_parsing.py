import unittest

from spans import parse_span


class ParsingTest(unittest.TestCase):
    def test_parts_add_up(self) -> None:
        self.assertEqual(parse_span("1h 30m"), 5_400)

    def test_other_text_is_refused(self) -> None:
        self.assertRaises(ValueError, parse_span, "soon")

    def test_long_spans_are_exact(self) -> None:
        self.assertEqual(parse_span("9007199254740993s"), 9_007_199_254_740_993)
