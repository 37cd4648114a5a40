"""Runs the named sections, or all, and prints each as a Markdown table. Start it with bench/run."""

import sys
import tempfile
from pathlib import Path

import backlog
import conversation
import plan
import proving
import queries
import scale
import triage
import workspaces

SECTIONS = {
    "conversation": conversation.table,
    "triage": triage.table,
    "plan": plan.table,
    "workspaces": workspaces.table,
    "proving": proving.table,
    "queries": queries.table,
    "scale": scale.table,
    "backlog": backlog.table,
}

names = sys.argv[1:] or list(SECTIONS)
if not SECTIONS.keys() >= set(names):
    sys.exit(f"The sections are: {', '.join(SECTIONS)}")
for name in names:
    print(f"\n## {name}\n")
    # Not in /tmp, which may be in memory, where syncing a file costs nothing.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        for number, row in enumerate(SECTIONS[name](Path(folder))):
            print("|", " | ".join(row), "|", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")
