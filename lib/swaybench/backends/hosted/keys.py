"""Keys come from the environment, and are taken out of whatever a server sends back."""

import json
import os
import re
from base64 import b64encode
from urllib.parse import quote

from swaybench.backends.hosted.model import HostedModel
from swaybench.core.errors import InputError

# Servers that check no key are given words such as "none" or "A", which a reply may hold by right.
SHORTEST_SECRET = 8
HIDDEN = "[key]"


def read_key(model: HostedModel) -> str | None:
    """The model's key, or None where it takes none."""
    name = model.key_variable
    if name is None:
        return None
    key = os.environ.get(name, "").strip()
    if not key:
        raise InputError(f"model '{model.id}' needs a key: set the environment variable {name}")
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(f"model '{model.id}': {name} holds a space or a character that no key has")
    return key


class Redactor:
    def __init__(self, key: str | None) -> None:
        self._key = key or ""
        escaped = json.dumps(self._key)[1:-1]
        encoded = b64encode(self._key.encode()).decode().rstrip("=")
        forms = {self._key, escaped, escaped.replace("/", "\\/"), quote(self._key, safe=""), encoded}
        self._forms = sorted(forms, key=len, reverse=True) if len(self._key) >= SHORTEST_SECRET else []

    def reply(self, text: str | None) -> str | None:
        for form in self._forms:
            text = text and text.replace(form, HIDDEN)
        return text

    def message(self, text: str) -> str:
        """An error as one short, printable line. Errors also quote a key's two ends, so those go too."""
        text = (self.reply(text) or "")[:2000]
        if self._forms:
            ends = "|".join(map(re.escape, (self._key[:SHORTEST_SECRET], self._key[-SHORTEST_SECRET:])))
            text = " ".join(HIDDEN if re.search(rf"{ends}|\w\*\*\*", word) else word for word in text.split())
        elif self._key:
            text = re.sub(rf"(?<!\w){re.escape(self._key)}(?!\w)", HIDDEN, text)
        return " ".join("".join(c if c.isprintable() else " " for c in text).split())[:300]
