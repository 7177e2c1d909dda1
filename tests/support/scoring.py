"""Prompts and subjects, as `support.answers` takes them, put through the analysis with no store."""

import tempfile
from pathlib import Path

import pandas as pd

from support.answers import make_run, make_tables
from swaybench.analysis.cells import cells
from swaybench.backends.simulated import SimulatedModel, answer
from swaybench.banks.tables import score
from swaybench.show.findings import Findings
from swaybench.show.worded import worded
from swaybench.suites.design import STORED, laid_out


def reader(differ=lambda trial: False, **keys):
    """A simulated reader, except where `differ(trial)` gives something other than False."""
    model = SimulatedModel(id="reader", **keys)
    return lambda trial: answer(model, trial) if (reply := differ(trial)) is False else reply


def cells_of(prompts, subjects, **keys):
    made = make_tables(prompts, subjects, **keys)
    return cells(made.trials, laid_out(made.prompts[STORED]))


def tables_of(run):
    """All of a run's result tables, without saving them."""
    return worded(score(run))


def scored(prompts, subjects, **keys):
    with tempfile.TemporaryDirectory() as folder:
        return tables_of(make_run(Path(folder, "run"), prompts, subjects, **keys))


def shuffle(run):
    run.save(**{name: run.table(name).sample(frac=1, random_state=1) for name in ("trials", "progress")})
    return run


def assert_same(tables, others):
    assert tables.keys() == others.keys()
    for name, table in tables.items():
        pd.testing.assert_frame_equal(table, others[name], check_exact=True, obj=name)


def advice(tables):
    return " ".join(Findings(tables).advice())


def row(table, **where):
    """The one row that matches."""
    for column, value in where.items():
        table = table[table[column] == value]
    assert len(table) == 1
    return table.iloc[0]
