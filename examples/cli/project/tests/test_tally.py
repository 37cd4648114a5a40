import unittest

from tally import count


class CountTest(unittest.TestCase):
    def test_blank_lines_are_not_counted(self) -> None:
        self.assertEqual(count(["a\n", "\n", "a\n"]), {"a": 2})
