"""One call to one hosted model, through its SDK. The SDK never retries, so every attempt is seen."""

import json
import ssl
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2

from swaybench.backends.hosted import messages
from swaybench.backends.hosted.failures import Failure, read_error, read_hidden_error
from swaybench.backends.hosted.keys import Redactor, read_key
from swaybench.backends.hosted.model import AnthropicModel, HostedModel
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Reply

MAX_REPLY_MB = 16
CONNECT_S = 10
_PLAIN_HEADERS = {
    *("host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"),
    "anthropic-version",
}


@cache
def _trust() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


class _Bounded(httpx2.SyncByteStream):
    """A body that must end. HTTP timeouts apply to each read, so a trickle could hold a thread for ever."""

    def __init__(self, stream: Any, deadline: float) -> None:
        self._stream, self._deadline = stream, deadline

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("timed out")
            if (size := size + len(chunk)) > MAX_REPLY_MB * 1_000_000:
                raise httpx2.ReadError(f"the reply is past the limit of {MAX_REPLY_MB} MB")
            yield chunk

    def close(self) -> None:
        self._stream.close()


def _decoded(response: httpx2.Response) -> Any:
    try:
        return json.loads(response.text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return response.text


class Client:
    """One connection to a model, for one thread at a time: a pool shared by 64 threads is slower."""

    def __init__(self, model: HostedModel) -> None:
        self._model = model
        self._key = read_key(model)
        self._redact = Redactor(self._key)
        self._at_home = model.service.owns(model.url)
        self._started = 0.0
        address = urlsplit(model.url)
        options: dict[str, Any] = {
            # Left as None, these two would be taken from the environment.
            "api_key": self._key or "none",
            "base_url": address._replace(query="").geturl(),
            "default_query": dict(parse_qsl(address.query)),
            "max_retries": 0,
            "timeout": httpx2.Timeout(model.timeout_s, connect=min(CONNECT_S, model.timeout_s)),
            "http_client": httpx2.Client(
                verify=_trust(),
                follow_redirects=False,
                trust_env=address.hostname not in ("localhost", "127.0.0.1", "::1"),  # no proxy for these
                event_hooks={"request": [self._sign], "response": [self._bound]},
            ),
        }
        self._sdk: Any
        if isinstance(model, AnthropicModel):
            import anthropic

            self._sdk, self._error = anthropic.Anthropic(**options), anthropic.APIError
            self._path, self._read = "/v1/messages", messages.read_message
        else:
            import openai

            self._sdk, self._error = openai.OpenAI(**options), openai.APIError  # type: ignore[assignment]
            self._path, self._read = "/chat/completions", messages.read_completion

    def close(self) -> None:
        self._sdk.close()

    def _sign(self, request: httpx2.Request) -> None:
        """The SDKs add headers from the environment. Only the provider itself gets those."""
        if not self._at_home:
            request.headers = httpx2.Headers(
                [(name, value) for name, value in request.headers.items() if name in _PLAIN_HEADERS]
            )
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"
            header = self._model.service.key_header
            # Anthropic's SDK no longer sends x-api-key, which gateways still expect.
            if header and not (self._at_home and isinstance(self._model, AnthropicModel)):
                request.headers[header] = self._key

    def _bound(self, response: httpx2.Response) -> None:
        response.stream = _Bounded(response.stream, self._started + self._model.timeout_s)

    def _post(self, body: dict[str, Any]) -> httpx2.Response | Failure:
        try:
            # The plain `post` skips the SDK's typed models, which cost most of its time and check nothing.
            return self._sdk.post(self._path, body=body, cast_to=httpx2.Response)
        except (self._error, httpx2.HTTPError) as error:
            if (response := getattr(error, "response", None)) is not None:
                return response
            cause: BaseException = error
            while not isinstance(cause, httpx2.HTTPError) and cause.__cause__:
                cause = cause.__cause__
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                return Failure("unreached", f"cannot connect to {self._model.url} ({cause})")
            if isinstance(cause, httpx2.TimeoutException):
                return Failure(
                    "failed", f"no reply within timeout_s ({self._model.timeout_s:g})", billable=True
                )
            return Failure("failed", f"the connection broke ({cause})", billable=True)

    def _result(self, prompt: Prompt, response: httpx2.Response) -> Reply | Failure:
        body = _decoded(response)
        if not response.is_success:
            return read_error(response.status_code, response.headers, body)
        reply = self._read(body)
        if reply is None:
            return read_hidden_error(response.headers, body)
        if messages.was_cut(prompt, reply):
            detail = f"the server cut the prompt to {reply.input_tokens} tokens"
            return replace(reply, finish="blocked", detail=detail)
        return reply

    def ask(self, prompt: Prompt, seed: int) -> Reply | Failure:
        """Send once. Whatever comes back, the key is not in it."""
        self._started = time.monotonic()
        response = self._post(messages.request(self._model, prompt, seed))
        latency_s = time.monotonic() - self._started
        result = response if isinstance(response, Failure) else self._result(prompt, response)
        if isinstance(result, Failure):
            return replace(result, detail=self._redact.message(result.detail))
        return replace(
            result,
            text=self._redact.reply(result.text),
            reasoning=self._redact.reply(result.reasoning),
            served_model=self._redact.reply(result.served_model),
            detail=result.detail and self._redact.message(result.detail),
            latency_s=latency_s,
        )
