"""Triage over HTTP against LiteLLM's proxy, with nginx as the provider of both."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from measure import PEERS, Program, Table, peak_memory
from model import base_url, completion
from product import PARAGRAPH, RUNS, TRIAGED, server, triage_request
from web import HEADERS, TOKEN, await_port, fetch, free_port

PROMPT = (PARAGRAPH * 25)[:2000]
WARM_UP_SECONDS = 5
SECONDS = 15

NGINX_FILE = """
daemon off;
pid nginx.pid;
events {{}}
http {{
  access_log off;
  keepalive_requests 1000000;
  client_body_temp_path .; proxy_temp_path .;
  fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  default_type application/json;
  server {{ listen 127.0.0.1:{port}; return 200 '{reply}'; }}
}}
"""


@dataclass
class Load:
    answered: int
    """The warm-up's requests too."""
    figures: list[str]


def table(folder: Path) -> Table:
    yield "Server", "Requests a second", "Median", "99th percentile", "Peak memory"
    with provider(folder) as provider_port:
        home = folder / "reprobot"
        with server(home, provider_port) as (port, pid):
            body = triage_request({"title": "Totals are off", "body": PROMPT})
            ours = load(folder, port, pid, RUNS, body)
        # The server was killed, so what is here had been written before its answer.
        with closing(sqlite3.connect(home / "data/runs.sqlite")) as store:
            triaged = "SELECT count(*) FROM runs WHERE state = 'succeeded' AND record LIKE ?"
            (stored,) = store.execute(triaged, ['%"decision":"reproduce"%']).fetchone()
        assert stored >= ours.answered, f"{ours.answered} were answered, and {stored} stored"
        yield "reprobot", *ours.figures

        with litellm(folder, provider_port) as (port, pid):
            chat = {"model": "scripted", "messages": [{"role": "user", "content": PROMPT}]}
            theirs = load(folder, port, pid, "/v1/chat/completions", json.dumps(chat))
        yield "LiteLLM proxy", *theirs.figures


@contextmanager
def provider(folder: Path) -> Iterator[int]:
    port, reply = free_port(), json.dumps(completion(TRIAGED)).replace("\\", "\\\\")
    (folder / "nginx").mkdir()
    (folder / "nginx/nginx.conf").write_text(NGINX_FILE.format(port=port, reply=reply))
    args = ["/usr/sbin/nginx", "-p", "nginx", "-c", "nginx.conf", "-e", "stderr"]
    with Program(args, folder).running():
        await_port(port)
        yield port


@contextmanager
def litellm(folder: Path, provider_port: int) -> Iterator[tuple[int, int]]:
    model = {"model": "openai/scripted", "api_base": base_url(provider_port), "api_key": "unused"}
    config = {
        "model_list": [{"model_name": "scripted", "litellm_params": model}],
        "general_settings": {"master_key": TOKEN},
    }
    (folder / "litellm.yaml").write_text(json.dumps(config))
    port = free_port()
    flags = f"--config litellm.yaml --host 127.0.0.1 --port {port} --num_workers 2".split()
    env = {
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_MODE": "PRODUCTION",
        "LITELLM_LOG": "ERROR",
    }
    with Program([PEERS / "litellm/bin/litellm", *flags], folder, env).running() as pid:
        await_port(port)
        yield port, pid


def load(folder: Path, port: int, pid: int, path: str, body: str) -> Load:
    assert "Totals are rounded down." in fetch(port, path, body)
    (folder / "post.lua").write_text(f'wrk.method = "POST"\nwrk.body = [[{body}]]\n')
    headers = [f"-H{name}: {value}" for name, value in HEADERS.items()]

    def wrk(seconds: int) -> str:
        flags = f"-t1 -c32 -d{seconds} --timeout 30 --latency -s post.lua".split()
        url = f"http://127.0.0.1:{port}{path}"
        report = Program(["wrk", *flags, *headers, url], folder).run().output
        assert "Non-2xx" not in report and "Socket errors" not in report, report
        return report

    warm_up = wrk(WARM_UP_SECONDS)
    with peak_memory(pid, sample_every=0.5) as peak:
        report = wrk(SECONDS)
    (rate,) = re.findall(r"Requests/sec:\s+(\S+)", report)
    latencies = re.findall(r"^\s+(?:50|99)%\s+([\d.]+)(\w+)", report, re.MULTILINE)
    return Load(
        answered=sum(map(int, re.findall(r"(\d+) requests in", warm_up + report))),
        figures=[f"{float(rate):,.0f}", *map(" ".join, latencies), f"{peak.megabytes:,.0f} MB"],
    )
