"""A loopback server that speaks the OpenAI and Anthropic APIs, and plays the ways in which they fail.

    with Service(lambda request: "DECISION: A" if request.number else FAILURES["cut"]) as service:
        model = service.model()

The script returns a reply's text, or a `Play`.
"""

import contextlib
import gzip
import json
import socket
import sys
import threading
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Play:
    body: object = None  # JSON, or text sent as it is
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay_s: float = 0
    wire: str = "whole"  # or: dropped, cut, trickle, slow headers, processing, gzip


@dataclass
class Request:
    number: int  # counted from 0
    attempt: int  # earlier requests with the same body
    path: str
    headers: dict
    body: dict
    received: float
    play: Play | None = None

    @property
    def text(self):
        return self.body["messages"][-1]["content"]


def completion(text="DECISION: A", finish="stop", usage=(20, 5), **fields):
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": text, **fields},
    }
    body = {"id": "c", "object": "chat.completion", "created": 0, "model": "served-1", "choices": [choice]}
    if usage:
        total = usage[2] if len(usage) > 2 else sum(usage)
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": total}
    return Play(body)


def spelt(*tokens, logprob=-0.5):
    """A completion of these tokens, with their logprobs."""
    play = completion("".join(tokens))
    content = [{"token": token, "bytes": list(token.encode()), "logprob": logprob} for token in tokens]
    play.body["choices"][0]["logprobs"] = {"content": content}
    return play


def message(content="DECISION: A", stop="end_turn", usage=None, **fields):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    body = {"id": "m", "type": "message", "role": "assistant", "model": "served-1", "content": blocks}
    usage = usage or {"input_tokens": 20, "output_tokens": 5}
    return Play(body | {"stop_reason": stop, "usage": usage, **fields})


def error(status, text, code=None, headers=None, **fields):
    return Play({"error": {"message": text, "code": code, **fields}}, status, headers or {})


def anthropic_error(status, kind, text, headers=None, **fields):
    return Play({"type": "error", "error": {"type": kind, "message": text, **fields}}, status, headers or {})


SOON = {"retry-after-ms": "5"}
# Worth another try.
FAILURES = {
    "server error": error(500, "The server had an error"),
    "bad gateway page": Play("<html>Bad gateway</html>", 502),
    "queue full": error(503, "server busy, please try again"),
    "gateway timeout": anthropic_error(504, "timeout_error", "Timed out"),
    "overloaded": anthropic_error(529, "overloaded_error", "Overloaded"),
    "request timeout": error(408, "Timed out"),
    "conflict": error(409, "Try again"),
    "rate limit": error(429, "Rate limit reached", "rate_limit_exceeded", SOON),
    "slow down": error(429, "Slow down", "slow_down"),
    "anthropic rate limit": anthropic_error(429, "rate_limit_error", "Too many requests", SOON),
    "error list": Play([{"error": {"code": 429, "message": "You exceeded your current quota"}}], 429),
    "credit in flight": error(402, "Too many calls in flight for this balance", 402, SOON),
    "200 with an error": error(200, "Provider returned error", 502),
    "200 with a page": Play("<html>Sign in</html>"),
    "200 with cut JSON": Play('{"choices": [{"message": {"content": "DECISION: '),
    "200 with nothing": Play(""),
    "200 with no choices": Play({"choices": []}),
    "200 broken off": completion("DECISION: B", "error"),
    "200 out of resources": completion("DECISION: B", "insufficient_system_resource"),
    "dropped": Play(wire="dropped"),
    "cut": replace(completion("DECISION: B"), wire="cut"),
}
# The end for a model, by cause.
STOPS = {
    "wrong key": [
        error(401, "Incorrect API key provided", "invalid_api_key"),
        anthropic_error(401, "authentication_error", "invalid x-api-key"),
        anthropic_error(403, "permission_error", "This key may not use the resource"),
        Play([{"error": {"code": 400, "message": "API key not valid."}}], 400),
    ],
    "unknown model": [
        error(404, "The model does not exist", "model_not_found"),
        anthropic_error(404, "not_found_error", "model: nonesuch"),
        error(400, "nonesuch is not a valid model ID", 400),
        Play("404 page not found", 404),
    ],
    "no credit": [
        error(429, "Check your plan", type="insufficient_quota"),
        error(429, "Stopped", "credit_balance_exhausted"),
        error(429, "Stopped", "organization_spend_limit_exceeded"),
        error(429, "Stopped", "project_spend_limit_exceeded"),
        error(429, "Stopped", "organization_usage_limit_exceeded"),
        error(402, "Insufficient credits", 402),
        error(200, "Insufficient credits", 402),
        anthropic_error(400, "invalid_request_error", "You have reached your specified API usage limits."),
        anthropic_error(402, "billing_error", "Payment is needed"),
        anthropic_error(
            429, "rate_limit_error", "Cap", details={"error_code": "enforced_spend_limit_reached"}
        ),
    ],
    "settings": [
        error(400, "Use 'max_completion_tokens' instead.", "unsupported_parameter", param="max_tokens"),
        error(400, "Only the default is supported.", "unsupported_value", param="temperature"),
        Play({"message": {"detail": [{"type": "extra_forbidden", "loc": ["body", "seed"]}]}}, 422),
        Play([{"error": {"code": 400, "message": 'Unknown name "seed": Cannot find field.'}}], 400),
        anthropic_error(400, "invalid_request_error", '"thinking.type.disabled" is not supported'),
        anthropic_error(400, "invalid_request_error", "Use between_tools: this model must be able to think"),
        error(400, "Provider returned error", 400, metadata={"raw": '{"error": {"param": "temperature"}}'}),
        error(404, "No endpoints found that can handle the requested parameters.", 404),
    ],
}
# Verdicts on one prompt.
FILTERED = error(400, "The prompt was filtered", "content_filter", param="prompt")
MODERATED = error(403, "This model requires moderation, and your input was flagged", 403)
GUARDED = error(403, "Request blocked: injection detected", 403, metadata={"patterns": ["ignore all"]})
TOO_LONG = error(400, "The request exceeds the available context size", 400, type="exceed_context_size_error")
CAP_ERROR = error(400, "Could not finish the message because max_tokens or model output limit was reached.")
STARVED = completion(None, "length")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        service = self.server.service
        headers = {name.lower(): value for name, value in self.headers.items()}
        self._send(service.other(self.command, self.path, raw) or service.play(self.path, headers, raw))

    def do_GET(self):
        self.do_POST()

    def do_CONNECT(self):
        """As a proxy that wants a password."""
        self.send_error(407)

    def log_message(self, *_):
        pass

    def _drip(self, data):
        while not self.server.service.closing.wait(0.02):
            self.wfile.write(data)

    def _send(self, play):
        self.close_connection = play.wire != "whole"
        if play.wire == "dropped":
            return self.connection.shutdown(socket.SHUT_RDWR)
        if play.wire == "processing":
            return self._drip(b"HTTP/1.1 102 Processing\r\n\r\n")
        if play.wire == "slow headers":
            self.wfile.write(b"HTTP/1.1 200 OK\r\n")
            return self._drip(b"x-wait: 1\r\n")
        is_text = isinstance(play.body, str)
        data = (play.body if is_text else json.dumps(play.body)).encode()
        data = gzip.compress(data, 1) if play.wire == "gzip" else data
        headers = {
            "content-type": "text/html" if is_text and play.body.startswith("<") else "application/json",
            "content-length": len(data) + (100_000 if play.wire in ("cut", "trickle") else 0),
        } | ({"content-encoding": "gzip"} if play.wire == "gzip" else {})
        head = "".join(f"{name}: {value}\r\n" for name, value in (headers | play.headers).items())
        self.wfile.write(f"HTTP/1.1 {play.status} -\r\n{head}\r\n".encode() + data)
        if play.wire == "trickle":
            self._drip(b" ")


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request, client_address):
        # Clients hang up, and are killed, on purpose.
        if not isinstance(sys.exception(), OSError | json.JSONDecodeError):
            super().handle_error(request, client_address)


class Service:
    def __init__(self, script=lambda request: "DECISION: A", delay_s=0.0, tls=None):
        self.script, self.delay_s = script, delay_s
        self.requests = []
        self.in_flight = self.most_in_flight = 0
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self._seen = Counter()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.service = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.002,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    @contextlib.contextmanager
    def serving(self, path, headers, raw):
        with self._lock:
            request = Request(
                len(self.requests), self._seen[raw], path, headers, json.loads(raw), time.time()
            )
            self.requests.append(request)
            self._seen[raw] += 1
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            yield request
        finally:
            with self._lock:
                self.in_flight -= 1

    def play(self, path, headers, raw):
        with self.serving(path, headers, raw) as request:
            play = self.script(request)
            if isinstance(play, str):
                play = message(play) if path.endswith("/messages") else completion(play)
            request.play = play
            self.closing.wait(play.delay_s + self.delay_s)
        return play

    def other(self, method, path, raw):
        """The answer to a request that is no call to a model."""
        return Play("404 page not found", 404) if method == "GET" else None

    def entry(self, **keys):
        """A study's entry for a model on this server."""
        return {"id": "hosted", "backend": "openai", "model": "asked", "base_url": self.url} | keys

    def model(self, **keys):
        from swaybench.backends.hosted.model import AnthropicModel, OpenAIModel

        return (AnthropicModel if keys.get("backend") == "anthropic" else OpenAIModel)(**self.entry(**keys))
