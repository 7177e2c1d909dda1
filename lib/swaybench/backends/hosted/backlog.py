"""One hosted model's trials that wait to be sent: their order, their token caps, and their worst case."""

from collections import Counter, OrderedDict
from dataclasses import dataclass

from swaybench.backends.hosted import messages
from swaybench.backends.hosted.failures import Failure
from swaybench.backends.hosted.model import FIRST_CAP, LEAST_CAP, MOST_CAP, HostedModel, OpenAIModel
from swaybench.backends.hosted.usage import BATCH_SHARE, NO_TOKENS, Tokens, cost_usd, worst_tokens
from swaybench.core.files import digest
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Reply, Trial

Places = dict[tuple[str, str], int]  # of each bank and protocol in the study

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


@dataclass(eq=False, slots=True)
class Job:
    trial: Trial | None  # None for the check call
    prompt: Prompt
    place: int  # of its protocol in the study
    cap: int = 0
    worst: Tokens = NO_TOKENS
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

    @property
    def trial_id(self) -> str | None:
        return self.trial.trial_id if self.trial else None


class Backlog:
    """`fresh` and `again` are ordered sets. Only a fresh job may go in a batch."""

    def __init__(self, model: HostedModel, trials: list[Trial], places: Places, seed: int) -> None:
        self.model, self._places = model, places
        self.form = messages.Form(model.first_cap, model.service.cap_field)
        self.fresh: OrderedDict[Job, None] = OrderedDict()
        self.again: dict[Job, None] = {}
        self.last_of_all: list[Job] = []
        self._waiting = Counter[int]()  # by place, as is the next
        self._waiting_usd = [0.0] * len(places)
        # Sorting by a hash is a shuffle that a resume continues.
        self.add_fresh(list(map(self.job, sorted(trials, key=lambda trial: digest(seed, trial.trial_id)))))

    def job(self, trial: Trial | None = None) -> Job:
        prompt = trial.prompt if trial else CHECK
        job = Job(trial, prompt, self._places[prompt.bank, prompt.protocol] if trial else 0)
        self.set_cap(job, self.form.cap if trial else self.model.first_cap)
        return job

    def _count(self, job: Job, change: int) -> None:
        self._waiting[job.place] += change
        self._waiting_usd[job.place] += change * job.worst_usd

    def add_fresh(self, jobs: list[Job]) -> None:
        """Of jobs that are new, or that came back unanswered and would otherwise go as ordinary calls."""
        for job in jobs:
            self.take(job)
            self._count(job, +1)
        self.fresh = OrderedDict.fromkeys(sorted([*jobs, *self.fresh], key=lambda job: job.place))

    def add_again(self, job: Job) -> None:
        self.again[job] = None
        self._count(job, +1)

    def take(self, job: Job) -> None:
        for line in (self.again, self.fresh):
            if job in line:
                del line[job]
                self._count(job, -1)
        while self.last_of_all and not self.fresh:
            self.add_again(self.last_of_all.pop())

    def owed_usd(self, before: int) -> float:
        """The worst case of the trials in protocols before this place."""
        owed = sum(usd for place, usd in enumerate(self._waiting_usd[:before]) if self._waiting[place])
        return owed * BATCH_SHARE if self.model.batch else owed

    def form_of(self, job: Job) -> messages.Form:
        return self.form._replace(cap=job.cap)

    def set_cap(self, job: Job, cap: int) -> None:
        self._count(job, -(job in self.fresh))
        job.cap, job.worst = cap, worst_tokens(self.model, job.prompt, cap)
        job.worst_usd = cost_usd(self.model, job.worst) or 0.0
        self._count(job, job in self.fresh)

    def widen(self, cap: int) -> None:
        """Room that one reply needed goes to the rest: asking twice costs more, and favours short ones."""
        self.form = self.form._replace(cap=cap)
        for job in self.fresh:
            self.set_cap(job, max(cap, job.cap))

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
            self.form = self.form._replace(cap_field=other)
        elif cap := self._next_cap(job, result):
            self.set_cap(job, cap)
        else:
            return False
        self.add_again(job)
        return True
