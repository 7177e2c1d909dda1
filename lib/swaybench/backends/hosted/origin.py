"""Whether a reply is the model's own work, and not that of a gateway's cache or its fallback model."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from swaybench.backends.hosted.failures import Failure
from swaybench.backends.hosted.model import HostedModel
from swaybench.backends.hosted.usage import Bill
from swaybench.core.trial import Reply

CACHE_HEADERS = (
    "x-cache",
    "x-cache-status",
    "cf-aig-cache-status",
    "helicone-cache",
    "x-portkey-cache-status",
)
ELECTORS = 100  # the first replies, which say what stands behind a name that the service never repeats
_SNAPSHOT = re.compile(r"(.*?)(?:-latest|-(\d{4}-\d\d-\d\d|\d{8}|\d{4}|0\d\d))?(?:-v\d-\d)?")


class Origin(NamedTuple):
    """What a reply shows of where it came from, as the log keeps it."""

    served: str | None = None
    reply_id: str | None = None  # this and the next two are hashes
    sent_sha256: str | None = None
    reply_sha256: str | None = None  # of its id, its time and its text


class Ended(NamedTuple):
    """How a call ended."""

    result: Reply | Failure
    bill: Bill
    origin: Origin = Origin()


def _snapshot(name: str) -> tuple[str, str]:
    """`openai/GPT-4.1-2025-04-14` is ("gpt-4-1", "20250414")."""
    found = _SNAPSHOT.fullmatch(re.sub(r"[\W_]+", "-", name[-200:].rpartition("/")[2].lower()))
    assert found
    return found[1], (found[2] or "").replace("-", "")


class Screen:
    """Judges one model's replies by those that came before."""

    def __init__(self, model: HostedModel, earlier: Iterable[Origin]) -> None:
        self._model = model
        self._votes = Counter[str]()
        self._own: str | None = None
        self._sent: dict[str | None, set[str | None]] = defaultdict(set)
        self._seen: set[Origin] = set()
        for origin in earlier:
            self.note(origin)

    def _subject(self, served: str) -> str:
        """One name for all of a model's snapshots, unless the study names one of them."""
        (name, date), (asked, pinned) = _snapshot(served), _snapshot(self._model.model)
        if name != asked:
            return name
        return served if date and pinned and date != pinned else self._model.model

    def is_own(self, served: str | None) -> bool:
        if served and self._model.served_as:
            return any(fnmatchcase(served.lower(), name.lower()) for name in self._model.served_as)
        return not served or self._own in (None, self._subject(served))

    def note(self, origin: Origin) -> bool:
        """Returns whether this reply shows that the earlier ones were another model's."""
        self._sent[origin.reply_id].add(origin.sent_sha256)
        self._seen.add(origin)
        before = self._own
        if origin.served and before != self._model.model:
            subject = self._subject(origin.served)
            self._votes[subject] += self._votes.total() < ELECTORS
            if subject == self._model.model or self._votes[subject] > self._votes[before or ""]:
                self._own = subject
        return before not in (None, self._own)

    def is_copy(self, origin: Origin) -> bool:
        """An id that also came with another prompt is one that the server reuses, and shows nothing."""
        return bool(origin.reply_id) and origin in self._seen and len(self._sent[origin.reply_id]) == 1

    def fallback(self, served: str | None) -> Failure:
        own = ", ".join(self._model.served_as or [self._own or ""])
        return Failure("fallback", f"the reply came from another model, {served}, in place of {own}")
