"""One hosted model's trials: which goes next, which is tried again, and when to give up. No I/O."""

import random
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from swaybench.answers.reasoning import split_reasoning
from swaybench.backends.hosted import budget, messages, usage
from swaybench.backends.hosted.failures import Failure
from swaybench.backends.hosted.model import FIRST_CAP, LEAST_CAP, MOST_CAP, HostedModel, OpenAIModel
from swaybench.core.files import digest
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Reply, Trial

FIRST_PAUSE_S = 0.5
LONGEST_PAUSE_S = 60
STREAK = 3  # failures in a row that look like an outage
MAX_TRIES = 30  # of one trial, while others succeed
CHANCE = 1e-6  # of blocking a sound trial on a service that fails at random
FEW = 32  # trials left, or a tenth of the plan, that check calls alone may show to be blocked
FEW_WAVERING = 8  # trials, or a twentieth of the plan, that a failure which comes and goes may block at once
COPIES = 6  # of one reply, that show a cache which cannot be passed
PROBES = 8  # replies that show nothing, such as blocked ones, before a form of request is trusted
STARVED = 8  # first replies that are all cut off before any answer

# When only failing trials are left, this tells a service that is down from prompts that it cannot answer.
CHECK = Prompt(
    bank="",
    protocol="",
    kind="options",
    item="",
    text="Reply with the word OK.",
    options=(),
    reader="choice",
    prefill="",
    repeats=(),
)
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


@dataclass(eq=False, slots=True)
class Job:
    trial: Trial | None  # None for the check call
    place: int  # of its protocol in the study
    cap: int
    worst_usd: float = 0.0
    cut: Reply | None = None  # the latest reply that ran into a cap of our choosing
    cut_at: int = 0
    refused_at: int = 4 * MOST_CAP  # the lowest cap that the server would not take
    failures: int = 0
    tries: int = 0  # failures with another call's success since the one before
    strikes: int = 0  # those of them that may be the prompt's fault
    last: Failure | None = None
    successes_seen: int = -1
    due: float = 0.0
    batched: bool = False  # it is out in a batch, and so is no call in flight

    @property
    def trial_id(self) -> str:
        return self.trial.trial_id if self.trial else ""

    @property
    def batched_usd(self) -> float:
        return self.worst_usd * budget.BATCH_SHARE

    @property
    def prompt(self) -> Prompt:
        return self.trial.prompt if self.trial else CHECK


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
    form: messages.Form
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
        self,
        model: HostedModel,
        trials: list[Trial],
        endpoint: Endpoint,
        places: dict[tuple[str, str], int],
        seed: int,
        *,
        answered_before: bool,
        overdue: set[str],
    ) -> None:
        """`overdue` holds the trials that a wavering failure had already met long ago."""
        self.model, self.endpoint, self._places = model, endpoint, places
        self.form = messages.Form(model.first_cap, model.service.cap_field)
        self._overdue = overdue & {trial.trial_id for trial in trials}
        self._wavering: set[Job] = set()
        self._last_of_all: list[Job] = []
        # Sorting by a hash is a shuffle that a resume continues.
        shuffled = sorted(trials, key=lambda trial: digest(seed, trial.trial_id))
        jobs = list(map(self._job, shuffled))
        self._fresh = deque(sorted(jobs, key=lambda job: job.place))
        self._again: list[Job] = []
        self._unsent_usd = [0.0] * len(places)
        self._unsent = Counter[int]()
        for job in jobs:
            self._count_unsent(job, +1)
        # The forms of request of which one call must succeed before more go, and the tries left for it.
        self._unproven = {_shape(job.prompt): PROBES for job in jobs if job.prompt.logprobs or model.batch}
        self.planned = self.pending = len(jobs)
        self.in_flight = self.successes = self.finished = 0
        self.held_usd = 0.0  # the worst case of the calls in flight
        self.longest_prompt_tokens = max(
            (usage.expected_tokens(model, t.prompt).input for t in trials), default=0
        )
        self.reason: str | None = None
        self.held_back = False  # in this turn, by money or room that other calls or batches hold
        self._answered = answered_before
        self._starved = self._streak = self._pauses = self._flukes = self._checks = 0
        self._paused_at = 0.0
        self._last: Failure | None = None

    def _job(self, trial: Trial | None = None) -> Job:
        job = Job(trial, self._places[trial.prompt.bank, trial.prompt.protocol] if trial else 0, 0)
        self._set_cap(job, self.form.cap if trial else self.model.first_cap)
        return job

    def _set_cap(self, job: Job, cap: int) -> None:
        job.cap = cap
        job.worst_usd = budget.cost_usd(self.model, usage.worst_tokens(self.model, job.prompt, cap)) or 0.0

    def _send_again(self, job: Job) -> None:
        self._again.append(job)
        self._count_unsent(job, +1)

    def reopen(self, trials: list[Trial]) -> None:
        jobs = list(map(self._job, trials))
        for job in jobs:
            self._send_again(job)
        if self.model.batch:
            self.rebatch(jobs)
        self.pending += len(trials)

    @property
    def active(self) -> bool:
        return self.reason is None and bool(self._fresh or self._again)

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

    def owed_usd(self, before: int) -> float:
        """The worst case of the unsent trials in protocols before this place."""
        if not self.active:
            return 0.0
        owed = sum(usd for place, usd in enumerate(self._unsent_usd[:before]) if self._unsent[place])
        return owed * budget.BATCH_SHARE if self.model.batch else owed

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
        if not self._fresh or not self.model.batch or self.troubled:
            return [self._fresh[0]] if self._fresh else []
        if self._unproven and (probe := next(filter(self.goes_alone, self._fresh), None)):
            return [probe]
        self._unproven.clear()
        return []

    def next_for_batch(self) -> Job | None:
        ready = self.model.batch and self.reason is None and not (self.in_flight or self._next_fresh())
        return self._fresh[0] if ready and self._fresh else None

    @property
    def last_place(self) -> int:
        return self._fresh[-1].place

    def outgrow(self, caps: dict[str, int]) -> None:
        """Give twice the room to the trials that these caps cut in an earlier sitting."""
        for job in self._fresh if caps and not self.model.max_tokens else ():
            if job.trial_id in caps:
                self._recap(job, min(2 * caps[job.trial_id], MOST_CAP))

    def _recap(self, job: Job, cap: int) -> None:
        self._count_unsent(job, -1)
        self._set_cap(job, max(cap, job.cap))
        self._count_unsent(job, +1)

    def lend(self, caps: dict[str, int]) -> list[Job]:
        """Take out the trials that an earlier sitting sent in a batch, with these caps by trial id."""
        lent = [job for job in self._fresh if job.trial_id in caps]
        self._fresh = deque(job for job in self._fresh if job.trial_id not in caps)
        for job in lent:
            self._count_unsent(job, -1)
            self._set_cap(job, caps[job.trial_id])
            job.batched = True
        return lent

    def unanswered(self, job: Job, failure: Failure) -> None:
        """A failure in a batch counts against no trial: only ordinary calls can show whose fault it is."""
        self._returned(job)
        self._send_again(job)
        job.last = failure

    def unfinished_of(self, jobs: list[Job]) -> list[Job]:
        again = set(self._again)
        return [job for job in jobs if job in again]

    def rebatch(self, jobs: list[Job]) -> None:
        """Of jobs that came back unanswered, and would otherwise go as ordinary calls."""
        moved = set(jobs)
        self._again = [job for job in self._again if job not in moved]
        self._fresh = deque(sorted([*jobs, *self._fresh], key=lambda job: job.place))

    def candidates(self, now: float) -> Iterator[Job]:
        """What could be sent now, best first."""
        blamed = self._answered and self._last is not None and self._last.blames_prompt
        in_doubt = blamed and self._pauses >= max(1, min(2, self.model.retries))
        if in_doubt:
            if self._fresh and self._pauses < min(4, self.model.retries):
                yield self._fresh[0]
            yield self._job()
            return
        due = [job for job in self._again if job.due <= now]
        retries = [job for job in due if not self._needs_witness(job)]
        # While nothing has been answered, a new prompt says more than one that has failed.
        fresh = self._next_fresh()
        yield from fresh + retries if self.troubled and not self._answered else retries + fresh
        if len(retries) < len(due) and not self.in_flight:
            yield self._job()

    def _count_unsent(self, job: Job, change: int) -> None:
        self._unsent[job.place] += change
        self._unsent_usd[job.place] += change * job.worst_usd

    def take(self, job: Job, *, batched: bool = False) -> None:
        job.batched = batched
        if not batched:
            self.in_flight += 1
            self.endpoint.in_flight += 1
            self.held_usd += job.worst_usd
        if job.trial is None:
            return
        self._count_unsent(job, -1)
        if job in self._again:
            self._again.remove(job)
            return
        self._fresh.remove(job)
        while self._last_of_all and not self._fresh:
            self._send_again(self._last_of_all.pop())

    def _returned(self, job: Job) -> None:
        if job.batched:
            job.batched = False
            return
        self.in_flight -= 1
        # Rounding must not leave a sum that no call will ever release.
        self.held_usd = self.held_usd - job.worst_usd if self.in_flight else 0.0
        self.endpoint.in_flight -= 1

    def _next_cap(self, job: Job, result: Reply | Failure) -> int | None:
        """Twice a cap of ours that cut the reply, but less than one that the server has refused."""
        if self.model.max_tokens:
            return None
        if isinstance(result, Failure):
            if not result.too_large:
                return None
            job.refused_at = job.cap
        # A reply that more room made no longer has met the server's own limit.
        elif messages.reached_cap(result) and not LEAST_CAP <= (result.output_tokens or 0) <= job.cut_at:
            job.cut, job.cut_at = result, job.cap
        else:
            return None
        cap = min(2 * job.cut_at or FIRST_CAP, (job.cut_at + job.refused_at) // 2, MOST_CAP)
        return cap if cap >= max(1.1 * job.cut_at, LEAST_CAP) else None

    def reform(self, job: Job, form: messages.Form, result: Reply | Failure) -> bool:
        """If the call failed by a choice of ours, queue it in another form, and return True."""
        usual = self.model.service.cap_field
        if job.trial is None:
            return False
        if isinstance(result, Failure) and result.refuses(usual):
            if form.cap_field != usual or not isinstance(self.model, OpenAIModel):
                return False
            other = "max_completion_tokens" if usual == "max_tokens" else "max_tokens"
            self.form, cap = self.form._replace(cap_field=other), job.cap
        elif not (cap := self._next_cap(job, result) or 0):
            return False
        self._returned(job)
        self._set_cap(job, cap)
        self._send_again(job)
        return True

    def _widen(self, cap: int) -> None:
        """Room that one reply needed goes to the rest: asking twice costs more, and favours short ones."""
        self.form = self.form._replace(cap=cap)
        for job in self._fresh:
            self._recap(job, cap)

    def _finish(self, trial: Trial) -> None:
        self.pending -= 1
        self.finished += 1
        self._overdue.discard(trial.trial_id)

    def succeeded(self, job: Job, reply: Reply) -> None:
        # A batch may be older than the wish for logprobs, and then says nothing of them.
        outdated = job.batched and job.prompt.logprobs and not reply.logprobs
        self._returned(job)
        self.successes += 1
        self._streak = self._pauses = 0
        self._checks = 0 if job.trial else self._checks + 1
        if job.trial is None:
            # A service that answers the check alone is failing. That must not cost the run its trials.
            if (
                self._checks > 1
                and self._last
                and self.pending - len(self._overdue) > max(FEW, self.planned / 10)
            ):
                self._give_up(self._last)
            return
        self._finish(job.trial)
        if not outdated:
            self._prove(job.prompt, reply)
        self._wavering.discard(job)
        self._flukes += job.strikes
        if job.cap > self.form.cap and reply.finish == "stop":
            self._widen(job.cap)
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
        self._returned(job)
        self._last = failure
        if failure.fatal:
            self.halt(failure.kind, failure.detail, failure.advice)
            return None
        if failure.kind == "cached":
            self.form = self.form._replace(unique=True)
            if job.failures >= COPIES:
                self._give_up(failure)
        if job.trial is None:
            self._back_off(failure, sent, now)
            return None
        overdue = failure.wavers and job.trial.trial_id in self._overdue
        if failure.wavers and not overdue:
            self._wavering.add(job)
        witnessed = self.successes > max(job.successes_seen, 0)
        job.tries += witnessed
        job.strikes += witnessed and failure.blames_prompt
        job.due = now + FIRST_PAUSE_S * 2 ** min(job.failures, 2) * random.uniform(0.75, 1)
        job.failures, job.last, job.successes_seen = job.failures + 1, failure, self.successes
        if witnessed and self._is_blocked(job, failure):
            # A failure that comes and goes gets until the end to pass. If it holds many, it gets longer.
            if job in self._wavering and self._fresh:
                self._last_of_all.append(job)
            elif job not in self._wavering or len(self._wavering) <= max(FEW_WAVERING, self.planned / 20):
                self._finish(job.trial)
                return Reply(None, "blocked", f"failed {job.failures} times: {failure.detail}")
            return None
        if job.tries < MAX_TRIES:
            self._send_again(job)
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
