"""One hosted model's trials: which goes next, which is tried again, and when to give up. No I/O."""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from swaybench.answers.reasoning import split_reasoning
from swaybench.backends.hosted import messages
from swaybench.backends.hosted.backlog import Backlog, Job
from swaybench.backends.hosted.failures import Failure
from swaybench.backends.hosted.usage import Tokens
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Reply, Trial

FIRST_PAUSE_S = 0.5
LONGEST_PAUSE_S = 60
STREAK = 3  # failures in a row that look like an outage
MAX_TRIES = 30  # of one trial, while others succeed
CHANCE = 1e-6  # of blocking a sound trial on a service that fails at random
FEW = 32  # trials left, or a tenth of the plan, that check calls alone may show to be blocked
FEW_FAILING = 8  # trials, or a twentieth of the plan, whose failures may be their own and not the service's
COPIES = 6  # of one reply, that show a cache which cannot be passed
PROBES = 8  # replies that show nothing, such as blocked ones, before a form of request is trusted
STARVED = 8  # first replies that are all cut off before any answer

_ADVICE = {
    "wrong key": "Check the key and `api_key_env`.",
    "unknown model": "Check `model` and `base_url`.",
    "no credit": "Add credit or raise the account's limit, then run the same command again.",
    "settings": "Correct this model's entry in the study.",
    "outage": "Run the same command again when the service is back.",
    "flagged": "This often passes: run the same command again in an hour. What fails then too is blocked.",
    "fallback": "Turn off the gateway's fallback and run the same command again, or, if that name is this "
    "model's too, list its names as `served_as`.",
    "cached": "A copy is no new sample: turn off the gateway's cache, then run the same command again.",
}


@dataclass
class Endpoint:
    """What the models at one address share."""

    limit: int
    in_flight: int = 0
    paused_until: float = 0.0


class Call(NamedTuple):
    call_id: int
    queue: "TrialQueue"
    job: Job
    prompt: Prompt  # as it was sent
    form: messages.Form
    worst: Tokens
    sent: float


def starved(reply: Reply) -> bool:
    """Whether a reply was cut off before any answer, or for a reason that may end every reply."""
    if reply.finish != "length":
        return False
    return not messages.is_known(reply.detail) or not split_reasoning(reply.text or "")[0].strip()


def _shape(prompt: Prompt) -> tuple[str, bool, bool]:
    """What in a request, beside its text, a service may refuse."""
    return prompt.tools, prompt.kind == "case", prompt.logprobs


class TrialQueue:
    def __init__(
        self, backlog: Backlog, endpoint: Endpoint, *, planned: int, answered_before: bool, overdue: set[str]
    ) -> None:
        """`overdue` holds the trials that a wavering failure had already met long ago."""
        self.backlog, self.model, self.endpoint, jobs = backlog, backlog.model, endpoint, backlog.fresh
        self._overdue = {job for job in jobs if job.trial_id in overdue}
        self._wavering: set[Job] = set()
        # The forms of request of which one call must succeed before more go, and the tries left for it.
        self._unproven = {_shape(j.prompt): PROBES for j in jobs if j.prompt.logprobs or self.model.batch}
        self._planned, self.pending = planned, len(jobs)
        self.in_flight: set[Job] = set()
        self.successes = self.finished = 0
        self.reason: str | None = None
        self.held_back = False  # in this turn, by money or room that other calls or batches hold
        self._answered = answered_before
        self._starved = self._streak = self._pauses = self._flukes = self._checks = 0
        self._paused_at = 0.0
        self._last: Failure | None = None

    def reopen(self, trials: list[Trial]) -> None:
        self.backlog.add_fresh(list(map(self.backlog.job, trials)))
        self.pending += len(trials)

    @property
    def active(self) -> bool:
        return self.reason is None and bool(self.backlog.fresh or self.backlog.again)

    @property
    def few_failing(self) -> float:
        return max(FEW_FAILING, self._planned / 20)

    @property
    def troubled(self) -> bool:
        """After a pause, calls go one at a time until one succeeds."""
        return self._pauses > 0

    def goes_alone(self, job: Job) -> bool:
        return _shape(job.prompt) in self._unproven

    def _prove(self, prompt: Prompt, reply: Reply) -> None:
        shown = reply.logprobs if prompt.logprobs else reply.finish != "blocked" and not starved(reply)
        if (left := self._unproven.pop(_shape(prompt), 0) - 1) > 0 and not shown:
            self._unproven[_shape(prompt)] = left

    def halt(self, cause: str, detail: str, advice: str = "") -> None:
        advice = advice or _ADVICE.get(cause, "")
        self.reason = self.reason or f"{cause}: {detail.rstrip('.')}. {advice}".strip()

    def _give_up(self, failure: Failure) -> None:
        cause = "settings" if failure.kind in ("rejected", "cached") else "outage"
        self.halt(cause, failure.detail, _ADVICE.get(failure.kind, ""))

    def unfinished_because(self) -> str:
        """Why trials are pending, once nothing more will be sent."""
        if self.active:
            self.halt("interrupted", "stopped on request")
        elif self._last:
            detail = f"{self.pending:,} trials keep failing; the last error was {self._last.detail}"
            self.halt("outage", detail, _ADVICE.get(self._last.kind, ""))
        return self.reason or ""

    def _needs_witness(self, job: Job) -> bool:
        """Whether another try would say nothing new until some other call has succeeded."""
        suspect = job.last is not None and job.last.blames_prompt and job.failures >= STREAK
        # Tries go in pairs, or a service that fails every second call would always fail this one.
        return self._answered and suspect and job.failures % 2 == 1 and job.successes_seen == self.successes

    def _next_fresh(self) -> list[Job]:
        """With `batch`, a new trial goes as an ordinary call only to show that such a request works."""
        fresh = self.backlog.fresh
        if not fresh or not self.model.batch or self.troubled:
            return list(islice(fresh, 1))
        if self._unproven and (probe := next(filter(self.goes_alone, fresh), None)):
            return [probe]
        self._unproven.clear()
        return []

    def next_for_batch(self) -> Job | None:
        ready = self.model.batch and self.reason is None and not (self.in_flight or self._next_fresh())
        return next(iter(self.backlog.fresh), None) if ready else None

    def candidates(self, now: float) -> Iterator[Job]:
        """What could be sent now, best first."""
        blamed = self._answered and self._last is not None and self._last.blames_prompt
        in_doubt = blamed and self._pauses >= max(1, min(2, self.model.retries))
        if in_doubt:
            if self._pauses < min(4, self.model.retries):
                yield from islice(self.backlog.fresh, 1)
            yield self.backlog.job()
            return
        due = [job for job in self.backlog.again if job.due <= now]
        retries = [job for job in due if not self._needs_witness(job)]
        # While nothing has been answered, a new prompt says more than one that has failed.
        fresh = self._next_fresh()
        yield from fresh + retries if self.troubled and not self._answered else retries + fresh
        if len(retries) < len(due) and not self.in_flight:
            yield self.backlog.job()

    def take(self, job: Job) -> None:
        self.backlog.take(job)
        self.in_flight.add(job)
        self.endpoint.in_flight += 1

    def call(self, call_id: int, job: Job) -> Call:
        return Call(call_id, self, job, job.prompt, self.backlog.form_of(job), job.worst, time.monotonic())

    def returned(self, job: Job) -> None:
        self.in_flight.remove(job)
        self.endpoint.in_flight -= 1

    def _finish(self, job: Job) -> None:
        self.pending -= 1
        self.finished += 1
        self._overdue.discard(job)

    def succeeded(self, call: Call, reply: Reply) -> None:
        job = call.job
        self.successes += 1
        self._streak = self._pauses = 0
        self._checks = 0 if job.trial else self._checks + 1
        if job.trial is None:
            # A service that answers the check alone is failing. That must not cost the run its trials.
            many = self.pending - len(self._overdue) > max(FEW, self._planned / 10)
            if self._checks > 1 and self._last and many:
                self._give_up(self._last)
            return
        self._finish(job)
        self._prove(call.prompt, reply)
        self._wavering.discard(job)
        self._flukes += job.strikes
        if job.cap > self.backlog.form.cap and reply.finish == "stop":
            self.backlog.widen(job.cap)
        if not self._answered:
            self._await_an_answer(reply, job.cap)

    def _await_an_answer(self, reply: Reply, cap: int) -> None:
        """Stop a model whose first replies are all cut off, before it loses every trial that way."""
        if not starved(reply):
            self._answered = reply.finish != "blocked"
            return
        self._starved += 1
        if self._starved < STARVED:
            return
        if reply.text and not messages.is_known(reply.detail):
            self.halt(
                "settings",
                f"the first {STARVED} replies all broke off, the last with the reason '{reply.detail}'",
                "Check the server and the sampling settings.",
            )
        self.halt(
            "settings",
            f"the first {STARVED} replies used all of max_tokens ({cap}) before any "
            "answer: raise `max_tokens`, or lower `reasoning_effort`",
        )

    def _is_blocked(self, job: Job, failure: Failure) -> bool:
        """Whether a trial has failed too often between others' successes for chance to explain it."""
        if not (self._answered and failure.blames_prompt) or failure.kind == "cached":
            return False
        if failure.kind == "rejected":
            return job.strikes >= 3
        failure_rate = (self._flukes + 1) / (self._flukes + self.successes + 2)
        return job.strikes >= 4 and failure_rate**job.strikes <= CHANCE

    def failed(self, job: Job, failure: Failure, sent: float, now: float) -> Reply | None:
        """Note a failed call. Returns the reply to store if the trial is now known to be blocked."""
        self._last = failure
        if failure.fatal:
            self.halt(failure.kind, failure.detail, failure.advice)
            return None
        if failure.kind == "cached":
            self.backlog.form = self.backlog.form._replace(unique=True)
            if job.failures >= COPIES:
                self._give_up(failure)
        if job.trial is None:
            self._back_off(failure, sent, now)
            return None
        overdue = failure.wavers and job in self._overdue
        if failure.wavers and not overdue:
            self._wavering.add(job)
        witnessed = self.successes > max(job.successes_seen, 0)
        job.tries += witnessed
        job.strikes += witnessed and failure.blames_prompt
        job.due = now + FIRST_PAUSE_S * 2 ** min(job.failures, 2) * random.uniform(0.75, 1)
        job.failures, job.last, job.successes_seen = job.failures + 1, failure, self.successes
        if witnessed and self._is_blocked(job, failure):
            # A failure that comes and goes gets until the end to pass. If it holds many, it gets longer.
            if job in self._wavering and self.backlog.fresh:
                self.backlog.last_of_all.append(job)
            elif job not in self._wavering or len(self._wavering) <= self.few_failing:
                self._finish(job)
                return Reply(None, "blocked", f"failed {job.failures} times: {failure.detail}")
            return None
        if job.tries < MAX_TRIES:
            self.backlog.add_again(job)
        if not overdue:
            self._back_off(failure, sent, now)
        return None

    def _back_off(self, failure: Failure, sent: float, now: float) -> None:
        self._streak += 1
        wait_s = failure.wait_s or 0.0
        # Calls that were in flight together fail together, and count once.
        if sent >= self._paused_at and (self._streak >= STREAK or not failure.blames_prompt):
            # These are more often a slip in the study than a passing fault.
            slip = (failure.kind == "rejected" and not self._answered) or (
                failure.kind == "unreached" and not self.successes
            )
            if self._pauses >= (min(3, self.model.retries) if slip else self.model.retries):
                self._give_up(failure)
            else:
                wait_s = max(wait_s, min(FIRST_PAUSE_S * 2 ** min(self._pauses, 30), LONGEST_PAUSE_S))
                self._pauses, self._paused_at = self._pauses + 1, now
        self.endpoint.paused_until = max(self.endpoint.paused_until, now + wait_s)
