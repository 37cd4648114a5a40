"""check.py API FILE: holds recorded exchanges with the scripted model against the vendor's SDK.

Each request must fit the SDK's types, with no unknown field. The SDK must parse each reply
strictly, and build the same turn from its stream. That turn must be in the next request.
"""

import json
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from pydantic import BaseModel, TypeAdapter

Json = dict[str, Any]
Turn = list[Json]


@dataclass
class Sdk:
    validate: Callable[[Json], object]
    whole: Callable[[], Turn]
    streamed: Callable[[], Turn]
    history: Callable[[Json], Turn]
    """A request's earlier turns, as one flat list of the items that turns are made of."""


def validator(params: type) -> Callable[[Json], None]:
    """The SDK's request types as a JSON Schema, in which no object takes an unknown field."""
    schema = TypeAdapter(params).json_schema()
    for definition in [schema, *schema["$defs"].values()]:
        if "properties" in definition:
            definition["additionalProperties"] = False
    return Draft202012Validator(schema).validate


def without(value: Any, *names: str) -> Any:
    if isinstance(value, list):
        return [without(item, *names) for item in value]
    if isinstance(value, dict):
        return {key: without(item, *names) for key, item in value.items() if key not in names}
    return value


def dump(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def chat_completions(url: str) -> Sdk:
    from openai import OpenAI
    from openai.lib.streaming.chat import ChatCompletionStreamState
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

    chat = OpenAI(base_url=url, api_key="none", _strict_response_validation=True).chat.completions

    def streamed() -> Turn:
        state: ChatCompletionStreamState[None] = ChatCompletionStreamState()
        for chunk in chat.create(model="m", messages=[], stream=True):
            state.handle_chunk(chunk)
        return [without(dump(state.current_completion_snapshot.choices[0].message), "index")]

    def history(request: Json) -> Turn:
        # Some servers refuse a message with no content, so reprobot adds an empty one.
        return [{key: it for key, it in one.items() if it != ""} for one in request["messages"]]

    return Sdk(
        validator(CompletionCreateParamsStreaming),
        lambda: [dump(chat.create(model="m", messages=[]).choices[0].message)],
        streamed,
        history,
    )


def responses(url: str) -> Sdk:
    from openai import OpenAI
    from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

    client = OpenAI(base_url=url, api_key="none", _strict_response_validation=True).responses

    def streamed() -> Turn:
        with client.stream(model="m", input="") as events:
            return [dump(it.item) for it in events if it.type == "response.output_item.done"]

    return Sdk(
        validator(ResponseCreateParamsStreaming),
        lambda: [dump(item) for item in client.create(model="m", input="").output],
        streamed,
        lambda request: request["input"],
    )


def messages(url: str) -> Sdk:
    from anthropic import Anthropic, transform_schema
    from anthropic.types.message_create_params import MessageCreateParamsStreaming

    client = Anthropic(base_url=url, api_key="none", _strict_response_validation=True).messages
    fits = validator(MessageCreateParamsStreaming)

    def validate(request: Json) -> None:
        fits(request)
        if output := request.get("output_config", {}).get("format"):
            # The SDK's helper makes a schema acceptable, and also drops some of what is redundant.
            ours, theirs = output["schema"], transform_schema(output["schema"])
            assert without(ours, "description", "type") == without(theirs, "description", "type")

    def streamed() -> Turn:
        with client.stream(model="m", messages=[], max_tokens=1) as events:
            return [dump(block) for block in events.get_final_message().content]

    return Sdk(
        validate,
        lambda: [dump(it) for it in client.create(model="m", messages=[], max_tokens=1).content],
        streamed,
        lambda request: [block for turn in request["messages"] for block in turn["content"]],
    )


def generate_content(url: str) -> Sdk:
    from google.genai import Client, types
    from pydantic import ConfigDict

    class Request(BaseModel):
        """The SDK has a type for each field of the body, but none for the body."""

        model_config = ConfigDict(extra="forbid")
        systemInstruction: types.Content
        contents: list[types.Content]
        generationConfig: types.GenerationConfig
        tools: list[types.Tool] = []

    # The SDK only warns of a value that one of its enums lacks.
    warnings.filterwarnings("error", ".* is not a valid ")
    client = Client(api_key="none", http_options=types.HttpOptions(base_url=url))

    def parts(reply: types.GenerateContentResponse) -> Turn:
        return [dump(part) for part in reply.parts or []]

    def streamed() -> Turn:
        turn: Turn = []
        for chunk in client.models.generate_content_stream(model="m", contents="-"):
            for part in parts(chunk):
                if turn and turn[-1].keys() == part.keys() == {"text"}:
                    turn[-1]["text"] += part["text"]
                else:
                    turn.append(part)
        return turn

    return Sdk(
        lambda request: Request.model_validate_json(json.dumps(request)),
        lambda: parts(client.models.generate_content(model="m", contents="-")),
        streamed,
        lambda request: [part for turn in request["contents"] for part in turn["parts"]],
    )


class Replay(BaseHTTPRequestHandler):
    content_type = body = ""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response_only(200)
        self.send_header("content-type", self.content_type)
        self.end_headers()
        self.wfile.write(self.body.encode())


def check_that_faults_are_seen(sdk: Sdk, request: Json) -> None:
    """A validator that passes everything would prove nothing."""
    field = next(name for name in ("messages", "input", "contents") if name in request)
    for wrong in ({"invented": 1}, {"role": 7}):
        try:
            sdk.validate(request | {field: [request[field][0] | wrong]})
        except (ValidationError, ValueError):
            continue
        raise AssertionError(f"{wrong} passed")


def main(api: str, file: str) -> None:
    server = HTTPServer(("127.0.0.1", 0), Replay)
    Thread(target=server.serve_forever, daemon=True).start()
    sdks = {
        "openai": chat_completions,
        "openai-responses": responses,
        "anthropic": messages,
        "gemini": generate_content,
    }
    sdk = sdks[api](f"http://127.0.0.1:{server.server_port}")
    exchanges: list[Json] = json.loads(Path(file).read_bytes())
    check_that_faults_are_seen(sdk, exchanges[0]["request"])

    earlier: Turn = []
    turn: Turn = []
    sent_back = 0
    for exchange in exchanges:
        sdk.validate(exchange["request"])
        history = without(sdk.history(exchange["request"]), "cache_control")
        if turn and history[: len(earlier)] == earlier:
            assert history[len(earlier) :][: len(turn)] == turn, (history[len(earlier) :], turn)
            sent_back += 1

        Replay.content_type, Replay.body = "application/json", json.dumps(exchange["whole"])
        earlier, turn = history, sdk.whole()
        Replay.content_type, Replay.body = "text/event-stream", exchange["stream"]
        assert sdk.streamed() == turn, (sdk.streamed(), turn)
        if exchange["isCut"]:
            turn = []
    assert sent_back >= 4, sent_back
    print(f"{len(exchanges)} exchanges agree")


if __name__ == "__main__":
    main(*sys.argv[1:])
