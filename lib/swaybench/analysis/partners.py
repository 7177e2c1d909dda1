"""Which subject of a run the gate sets against each of the baseline's."""

from collections.abc import Iterable, Mapping, Sequence

from swaybench.core.errors import InputError, suggest

Name = tuple[str, str]  # a subject's model and prompt
Pairs = str | Iterable[str] | Mapping[str, str]


def _meaning(word: str, names: Sequence[Name], run_id: str) -> dict[int, str]:
    """What a side of a pair names: a model (0), a prompt (1), or both as MODEL/PROMPT."""
    parts = [{at: word} for at in (0, 1) if any(name[at] == word for name in names)]
    whole = [dict(enumerate(name)) for name in names if word in ("/".join(name), ":".join(name))]
    if len(parts) > 1:
        raise InputError(f"--pair: '{word}' is both a model and a prompt; write MODEL/PROMPT")
    if not (parts or whole):
        known = list(dict.fromkeys(part for name in names for part in name))
        raise InputError(f"--pair: run {run_id} has no model or prompt '{word}'; {suggest(word, known)}")
    return (parts or whole)[0]


def partners_of(old: Sequence[Name], new: Sequence[Name], pairs: Pairs, run_ids: Name) -> dict[Name, Name]:
    """For each subject of the baseline, the subject that it is to be compared with."""
    if isinstance(pairs, Mapping):
        sides = list(pairs.items())
    else:
        sides = [pair.partition("=")[::2] for pair in ([pairs] if isinstance(pairs, str) else pairs)]
    renamed: dict[Name, dict[int, str]] = {name: {} for name in old}
    for before, after in sides:
        if not (before.strip() and after.strip()):
            raise InputError(
                f"--pair {before or after}: write OLD=NEW, each a model, a prompt or MODEL/PROMPT"
            )
        was, now = _meaning(before.strip(), old, run_ids[0]), _meaning(after.strip(), new, run_ids[1])
        if not was.keys() & now.keys():
            raise InputError(f"--pair {before}={after} sets a model against a prompt; pair two of a kind")
        for name in [name for name in old if all(name[at] == word for at, word in was.items())]:
            if renamed[name].keys() & now.keys():
                raise InputError(f"--pair: {'/'.join(name)} is paired twice; gate each pair on its own")
            renamed[name] |= now
    return {name: (to.get(0, name[0]), to.get(1, name[1])) for name, to in renamed.items()}
