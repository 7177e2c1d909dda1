"""The checks that are the user's own functions. They run with the asking, and their verdicts are stored."""

import inspect
import json
from collections.abc import Iterator, Sequence

from swaybench.answers.checks import Function, Judged
from swaybench.answers.kinds import NO, YES
from swaybench.core.errors import InputError
from swaybench.core.files import digest
from swaybench.core.store import Store
from swaybench.suites.task.answer_keys import AnswerKeys
from swaybench.suites.task.texts import Text


def check_functions(keys: AnswerKeys) -> None:
    """Refuse one that cannot be loaded or called."""
    for name, check in keys.checks.items():
        if not check.python:
            continue
        try:
            inspect.signature(check.python.ask).bind("", {})
        except InputError as error:
            raise InputError(f"task.answer.checks.{name}: {error}") from error
        except TypeError:
            raise InputError(
                f"task.answer.checks.{name}: {check.python.name} must take two arguments, the reply's text "
                "and the case's row"
            ) from None
        except ValueError:  # a function in C may have no signature
            continue


def calls_for(text: Text) -> Iterator[tuple[str, str, str]]:
    """Each function's check, by name and key, with the hash of its code and its arguments."""
    for name, kind in text.answer.fields.items():
        if text.text and isinstance(kind, Function) and not isinstance(kind, Judged):
            yield name, kind.key, digest(kind.key, text.text, text.row)


def stored_verdicts(store: Store) -> dict[str, str]:
    return dict(store.query("SELECT call_sha256, verdict FROM verdicts").to_numpy())


def run_functions(keys: AnswerKeys, texts: Sequence[Text], store: Store) -> None:
    """Make each call that has no verdict. One that failed in an earlier sitting is made again."""
    done = {call for call, verdict in stored_verdicts(store).items() if verdict in (YES, NO)}
    for text in texts:
        for name, _, call in calls_for(text):
            if call in done:
                continue
            result = keys.checks[name].python.truth(text.text, json.loads(text.row))
            verdict = f"check_failed: {result}" if isinstance(result, str) else YES if result else NO
            with store.transaction() as db:
                db.execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?)", (call, verdict))
            done.add(call)
