"""`github plan` on comments that need nothing done."""

import json
from pathlib import Path
from statistics import median

from measure import Result, Table
from model import scripted
from product import PARAGRAPH, reprobot
from web import TOKEN, Request, Response, serving

TIMED_RUNS = 21
PAGE = 100


def table(folder: Path) -> Table:
    yield "Event", "Wall time", "Requests to GitHub"
    for name, author, comments in [
        ("A bystander's comment", "sam", 0),
        ("The reporter's comment", "rita", 0),
        ("The same, on an issue in triage with ten comments", "rita", 10),
    ]:
        results, requests = zip(
            *(idle(folder, author, comments) for _ in range(TIMED_RUNS)), strict=True
        )
        yield name, f"{median(it.seconds for it in results) * 1000:.1f} ms", str(max(requests))


def idle(
    home: Path, author: str, comments: int, sample_every: float | None = None
) -> tuple[Result, int]:
    """One plan, and how often it asked GitHub. An issue with earlier comments is in triage."""
    labels = [{"name": "triage/reproduced"}] if comments else []
    issue = {"number": 7, "state": "open", "user": {"login": "rita"}, "labels": labels}
    thread = [{"id": n, "user": {"login": author}, "body": PARAGRAPH} for n in range(comments + 1)]
    event = {"action": "created", "issue": issue, "comment": thread[-1]}
    asked = []

    def github(request: Request) -> Response:
        asked.append(request.path)
        if "/pulls" in request.path:
            return Response("[]")
        if "/comments" not in request.path:
            return Response(json.dumps({"login": "bot"} if request.path == "/user" else issue))
        end = int(request.path.rpartition("page=")[2]) * PAGE
        more = {"Link": '<>; rel="next"'} if end < len(thread) else {}
        return Response(json.dumps(thread[end - PAGE : end]), more)

    with serving(github) as port, scripted({}) as model:
        program = reprobot(home, "github", "plan", "--dir", "plan", model_port=model.port)
        (home / "event.json").write_text(json.dumps(event))
        (home / "outputs").write_text("")
        program.env |= {
            "GITHUB_EVENT_NAME": "issue_comment",
            "GITHUB_EVENT_PATH": "event.json",
            "GITHUB_REPOSITORY": "acme/cart",
            "GITHUB_API_URL": f"http://127.0.0.1:{port}",
            "GITHUB_SERVER_URL": f"http://127.0.0.1:{port}",
            "GITHUB_OUTPUT": "outputs",
            "REPROBOT_WRITE_TOKEN": TOKEN,
        }
        result = program.run(sample_every)
    assert not model.requests
    assert (home / "outputs").read_text() == "work=false\n"
    return result, len(asked)
