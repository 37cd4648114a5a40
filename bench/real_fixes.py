"""Runs `reprobot prove` on the newest bug fixes of real repositories, and on spoiled copies.

Usage: REPROBOT=PROGRAM python3 bench/real_fixes.py CLONE...
Prints a line for each commit and each way of trying it. docs/prove.md has the method.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

COMMITS_EACH = 12
# Older commits seldom work with today's compilers and packages.
SINCE = "--since=2021-01-01"
SAYS_FIX = re.compile(r"\b(bug)?fix(es|ed)?\b", re.I)
SAYS_OTHERWISE = re.compile(
    r"\b(typos?|spelling|docs?|comments?|lint\w*|clippy|rubocop|warnings?|style|format\w*|ci|build"
    r"|tests?|specs?|types?|typing|mypy|deps|perf\w*|complexity|improve\w*|add|support|rename)\b",
    re.I,
)
CODE = re.compile(r"\.(py|[cm]?[jt]s|go|rs|java|c)$")
TEST = re.compile(r"(^|/)(tests?|spec)(/|\.)|[._]test\.\w+$")
# The first line of a test, and a statement that fails it.
SPOILERS = {
    ".py": (r"^( *)def test\w*\(.*:\n", r"\g<0>\1    assert False\n"),
    ".js": (r"^ *(test|it)\(.*\{\n", r"\g<0>throw new Error('broken')\n"),
    ".java": (r"^ *@Test\s.*\{\n", r"\g<0>if (true) throw new AssertionError();\n"),
    ".go": (r"^func Test\w+\(t \*testing.T\) \{\n", r"\g<0>\tt.Fail()\n"),
    ".rs": (r"^ *#\[test\]\n *fn .*\{\n", r"\g<0>assert_eq!(1, 2);\n"),
}


def git(clone: Path, *args: str) -> str:
    ran = subprocess.run(["git", *args], cwd=clone, check=True, capture_output=True)
    return ran.stdout.decode(errors="surrogateescape")


def changed(clone: Path, commit: str) -> dict[str, bool]:
    """Each file that the commit changes, and whether it gains a line."""
    listing = git(clone, "diff", "--numstat", "--no-renames", f"{commit}^", commit)
    rows = (row.split("\t") for row in listing.splitlines())
    return {path: added != "0" for added, _, path in rows}


def bug_fixes(clone: Path) -> Iterator[tuple[str, str]]:
    """Newest first."""
    options = "--min-parents=1", "--no-merges", "--topo-order", "--format=%h %s"
    log = git(clone, "log", SINCE, *options)
    for commit, _, subject in (line.partition(" ") for line in log.splitlines()):
        if SAYS_FIX.search(subject) and not SAYS_OTHERWISE.search(subject):
            files = changed(clone, commit)
            adds_to_a_test = any(TEST.search(path) and grows for path, grows in files.items())
            if adds_to_a_test and any(CODE.search(it) and not TEST.search(it) for it in files):
                yield commit, subject


def tests_only(clone: Path, commit: str) -> str:
    tests = filter(TEST.search, changed(clone, commit))
    return git(clone, "diff", "--binary", f"{commit}^", commit, "--", *tests)


def broken_test(clone: Path, commit: str) -> str:
    """The whole commit, with the project's first test made to fail. It resets the clone."""
    git(clone, "checkout", "--force", "--detach", commit)
    for name in filter(TEST.search, git(clone, "ls-files").splitlines()):
        path = clone / name
        if spoiler := SPOILERS.get(re.sub(r"[cm]?[jt]s$", "js", path.suffix)):
            text, count = re.subn(*spoiler, path.read_text(), count=1, flags=re.M)
            # Go leaves a file with a build constraint out, and a test in it would break nothing.
            if count and not re.match(r"// ?(\+|go:)build", text):
                path.write_text(text)
                patch = git(clone, "diff", "--binary", f"{commit}^")
                git(clone, "checkout", "--force", "-")
                return patch
    sys.exit(f"{clone} has no test to break at {commit}")


KINDS = {"real": None, "tests-only": tests_only, "broken-test": broken_test}


def prove(clone: Path, commit: str, kind: str) -> str:
    spoil = KINDS[kind]
    change = ["-"] if spoil else ["--head", commit]
    ran = subprocess.run(
        [os.environ["REPROBOT"], "prove", *change, "--base", f"{commit}^", "--json"],
        cwd=clone,
        input=spoil(clone, commit).encode(errors="surrogateescape") if spoil else b"",
        capture_output=True,
    )
    if not ran.stdout:
        return f"error {ran.stderr.decode()!r}"
    record = json.loads(ran.stdout)
    return f"{record['result']['outcome']} {record['result']['reason']} {record['runId']}"


def main(*clones: str) -> None:
    for clone in map(Path, clones):
        newest = [fix for _, fix in zip(range(COMMITS_EACH), bug_fixes(clone), strict=False)]
        # Oldest first, so that each workspace starts from the one before.
        for commit, subject in reversed(newest):
            for kind in KINDS:
                verdict = prove(clone, commit, kind)
                print(clone.name, commit, kind, verdict, subject, sep="\t", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
