"""How long `reprobot prove` takes, beside running the same tests by hand before and after."""

import json
from pathlib import Path
from statistics import median

from measure import Program, Table
from product import commit, git, reprobot

RUN = "python3 -B -m unittest discover -v -s tests"
BUGGY = "def each(total, people):\n    return total // people\n"
FIXED = "def each(total, people):\n    return -(-total // people)\n"
HEAD = "import hashlib, unittest, shares\nclass Shares(unittest.TestCase):\n"
# Each keeps a processor busy for about 50 ms.
OLD_TEST = "    def test_{0}(self):\n        hashlib.pbkdf2_hmac('sha256', b'', b'', 200_000)\n"
NEW_TEST = "    def test_new(self):\n        self.assertEqual(shares.each(100, 3), 34)\n"
OLD_TESTS = HEAD + "".join(map(OLD_TEST.format, range(100)))
CHANGES = {
    "in a new file": ("tests/test_new.py", HEAD + NEW_TEST),
    "in an old file": ("tests/test_old.py", OLD_TESTS + NEW_TEST),
}
TIMED_RUNS = 3


def table(folder: Path) -> Table:
    yield "The fix's test is", "By hand", "`prove`", "Ratio", "Runs of the tests"
    for number, (name, (path, text)) in enumerate(CHANGES.items()):
        home, repo = folder / f"home{number}", folder / f"shares{number}"
        (repo / "tests").mkdir(parents=True)
        (repo / "shares.py").write_text(BUGGY)
        (repo / "tests/test_old.py").write_text(OLD_TESTS)
        commit(repo, f"[checks.test]\nrun = '{RUN}'\n")
        (repo / path).write_text(text)
        (repo / "shares.py").write_text(FIXED)

        prove = reprobot(home, "prove", "--repo", repo, "--json")
        prove.run()
        pairs = [(by_hand(repo), prove.run()) for _ in range(TIMED_RUNS)]
        hand = median(seconds for seconds, _ in pairs)
        ours = median(result.seconds for _, result in pairs)
        run_id = json.loads(pairs[-1][1].output)["runId"]
        events = json.loads(
            reprobot(home, "runs", "show", run_id, "--events", "--json").run().output
        )
        runs = sum(event["type"] == "command" for event in events)
        yield name, f"{hand:.1f} s", f"{ours:.1f} s", f"{ours / hand:.2f}", str(runs)


def by_hand(repo: Path) -> float:
    tests = Program(RUN.split(), repo)
    git(repo, "checkout", "shares.py")
    before = tests.run(exit_code=1)
    (repo / "shares.py").write_text(FIXED)
    return before.seconds + tests.run().seconds
