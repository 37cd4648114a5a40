"""How long a project with 130,000 installed files waits for its workspaces."""

import json
import time
from datetime import datetime
from pathlib import Path
from statistics import median

import cart
from measure import Table
from product import reprobot

INSTALL = """setup = '''
for package in node_modules/{1..1300}; do mkdir -p $package; echo 0 | tee $package/{1..100}.js; done
'''
"""
TIMED_RUNS = 5


def table(folder: Path) -> Table:
    home, repo = folder / "home", folder / "cart"
    cart.make(repo, project_file=INSTALL + cart.CHECK)
    cart.fix(home, repo)
    assert sum(1 for _ in home.glob("data/cache/**/node_modules/*/*.js")) == 130_000

    yield "With 130,000 installed files", "Wall time"
    runs = [warm_run(home, repo) for _ in range(TIMED_RUNS)]
    for name in runs[0]:
        yield name, f"{median(run[name] for run in runs) * 1000:.0f} ms"


def warm_run(home: Path, repo: Path) -> dict[str, float]:
    """Reads the times off the run's own record of events."""
    began = time.time()
    result, record = cart.fix(home, repo)
    shown = reprobot(home, "runs", "show", record["runId"], "--events", "--json").run()
    events = json.loads(shown.output)

    def first(kind: str, text: str) -> float:
        event = next(it for it in events if it["type"] == kind and text in json.dumps(it))
        return datetime.fromisoformat(event["at"]).timestamp()

    claim = first("model-call", "submit_reproduction")
    return {
        "From the start of a warm run to the end of its first command": (
            first("command", "node_modules") - began
        ),
        "From a claim to its first run in a fresh workspace": (
            first("command-started", "sh tests/total.sh") - claim
        ),
        "The whole run, with a proven fix": result.seconds,
    }
