"""The API's queries and the dashboard's pages over 100,000 stored runs."""

import os
import time
from pathlib import Path
from statistics import median

from measure import Program, Table
from product import RUNS, server
from web import fetch

STORED_RUNS = 100_000
TIMED_REQUESTS = 21


def table(folder: Path) -> Table:
    fill(folder, STORED_RUNS)
    run_id = f"{10:036}"
    # `fill` makes one run a minute, up to now.
    halfway = f"{int(time.time() - STORED_RUNS * 30) * 1000}.0"
    paths = [
        "/",
        "/runs",
        "/runs?state=failed&repository=acme/app-3",
        "/runs/{id}",
        "/spend",
        RUNS,
        RUNS + "?limit=200",
        RUNS + "?cursor={halfway}",
        RUNS + "?repository=acme/app-3&issueNumber=1",
        RUNS + "?state=failed&mode=investigate",
        RUNS + "?repository=acme/none",
        RUNS + "/{id}",
        "/metrics",
        "/openapi.json",
        "/healthz",
    ]
    yield "GET", "Median", "Slowest"
    with server(folder) as (port, _):
        for path in paths:
            address = path.format(id=run_id, halfway=halfway)
            times = [milliseconds(port, address) for _ in range(TIMED_REQUESTS)]
            yield f"`{path}`", f"{median(times):.1f} ms", f"{max(times):.1f} ms"


def fill(home: Path, runs: int) -> None:
    Program([Path(os.environ["FILL"]).resolve(), str(runs), "data"], home).run()


def milliseconds(port: int, path: str) -> float:
    began = time.perf_counter()
    fetch(port, path)
    return (time.perf_counter() - began) * 1000
