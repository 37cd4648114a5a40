"""reprobot itself, and the inputs that several sections give it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import Program
from model import Json, Script, base_url, call
from web import TOKEN, await_port, free_port

RUNS = "/api/issue-agent/runs"
PARAGRAPH = "The total is a cent short when two items are added to the cart, on every browser. "
TRIAGED = call(
    "submit_triage",
    decision="reproduce",
    summary="Totals are rounded down.",
    kind="bug",
    severity="medium",
    actions=[{"type": "reproduce", "detail": "Add two items."}],
)
CLASSIFIED = call(
    "submit_classification", kind="bug", area="api", requiresBrowser=False, summary="A bug."
)

OPERATOR_FILE = """
[providers.bench]
api = "openai"
base_url = "{url}"

[models."bench/scripted"]
input_usd_per_mtok = 3.0
output_usd_per_mtok = 15.0

[routing]
investigate = ["bench/scripted"]

[limits]
run_usd = 1000.0
run_tokens = 1000000000
day_usd = 1000000.0
"""


def reprobot(
    home: Path, *args: str | Path, model_port: int | None = None, program: Path | None = None
) -> Program:
    """The program with its data under `home`, and with a priced model if there is a port."""
    home.mkdir(exist_ok=True)
    env = {"REPROBOT_DATA_DIR": str(home / "data"), "REPROBOT_API_TOKEN": TOKEN}
    if model_port:
        (home / "operator.toml").write_text(OPERATOR_FILE.format(url=base_url(model_port)))
        env["REPROBOT_CONFIG"] = "operator.toml"
    return Program([program or Path(os.environ["REPROBOT"]).resolve(), *args], home, env)


@contextmanager
def server(home: Path, model_port: int | None = None) -> Iterator[tuple[int, int]]:
    """Yields the port and the process id."""
    port = free_port()
    serve = reprobot(home, "serve", "--listen", f"127.0.0.1:{port}", model_port=model_port)
    with serve.running() as pid:
        await_port(port)
        yield port, pid


def investigate(home: Path, repo: Path, model_port: int, report: str = PARAGRAPH) -> Program:
    args = ["investigate", "report", "--repo", str(repo), "--json", "--out", "bundle"]
    program = reprobot(home, *args, model_port=model_port)
    (home / "report").write_text(report)
    return program


def looking_around(turns: list[Json]) -> Script:
    """An investigation that ends after `turns`, with nothing to prove."""
    ending = call("submit_reproduction", outcome="skipped", notes="Done.")
    return {"classify": [CLASSIFIED], "reproduce": [*turns, ending]}


def triage_request(context: Json) -> str:
    url = "https://github.com/acme/cart/issues/7"
    request = {"mode": "recorded-triage", "dryRun": False, "issueUrl": url}
    return json.dumps(request | {"recordedContext": context})


def git(repo: Path, *args: str) -> None:
    settings = ["user.name=Bench", "user.email=bench@example.test", "gc.auto=0"]
    Program(["git", *(word for it in settings for word in ("-c", it)), *args], repo).run()


def commit(repo: Path, project_file: str) -> None:
    """Makes the folder a repository of one commit, with an ignored project file."""
    for step in "init -b main", "add --all --force", "commit --quiet -m First":
        git(repo, *step.split())
    (repo / ".reprobot").mkdir()
    (repo / ".reprobot/.gitignore").write_text("*\n")
    (repo / ".reprobot/project.toml").write_text(project_file)
