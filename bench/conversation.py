"""The same 30 commands on click's source, through reprobot, Flue and mini-swe-agent."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, pairwise, takewhile
from pathlib import Path
from statistics import median

from measure import PEERS, SYSTEM_PATH, Program, Result, Table
from model import Model, Script, base_url, bash, scripted
from product import commit, investigate, looking_around

HERE = Path(__file__).parent
COMMANDS = (HERE / "commands.txt").read_text().splitlines()
TASK = "With a default_map, --help shows the wrong default for an on/off flag. Reproduce that."
TIMED_RUNS = 11
SAMPLED_RUNS = 3


@dataclass
class Harness:
    name: str
    script: Script
    program: Callable[[int], Program]
    """Takes the model's port."""


def table(folder: Path) -> Table:
    Program(["tar", "--no-same-owner", "-xf", PEERS / "click-8.1.7.tar.gz"], folder).run()
    checkout = folder / "click-8.1.7"
    # The peers install nothing either.
    commit(checkout, project_file="")
    bare = [Program(["bash", "-c", f"{line}; :"], checkout).run() for line in COMMANDS]

    yield "Harness", "Wall time", "Peak memory", "Sent to the model", "In a cacheable prefix"
    for harness in harnesses(folder, checkout):
        _, model = converse(harness, bare)
        seconds = median(converse(harness, bare)[0].seconds for _ in range(TIMED_RUNS))
        peak = median(converse(harness, bare, 0.001)[0].megabytes for _ in range(SAMPLED_RUNS))
        sent = sum(len(body) for bodies in model.requests.values() for body in bodies)
        cacheable = sum(map(repeated_bytes, model.requests.values())) / sent
        figures = f"{seconds:.3f} s", f"{peak:.0f} MB", f"{sent / 1e3:,.0f} kB", f"{cacheable:.1%}"
        yield harness.name, *figures
    yield "The commands alone", f"{sum(result.seconds for result in bare):.3f} s", "", "", ""


def harnesses(folder: Path, checkout: Path) -> list[Harness]:
    turns, homes = [bash(command) for command in COMMANDS], count()

    def peer(args: list[str | Path], **env: str) -> Callable[[int], Program]:
        env |= {"CHECKOUT": str(checkout), "TASK": TASK}
        return lambda port: Program(args, folder, env | {"BASE_URL": base_url(port)})

    tools = PEERS / "flue/node_modules/.bin"
    flue: list[str | Path] = [tools / "flue", "run", "converse", "--target", "node"]
    return [
        Harness(
            "reprobot",
            looking_around(turns),
            lambda port: investigate(folder / "warm", checkout, port, TASK),
        ),
        Harness(
            "reprobot, first run",
            looking_around(turns),
            lambda port: investigate(folder / f"cold-{next(homes)}", checkout, port, TASK),
        ),
        Harness(
            "Flue",
            {"": [*turns, {"role": "assistant", "content": "Done."}]},
            peer([*flue, "--root", PEERS / "flue"], PATH=f"{tools}{os.pathsep}{SYSTEM_PATH}"),
        ),
        Harness(
            "mini-swe-agent",
            {"": [*turns, bash("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")]},
            peer(
                [PEERS / "mini/bin/python", HERE / "peers/mini.py"],
                LITELLM_LOCAL_MODEL_COST_MAP="True",
            ),
        ),
    ]


def converse(
    harness: Harness, bare: list[Result], sample_every: float | None = None
) -> tuple[Result, Model]:
    """One conversation, in which the model must have seen each command's output."""
    with scripted(harness.script) as model:
        result = harness.program(model.port).run(sample_every)
    results = model.results(list(harness.script)[-1])
    for command, shown, expected in zip(COMMANDS, results, bare, strict=True):
        # Each harness cuts and wraps output in its own way, but all keep its end.
        words = set(re.findall("[A-Za-z_]{4,}", expected.output[-1000:]))
        seen = sum(word in shown for word in words)
        assert seen >= 0.7 * len(words), (harness.name, command, shown)
    return result, model


def repeated_bytes(bodies: list[bytes]) -> int:
    """How much of each request begins exactly as the one before it: tools first, then messages."""
    requests = [[request["tools"], *request["messages"]] for request in map(json.loads, bodies)]
    return sum(
        len(json.dumps(part, separators=(",", ":"), ensure_ascii=False).encode())
        for earlier, later in pairwise(requests)
        for part, _ in takewhile(lambda pair: pair[0] == pair[1], zip(earlier, later, strict=False))
    )
