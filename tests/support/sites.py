"""Finished runs made without a kernel, to publish, and the means to tamper with a site."""

import json
from contextlib import contextmanager
from unittest import mock

from support.studies import WORDING, planned, simulated, write_study
from swaybench.backends.simulated import answer
from swaybench.pipeline.tabulating import tabulate
from swaybench.publishing.checksums import ZIP, write_sums, write_zip
from swaybench.publishing.disclosure import Disclosure
from swaybench.publishing.publish import publish
from swaybench.runs.run import Run
from swaybench.show.blocks import Picture
from swaybench.suites.judging import plan_judging

GUARD = "risky_choice__anchoring__v1"
SMALL = {"protocols": [WORDING, GUARD], "limit": 3, "repeats": 2}
_draw = Picture.svg.func


def small_study(folder, **keys):
    return write_study(folder, **{"models": [simulated("steady", noise_pct=20)], "stability": SMALL} | keys)


def finished(path, run_id="r1", day="2026-01-05", edit=lambda trial, reply: reply):
    """A run of simulated models. `edit` may replace a reply, or return None to leave its trial pending."""
    study, run = planned(path, run_id)

    def ask(store):
        for model in study.models:
            replies = [(t, edit(t, answer(model, t))) for t in store.trials(model.id, pending_only=True)]
            store.add((trial, reply) for trial, reply in replies if reply)

    with run.store() as store:
        ask(store)
        if plan_judging(run, store):
            ask(store)
    tabulate(study, run)
    status = "unfinished" if run.progress["pending"].any() else "finished"
    run.record(status=status, started=f"{day}T06:00:00.000+00:00")
    return Run(run.folder)  # whose changes are not a draft


def published(path, **options):
    """Publishes to `site` beside the study."""
    return publish(
        path,
        path.parent / "site",
        path.parent / "outputs",
        Disclosure(**{k.removeprefix("with_"): v for k, v in options.items()}),
    )


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def forge(site, name, change):
    """Changes a file's text, or a JSONL file's list of rows in place, and makes the checksums again."""
    path = site / name
    before = path.read_text(encoding="utf-8")
    if name.endswith(".jsonl"):
        rows = lines(path)
        change(rows)
        assert rows != lines(path)
        after = "".join(json.dumps(row) + "\n" for row in rows)
    else:
        after = change(before)
    assert after != before
    path.write_text(after, encoding="utf-8")
    resealed(site)


def resealed(site):
    write_sums(site)
    if (site / ZIP).exists():
        write_zip(site)


def all_text(site):
    files = [path for path in site.rglob("*") if path.is_file() and path.suffix not in (".png", ".zip")]
    return "\n".join(path.read_text(encoding="utf-8") for path in files)


def without_pages():
    """For tests of the data and tables alone."""
    return mock.patch("swaybench.publishing.writing.write_pages")


@contextmanager
def without_pictures(*but):
    """Drawing is most of a small site's cost, so tests of other things leave the pictures out."""
    drawn = property(lambda picture: _draw(picture) if picture.name in but else "")
    with mock.patch.object(Picture, "svg", drawn):
        yield
