"""`backlog` on 500 issues and on 5,000, to show that its cost grows in step with their number."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from measure import Result, Table
from model import Json, call, scripted
from product import PARAGRAPH, commit, reprobot

SIZES = 500, 5_000
CRASH_EVERY = 50
BUGS = 5
SAMPLE_EVERY = 0.02
ANSWERED = call(
    "submit_triage",
    decision="answer",
    summary="A question.",
    kind="bug",
    severity="low",
    actions=[],
)
SET_ASIDE = call(
    "submit_classification", kind="question", area="api", requiresBrowser=False, summary="Asks."
)


def table(folder: Path) -> Table:
    yield "Pass", *(f"{size:,} issues" for size in SIZES), "Growth in time"
    small, large = (dict(passes(folder / str(size), size)) for size in SIZES)
    for name in small:
        figures = (
            f"{it.seconds:.2f} s, {it.megabytes:.0f} MB" for it in (small[name], large[name])
        )
        yield name, *figures, f"{large[name].seconds / small[name].seconds:.1f} times"


def passes(home: Path, size: int) -> Iterator[tuple[str, Result]]:
    repo = home / "cart"
    repo.mkdir(parents=True)
    shares = (f"def share{bug}(among):\n    return 1 / among\n" for bug in range(BUGS))
    (repo / "cart.py").write_text("".join(shares))
    commit(repo, "")
    (home / "issues.json").write_text(json.dumps([issue(n) for n in range(1, size + 1)]))
    args = "backlog", "issues.json", "--repo", str(repo), "--json", "--budget-usd", "1000"
    crashes = size // CRASH_EVERY

    free = reprobot(home, *args).run(SAMPLE_EVERY)
    duplicates = [it for it in json.loads(free.output)["issues"] if it["duplicateOf"]]
    assert len(duplicates) == crashes - BUGS, len(duplicates)
    yield "With no model", free

    with scripted({"triage": [ANSWERED], "classify": [SET_ASIDE]}) as model:
        program = reprobot(home, *args, model_port=model.port)
        for name in "Then with a model", "Again, with nothing changed":
            yield name, program.run(SAMPLE_EVERY)
            assert len(model.requests["triage"]) == size - crashes
            assert len(model.requests["classify"]) == BUGS


def issue(number: int) -> Json:
    """All share a paragraph, as under an issue form. Their other words have a long tail."""
    dice = random.Random(number)
    words = [f"word{int(20_000 ** dice.random())}" for _ in range(200)]
    body = f"{PARAGRAPH}\n{' '.join(words[6:])}"
    if number % CRASH_EVERY == 0:
        code = f"import cart\ncart.share{number // CRASH_EVERY % BUGS}(0)"
        body += f"\n```python\n{code}\n```\nZeroDivisionError: division by zero"
    return {"number": number, "title": " ".join(words[:6]), "body": body}
