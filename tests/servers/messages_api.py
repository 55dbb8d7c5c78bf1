"""A scripted Messages API on loopback, for the real Claude Code CLI.

    messages_api.py FOLDER COMMAND...

It serves for as long as COMMAND runs, and must be started in a network namespace of its own. `FOLDER/replies.json`
holds the replies still to give: text, a list of `[tool, input]`, or an HTTP status. Each request is appended to
`FOLDER/requests.jsonl`.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

KEY = "stand-in-key"


def events(model, reply):
    usage = {"input_tokens": 2000, "output_tokens": 500}
    message = {"id": f"msg_{secrets.token_hex(8)}", "type": "message", "role": "assistant", "model": model}
    yield "message_start", {"message": message | {"content": [], "stop_reason": None, "usage": usage}}
    for index, (block, delta) in enumerate(blocks(reply)):
        yield "content_block_start", {"index": index, "content_block": block}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    reason = "end_turn" if isinstance(reply, str) else "tool_use"
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
    yield "message_stop", {}


def blocks(reply):
    if isinstance(reply, str):
        return [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply})]
    return [
        (
            {"type": "tool_use", "id": f"toolu_{secrets.token_hex(8)}", "name": name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(given)},
        )
        for name, given in reply
    ]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        if self.headers["x-api-key"] != KEY:
            return self.refuse(401)
        if path == "/v1/messages/count_tokens":
            return self.answer(200, json.dumps({"input_tokens": 2000}))
        if path != "/v1/messages":
            return self.refuse(404)
        with (self.server.folder / "requests.jsonl").open("a") as log:
            print(json.dumps(request), file=log)
        reply = self.next_reply() if request.get("tools") else "Fine."
        if isinstance(reply, int):
            return self.refuse(reply)
        stream = "".join(
            f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n"
            for kind, data in events(request["model"], reply)
        )
        return self.answer(200, stream, "text/event-stream")

    def next_reply(self):
        """A status stays, so that a retry meets it too."""
        file = self.server.folder / "replies.json"
        reply, *rest = json.loads(file.read_text()) or ["Done."]
        if not isinstance(reply, int):
            file.write_text(json.dumps(rest))
        return reply

    def refuse(self, status):
        kind = {401: "authentication_error", 404: "not_found_error"}.get(status, "invalid_request_error")
        error = {"type": kind, "message": "The stand-in refuses this request."}
        self.answer(status, json.dumps({"type": "error", "error": error}))

    def answer(self, status, body, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def main(folder, *command):
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert not routes, f"not in a network namespace of its own: {socket.if_nameindex()}"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.folder = Path(folder)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return subprocess.call(
        command, env=os.environ | {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}"}
    )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
