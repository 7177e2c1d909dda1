"""A run's SQLite store: the plan, and every raw reply. It alone says what is finished."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd

from swaybench.core.errors import SwaybenchError
from swaybench.core.files import digest
from swaybench.core.prompt import Option, Prompt
from swaybench.core.trial import Reply, Trial

FORMAT_VERSION = 1  # of a run's folder
# Format 1 held every text in its prompt. It reads as it is, and becomes format 2 when it is next planned.
_STORE_FORMAT = 2

# `plan` is replaced whenever the study is planned. The other tables only grow: a reply that is no
# longer in the plan is stale, and counts again if its prompt and settings come back. A function's code is no
# part of a trial's id, so the replies of its other code wait in `set_aside`.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS prompts (prompt_id TEXT PRIMARY KEY, prompt TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS texts (text_id TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS settings (settings_sha256 TEXT PRIMARY KEY, settings TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS plan (
    model TEXT NOT NULL, place INTEGER NOT NULL, trial_id TEXT NOT NULL, prompt_id TEXT NOT NULL,
    repeat INTEGER NOT NULL, seed INTEGER NOT NULL, PRIMARY KEY (model, place)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS replies (
    trial_id TEXT PRIMARY KEY, model TEXT NOT NULL, settings_sha256 TEXT, prompt_id TEXT NOT NULL,
    repeat INTEGER NOT NULL, seed INTEGER NOT NULL, received REAL NOT NULL,
    text TEXT, finish TEXT NOT NULL, detail TEXT, reasoning TEXT, served_model TEXT, input_tokens INTEGER,
    output_tokens INTEGER, latency_s REAL, probabilities TEXT, label_mass REAL, worker TEXT);
CREATE TABLE IF NOT EXISTS models (model TEXT PRIMARY KEY, settings_sha256 TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS verdicts (call_sha256 TEXT PRIMARY KEY, verdict TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS set_aside AS SELECT * FROM replies LIMIT 0;
"""
_LONG = 200  # characters. A prompt holds a longer part as {"text_id": ...}
_PROMPT_FIELDS = [field.name for field in fields(Prompt)]
_REPLY_FIELDS = [field.name for field in fields(Reply)]
_reply_values = attrgetter(*_REPLY_FIELDS)
_ROW = [
    "trial_id",
    "model",
    "prompt_id",
    "repeat",
    "seed",
    "received",
    *_REPLY_FIELDS,
    "settings_sha256",
    "code",
]
_ADD_REPLY = f"""
INSERT INTO replies ({", ".join(_ROW)})
VALUES ({"?, " * (len(_ROW) - 2)}
    (SELECT settings_sha256 FROM models WHERE model = ?2), (SELECT code FROM models WHERE model = ?2))
ON CONFLICT (trial_id) DO NOTHING"""
_COLUMNS = {"replies": _ROW, "set_aside": _ROW, "models": ["code"]}  # a store that lacks one gains it
_OF_MODEL = "model = :model AND settings_sha256 = :settings"


class Code(NamedTuple):
    """The state of a function whose replies count."""

    model: str
    settings: str  # their hash
    code: str
    trusts: bool  # whether replies that were stored with no code count too


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return json.dumps(value)
    # JSON can carry half of a surrogate pair, which UTF-8 cannot.
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


def _packer(db: sqlite3.Connection) -> Callable[[dict[str, Any]], str]:
    """Gives the function from a prompt's fields to its JSON, which puts their long parts in `texts`."""

    @cache
    def kept(part: str | tuple[Option, ...]) -> Any:
        if len(written := json.dumps(part)) <= _LONG:
            return part
        db.execute("INSERT OR IGNORE INTO texts VALUES (?, ?)", (text_id := digest(part)[:32], written))
        return {"text_id": text_id}

    def packed(prompt: dict[str, Any]) -> str:
        long = {
            name: kept(part)
            for name, part in prompt.items()
            # `progress` reads the protocol in SQL.
            if name == "options" or (isinstance(part, str) and len(part) > _LONG and name != "protocol")
        }
        turns = [
            [kept(part) if len(part) > _LONG else part for part in turn] for turn in prompt["conversation"]
        ]
        return json.dumps(prompt | long | {"conversation": turns})

    return packed


def _unpacker(db: sqlite3.Connection) -> Callable[[str], dict[str, Any]]:
    """The reverse. The prompts that it reads share their texts in memory too."""

    @cache
    def kept(text_id: str) -> Any:
        part = json.loads(db.execute("SELECT json FROM texts WHERE text_id = ?", (text_id,)).fetchone()[0])
        return part if isinstance(part, str) else tuple(Option(*option) for option in part)

    def one(part: Any) -> Any:
        return same.setdefault(part, part) if isinstance(part, str) else part

    same: dict[str, str] = {}
    decoder = json.JSONDecoder(object_hook=lambda each: kept(each["text_id"]) if "text_id" in each else each)

    def unpacked(written: str) -> dict[str, Any]:
        prompt = {name: one(part) for name, part in decoder.decode(written).items()}
        if isinstance(prompt["options"], list):
            prompt["options"] = tuple(Option(*option) for option in prompt["options"])
        turns = tuple(tuple(map(one, turn)) for turn in prompt.get("conversation", ()))
        return prompt | {"repeats": tuple(prompt["repeats"]), "conversation": turns}

    return unpacked


class Store:
    """Safe to share between threads. Use it in a `with` block."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock, self._migrated = threading.RLock(), False
        with self._explained():
            self._db = sqlite3.connect(path, check_same_thread=False, isolation_level=None, timeout=30)
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > _STORE_FORMAT:
                raise SwaybenchError(f"{path} has format {version}; upgrade swaybench to open it")
            # Trial ids are hashes, so the index is read at random: 64 MB holds that of a million trials.
            self._db.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA cache_size=-64000;"
            )
            self._db.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
            if version == 0:
                self._db.execute(f"PRAGMA user_version={_STORE_FORMAT}")
            for table, columns in _COLUMNS.items():
                held = {name for _, name, *_ in self._db.execute(f"PRAGMA table_info({table})")}
                for column in [each for each in columns if each not in held]:
                    self._db.execute(f"ALTER TABLE {table} ADD COLUMN {column}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            if self._migrated:
                with suppress(sqlite3.OperationalError):  # with no room for this, it is only larger
                    self._db.execute("VACUUM")
            self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")):
                raise SwaybenchError(
                    f"cannot write {self.path}: the disk is full or failing ({error}). "
                    "The stored replies are safe: free some space and run the same command again."
                ) from None
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_READONLY", "SQLITE_BUSY")):
                raise SwaybenchError(f"cannot use the store {self.path}: {error}") from None
            raise

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Commits on leaving. One inside another is part of the outer one."""
        with self._lock, self._explained():
            if self._db.in_transaction:
                yield self._db
                return
            with self._db:
                self._db.execute("BEGIN")
                yield self._db

    def query(self, sql: str, parameters: Sequence[object] | Mapping[str, object] = ()) -> pd.DataFrame:
        with self._lock, self._explained():
            cursor = self._db.execute(sql, parameters)
            return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])

    def set_plan(
        self, prompts: Iterable[Prompt], settings: dict[str, dict[str, Any]], trials: Iterable[Trial]
    ) -> None:
        """Replace the plan. `settings` holds each model's recorded settings, with their `settings_sha256`."""
        with self.transaction() as db:
            db.execute("DELETE FROM plan")
            db.execute("DELETE FROM models")
            for model, recorded in settings.items():
                key = recorded["settings_sha256"]
                db.execute("INSERT INTO models (model, settings_sha256) VALUES (?, ?)", (model, key))
                db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, json.dumps(recorded)))
            self.extend_plan(prompts, trials)

    def use_code(self, code: Code) -> None:
        """After `set_plan`: from now on a function's replies count only if this code made them."""
        row, other = ", ".join(_ROW), f"{_OF_MODEL} AND code IS NOT :code"
        with self.transaction() as db:
            for statement in (
                "UPDATE models SET code = :code WHERE model = :model",
                f"UPDATE replies SET code = :code WHERE {_OF_MODEL} AND code IS NULL AND :trusts",
                f"INSERT INTO set_aside ({row}) SELECT {row} FROM replies WHERE {other}",
                f"DELETE FROM replies WHERE {other}",
                f"INSERT INTO replies ({row}) SELECT {row} FROM set_aside WHERE {_OF_MODEL} AND code = :code",
                f"DELETE FROM set_aside WHERE {_OF_MODEL} AND code = :code",
            ):
                db.execute(statement, code._asdict())

    def answered(self, codes: Iterable[Code]) -> set[str]:
        """The ids of the trials that would have a reply under these codes. Nothing is changed."""
        ids = set(self.query("SELECT trial_id FROM replies")["trial_id"].tolist())
        other = "replies WHERE code IS NOT :code AND NOT (code IS NULL AND :trusts)"
        for code in codes:
            gone, back = (
                self.query(f"SELECT trial_id FROM {rows} AND {_OF_MODEL}", code._asdict())["trial_id"]
                for rows in (other, "set_aside WHERE code = :code")
            )
            ids = ids.difference(gone).union(back)
        return ids

    def _migrate(self, db: sqlite3.Connection) -> None:
        if db.execute("PRAGMA user_version").fetchone()[0] == _STORE_FORMAT:
            return
        packed, unpacked = _packer(db), _unpacker(db)
        for (row,) in db.execute("SELECT rowid FROM prompts").fetchall():
            (old,) = db.execute("SELECT prompt FROM prompts WHERE rowid = ?", (row,)).fetchone()
            db.execute("UPDATE prompts SET prompt = ? WHERE rowid = ?", (packed(unpacked(old)), row))
        db.execute(f"PRAGMA user_version={_STORE_FORMAT}")
        self._migrated = True

    def extend_plan(self, prompts: Iterable[Prompt], trials: Iterable[Trial]) -> None:
        """Add trials that are not yet in the plan, at its end."""
        with self.transaction() as db:
            self._migrate(db)
            packed = _packer(db)
            db.executemany(
                "INSERT OR REPLACE INTO prompts VALUES (?, ?)",
                ((p.prompt_id, packed({name: getattr(p, name) for name in _PROMPT_FIELDS})) for p in prompts),
            )
            (start,) = db.execute("SELECT COUNT(*) FROM plan").fetchone()
            db.executemany(
                "INSERT INTO plan VALUES (?, ?, ?, ?, ?, ?)",
                (
                    (t.model, place, t.trial_id, t.prompt.prompt_id, t.repeat, t.seed)
                    for place, t in enumerate(trials, start)
                ),
            )

    def prompts(self, model: str | None = None) -> dict[str, Prompt]:
        """The prompts planned for one model or for any, by id, in the order of the banks."""
        planned = "SELECT prompt_id FROM plan" + ("" if model is None else " WHERE model = :model")
        prompts = {}
        with self.transaction() as db:
            query = f"SELECT * FROM prompts WHERE prompt_id IN ({planned}) ORDER BY rowid"
            unpacked = _unpacker(db)
            for prompt_id, written in db.execute(query, {"model": model}):
                prompts[prompt_id] = Prompt(**unpacked(written))
                vars(prompts[prompt_id])["prompt_id"] = prompt_id  # which spares hashing its texts again
        return prompts

    def prompt_ids(self) -> list[str]:
        """The keys of `prompts()`, without the work of making them."""
        query = "SELECT prompt_id FROM prompts WHERE prompt_id IN (SELECT prompt_id FROM plan) ORDER BY rowid"
        return self.query(query)["prompt_id"].tolist()

    def trials(self, model: str, *, pending_only: bool = False) -> list[Trial]:
        """A model's planned trials, in the order of the banks."""
        prompts = self.prompts(model)
        condition = "AND trial_id NOT IN (SELECT trial_id FROM replies)" if pending_only else ""
        with self.transaction() as db:
            rows = db.execute(
                "SELECT trial_id, prompt_id, repeat, seed FROM plan "
                f"WHERE model = ? {condition} ORDER BY place",
                (model,),
            )
            return [Trial(key, model, prompts[prompt], repeat, seed) for key, prompt, repeat, seed in rows]

    def add(self, answered: Iterable[tuple[Trial, Reply]], received: float | None = None) -> None:
        """Commit replies. A trial's first reply stands: nothing is ever overwritten."""
        now = received or time.time()
        rows = [
            (
                t.trial_id,
                t.model,
                t.prompt.prompt_id,
                t.repeat,
                t.seed,
                now,
                *map(_storable, _reply_values(r)),
            )
            for t, r in answered
        ]
        with self.transaction() as db:
            db.executemany(_ADD_REPLY, rows)

    def forget(self, before: float) -> None:
        """Before `set_plan`, in a store that is only a cache: keep only later replies that did not fail."""
        with self.transaction() as db:
            for table in ("replies", "set_aside"):
                db.execute(f"DELETE FROM {table} WHERE received < ? OR finish = 'error'", (before,))
            for table in ("prompts", "texts", "verdicts"):
                db.execute(f"DELETE FROM {table}")

    def borrow(self, lender: Self, since: float) -> None:
        """Take, with their age, the replies to planned trials that `lender` itself asked after `since`."""
        row, marks = ", ".join(_ROW), ", ".join("?" * len(_ROW))
        with self.transaction() as db, lender.transaction() as theirs:
            planned = db.execute("SELECT trial_id, code FROM plan JOIN models USING (model)").fetchall()
            for trial_id, code in planned:
                found = theirs.execute(
                    f"SELECT {row} FROM replies WHERE trial_id = ? AND code IS ? AND received >= ? "
                    "AND copied_from IS NULL AND finish != 'error'",
                    (trial_id, code, since),
                )
                db.executemany(f"INSERT OR IGNORE INTO replies ({row}) VALUES ({marks})", found)

    def replies(self, model: str) -> pd.DataFrame:
        """A model's finished trials: the planned ones that have a reply."""
        return self.query(
            f"SELECT p.trial_id, p.model, p.prompt_id, p.repeat, p.seed, {', '.join(_REPLY_FIELDS)} "
            "FROM plan p JOIN replies USING (trial_id) WHERE p.model = ? ORDER BY place",
            (model,),
        )

    def progress(self) -> pd.DataFrame:
        """Planned, finished and pending trials, for each model, bank and protocol."""
        return self.query("""
            WITH places AS MATERIALIZED (
                SELECT prompt_id, json_extract(prompt, '$.bank') AS bank,
                       json_extract(prompt, '$.protocol') AS protocol FROM prompts)
            SELECT p.model, bank, protocol, COUNT(*) AS planned, COUNT(r.trial_id) AS finished,
                   COUNT(*) - COUNT(r.trial_id) AS pending
            FROM plan p JOIN places USING (prompt_id) LEFT JOIN replies r USING (trial_id)
            GROUP BY 1, 2, 3 ORDER BY MIN(place)""")

    def count_replies(self) -> int:
        """All stored replies, stale ones included."""
        return int(self.query("SELECT COUNT(*) FROM replies").iat[0, 0])
