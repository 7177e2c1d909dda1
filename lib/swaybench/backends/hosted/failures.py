"""What a service means when it sends no reply."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from math import isfinite
from typing import Any, Literal

from swaybench.backends.hosted.messages import CAP_ERROR, finish_reason
from swaybench.core.trial import Reply

Headers = Mapping[str, str]
Kind = Literal[
    # These stop the model.
    "wrong key",
    "unknown model",
    "no credit",
    "settings",
    # These say nothing about the prompt.
    "busy",
    "unreached",
    "unsent",  # a batch's request that was never run
    # These may be the service's fault or the prompt's: only other calls can tell.
    "failed",
    "rejected",
    # So may these, which come and go for the same prompt.
    "flagged",
    "fallback",
    # A gateway's copy of an earlier reply.
    "cached",
]

_NO_CREDIT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|billing_error"
    r"|billing_hard_limit|credit balance is too low|api usage limits?|spend(ing)? limit"
)
_FILTERED = re.compile(r"content_filter|content_policy_violation|content filtering policy")
_MODERATED = re.compile(r"moderation|flagged|request blocked")
_WRONG_KEY = re.compile(r"invalid_api_key|authentication_error|api key not valid|api_key_invalid")
_NO_MODEL = re.compile(
    r"model_not_found|invalid[_ ]model|not a valid model|unknown[_ ]model|deploymentnotfound"
)
_TOO_LONG = re.compile(r"context[_ ](length|size|window)|prompt is too long")
_TOO_LARGE = re.compile(rf"{_TOO_LONG.pattern}|too large|max_\w*tokens")
_NO_SUCH_FIELD = re.compile(
    r"unsupported[_ ]parameter|unknown[_ ](parameter|name)|extra(_forbidden| inputs| parameters)"
    r"|unrecognized request arg"
)
_SETTING = re.compile(
    rf"{_NO_SUCH_FIELD.pattern}|unsupported_value|data policy"
    r"|requested parameters|\b(temperature|top_p|top_k|max_tokens|max_completion_tokens|reasoning_effort"
    r"|output_config|thinking|between_tools|response_format|json_schema|(top_)?logprobs|tools"
    r"|tool.choice|tool use|parallel_tool_calls|(input_)?schemas?|grammar|invalid_function_parameters)\b"
)
_RETRY_DELAY = re.compile(r"retryDelay\W{1,8}(\d{1,9}(?:\.\d{1,9})?)s")
_FIELDS = ("error", "type", "code", "error_code", "param", "loc", "message", "msg", "detail", "details")
_TRAINING = (
    "Providers that may train on your prompts are ruled out. Choose another model, or allow them with "
    "`extra_body: {provider: {data_collection: allow}}`."
)
_NOT_A_CAUSE = ("flagged_input", "headers", "is_byok")


@dataclass(frozen=True, slots=True)
class Failure:
    kind: Kind
    detail: str
    wait_s: float | None = None  # as the service asked
    billable: bool = False  # the model may have run
    advice: str = ""  # where that of its kind would not help

    @property
    def fatal(self) -> bool:
        return self.kind in ("wrong key", "unknown model", "no credit", "settings")

    @property
    def blames_prompt(self) -> bool:
        return self.kind in ("failed", "rejected", "cached") or self.wavers

    @property
    def wavers(self) -> bool:
        return self.kind in ("flagged", "fallback")

    def _says(self, words: re.Pattern[str]) -> bool:
        return bool(words.search(self.detail.lower()))

    def refuses(self, field: str) -> bool:
        """Whether the server knows no request field of this name."""
        return self.kind == "settings" and field in self.detail and self._says(_NO_SUCH_FIELD)

    @property
    def too_large(self) -> bool:
        """Whether the same prompt might pass with a lower token cap."""
        refused = self.kind in ("settings", "rejected")
        return refused and self._says(_TOO_LARGE) and not self._says(_NO_SUCH_FIELD)


def may_have_run(result: Reply | Failure) -> bool:
    """A guardrail's 403 comes before the model. Other filters may also read what it wrote."""
    if isinstance(result, Failure):
        return result.billable
    return not (result.detail or "").startswith("HTTP 403")


def retry_after(headers: Headers) -> float | None:
    """The seconds that a response asks to wait, from `retry-after-ms` or either form of `Retry-After`."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if isfinite(seconds := float(headers[name]) * unit) and seconds >= 0:
                return seconds
    with suppress(ValueError, OverflowError):
        if until := parsedate_tz(headers.get("retry-after", "")):
            # By the server's own clock where it gives one: ours may be wrong.
            now = parsedate_tz(headers.get("date", ""))
            return max(0.0, mktime_tz(until) - (mktime_tz(now) if now else time.time()))
    return None


def _upstream(metadata: Any) -> list[Any]:
    """OpenRouter's account of the cause. Its `raw` is the provider's own error, often as JSON text."""
    if not isinstance(metadata, dict):
        return []
    causes = {name: value for name, value in metadata.items() if name not in _NOT_A_CAUSE}
    with suppress(KeyError, TypeError, ValueError, RecursionError):
        causes["raw"] = json.loads(causes["raw"])
    return list(causes.values())


def describe(error: Any, depth: int = 6) -> str:
    """The codes and messages of an error body, however it is nested, without any request that it echoes."""
    if isinstance(error, dict):
        error = [*map(error.get, _FIELDS), *_upstream(error.get("metadata"))]
    if not isinstance(error, list):
        return "" if error in (None, "error") else str(error)
    parts = dict.fromkeys(describe(each, depth - 1) for each in error[:20]) if depth >= 0 else {}
    return ": ".join(filter(None, parts))


def _kind(status: int, said: str, wait_s: float | None, is_json: bool) -> Kind:
    if 400 <= status < 500 and _NO_CREDIT.search(said):
        return "no credit"
    if status == 402 and wait_s is None:
        return "no credit"
    if status == 429 and "request too large" in said:
        return "rejected"  # it is past a whole minute's allowance, so no wait helps
    if status in (400, 403) and "invalid_prompt" in said:
        return "flagged"
    if status in (402, 429, 529):
        return "busy"
    # A 403 page is a firewall's, and may concern one prompt.
    if status == 401 or (status < 500 and _WRONG_KEY.search(said)):
        return "wrong key"
    if status < 500 and _NO_MODEL.search(said):
        return "unknown model"
    if status == 403 and is_json:
        return "wrong key"
    if status >= 500 or status in (408, 409, 425):
        return "failed" if wait_s is None else "busy"
    if status < 400 or status in (405, 407) or (_SETTING.search(said) and not _TOO_LONG.search(said)):
        return "settings"
    return "unknown model" if status == 404 else "rejected"


def read_error(status: int, headers: Headers, body: Any) -> Reply | Failure:
    """An error as a failure of the call, or as the trial's end where it is a verdict on that prompt."""
    words = describe(body)
    detail, said = f"HTTP {status} {words}".strip(), words[:2000].lower()
    is_json = not isinstance(body, str)
    # A firewall's page also says "Request blocked", perhaps of every call.
    moderated = status == 403 and is_json and _MODERATED.search(said) and "invalid_prompt" not in said
    if moderated or (status in (400, 403) and _FILTERED.search(said)):
        return Reply(None, "blocked", detail)
    if status == 400 and CAP_ERROR in said:
        return Reply(None, "length", detail)
    if 300 <= status < 400:
        detail = f"HTTP {status}, a redirect, which is not followed: give the final address as base_url"
    with suppress(RecursionError):
        # Gemini's wait is in the body, which a gateway may pass on as text.
        if (wait_s := retry_after(headers)) is None and (delay := _RETRY_DELAY.search(str(body))):
            wait_s = float(delay[1])
    kind = _kind(status, said, wait_s, is_json)
    advice = _TRAINING if "data policy" in said else ""
    # A gateway that timed out may have left the model running.
    return Failure(kind, detail, None if kind == "rejected" else wait_s, status in (408, 504, 524), advice)


def read_hidden_error(headers: Headers, body: Any) -> Reply | Failure:
    """A 200 that is not a reply. OpenRouter puts the true status in the error's code."""
    with suppress(LookupError, TypeError):
        body = {"error": body["choices"][0]["error"] or body["error"]}
    error = body.get("error") if isinstance(body, dict) else None
    code = error.get("code") if isinstance(error, dict) else None
    if isinstance(code, int) and 400 <= code < 500:
        return read_error(code, headers, body)
    words = describe(body) or finish_reason(body) or "no message"
    if error and not isinstance(code, int):
        named = read_error(400, headers, body)
        if isinstance(named, Reply) or named.fatal or named.wavers:
            return named
    return Failure("failed", f"HTTP 200 without a reply: {words}", retry_after(headers), billable=True)
