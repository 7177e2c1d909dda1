"""The loop that keeps hosted calls in flight.

One thread decides and writes; the others only wait on HTTP. Each turn is one transaction, which stores what
came back and logs what goes out. Nothing is sent until that has been committed. Between turns,
the same thread sends batches and looks after them.
"""

import logging
import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

from swaybench.backends.base import Sitting
from swaybench.backends.hosted import budget
from swaybench.backends.hosted.backlog import Backlog, Job
from swaybench.backends.hosted.batching import Batcher
from swaybench.backends.hosted.client import Returned, Senders
from swaybench.backends.hosted.failures import Failure
from swaybench.backends.hosted.model import HostedModel
from swaybench.backends.hosted.origin import Ended, Screen
from swaybench.backends.hosted.queue import Call, Endpoint, TrialQueue, starved
from swaybench.backends.hosted.usage import BATCH_SHARE, Bill, expected_tokens
from swaybench.core.store import Store
from swaybench.core.trial import Reply, Trial

TICK_S = 0.05
LONGEST_RETRY_AFTER_S = 3600  # asked to wait longer, a run stops instead
OVERDUE_S = 3600  # after which a failure that comes and goes is taken to stay
FIRST_REPLIES = 20  # of each model, on which the estimate is made again
log = logging.getLogger(__name__)

Work = list[tuple[HostedModel, list[Trial]]]


def _endpoints(models: list[HostedModel]) -> dict[str, Endpoint]:
    """An address takes the lowest `concurrency` that its models give, else their presets' lowest."""
    endpoints = {}
    for url in {model.url for model in models}:
        here = [model for model in models if model.url == url]
        given = [model.concurrency for model in here if model.concurrency]
        endpoints[url] = Endpoint(min(given or [model.service.concurrency for model in here]))
    return endpoints


def _has_answered(store: Store, model: HostedModel) -> bool:
    """Whether the model, with today's settings, has given a reply that was neither blocked nor starved."""
    with store.transaction() as db:
        replies = db.execute(
            "SELECT text, finish, detail FROM replies JOIN models USING (model, settings_sha256) "
            "WHERE model = ? AND finish != 'blocked'",
            (model.id,),
        )
        with closing(replies):
            return not all(starved(Reply(*reply)) for reply in replies)


def _is_paid(model: HostedModel) -> bool:
    price = model.price_per_mtok
    return price is not None and price.input + price.output > 0


class Dispatcher:
    def __init__(self, work: Work, sitting: Sitting, announced_usd: float) -> None:
        self._sitting, store = sitting, sitting.store
        self._budget_usd = math.inf if sitting.budget_usd is None else sitting.budget_usd
        self._ledger = budget.Ledger(store, [model for model, _ in work])
        self._announced_usd, self._revised = announced_usd, False
        self._screens = {model.id: Screen(model, self._ledger.origins(model)) for model, _ in work}
        self._error: BaseException | None = None
        overdue = self._ledger.wavering(time.time() - OVERDUE_S)
        progress = store.progress()
        planned = progress[["bank", "protocol"]].itertuples(index=False, name=None)
        given = ((trial.prompt.bank, trial.prompt.protocol) for _, trials in work for trial in trials)
        places = {protocol: place for place, protocol in enumerate(dict.fromkeys([*planned, *given]))}
        endpoints = _endpoints([model for model, _ in work])
        self._queues = [
            TrialQueue(
                Backlog(model, trials, places, sitting.seed),
                endpoints[model.url],
                planned=int(progress["planned"][progress["model"] == model.id].sum()),
                answered_before=_has_answered(store, model),
                overdue=overdue,
            )
            for model, trials in work
        ]
        if sitting.abandon:
            self._ledger.abandon(sitting.abandon)
        self._batchers = [Batcher(q, self._ledger, self._keep, self._affords) for q in self._queues]
        self._answered = 0  # since the progress bar last heard
        for queue in self._queues:
            self._prepare(queue)

    def _prepare(self, queue: TrialQueue) -> None:
        """Carry over what earlier attempts at the run learned, and refuse what cannot be asked soundly."""
        model = queue.model
        if queue.pending:
            queue.reopen(self._ledger.disown(model, self._screens[model.id].is_own))
        wait_s = min(self._ledger.retry_at.get(model.id, 0) - time.time(), LONGEST_RETRY_AFTER_S)
        queue.endpoint.paused_until = max(queue.endpoint.paused_until, time.monotonic() + wait_s)
        if wait_s >= 10 and queue.active:
            log.warning("%s: waiting %.0f s more, as the service asked", model.id, wait_s)
        if self._is_capped(model) and self._ledger.unpriced:
            names = ", ".join(self._ledger.unpriced)
            queue.halt("budget", f"this run has calls of unknown cost: give {names} a price_per_mtok")
        context = model.context_tokens or model.service.context_tokens
        sizes = (expected_tokens(model, job.prompt).input for job in queue.backlog.fresh)
        if context and (longest := max(sizes, default=0)) >= context:
            queue.halt(
                "settings",
                f"a prompt of about {longest:,} tokens may not fit a context of "
                f"{context:,}: enlarge the server's, and give its size as `context_tokens`",
            )

    def _is_capped(self, model: HostedModel) -> bool:
        return self._budget_usd < math.inf and _is_paid(model)

    def _watch_cost(self) -> None:
        """Correct the estimate by the first replies. With no budget, stop when it is far exceeded."""
        paid, usd = [q for q in self._queues if q.active and _is_paid(q.model)], self._ledger.new_usd
        spent, announced = sum(usd.values()), self._announced_usd
        to_come = sum(usd[q.model.id] / max(q.finished, 1) * q.pending for q in paid)
        if not self._revised and all(q.finished >= FIRST_REPLIES for q in paid):
            self._revised = True
            if paid and spent + to_come > 1.25 * announced + 0.01:
                log.warning(
                    "By the first replies, this will cost about $%.2f, not $%.2f", spent + to_come, announced
                )
        if self._budget_usd == math.inf and spent > max(2 * announced, budget.UNASKED_USD):
            for queue in paid:
                queue.halt(
                    "budget",
                    f"${spent:,.2f} is spent where about ${announced:,.2f} was announced, and the rest may "
                    f"cost ${to_come:,.2f}. Run the same command again to go on, or set budget_usd",
                )

    def _claimed_usd(self, place: int) -> float:
        """The worst case of all that is out, and of every model's protocols before this place."""
        held = sum(job.worst_usd for queue in self._queues for job in queue.in_flight)
        excess = sum(self._ledger.excess_usd(queue.model) * len(queue.in_flight) for queue in self._queues)
        owed = sum(each.backlog.owed_usd(place) for each in self._queues if each.active)
        return held + excess + self._ledger.batched_usd + owed

    def _affords(self, queue: TrialQueue, job: Job, batch_usd: float | None = None) -> bool:
        """Whether a call's worst case fits: on its own, or added to a batch that so far needs `batch_usd`."""
        if not self._is_capped(queue.model):
            return True
        left = self._budget_usd - self._ledger.spent_usd
        worst = job.worst_usd + self._ledger.excess_usd(queue.model)
        if (worst := worst if batch_usd is None else worst * BATCH_SHARE) > left:
            queue.halt(
                "budget",
                f"${self._ledger.spent_usd:.4g} of ${self._budget_usd:g} is spent, and the next call could "
                f"cost ${worst:.2g}. Raise budget_usd and run the same command again",
            )
            return False
        # The ordinary calls of a model with `batch` are few, and its batches wait for them.
        place = 0 if queue.model.batch and batch_usd is None else job.place
        fits = worst + (batch_usd or 0) + self._claimed_usd(place) <= left
        queue.held_back |= not fits
        return fits

    def _is_batch_due(self, batcher: Batcher) -> bool:
        """If the budget cannot hold all that is left, calls that are out settle first and make room."""
        queue = batcher.queue
        if not queue.next_for_batch():
            return False
        if not self._is_capped(queue.model):
            return True
        place = next(reversed(queue.backlog.fresh)).place
        own = queue.backlog.owed_usd(place + 1) - queue.backlog.owed_usd(place)
        if own + self._claimed_usd(place) <= self._budget_usd - self._ledger.spent_usd:
            return True
        out = any(each.open or each.queue.in_flight for each in self._batchers)
        queue.held_back |= out
        return not out

    def _offer(self, queue: TrialQueue, now: float) -> Job | None:
        endpoint = queue.endpoint
        if not queue.active or endpoint.in_flight >= endpoint.limit or now < endpoint.paused_until:
            return None
        # Under a budget, the first bill shows whether the server keeps to the worst case.
        if queue.in_flight and (queue.troubled or (self._is_capped(queue.model) and not queue.successes)):
            return None
        for job in queue.candidates(now):
            if queue.active and not (queue.in_flight and queue.goes_alone(job)) and self._affords(queue, job):
                return job
        return None

    def _reserve(self) -> list[Call]:
        """Log every call that may go now, earliest protocol first."""
        self._watch_cost()
        calls, now = [], time.monotonic()
        for each in self._queues:
            each.held_back = False
        while offers := [(queue, job) for queue in self._queues if (job := self._offer(queue, now))]:
            queue, job = min(offers, key=lambda offer: offer[1].place)
            queue.take(job)
            calls.append(queue.call(self._ledger.reserve(queue.model, job), job))
        return calls

    def _screened(self, call: Call, ended: Ended) -> Reply | Failure:
        """A reply that is not the model's own work is a failure of the call."""
        (result, _, origin), model = ended, call.queue.model
        if isinstance(result, Failure):
            return result
        screen = self._screens[model.id]
        copied = call.job.trial is not None and screen.is_copy(origin)
        if screen.note(origin):
            call.queue.reopen(self._ledger.disown(model, screen.is_own))
        if not screen.is_own(origin.served):
            return screen.fallback(origin.served)
        if copied:
            return Failure("cached", "the reply is a copy of an earlier one, with the same id")
        return result

    def _settle(self, call: Call, ended: Ended | BaseException) -> Reply | None:
        """Log how a call ended. Returns the reply to store, if it ends a trial."""
        queue, job = call.queue, call.job
        if not (batched := job not in queue.in_flight):
            queue.returned(job)
        if isinstance(ended, BaseException):
            self._error = self._error or ended  # raised once the other calls are stored
            ended = Ended(Failure("failed", type(ended).__name__), Bill(call.worst, assumed=True))
        result = self._screened(call, ended)
        log_as = partial(self._ledger.settle, call, ended)
        if queue.backlog.reform(job, call.form, result):
            log_as("resent", result.detail)
            return None
        if isinstance(result, Failure) and result.too_large and job.cut:
            result = job.cut  # the server allows no longer reply
        if isinstance(result, Reply):
            log_as("reply")
            queue.succeeded(call, result)
            return result
        # A failure in a batch counts against no trial: only ordinary calls can show whose fault it is.
        if batched:
            log_as(result.kind, result.detail)
            queue.backlog.add_again(job)
            job.last = result
            if result.fatal:
                queue.halt(result.kind, result.detail, result.advice)
            return None
        wait_s, now = result.wait_s, time.monotonic()
        retry_at = time.time() + wait_s if wait_s and wait_s <= LONGEST_RETRY_AFTER_S else None
        log_as(result.kind, result.detail, retry_at)
        before = max(queue.endpoint.paused_until, now)
        blocked = queue.failed(job, result, call.sent, now)
        log.info("%s: %s: %s", queue.model.id, result.kind, result.detail)
        if queue.active and (until := queue.endpoint.paused_until) - before >= 10:
            log.warning("%s: waiting %.0f s after %s", queue.model.id, until - now, result.detail)
        if wait_s and wait_s > LONGEST_RETRY_AFTER_S:
            said = f"the service asks for a wait of {wait_s / 3600:.1f} hours: {result.detail}"
            for other in self._queues:
                if other.endpoint is queue.endpoint:
                    other.halt("outage", said)
        return blocked

    def _keep(self, returned: Sequence[Returned]) -> None:
        with self._sitting.store.transaction():
            for call, ended in returned:
                if (reply := self._settle(call, ended)) and call.job.trial:
                    self._sitting.store.add([(call.job.trial, reply)])
                    self._answered += 1

    def _tend_batches(self) -> None:
        for batcher in self._batchers:
            batcher.look()
            self._watch_cost()
            if self._is_batch_due(batcher):
                batcher.send()

    def _can_send(self) -> bool:
        """Whether any trial could go before a batch has ended."""
        reserved = self._ledger.batched_usd > 0 or any(each.open for each in self._batchers)
        return any(queue.active and not (reserved and queue.held_back) for queue in self._queues)

    def _goes_on(self) -> bool:
        patient = time.monotonic() < self._sitting.wait_until
        return self._can_send() or any((each.open and patient) or each.in_doubt for each in self._batchers)

    def _unfinished(self, *, interrupted: bool) -> dict[str, str]:
        for batcher in self._batchers:
            batcher.leave(interrupted=interrupted)
        cause = "waiting" if any(batcher.open for batcher in self._batchers) else "budget"
        for queue in self._queues:
            if queue.active and not interrupted:
                queue.halt(cause, "the rest of budget_usd is reserved for a batch")
        return {queue.model.id: queue.unfinished_because() for queue in self._queues if queue.pending}

    def run(self, advance: Callable[[int], None]) -> dict[str, str]:
        senders, returned = Senders(), list[Returned]()
        try:
            while True:
                with self._sitting.store.transaction():
                    self._keep(returned)
                    sending = not (self._sitting.stop.is_set() or self._error)
                    calls = self._reserve() if sending else []
                for call in calls:
                    senders.send(call)
                were_open = sum(len(batcher.open) for batcher in self._batchers)
                try:
                    if sending:
                        self._tend_batches()
                    if answered := self._answered:
                        self._answered = 0
                        advance(answered)
                except Exception as error:  # a closed terminal must not cost the calls in flight
                    self._error = self._error or error
                # A batch that has just ended may have freed what a model was held back by.
                freed = sum(len(batcher.open) for batcher in self._batchers) < were_open
                in_flight = any(queue.in_flight for queue in self._queues)
                if not (in_flight or freed or (sending and self._goes_on())):
                    break
                returned = senders.collect(TICK_S)
        finally:
            senders.close()
            for batcher in self._batchers:
                batcher.close()
        if self._error:
            raise self._error
        return self._unfinished(interrupted=not sending and self._can_send())
