import unittest

from shelf import search


class SearchTest(unittest.TestCase):
    def test_case_does_not_matter(self) -> None:
        self.assertEqual(search("TIME"), ["The Time Machine"])
