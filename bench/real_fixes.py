"""Runs `reprobot prove` on the bug fixes of a real repository, and on spoiled copies of them.

Usage: python3 bench/real_fixes.py CLONE
       REPROBOT=PROGRAM python3 bench/real_fixes.py CLONE COMMIT...
The first lists the commits that may be fixes, to be labelled. The second prints a line for each
commit and each way of trying it. docs/prove.md has the method.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# Older commits seldom work with today's compilers and packages.
SINCE = "--since=2021-01-01"
CODE = re.compile(r"\.(py|[cm]?[jt]s|go|rs|java|c)$")
TEST = re.compile(r"(^|/)(tests?|spec)(/|\.)|[._]test\.\w+$")
INLINE_TEST = re.compile(r"^\+ *(#\[test\]|assert(_eq)?!)", re.M)
TEST_MODULE = re.compile(r"^#\[cfg\(test\)\]\nmod \w+ \{.*", re.M | re.S)
# The first line of a test, and a statement that fails it.
SPOILERS = {
    ".py": (r"^( *)def test\w*\(.*:\n", r"\g<0>\1    assert False\n"),
    ".js": (r"^ *(test|it)\(.*\{\n", r"\g<0>throw new Error('broken')\n"),
    ".java": (r"^ *@Test\s.*\{\n", r"\g<0>if (true) throw new AssertionError();\n"),
    ".go": (r"^func Test\w+\(t \*testing.T\) \{\n", r"\g<0>\tt.Fail()\n"),
    ".rs": (r"^ *#\[\w*test\]\n(.*\n)*? *fn .*\{\n", r"\g<0>assert_eq!(1, 2);\n"),
}


def git(clone: Path, *args: str) -> str:
    ran = subprocess.run(["git", *args], cwd=clone, check=True, capture_output=True)
    return ran.stdout.decode(errors="surrogateescape")


def changed(clone: Path, commit: str) -> dict[str, bool]:
    """Each file that the commit changes, and whether it gains a line."""
    listing = git(clone, "diff", "--numstat", "--no-renames", f"{commit}^", commit)
    rows = (row.split("\t") for row in listing.splitlines())
    return {path: added != "0" for added, _, path in rows}


def candidates(clone: Path) -> Iterator[str]:
    """The commits that change code and add to a test, newest first."""
    options = "--min-parents=1", "--no-merges", "--topo-order", "--format=%h %s"
    for line in git(clone, "log", SINCE, *options).splitlines():
        commit = line.split()[0]
        files = changed(clone, commit)
        code = [path for path in files if CODE.search(path) and not TEST.search(path)]
        adds_to_a_test = any(TEST.search(path) and grows for path, grows in files.items())
        if code and (adds_to_a_test or INLINE_TEST.search(git(clone, "show", commit))):
            yield line


def tests_only(clone: Path, commit: str) -> str:
    """The commit without its product code. It resets the clone."""
    git(clone, "checkout", "--force", "--detach", commit)
    for name in changed(clone, commit):
        if not TEST.search(name):
            path = clone / name
            tests = unit_tests(path)
            git(clone, "restore", "--staged", "--worktree", "--source", "HEAD^", "--", name)
            if tests and path.exists():
                path.write_text(path.read_text().removesuffix(unit_tests(path)) + tests)
    return take_patch(clone)


def unit_tests(path: Path) -> str:
    """The module of tests with which a Rust file ends."""
    found = path.suffix == ".rs" and path.exists() and TEST_MODULE.search(path.read_text())
    return found[0] if found else ""


def take_patch(clone: Path) -> str:
    patch = git(clone, "diff", "--binary", "HEAD^")
    git(clone, "checkout", "--force", "-")
    return patch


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
                return take_patch(clone)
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


def main(folder: str, *commits: str) -> None:
    clone = Path(folder)
    if not commits:
        print(*candidates(clone), sep="\n")
    for commit in commits:
        for kind in KINDS:
            print(clone.name, commit, kind, prove(clone, commit, kind), sep="\t", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
