"""The two batch APIs, behind one set of verbs. As in `messages`, nothing here trusts a shape."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

import httpx2

from swaybench.backends.hosted.client import Client, decoded
from swaybench.backends.hosted.failures import Failure, describe, read_error
from swaybench.backends.hosted.messages import at
from swaybench.backends.hosted.model import AnthropicModel, HostedModel

MOST_RESULTS_MB = 20_000
_STATUS = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
}


class Trouble(Exception):
    """A request about a batch failed. The status is None if no response came."""

    def __init__(self, failure: Failure, status: int | None = None) -> None:
        self.failure, self.status = failure, status

    @property
    def did_nothing(self) -> bool:
        """Whether the service is sure not to have acted on it."""
        if self.status is None:
            return not self.failure.billable
        return 400 <= self.status < 500 and self.status not in (408, 409)


class State(NamedTuple):
    """What a service says of a batch."""

    id: str
    created: float
    status: str  # running, completed, expired, cancelled or failed
    size: int
    succeeded: int
    results: list[str]  # where to fetch them
    error: str = ""
    file_id: str | None = None  # of its requests, where the API has files


class Result(NamedTuple):
    custom_id: Any
    status: int | None  # None for a request that was never run
    body: Any


def _number(value: Any) -> int:
    return value if isinstance(value, int) else 0


def _lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """httpx's own `iter_lines` also ends a line at U+2028, which a reply may hold."""
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        yield from whole
    yield rest


class BatchAPI(ABC):
    """Each verb raises Trouble. What it returns or raises holds no key, but for the bodies of results."""

    path: str
    after: str  # the query's name for the last id of the page before

    def __init__(self, model: HostedModel) -> None:
        self._model = model
        self.client = Client(model, MOST_RESULTS_MB)

    @abstractmethod
    def line(self, custom_id: str, body: dict[str, Any]) -> dict[str, Any]: ...

    def upload(self, key: str, lines: list[bytes]) -> str | None:
        """Whatever must be done before `create`, and costs nothing. Returns the id of a file."""
        return None

    @abstractmethod
    def create(self, key: str, lines: list[bytes], file_id: str | None) -> str:
        """Start a batch, and return the service's id for it."""

    @abstractmethod
    def _read(self, batch: Any) -> State: ...

    @abstractmethod
    def _result(self, line: Any) -> Result: ...

    @contextmanager
    def _troubles(self) -> Iterator[None]:
        try:
            yield
        except (self.client.library.APIError, httpx2.HTTPError) as error:
            if (response := getattr(error, "response", None)) is None:
                raise Trouble(self.client.broken(error)) from None
            found = read_error(response.status_code, response.headers, decoded(response))
            kind, wait_s = (found.kind, found.wait_s) if isinstance(found, Failure) else ("rejected", None)
            said = self.client.redact.message(found.detail or "")
            raise Trouble(Failure(kind, said, wait_s), response.status_code) from None
        except (ValueError, TypeError, LookupError, AttributeError):
            raise Trouble(Failure("failed", "the service's answer cannot be read", billable=True)) from None

    def _id(self, body: Any) -> str:
        if not (isinstance(found := body["id"], str) and found.isprintable() and found):
            raise ValueError("no id")
        return self.client.redact.reply(found) or ""

    def _get(self, path: str, **query: Any) -> Any:
        return decoded(self.client.sdk.get(path, cast_to=httpx2.Response, options={"params": query}))

    def state(self, remote_id: str) -> State:
        with self._troubles():
            return self._read(self._get(f"{self.path}/{quote(remote_id, safe='')}"))

    def listed(self, since: float) -> list[State]:
        """The account's batches from this time on. Both services list the newest first."""
        found: dict[str, State] = {}
        with self._troubles():
            page = self._get(self.path, limit=100)
            while True:
                new = {state.id: state for state in map(self._read, page["data"]) if state.id not in found}
                found |= new
                if not page.get("has_more") or min(state.created for state in new.values()) < since:
                    return [state for state in found.values() if state.created >= since]
                page = self._get(self.path, limit=100, **{self.after: list(new)[-1]})

    def results(self, state: State) -> Iterator[Result]:
        """In any order. A line that is not JSON is left out."""
        for path in state.results:
            with (
                self._troubles(),
                closing(self.client.sdk.get(path, cast_to=httpx2.Response, stream=True)) as response,
            ):
                for line in _lines(response.iter_bytes()):
                    with suppress(ValueError, RecursionError):
                        yield self._result(json.loads(line))


class OpenAIBatches(BatchAPI):
    path, after = "/batches", "after"
    _CALL = "/v1/chat/completions"

    def line(self, custom_id: str, body: dict[str, Any]) -> dict[str, Any]:
        return {"custom_id": custom_id, "method": "POST", "url": self._CALL, "body": body}

    def upload(self, key: str, lines: list[bytes]) -> str:
        file = (f"swaybench-{key}.jsonl", b"\n".join([*lines, b""]))
        with self._troubles():
            return self._id(self.client.sdk.files.create(file=file, purpose="batch").to_dict())

    def create(self, key: str, lines: list[bytes], file_id: str | None) -> str:
        body = {
            "input_file_id": file_id,
            "endpoint": self._CALL,
            "completion_window": "24h",
            "metadata": {"swaybench": key},
        }
        with self._troubles():
            return self._id(decoded(self.client.sdk.post(self.path, body=body, cast_to=httpx2.Response)))

    def _read(self, batch: Any) -> State:
        ended = batch["status"] in ("completed", "expired", "cancelled", "failed")
        files = filter(None, map(batch.get, ("output_file_id", "error_file_id")))
        return State(
            self._id(batch),
            float(batch["created_at"]),
            batch["status"] if ended else "running",
            _number(at(batch, "request_counts", "total")),
            _number(at(batch, "request_counts", "completed")),
            [f"/files/{quote(file, safe='')}/content" for file in files],
            self.client.redact.message(describe(at(batch, "errors", "data"))),
            batch["input_file_id"],
        )

    def _result(self, line: Any) -> Result:
        status, body = at(line, "response", "status_code"), at(line, "response", "body")
        if (error := at(line, "error")) and (status == 200 or not body):
            body = {"error": error}
        return Result(at(line, "custom_id"), _number(status) or None, body)


class AnthropicBatches(BatchAPI):
    path, after = "/v1/messages/batches", "after_id"

    def line(self, custom_id: str, body: dict[str, Any]) -> dict[str, Any]:
        return {"custom_id": custom_id, "params": body}

    def create(self, key: str, lines: list[bytes], file_id: str | None) -> str:
        body = {"requests": list(map(json.loads, lines))}
        with self._troubles():
            return self._id(decoded(self.client.sdk.post(self.path, body=body, cast_to=httpx2.Response)))

    def _results_at(self, batch: Any) -> str:
        """The key goes with the request, so `results_url` is followed only to the model's own origin."""
        given = batch.get("results_url") or ""
        if urlsplit(given)[:2] == urlsplit(self._model.url)[:2]:
            return given
        return f"{self.path}/{quote(batch['id'], safe='')}/results"

    def _read(self, batch: Any) -> State:
        ended = "cancelled" if batch.get("cancel_initiated_at") else "completed"
        counts = batch["request_counts"]
        return State(
            self._id(batch),
            datetime.fromisoformat(batch["created_at"]).timestamp(),
            ended if batch["processing_status"] == "ended" else "running",
            sum(map(_number, counts.values())),
            _number(counts.get("succeeded")),
            [self._results_at(batch)],
        )

    def _result(self, line: Any) -> Result:
        name, kind = at(line, "custom_id"), at(line, "result", "type")
        if kind in ("expired", "canceled"):
            return Result(name, None, kind)
        if kind != "errored":
            return Result(name, 200, at(line, "result", "message"))
        error = at(line, "result", "error")
        return Result(name, _STATUS.get(str(at(error, "error", "type") or at(error, "type")), 500), error)


def batch_api(model: HostedModel) -> BatchAPI:
    return (AnthropicBatches if isinstance(model, AnthropicModel) else OpenAIBatches)(model)
