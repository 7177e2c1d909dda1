"""One model's batches: sending them, finding one whose id was never stored, and collecting them.

A batch and its calls are committed to the log before the service hears of it. Its trials are then not sent
again until the service has shown what became of each.
"""

import json
import logging
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from uuid import uuid4

from swaybench.backends.hosted import messages
from swaybench.backends.hosted.backlog import Job
from swaybench.backends.hosted.batchapi import BatchAPI, State, Trouble, batch_api
from swaybench.backends.hosted.budget import Ledger
from swaybench.backends.hosted.failures import Failure, describe
from swaybench.backends.hosted.model import MOST_CAP
from swaybench.backends.hosted.origin import Ended
from swaybench.backends.hosted.queue import LONGEST_PAUSE_S, Call, TrialQueue
from swaybench.backends.hosted.usage import BATCH_SHARE, FREE
from swaybench.core.words import counted

MOST_REQUESTS, MOST_BYTES = 50_000, 100_000_000  # within both services' limits
FIRST_LOOK_S = 1.0
GRACE_S, GRACE_S_A_REQUEST = 30, 0.005  # for a batch whose request broke off to appear in the service's list
CLOCKS_S = 86_400  # by which the service's clock and ours may differ
_OVERSIZED = re.compile(
    r"HTTP 413|too.large|too many (requests in|lines)|token_limit_exceeded|enqueued", re.I
)
log = logging.getLogger(__name__)


@dataclass(eq=False)
class Batch:
    key: str  # our own name for it, which starts each of its `custom_id`s
    size: int
    sent: float
    file_id: str | None
    remote_id: str | None
    calls: dict[str, Call] = field(default_factory=dict)  # by `custom_id`, those that are still to settle
    doubted_until: float = 0.0  # with no `remote_id`: while the service may yet come to list it
    strangers: set[str] = field(default_factory=set)  # listed batches that have proved to be other ones
    progress: str = ""

    def doubt(self, since: float) -> None:
        self.doubted_until = since + GRACE_S + GRACE_S_A_REQUEST * self.size


def _unsent(why: str) -> Ended:
    return Ended(Failure("unsent", why), FREE)


class Batcher:
    def __init__(
        self,
        queue: TrialQueue,
        ledger: Ledger,
        settle: Callable[[list[tuple[Call, Ended]]], None],
        affords: Callable[[TrialQueue, Job, float], bool],
    ) -> None:
        self.queue, self._backlog, self._model, self._ledger = queue, queue.backlog, queue.model, ledger
        self._settle, self._affords = settle, affords
        self.open: list[Batch] = []
        self._most = MOST_REQUESTS
        self._look_at = self._send_at = 0.0
        self._pause_s = FIRST_LOOK_S
        self._failed_looks = self._failed_sends = 0
        self._outage = ""
        self._take_over()

    def _take_over(self) -> None:
        """The batches that the log has open, also if the model no longer has `batch`."""
        jobs, batches = {job.trial_id: job for job in self._backlog.fresh}, dict[str, Batch]()
        for trial_id, cap in self._ledger.cut_in_batches(self._model):
            if (job := jobs.get(trial_id)) and not self._model.max_tokens:
                self._backlog.set_cap(job, max(min(2 * cap, MOST_CAP), job.cap))
        for trial_id, call_id, cap, logprobs, *stored in self._ledger.unsettled(self._model):
            if not (job := jobs.pop(trial_id, None)):
                continue
            self._backlog.take(job)
            self._backlog.set_cap(job, cap)
            self._ledger.resume(call_id)
            call, batch = self.queue.call(call_id, job), batches.setdefault(stored[0], Batch(*stored))
            # A reply is paid for, so it is not turned down for lack of logprobs that were wanted only later.
            if job.prompt.logprobs and not logprobs:
                call = call._replace(prompt=replace(job.prompt, logprobs=False))
            batch.calls[f"{batch.key}-{trial_id}"] = call
        self.open = list(batches.values())
        for batch in self.open:
            batch.doubt(min(time.time(), batch.sent + self._model.timeout_s))
        if without := sum(call.prompt is not call.job.prompt for b in self.open for call in b.calls.values()):
            log.warning(
                "%s: a batch went out before `confidence: probability` was set, so its replies to %s will "
                "have no confidence. To pay for new replies that have one, give a new run id.",
                *(self._model.id, counted(without, "trial")),
            )

    @cached_property
    def _api(self) -> BatchAPI:
        return batch_api(self._model)

    def close(self) -> None:
        if "_api" in vars(self):
            self._api.client.close()

    @property
    def in_doubt(self) -> bool:
        """Whether a short wait will show if a batch was sent."""
        return any(not batch.remote_id and batch.doubted_until for batch in self.open)

    def leave(self, *, interrupted: bool) -> None:
        """Say why the run ends with batches open."""
        if not self.open:
            return
        held = counted(sum(len(batch.calls) for batch in self.open), "trial")
        names = ", ".join(batch.remote_id or "one whose id is not yet known" for batch in self.open)
        said = f"the service's batches hold {held} ({names})"
        if self._outage and not interrupted:
            self.queue.halt("outage", f"{said}, and cannot be looked at: {self._outage}")
            return
        log.warning("%s: %s, and go on. The same command collects them.", self._model.id, said)
        self.queue.halt("interrupted" if interrupted else "waiting", said)

    # Sending

    def _choose(self, key: str) -> tuple[list[Job], list[bytes]]:
        """The next trials, as far as they fit one batch and the budget."""
        queue, jobs, lines = self.queue, list[Job](), list[bytes]()
        size, usd, excess_usd = 0, 0.0, self._ledger.excess_usd(self._model)
        while (job := queue.next_for_batch()) and job.trial and len(jobs) < self._most:
            body = messages.request(self._model, job.prompt, job.trial.seed, self._backlog.form_of(job))
            line = json.dumps(self._api.line(f"{key}-{job.trial_id}", body)).encode()
            if (jobs and size + len(line) > MOST_BYTES) or not self._affords(queue, job, usd):
                break
            self._backlog.take(job)
            jobs.append(job)
            lines.append(line)
            size, usd = size + len(line) + 1, usd + job.worst_usd * BATCH_SHARE + excess_usd
        return jobs, lines

    def send(self) -> None:
        """Send one batch, if one may go."""
        queue, key = self.queue, uuid4().hex[:12]
        if time.monotonic() < self._send_at:
            return
        if self.open and self._most < MOST_REQUESTS:  # the service's limit may be on all that is queued
            queue.held_back = True
            return
        jobs, lines = self._choose(key)
        if not jobs:
            return
        try:
            file_id = self._api.upload(key, lines)
        except Trouble as trouble:
            self._refused(jobs, trouble)
            return
        batch = Batch(key, len(jobs), time.time(), file_id, None)
        ids = self._ledger.reserve_batch(self._model, key, file_id, jobs)
        batch.calls = {f"{key}-{j.trial_id}": queue.call(n, j) for n, j in zip(ids, jobs, strict=True)}
        self.open.append(batch)
        self._pause_s, self._look_at = FIRST_LOOK_S, time.monotonic() + FIRST_LOOK_S
        try:
            self._name(batch, self._api.create(key, lines, file_id))
        except Trouble as trouble:
            batch.doubt(time.time())
            if trouble.did_nothing:
                self._release(batch, trouble.failure.detail)
            self._refused(jobs if trouble.did_nothing else [], trouble)
            return
        self._failed_sends = 0
        log.warning("%s: sent %s as batch %s", self._model.id, counted(len(jobs), "trial"), batch.remote_id)

    def _name(self, batch: Batch, remote_id: str) -> None:
        self._ledger.name_batch(batch.key, remote_id)
        batch.remote_id = remote_id

    def _release(self, batch: Batch, why: str) -> list[Job]:
        """For a batch that the service never had."""
        self._settle([(call, _unsent(why)) for call in batch.calls.values()])
        self.open.remove(batch)
        return [call.job for call in batch.calls.values()]

    def _halve(self, size: int, said: str) -> bool:
        """Whether a batch was too large, and can be made smaller."""
        if size < 2 or not _OVERSIZED.search(said):
            return False
        self._most = min(self._most, size // 2)
        log.warning("%s: a batch of %s is too large, so smaller ones go in turn", self._model.id, f"{size:,}")
        return True

    def _refused(self, jobs: list[Job], trouble: Trouble) -> None:
        failure = trouble.failure
        self._backlog.add_fresh(jobs)
        if self._halve(len(jobs), failure.detail):
            return
        self._failed_sends += 1
        wait_s = min(FIRST_LOOK_S * 2 ** min(self._failed_sends - 1, 30), LONGEST_PAUSE_S)
        self._send_at = time.monotonic() + max(wait_s, failure.wait_s or 0)
        said = f"the batch was not taken: {failure.detail}"
        if failure.kind in ("wrong key", "no credit"):
            self.queue.halt(failure.kind, said)
        elif failure.fatal or failure.kind == "rejected":
            self.queue.halt("settings", said, "If this service has no batch API, remove `batch: true`.")
        elif self._failed_sends > self._model.retries or (failure.wait_s or 0) > 10 * LONGEST_PAUSE_S:
            self.queue.halt("outage", said)

    # Collecting

    def look(self) -> None:
        """When it is time, ask after each open batch, and store the replies of those that have ended."""
        if not self.open or time.monotonic() < self._look_at:
            return
        self._outage, wait_s = "", self._pause_s
        for batch in list(self.open):
            try:
                self._look(batch)
            except Trouble as trouble:
                if trouble.failure.fatal or trouble.failure.kind == "rejected":
                    self._stuck(batch, trouble.failure.detail)
                else:
                    self._outage, wait_s = trouble.failure.detail, max(wait_s, trouble.failure.wait_s or 0)
        self._failed_looks = self._failed_looks + 1 if self._outage else 0
        if self._failed_looks > self._model.retries:
            self.leave(interrupted=False)
            self.open.clear()
        self._pause_s = min(1.5 * self._pause_s, LONGEST_PAUSE_S)
        self._look_at = time.monotonic() + wait_s

    def _look(self, batch: Batch) -> None:
        state = self._api.state(batch.remote_id) if batch.remote_id else self._find(batch)
        if state is None:
            return
        if state.status != "running":
            self._collect(batch, state)
            return
        done = f": {state.succeeded:,} of {batch.size:,} done" if state.succeeded else ""
        if (progress := f"waiting for batch {state.id}{done}") != batch.progress:
            batch.progress = progress
            log.warning("%s: %s. You may stop this, and collect it later.", self._model.id, progress)

    def _find(self, batch: Batch) -> State | None:
        """OpenAI's batch shows its file. Anthropic's shows whose it is only when it ends, by its results."""
        overdue, known = time.time() > batch.doubted_until, self._ledger.batch_ids() | batch.strangers
        unsure = False
        for state in self._api.listed(batch.sent - CLOCKS_S):
            alike = state.file_id == batch.file_id if batch.file_id else state.size in (0, batch.size)
            if state.id in known or not alike:
                continue
            if not batch.file_id and state.status == "running":
                unsure = True
            elif batch.file_id or self._starts_with(state, batch.key):
                self._name(batch, state.id)
                return state
            else:
                batch.strangers.add(state.id)
        if overdue and not unsure:
            self._backlog.add_fresh(self._release(batch, "the batch never reached the service"))
        elif overdue:
            batch.doubted_until = 0
        if not batch.progress:
            batch.progress = "a batch's id was not stored, so it is looked for in the service's list"
            log.warning("%s: %s", self._model.id, batch.progress)
        return None

    def _starts_with(self, state: State, key: str) -> bool:
        for result in self._api.results(state):
            return str(result.custom_id).startswith(key)
        raise Trouble(Failure("rejected", f"batch {state.id} may be it, and shows no result"))

    def _stuck(self, batch: Batch, why: str) -> None:
        """What became of its requests cannot be known, so they stay reserved and are not sent again."""
        self.open.remove(batch)
        when = f"{datetime.fromtimestamp(batch.sent, UTC):%Y-%m-%d %H:%M} UTC"
        what = f"batch {batch.remote_id}" if batch.remote_id else f"a batch of {batch.size:,} requests"
        self.queue.halt(
            "batch",
            f"{what}, sent {when}, may be paid for, but its replies cannot be fetched ({why})",
            "Look for it in the service's console. If it is there, run again with a key that may list and "
            f"read it. If not, `swaybench run --abandon {batch.key}` asks its trials again.",
        )

    def _read(self, batch: Batch, state: State) -> dict[str, Ended]:
        ended, succeeded, client = {}, 0, self._api.client
        for name, status, body in self._api.results(state):
            succeeded += status == 200
            if not isinstance(name, str) or not (call := batch.calls.get(name)):
                continue
            if status:
                ended[name] = client.ended(call.prompt, call.form.cap, status, {}, body)
            else:
                ended.setdefault(name, _unsent(client.redact.message(describe(body))))
        if state.status != "completed" and succeeded >= state.succeeded:  # so the rest were never run
            return dict.fromkeys(batch.calls, _unsent(state.error or state.status)) | ended
        return ended

    def _collect(self, batch: Batch, state: State) -> None:
        queue, ended = self.queue, self._read(batch, state)
        returned = [(batch.calls.pop(name), each) for name, each in ended.items()]
        finished = queue.finished
        self._settle(returned)
        left = [call.job for call, _ in returned if call.job in self._backlog.again]
        reformed = any(call.form != self._backlog.form_of(call.job) for call, _ in returned)
        if batch.calls:
            self._stuck(batch, f"its results lack {counted(len(batch.calls), 'request')}")
            return
        self.open.remove(batch)
        if not left:
            return
        why = state.error or next((job.last.detail for job in left if job.last), "cut off")
        said = f"batch {state.id} left {counted(len(left), 'trial')} unanswered ({why})"
        again = "Run the same command again to send them anew"
        all_ran = not any(job.last and job.last.kind == "unsent" for job in left)
        if state.status == "failed" and self._halve(batch.size, state.error):
            self._backlog.add_fresh(left)
        elif state.status == "cancelled":
            queue.halt("batch", f"{said}, as it was cancelled", f"{again}.")
        elif not self._model.batch:
            log.warning("%s: %s. They go as ordinary calls.", self._model.id, said)
        elif queue.finished > finished or reformed:
            log.warning("%s: %s. They go in another batch.", self._model.id, said)
            self._backlog.add_fresh(left)
        elif all_ran and len(left) <= queue.few_failing:
            log.warning("%s: %s. Ordinary calls, at full price, will show why.", self._model.id, said)
        else:
            queue.halt("batch", said, f"{again}, or first remove `batch: true`.")
