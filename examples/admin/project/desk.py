"""The editor of a one-post blog."""

import secrets
from dataclasses import dataclass
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

SESSION = f"session={secrets.token_hex()}"


@dataclass
class Post:
    title: str
    published: bool

    def update(self, form: dict[str, str]) -> None:
        if "title" in form:
            self.title = form["title"]
        if "published" in form:
            self.published = form["published"] == "on"

    def editor(self) -> str:
        checked = "checked" if self.published else ""
        return f"""<!doctype html>
<title>Edit post</title>
<body style="font: 20px sans-serif; margin: 3em">
<h1>Edit post</h1>
<p>Status: <b id="status">{"Live" if self.published else "Draft"}</b>
<form method="post">
  <p><label>Title <input name="title" value="{escape(self.title)}"></label>
  <p><label><input type="checkbox" name="published" {checked}> Published</label>
  <p><button>Save</button>
</form>"""


class Editor(BaseHTTPRequestHandler):
    post = Post("Opening hours", published=True)

    def do_GET(self) -> None:
        if self.path == "/dev-login":
            self.answer(HTTPStatus.FOUND, {"Set-Cookie": SESSION, "Location": "/admin"})
        elif self.admitted():
            page = self.post.editor()
            self.answer(HTTPStatus.OK, {"Content-Type": "text/html"}, page)

    def do_POST(self) -> None:
        if self.admitted():
            form = self.rfile.read(int(self.headers["Content-Length"])).decode()
            self.post.update(dict(parse_qsl(form)))
            self.answer(HTTPStatus.SEE_OTHER, {"Location": "/admin"})

    def admitted(self) -> bool:
        signed_in = SESSION in self.headers.get("Cookie", "")
        if not signed_in:
            self.send_error(HTTPStatus.FORBIDDEN, "Sign in first")
        return signed_in

    def answer(self, status: int, headers: dict[str, str], body: str = "") -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", 8000), Editor).serve_forever()
