"""A scripted model behind OpenAI's Chat Completions API."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from web import Request, Response, serving

Json = dict[str, Any]
Script = dict[str, list[Json]]
"""The replies of each of reprobot's stages, of which the last repeats. A peer's stage is ''."""

_call_numbers = count()


def call(tool: str, **arguments: object) -> Json:
    function = {"name": tool, "arguments": json.dumps(arguments)}
    identity = {"index": 0, "id": f"call_{next(_call_numbers)}", "type": "function"}
    return {"role": "assistant", "tool_calls": [identity | {"function": function}]}


def bash(command: str) -> Json:
    return call("bash", command=command)


def completion(message: Json, streamed: bool = False, prompt_tokens: int = 500) -> Json:
    reason = "tool_calls" if "tool_calls" in message else "stop"
    return {
        "id": "scripted",
        "object": "chat.completion.chunk" if streamed else "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [
            {"index": 0, "delta" if streamed else "message": message, "finish_reason": reason}
        ],
        "usage": {
            "prompt_tokens": prompt_tokens,
            "completion_tokens": 20,
            "total_tokens": prompt_tokens + 20,
        },
    }


class Model:
    def __init__(self, script: Script, turn_seconds: float) -> None:
        self.script = script
        self.turn_seconds = turn_seconds
        self.port = 0
        self.requests: defaultdict[str, list[bytes]] = defaultdict(list)

    def answer(self, request: Request) -> Response:
        stage = request.headers.get("X-Reprobot-Stage", "")
        self.requests[stage].append(request.body)
        time.sleep(self.turn_seconds)
        reply = self.script[stage][: len(self.requests[stage])][-1]
        # The request is not parsed, so that the model's own time stays out of the figures.
        streamed = b'"stream":true' in request.body
        text = json.dumps(completion(reply, streamed, len(request.body) // 4))
        if streamed:
            return Response(
                f"data: {text}\n\ndata: [DONE]\n\n", {"Content-Type": "text/event-stream"}
            )
        return Response(text)

    def results(self, stage: str) -> list[str]:
        """What the model had been told of its tool calls by the end of `stage`."""
        messages = json.loads(self.requests[stage][-1])["messages"]
        return [str(message["content"]) for message in messages if message["role"] == "tool"]


@contextmanager
def scripted(script: Script, turn_seconds: float = 0) -> Iterator[Model]:
    model = Model(script, turn_seconds)
    with serving(model.answer) as model.port:
        yield model


def base_url(port: int) -> str:
    return f"http://127.0.0.1:{port}/v1"
