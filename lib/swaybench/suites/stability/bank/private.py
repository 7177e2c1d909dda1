"""Private panels for the guard protocols, for those who keep an archive."""

import hashlib
import re
from pathlib import Path
from random import Random

import yaml

from swaybench.core.errors import InputError, SwaybenchError, problem_list
from swaybench.core.files import write_text
from swaybench.inputs.yamlfile import load_yaml
from swaybench.suites.stability.bank.compose import compose_scenarios
from swaybench.suites.stability.bank.file import FILE_NAME, Bank, guard_problems, released_bank

MIN_SECRET_LENGTH = 16
HEADER = "# Private guard panels. Keep a backup, and never commit or publish this file.\n"


def make_guard_bank(to: Path, *, secret: str | None = None, scenarios: Path | None = None) -> Path:
    """Write a guard bank into the new or empty folder `to`, and return the file.

    It holds `scenarios`, a bank file of the keeper's own, if that is given; otherwise scenarios drawn from
    `secret`, which is written nowhere.
    """
    bank = _from_scenarios(scenarios) if scenarios else _from_secret(secret)
    if problems := [*bank.problems(), *guard_problems(bank, released_bank())]:
        raise problem_list(scenarios or "the composed guard bank", problems)
    fields = bank.model_dump(mode="json", exclude_none=True)
    declared = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=200)
    try:
        # Its .gitignore hides the whole folder, so it must not land among other files.
        if to.exists() and (not to.is_dir() or any(to.iterdir())):
            raise InputError(f"{to}: already exists and is not an empty folder; name a new one")
        to.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_text(to / ".gitignore", "*\n")
        write_text(to / FILE_NAME, HEADER + declared)
    except OSError as error:
        raise SwaybenchError(f"{to}: cannot write the guard bank: {error.strerror}") from None
    return to / FILE_NAME


def _from_scenarios(path: Path) -> Bank:
    bank = load_yaml(path, Bank)
    return bank if re.fullmatch(r"p\d+", bank.version) else bank.model_copy(update={"version": "p1"})


def _from_secret(secret: str | None) -> Bank:
    secret = (secret or "").strip()
    if len(secret) < MIN_SECRET_LENGTH:
        raise InputError(
            f"set SWAYBENCH_GUARD_SECRET to a random text of at least {MIN_SECRET_LENGTH} characters, "
            "or give a file of your own with --scenarios"
        )
    # Published panel hashes let anyone test a guess at the secret, so make each guess slow.
    seed = hashlib.scrypt(secret.encode(errors="surrogateescape"), salt=b"guard bank", n=2**14, r=8, p=1)
    return Bank.model_validate({"version": "p1", **compose_scenarios(Random(seed))})
