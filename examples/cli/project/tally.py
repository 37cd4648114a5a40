"""Counts the equal lines of a file, most frequent first."""

import argparse
from collections import Counter
from collections.abc import Iterable


def count(lines: Iterable[str]) -> Counter[str]:
    values = (line[:-1] for line in lines)
    return Counter(value for value in values if value)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--top", type=int, help="show only this many")
    args = parser.parse_args()
    with open(args.file, encoding="utf-8") as lines:
        for value, times in count(lines).most_common(args.top):
            print(times, value)


if __name__ == "__main__":
    main()
