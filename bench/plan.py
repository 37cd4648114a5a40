"""`github plan` on events that need nothing done."""

import json
from pathlib import Path
from statistics import median

from measure import Table
from model import scripted
from product import reprobot
from web import TOKEN, Request, Response, serving

ISSUE = {"number": 7, "state": "open", "user": {"login": "rita"}, "labels": []}
TIMED_RUNS = 21


def table(folder: Path) -> Table:
    yield "A comment on an issue that is not in triage", "Wall time", "Requests to GitHub"
    asked: list[str] = []

    def github(request: Request) -> Response:
        asked.append(request.path)
        return Response(json.dumps(ISSUE))

    for name, author in [("by a bystander", "sam"), ("by the reporter", "rita")]:
        comment = {"id": 1, "user": {"login": author}, "body": "Any news?"}
        event = {"action": "created", "issue": ISSUE, "comment": comment}
        (folder / "event.json").write_text(json.dumps(event))
        asked.clear()
        with serving(github) as port, scripted({}) as model:
            program = reprobot(folder, "github", "plan", "--dir", "plan", model_port=model.port)
            program.env |= {
                "GITHUB_EVENT_NAME": "issue_comment",
                "GITHUB_EVENT_PATH": "event.json",
                "GITHUB_REPOSITORY": "acme/cart",
                "GITHUB_API_URL": f"http://127.0.0.1:{port}",
                "GITHUB_SERVER_URL": f"http://127.0.0.1:{port}",
                "GITHUB_OUTPUT": f"{author}.out",
                "REPROBOT_WRITE_TOKEN": TOKEN,
            }
            seconds = median(program.run().seconds for _ in range(TIMED_RUNS))
        assert not model.requests
        assert (folder / f"{author}.out").read_text() == "work=false\n" * TIMED_RUNS
        yield name, f"{seconds * 1000:.1f} ms", f"{len(asked) / TIMED_RUNS:g}"
