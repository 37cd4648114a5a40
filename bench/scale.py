"""Each command on a usual input and on one ten times the size, with its time and peak memory."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

import cart
import plan
from measure import Result, Table, peak_memory
from model import Json, bash, scripted
from product import (
    PARAGRAPH,
    RUNS,
    TRIAGED,
    git,
    investigate,
    looking_around,
    reprobot,
    server,
    triage_request,
)
from queries import fill
from web import fetch

SAMPLE_EVERY = 0.005

Measured = Iterator[tuple[str, Result]]


def table(folder: Path) -> Table:
    yield "Input", "Work", "Usual", "Ten times that"
    for unit, usual, work in [
        ("files", 10_000, repository),
        ("comments", 100, thread),
        ("issues", 500, export),
        ("MB of output", 100, output),
        ("turns", 30, conversation),
        ("stored runs", 10_000, store),
    ]:
        columns = []
        for size in usual, usual * 10:
            home = folder / f"{work.__name__}-{size}"
            home.mkdir()
            columns.append(dict(work(home, size)))
        for name in columns[0]:
            results = (column[name] for column in columns)
            figures = (f"{it.seconds:.2f} s, {it.megabytes:.0f} MB" for it in results)
            yield f"{usual:,} {unit}", name, *figures


def repository(home: Path, files: int) -> Measured:
    repo = home / "cart"
    cart.make(repo, files)
    yield "`investigate` to a proven fix, first run", cart.fix(home, repo, SAMPLE_EVERY)[0]
    yield "the same, warm", cart.fix(home, repo, SAMPLE_EVERY)[0]
    replay = reprobot(home, "replay", "bundle", "--repo", repo)
    yield "`replay`", replay.run(SAMPLE_EVERY, exit_code=1)
    yield "`doctor`", reprobot(home, "doctor", "--repo", repo).run(SAMPLE_EVERY)
    yield "`backtest` of one case", backtest(home, repo)
    (repo / ".reprobot/project.toml").unlink()
    yield "`init`", reprobot(home, "init", "--repo", repo).run(SAMPLE_EVERY)


def backtest(home: Path, repo: Path) -> Result:
    """Takes the bundle's fix for the real one."""
    for step in ["apply", "--index", str(home / "bundle/fix.patch")], ["commit", "-m", "Add"]:
        git(repo, *step)
    (home / "cases/total").mkdir(parents=True)
    (home / "cases/total/issue.md").write_text(PARAGRAPH)
    (home / "cases/total/case.toml").write_text('fix = "HEAD"\ntest = "sh tests/total.sh"\n')
    with scripted(cart.FIXING) as model:
        args = "backtest", "cases", "--repo", str(repo), "--json"
        result = reprobot(home, *args, model_port=model.port).run(SAMPLE_EVERY)
    assert json.loads(result.output)["cases"][0]["fix"] == "pass", result.output
    return result


def thread(home: Path, comments: int) -> Measured:
    report = issue(7, comments)
    (home / "issue.json").write_text(json.dumps(report))
    cart.make(home / "cart")
    with scripted(looking_around([bash("ls")]) | {"triage": [TRIAGED]}) as model:
        triage = reprobot(home, "triage", "issue.json", model_port=model.port)
        yield "`triage`", triage.run(SAMPLE_EVERY)
        investigation = investigate(home, home / "cart", model.port, json.dumps(report))
        yield "`investigate`", investigation.run(SAMPLE_EVERY)
        yield f"`POST {RUNS}`", request(home, RUNS, triage_request(report), model.port)
    yield "`github plan`", plan.idle(home, "rita", comments, sample_every=0.001)[0]


def export(home: Path, issues: int) -> Measured:
    (home / "export.json").write_text(json.dumps([issue(n + 1, 5) for n in range(issues)]))
    with scripted({"triage": [TRIAGED]}) as model:
        triage = reprobot(home, "triage", "export.json", "--json", model_port=model.port)
        result = triage.run(SAMPLE_EVERY)
    assert len(model.requests["triage"]) == result.output.count("\n") == issues
    yield "`triage`", result


def output(home: Path, megabytes: int) -> Measured:
    cart.make(home / "cart")
    for name, commands in ("from five commands", 5), ("from one command", 1):
        turns = [bash(f"yes line {n} | head -c {megabytes // commands}MB") for n in range(commands)]
        with scripted(looking_around(turns)) as model:
            result = investigate(home, home / "cart", model.port).run(SAMPLE_EVERY)
        assert sum("kB cut" in shown for shown in model.results("reproduce")) == commands
        yield f"`investigate`, {name}", result


def conversation(home: Path, turns: int) -> Measured:
    cart.make(home / "cart")
    commands = [bash(f"seq {turn}000 {turn}999") for turn in range(1, turns + 1)]
    with scripted(looking_around(commands)) as model:
        result = investigate(home, home / "cart", model.port).run(SAMPLE_EVERY)
    assert len(model.results("reproduce")) == turns
    yield "`investigate`", result
    run_id = json.loads(result.output)["runId"]
    yield "`runs show --events`", reprobot(home, "runs", "show", run_id, "--events").run(0.001)
    yield "the run's page", request(home, f"/runs/{run_id}")


def store(home: Path, runs: int) -> Measured:
    fill(home, runs)
    yield "`runs list`", reprobot(home, "runs", "list").run(0.001)
    yield "`runs show`", reprobot(home, "runs", "show", f"{10:036}").run(0.001)
    everything = reprobot(home, "runs", "list", "--json").run(SAMPLE_EVERY)
    assert everything.output.count('"runId"') == runs
    everything.output = ""
    yield "`runs list --json`, all of them", everything


def issue(number: int, comments: int) -> Json:
    posts = [{"author": f"user{n}", "body": f"{n}: {PARAGRAPH * 6}"} for n in range(comments)]
    return {"number": number, "title": "Totals are off", "body": PARAGRAPH * 12, "comments": posts}


def request(home: Path, path: str, body: str | None = None, model: int | None = None) -> Result:
    """The first request to a new server."""
    with server(home, model) as (port, pid), peak_memory(pid, 0.001) as peak:
        began = time.perf_counter()
        text = fetch(port, path, body)
        seconds = time.perf_counter() - began
    return Result(text, seconds, peak.megabytes)
