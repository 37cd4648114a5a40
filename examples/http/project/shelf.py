"""A catalogue of books, as a JSON API."""

import json
from collections.abc import Iterable
from urllib.parse import unquote
from wsgiref.simple_server import make_server
from wsgiref.types import StartResponse, WSGIEnvironment

TITLES = ["Frankenstein", "The Time Machine", "Treasure Island"]


def search(text: str) -> list[str]:
    return [title for title in TITLES if text.lower() in title.lower()]


def parameters(query: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in query.split("&"))
    return {name: unquote(value) for name, _, value in pairs}


def app(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
    if request["PATH_INFO"] != "/books":
        respond("404 Not Found", [])
        return []
    title = parameters(request["QUERY_STRING"]).get("title", "")
    respond("200 OK", [("Content-Type", "application/json")])
    return [json.dumps(search(title)).encode()]


if __name__ == "__main__":
    make_server("127.0.0.1", 8000, app).serve_forever()
