"""A project of any size with one bug, and a model that reproduces and fixes it."""

import json
from pathlib import Path

from measure import Result
from model import Json, Script, bash, call, scripted
from product import CLASSIFIED, commit, investigate

CHECK = '[checks.syntax]\nrun = "sh -n src/total.sh"\n'
TEST = 'echo "total: $(sh src/total.sh 2 3)" | tee /dev/stderr | grep -qx "total: 5"'
MEND = "sed -i s/-/+/ src/total.sh"
FIXING: Script = {
    "classify": [CLASSIFIED],
    "reproduce": [
        bash("ls"),
        call("write", path="tests/total.sh", content=TEST),
        call(
            "submit_reproduction",
            outcome="reproduced",
            notes="It subtracts.",
            command="sh tests/total.sh",
            symptom="total: -1",
            files=["tests/total.sh"],
        ),
    ],
    "diagnose": [
        bash(MEND),
        call(
            "submit_diagnosis",
            rootCause="The sign is wrong.",
            confidence="high",
            fixApproach="mechanical",
            proposedFix="Add.",
        ),
    ],
    "verify": [call("submit_verdict", verdict="bug", matchesReport=True, explanation="It is 5.")],
    "fix": [
        bash(MEND),
        call("submit_fix", fixed=True, commitMessage="Add the prices", notes="One sign."),
    ],
    "challenge": [call("submit_challenge", outcome="none", notes="Other sums are right.")],
}


def make(repo: Path, files: int = 0, project_file: str = CHECK) -> None:
    (repo / "src").mkdir(parents=True)
    (repo / "src/total.sh").write_text("echo $(($1 - $2))\n")
    for number in range(files):
        path = repo / f"src/part{number // 100}/unit{number}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"NUMBER = {number}\n")
    commit(repo, project_file)


def fix(home: Path, repo: Path, sample_every: float | None = None) -> tuple[Result, Json]:
    """A whole investigation, and its record."""
    with scripted(FIXING) as model:
        result = investigate(home, repo, model.port).run(sample_every)
    record = json.loads(result.output)
    assert record["result"]["outcome"] == "fixed", record
    return result, record
