"""Times two releases on one real fix in a large repository, with a model that takes 10 s a turn.

The clone needs a project file that both releases read. docs/benchmarks.md has the method.
"""

import argparse
import json
import os
import shlex
import tempfile
import tomllib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from measure import Program
from model import Json, Script, bash, call, scripted
from product import CLASSIFIED, reprobot
from real_fixes import TEST, changed, git

TURN_SECONDS = 10
# Three that fail, and three that pass.
RUNS_OF_THE_TEST = 6
TOOLCHAIN_VARIABLES = "PATH", "RUSTUP_HOME", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"


@dataclass
class Case:
    clone: Path
    fix: str
    command: str
    symptom: str

    def script(self, verdict_field: str) -> Script:
        """A model that writes the real fix's tests, and then its product code."""
        paths = changed(self.clone, self.fix)
        tests = [path for path in paths if TEST.search(path)]
        product = [path for path in paths if path not in tests]
        reproduction = {"command": self.command, "symptom": self.symptom, "files": tests}
        diagnosis = {"rootCause": "See the fix.", "proposedFix": "The fix.", "confidence": "high"}
        places = [{"path": path, "line": 1} for path in product]
        verdict = {"verdict": "bug", "matchesReport": True, verdict_field: "It is wrong."}
        return {
            "classify": [CLASSIFIED],
            "reproduce": [
                self.applying(tests),
                bash(self.command),
                call("submit_reproduction", outcome="reproduced", notes="Seen.", **reproduction),
            ],
            "diagnose": [
                self.applying(product),
                call("submit_diagnosis", fixApproach="mechanical", locations=places, **diagnosis),
            ],
            "verify": [call("submit_verdict", **verdict)],
            "fix": [
                self.applying(product),
                call("submit_fix", fixed=True, commitMessage="Mend the bug", notes="Done."),
            ],
            "challenge": [call("submit_challenge", outcome="none", notes="It holds.")],
        }

    def applying(self, paths: list[str]) -> Json:
        patch = git(self.clone, "diff", f"{self.fix}^", self.fix, "--", *paths)
        return bash(f"git apply <<<{shlex.quote(patch)}")


@dataclass
class Investigation:
    waited: float
    first_request: int
    events: list[Json]

    def unavoidable(self, case: Case) -> float:
        """One build, each check once, and the runs of the test, in a run that took them in turn."""
        project = tomllib.loads((case.clone / ".reprobot/project.toml").read_text())
        steps = [project.get("build"), *(check["run"] for check in project["checks"].values())]
        once = sum(min(self.durations(step), default=0) for step in steps if step)
        return once + RUNS_OF_THE_TEST * min(self.durations(case.command))

    def durations(self, command: str) -> list[float]:
        ran = (it for it in self.events if it["type"] == "command")
        same = (it for it in ran if it["command"].strip().endswith(command.strip()))
        return [it["execution"]["durationMs"] / 1000 for it in same]


@dataclass
class Release:
    program: Path
    home: Path
    verdict_field: str
    case: Case

    def command(self, *args: str, back: int, model_port: int | None = None) -> Program:
        """For the commit `back` before the fix. Each commit has a `PATH` of its own."""
        place = "--repo", str(self.case.clone), "--ref", f"{self.case.fix}~{back}"
        command = reprobot(self.home, *args, *place, model_port=model_port, program=self.program)
        command.env |= {it: os.environ[it] for it in TOOLCHAIN_VARIABLES if it in os.environ}
        own_folder = self.home.parent / f"bin{back}"
        own_folder.mkdir(exist_ok=True)
        command.env["PATH"] += f":{own_folder}"
        return command

    def prepare(self, back: int) -> float:
        return self.command("doctor", "--no-checks", back=back).run().seconds

    def investigate(self) -> Investigation:
        (self.home / "report").write_text(git(self.case.clone, "log", "-1", self.case.fix))
        args = "investigate", "report", "--json"
        with scripted(self.case.script(self.verdict_field), TURN_SECONDS) as model:
            result = self.command(*args, back=1, model_port=model.port).run()
        record = json.loads(result.output)
        assert record["result"]["outcome"] == "fixed", record
        show = "runs", "show", record["runId"], "--events", "--json"
        events = json.loads(reprobot(self.home, *show, program=self.program).run().output)
        thinking = TURN_SECONDS * sum(map(len, model.requests.values()))
        return Investigation(result.seconds - thinking, len(model.requests["reproduce"][0]), events)


def search_pace(run: Investigation) -> str:
    """Commits a minute, from the start of the first that was tried to the start of the last."""
    steps = [it for it in run.events if "Searching the history" in it.get("title", "")]
    first, last = (datetime.fromisoformat(it["at"]) for it in (steps[0], steps[-1]))
    seconds = (last - first).total_seconds()
    return f"{(len(steps) - 1) * 60 / seconds:.1f}" if seconds else "-"


def measure(release: Release) -> tuple[Investigation, dict[str, str]]:
    release.prepare(back=2)
    following = release.prepare(back=1)
    run = release.investigate()
    return run, {
        "The next commit, from another shell": f"{following:.0f} s",
        "Waiting, in the first run there": f"{run.waited:.0f} s",
        "Commits searched in a minute": search_pace(run),
        "The first request to reproduce": f"{run.first_request / 1000:.1f} kB",
    }


def show(release: Release, figures: dict[str, str]) -> None:
    rows = (f"| {name} | {figure} |" for name, figure in figures.items())
    print(f"| {release.program} | |\n|---|---|", *rows, "", sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "earlier", "current", "clone":
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("fix", help="a commit whose tests are in files of their own")
    parser.add_argument("--command", required=True, help="runs the fix's test")
    parser.add_argument("--symptom", required=True, help="what that prints when it fails")
    args = parser.parse_args()
    case = Case(args.clone, args.fix, args.command, args.symptom)

    with tempfile.TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as folder:
        earlier = Release(args.earlier, Path(folder, "earlier"), "reasoning", case)
        serial, figures = measure(earlier)
        show(earlier, figures | {"The unavoidable steps": f"{serial.unavoidable(case):.0f} s"})
        current = Release(args.current, Path(folder, "current"), "explanation", case)
        _, figures = measure(current)
        show(
            current, figures | {"Waiting, in a later run": f"{current.investigate().waited:.0f} s"}
        )


if __name__ == "__main__":
    main()
