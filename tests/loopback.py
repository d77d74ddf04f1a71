"""A scripted OpenAI-compatible server. It proves plumbing, not the quality of any model."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from langchain_openai import ChatOpenAI

USAGE = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}


class Loopback:
    """Set `answer` to a function from the request body to a reply, or queue replies in `script`.

    A reply is a text, an HTTP status, or a dict: a message (with `content` or `tool_calls`, and perhaps
    `finish_reason`), or else data to send as JSON text.
    """

    def __init__(self):
        self.requests, self.script = [], []
        self.answer = lambda request: self.script.pop(0) if self.script else 500
        loopback = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                loopback.requests.append(request)
                status, kind, body = loopback.respond(self.path, request)
                self.send_response(status)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(body.encode())))
                self.send_header("retry-after-ms", "1")
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.root = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.root}/v1"

    def respond(self, path, request):
        """The status, content type and body. A subclass speaks another provider's protocol."""
        return _respond(request, self.answer(request))

    def model(self, **options):
        return ChatOpenAI(**{"model": "scripted", "base_url": self.url, "api_key": "none", **options})

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


def _respond(request, reply):
    if isinstance(reply, int):
        return reply, "application/json", json.dumps({"error": {"message": "scripted failure"}})
    if isinstance(reply, str) or not {"content", "tool_calls"} & reply.keys():
        reply = {"content": reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)}
    message = {"role": "assistant", "content": None, **reply}
    choice = {"index": 0, "finish_reason": message.pop("finish_reason", "stop")}
    body = {"id": "scripted", "created": 0, "model": request["model"]}
    if not request.get("stream"):
        body |= {"object": "chat.completion", "usage": USAGE, "choices": [choice | {"message": message}]}
        return 200, "application/json", json.dumps(body)
    if "tool_calls" in message:
        message["tool_calls"] = [call | {"index": i} for i, call in enumerate(message["tool_calls"])]
    body |= {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
    return 200, "text/event-stream", f"data: {json.dumps(body)}\n\ndata: [DONE]\n\n"
