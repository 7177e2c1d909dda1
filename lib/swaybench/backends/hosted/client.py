"""Calls to a hosted model. Nothing here retries, so every attempt is seen."""

import json
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2

from swaybench.answers.calls import without_calls
from swaybench.backends.hosted import messages
from swaybench.backends.hosted.connection import Connection
from swaybench.backends.hosted.failures import Failure, Headers, may_have_run, read_error, read_hidden_error
from swaybench.backends.hosted.keys import Redactor, read_key
from swaybench.backends.hosted.model import AnthropicModel, HostedModel
from swaybench.backends.hosted.origin import CACHE_HEADERS, Ended, Origin
from swaybench.backends.hosted.queue import Call
from swaybench.backends.hosted.usage import FREE, Bill, bill, worst_tokens
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Reply

_OWN_HEADERS = {"accept": "application/json", "user-agent": "swaybench"}
_PLAIN_HEADERS = {
    *("host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"),
    "anthropic-version",
}

Returned = tuple[Call, Ended | BaseException]


def decoded(response: httpx2.Response) -> Any:
    try:
        return json.loads(response.text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return response.text


def _with_logprobs(reply: Reply, body: Any) -> Reply | Failure:
    """An answer counts only with them. No service gives them for a tool's arguments."""
    if reply.finish not in ("stop", "length") or not (reply.text or "").strip() or messages.tool_calls(body):
        return reply
    if not (tokens := messages.tokens(body)):
        advice = "Use a model that gives them, or take `confidence` from a field or from `agreement`."
        return Failure("settings", "the service sent no logprobs", billable=True, advice=advice)
    if logprobs := messages.covering(reply.text or "", tokens):
        return replace(reply, logprobs=logprobs)
    return Failure("rejected", "the tokens of the service's logprobs do not spell its reply", billable=True)


class Client:
    """One connection to a model, for one thread at a time: a pool shared by 64 threads is slower."""

    def __init__(self, model: HostedModel, most_mb: int | None = None) -> None:
        self._model = model
        self._key = read_key(model)
        self.redact = Redactor(self._key)
        self._at_home = model.service.owns(model.url)
        self._connection = Connection(model, most_mb)
        self._connection.http.event_hooks["request"].append(self._sign)
        anthropic = isinstance(model, AnthropicModel)
        self._read = messages.read_message if anthropic else messages.read_completion
        address, path = urlsplit(model.url), "/v1/messages" if anthropic else "/chat/completions"
        self._url = address._replace(path=address.path.rstrip("/") + path).geturl()
        # An SDK takes half a second to import. A call needs only its headers, and other servers get none.
        known = self.sdk.default_headers if anthropic or self._at_home else _OWN_HEADERS
        self._headers = {name: value for name, value in known.items() if isinstance(value, str)}

    @cached_property
    def library(self) -> Any:
        if isinstance(self._model, AnthropicModel):
            import anthropic

            return anthropic
        import openai

        return openai

    @cached_property
    def sdk(self) -> Any:
        """On this connection, and with no retries of its own."""
        address = urlsplit(self._model.url)
        return self.library.Client(
            # Left as None, these two would be taken from the environment.
            api_key=self._key or "none",
            base_url=address._replace(query="").geturl(),
            default_query=dict(parse_qsl(address.query)),
            max_retries=0,
            timeout=self._connection.http.timeout,
            http_client=self._connection.http,
        )

    def close(self) -> None:
        self._connection.http.close()

    def _sign(self, request: httpx2.Request) -> None:
        """The SDKs add headers from the environment. Only the provider itself gets those."""
        if not self._at_home:
            request.headers = httpx2.Headers(
                [(name, value) for name, value in request.headers.items() if name in _PLAIN_HEADERS]
            )
        request.headers["cache-control"] = "no-cache"
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"
            header = self._model.service.key_header
            # Anthropic's SDK no longer sends x-api-key, which gateways still expect.
            if header and not (self._at_home and isinstance(self._model, AnthropicModel)):
                request.headers[header] = self._key

    def broken(self, error: BaseException) -> Failure:
        """Why a request ended with no response."""
        failure = self._connection.failure(error)
        return replace(failure, detail=self.redact.message(failure.detail))

    def _result(self, prompt: Prompt, status: int, headers: Headers, body: Any) -> Reply | Failure:
        if not 200 <= status < 300:
            return read_error(status, headers, body)
        reply = self._read(body)
        if reply is None:
            return read_hidden_error(headers, body)
        for name in CACHE_HEADERS:
            if "hit" in headers.get(name, "").lower():
                return Failure("cached", f"the reply came from a cache, as its header {name} says")
        if messages.was_cut(self._model, prompt, reply.input_tokens or 0, body):
            detail = f"the server cut the prompt to {reply.input_tokens} tokens: enlarge its context"
            return replace(reply, finish="blocked", detail=detail)
        if prompt.tool and not messages.tool_calls(body):
            return replace(reply, text=without_calls(reply.text))
        return _with_logprobs(reply, body) if prompt.logprobs else reply

    def _bill(self, prompt: Prompt, cap: int, result: Reply | Failure, body: Any) -> Bill:
        claim, written = messages.claim(body), messages.written(body)
        if not (any(claim) or written or may_have_run(result)):
            return FREE
        if isinstance(result, Failure):
            fewest = 1 if self._read(body) else cap  # a whole reply that we turned down has its own usage
        elif messages.reached_cap(result):
            fewest = cap
        else:
            fewest = int(result.finish == "stop")
        return bill(worst_tokens(self._model, prompt, cap), prompt, claim, written, fewest)

    def ask(self, prompt: Prompt, seed: int, form: messages.Form) -> Ended:
        """Send once. Whatever comes back, the key is not in it."""
        started, body = time.monotonic(), messages.request(self._model, prompt, seed, form)
        try:
            response = self._connection.http.post(self._url, json=body, headers=self._headers)
        except (httpx2.HTTPError, OSError) as error:
            failure = self.broken(error)
            return Ended(failure, self._bill(prompt, form.cap, failure, None))
        timed = time.monotonic() - started
        return self.ended(prompt, form.cap, response.status_code, response.headers, decoded(response), timed)

    def ended(
        self, prompt: Prompt, cap: int, status: int, headers: Headers, body: Any, seconds: float | None = None
    ) -> Ended:
        """What a response amounts to, whether it came to a call or in a batch's results."""
        result = self._result(prompt, status, headers, body)
        if isinstance(result, Failure):
            result = replace(result, detail=self.redact.message(result.detail))
            return Ended(result, self._bill(prompt, cap, result, body))
        reply = replace(self._redacted(result), latency_s=seconds)
        served = reply.served_model and self.redact.message(reply.served_model)
        origin = Origin(served, *messages.stamps(prompt, body))
        return Ended(reply, self._bill(prompt, cap, reply, body), origin)

    def _redacted(self, reply: Reply) -> Reply:
        text, logprobs = self.redact.reply(reply.text), reply.logprobs
        if text and logprobs and text != reply.text:  # the tokens no longer fit, so the whole counts as one
            logprobs = json.dumps([[len(text.encode()), sum(each for _, each in json.loads(logprobs))]])
        return replace(
            reply,
            text=text,
            logprobs=logprobs,
            reasoning=self.redact.reply(reply.reasoning),
            served_model=self.redact.reply(reply.served_model),
            detail=reply.detail and self.redact.message(reply.detail),
        )


class Senders:
    """Threads, each with one connection to one model. As daemons, they cannot block an exit."""

    def __init__(self) -> None:
        self._calls = defaultdict[str, SimpleQueue[Call | None]](SimpleQueue)
        self._threads = Counter[str]()
        self._returned = SimpleQueue[Returned]()
        self._building = threading.Lock()

    def send(self, call: Call) -> None:
        model = call.queue.model
        self._calls[model.id].put(call)
        if self._threads[model.id] < len(call.queue.in_flight):
            self._threads[model.id] += 1
            threading.Thread(target=self._serve, args=(model,), daemon=True).start()

    def _serve(self, model: HostedModel) -> None:
        client = None
        while call := self._calls[model.id].get():
            try:
                if client is None:
                    with self._building:  # the first one may import an SDK
                        client = Client(model)
                seed = call.job.trial.seed if call.job.trial else 0
                self._returned.put((call, client.ask(call.prompt, seed, call.form)))
            except BaseException as error:
                self._returned.put((call, error))
        if client:
            client.close()

    def collect(self, wait_s: float) -> list[Returned]:
        """All that has come back, after a wait if nothing has."""
        returned: list[Returned] = []
        with suppress(Empty):
            while True:
                returned.append(self._returned.get(block=not returned, timeout=wait_s))
        return returned

    def close(self) -> None:
        for model in self._threads.elements():
            self._calls[model].put(None)
