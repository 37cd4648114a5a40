"""Makes each of a list of calls to `reprobot mcp`, and prints the answers as JSON.

An `id` of LAST stands for the newest run that a call returned. A call with `cancelAt`
is cancelled once it reports that step.
"""

import json
import os
import sys
from typing import Any

import anyio
from mcp import Client, StdioServerParameters
from mcp.types import TextContent

Json = dict[str, Any]


async def answer(client: Client, call: Json) -> Json:
    steps: list[str | None] = []
    with anyio.CancelScope() as scope:

        async def note(
            progress: float, total: float | None, message: str | None
        ) -> None:
            steps.append(message)
            if message == call.get("cancelAt"):
                scope.cancel()

        result = await client.call_tool(
            call["name"], call["arguments"], progress_callback=note
        )
        return {
            "text": "".join(
                it.text for it in result.content if isinstance(it, TextContent)
            ),
            "data": result.structured_content,
            "isError": result.is_error,
            "progress": steps,
        }
    # The server ends the run in its own time.
    with anyio.fail_after(120):
        while "running" in str((await client.call_tool("list_runs", {})).content):
            await anyio.sleep(0.2)
    return {}


async def main(program: str, calls: str) -> None:
    server = StdioServerParameters(command=program, args=["mcp"], env=dict(os.environ))
    async with Client(server) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        answers: list[Json] = []
        last = ""
        for call in json.loads(calls):
            if call["arguments"].get("id") == "LAST":
                call["arguments"]["id"] = last
            answers.append(await answer(client, call))
            last = (answers[-1].get("data") or {}).get("runId", last)
    print(json.dumps({"tools": tools, "answers": answers}))


anyio.run(main, sys.argv[1], sys.argv[2])
