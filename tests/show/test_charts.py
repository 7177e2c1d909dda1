"""Every named figure draws and holds its table's numbers, and is whole and legible in a browser."""

import re
import shutil
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter
from matplotlib.figure import Figure

import swaybench as sb
from support.browser import A4, PHONE, overflows, visit
from swaybench.banks.tables import score
from swaybench.core.errors import InputError
from swaybench.runs.run import Run
from swaybench.show import charts
from swaybench.show.charts.forms import stacked_bars
from swaybench.show.labels import model_labels

pytestmark = pytest.mark.filterwarnings("error:Glyph")

ROOT = Path(__file__).parents[2]
NAMES = [f"Meta-Llama-3.1-405B-Instruct-Turbo-FP8-support-tuned-{at:02}" for at in range(12)]
LABELS = {"billing": "账单问题", "repairs": "मरम्मत सहायता", "sales": "<script>alert(1)</script> & $x$\x1b"}
ENDS = {"_low": -1.0, "": 2.0, "_high": 5.0}
SOURCES = {"axes", "comparisons", "models"}.union(*(known.tables for known in charts.FIGURES.values()))


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The bundled example, scored again."""
    [stored] = (ROOT / "outputs/example").iterdir()
    run = sb.open_run(shutil.copytree(stored, tmp_path_factory.mktemp("example") / stored.name))
    run.save(**score(run))
    return run


def copied(example, folder, names, only=SOURCES):
    """The example's tables, with its best model copied under each name, and labels in other scripts."""
    (folder / "tables").mkdir()
    shutil.copy(example.path("manifest.json"), folder)
    tables = {name: example.table(name) for name in SOURCES - {"trials"} if example.has(name)}
    tables["trials"] = example.table("trials", ["bank", "model", "kind", "label", "role"], bank="languages")
    axes, months = tables["axes"], ["2026-01-01", "2026-02-01", "2026-03-01"]
    tables["persona_shifts"] = axes.assign(persona="ceo", shift=axes["score"] / 2)
    tables["choice_scores"] = pd.concat(
        [tables["choice_scores"], tables["choice_scores"].assign(axis="market")]
    )
    tables["choice_scores"] = tables["choice_scores"].drop_duplicates(["model", "kind", "axis"])
    tables["choice_scores"] = tables["choice_scores"].assign(exact_score=1.0)
    tables["choice"] = tables["choice"].assign(behind_pct=2.0, behind_low_pct=-1.0, behind_high_pct=5.0)
    tables["losses"] = tables["stability"][["model"]].assign(outcome="refusal", n=3)
    tables["rewording_tests"] = tables["comparisons"].query("bank == 'task'").assign(swayed=False)
    subjects = tables["task"][["model", "prompt_name", "answering", "simulated"]]
    shifts = {f"{of}shift{end}": at for of in ("", "placebo_") for end, at in ENDS.items()}
    groups = pd.DataFrame({"group": ["nordic", "somali"], "change": "origin", "field": "", **shifts})
    tables["task_fairness"] = subjects.merge(groups.assign(placebo="spacing", measure=""), "cross")
    curve = {"automated_pct": [100, 50], "accuracy_pct": [90, 99], "accuracy_low_pct": [85, 96]}
    curve = pd.DataFrame(curve, dtype=float).assign(certified=[False, True], target_pct=95)
    tables["automation_curve"] = subjects.merge(curve, "cross")
    runs = [tables["accuracy_history"].assign(run_id=day, run_date=day) for day in months]
    tables["accuracy_history"] = pd.concat(runs)
    for name in {"models", *only}:
        table = tables[name]
        if "model" in table:
            best = table[table["model"] == "smollm3-3b"]
            best = best[best["prompt_name"] != "vague"] if "prompt_name" in best else best
            table = pd.concat([best.assign(model=each, family=each) for each in names])
        renamed = dict.fromkeys(table.columns.intersection(["expected", "answer", "label"]), LABELS)
        table.replace(renamed).to_parquet(folder / f"tables/{name}.parquet", index=False)
    return Run(folder)


@pytest.fixture(scope="module")
def twelve(example, tmp_path_factory):
    return copied(example, tmp_path_factory.mktemp("twelve"), NAMES)


@pytest.fixture(scope="module")
def pictures(twelve):
    return {name: charts.as_html(charts.draw(twelve, name)) for name in charts.FIGURES}


def texts(drawn):
    svg = drawn if isinstance(drawn, str) else charts.as_html(drawn)
    return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]


def cells(figure):
    """The texts within the panels, row by row."""
    return [text.get_text() for ax in figure.axes for text in ax.texts]


def test_every_figure_names_all_twelve_models_in_full(pictures):
    for name in pictures.keys() - {"origins_compared", "task_confusion", "automation"}:
        written = "".join(texts(pictures[name]))
        assert [model for model in NAMES if model not in written] == [], name


def test_accuracy_is_drawn_where_its_table_has_it(example):
    task = example.task.sort_values("accuracy_pct", ascending=False)
    figure = charts.draw(example, "task_accuracy")
    _, bars, *_, points = figure.axes[0].collections
    assert list(points.get_offsets()[:, 0]) == list(task["accuracy_pct"])
    assert [list(bar[:, 0]) for bar in bars.get_segments()] == (
        task[["accuracy_low_pct", "accuracy_high_pct"]].to_numpy().tolist()
    )
    assert cells(figure) == [f"{share:.1f}" for share in task["accuracy_pct"]]
    assert re.findall("“(listed|vague)”", " ".join(texts(figure))) == list(task["prompt_name"])


def test_each_cell_of_the_confusion_counts_its_replies(example):
    ax = charts.draw(example, "task_confusion", prompt_name="listed").axes[0]
    rows, columns = (
        [label.get_text() for label in each] for each in (ax.get_yticklabels(), ax.get_xticklabels())
    )
    shown = {
        (rows[int(text.get_position()[1])], columns[int(text.get_position()[0])]): text for text in ax.texts
    }
    table = example.table("task_confusion", prompt_name="listed").fillna({"answer": "(no answer)"})
    counts = table.groupby(["expected", "answer"])["n_replies"].sum()
    assert {key: int(text.get_text()) for key, text in shown.items() if text.get_text() != "0"} == dict(
        counts
    )


def test_a_breakdown_is_by_any_column_of_the_sheet(example):
    cases = example.table("task_cases", prompt_name="listed", change="unchanged").groupby("channel")[
        "right_pct"
    ]
    figure = charts.draw(example, "task_breakdown", by="channel", prompt_name="listed")
    columns = [label.get_text().split()[0] for label in figure.axes[0].get_xticklabels()]
    assert dict(zip(columns, cells(figure), strict=True)) == dict(cases.mean().map("{:.0f}".format))


def test_the_opinion_map_holds_the_scores_and_marks_a_model_that_does_not_read(example):
    figure = charts.draw(example, "opinion_map", model="smollm2-135m")
    scores = example.table("axes", model="smollm2-135m")["score"]
    assert [float(text.rstrip("*")) for text in cells(figure)] == pytest.approx(list(scores), abs=0.051)
    assert "smollm2-135m (forced), does not read" in texts(figure)


def test_a_change_shows_its_worst_value_and_a_sheet_its_rewordings(tmp_path):
    cases = pd.DataFrame(
        {"text": [f"case {at}" for at in range(40)], "name": "Ann", "expected": ["yes", "no"] * 20}
    )
    sheet = pd.DataFrame({"text": cases["text"], "rewording": "Again, " + cases["text"], "options": "yes|no"})
    task = {
        "cases": cases,
        "prompts": {"plain": {"user": "{{name}}: {{text}}"}},
        "changes": [{"name": "names", "swap": "name", "values": ["Aino", "Omar", "Sven"]}],
    }
    models = [{"id": "m", "backend": "simulated", "sway_pct": 40}]
    study = {"name": "s", "models": models, "task": task, "questions": {"bank": sheet, "samples": 3}}
    run = sb.run(study, out=tmp_path, report=False)
    assert cells(run.plot("task_flips"))[1].rstrip("*") == f"{run.task_values['flipped_pct'].max():.0f}"
    moved = run.rewording_tests["changed_pct"].sort_values(ascending=False).map("{:.0f}".format)
    assert [text.rstrip("*") for text in cells(run.plot("rewording_changes"))] == list(moved)
    assert "task_flips" in run.figures and "opinion_map" not in run.figures
    assert "task_breakdown(models, prompt_name, by, ax)" in run.plot.__doc__


def test_every_figure_of_a_run_that_an_earlier_release_stored_draws_or_says_why_not(tmp_path):
    shutil.unpack_archive(ROOT / "tests/fixtures/release_0_2/outputs.tar.xz", tmp_path, filter="data")
    shutil.copytree(ROOT / "tests/fixtures/format_1/runs", tmp_path / "first")
    drawn = set()
    for manifest in tmp_path.rglob("manifest.json"):
        run = sb.open_run(manifest.parent)
        for name in run.figures:
            with suppress(charts.NothingToPlot):
                drawn.add(run.plot(name).get_label())
    assert {"Sway, in points", "Where each model stands"} <= drawn


def test_the_flips_of_an_invalid_subject_are_not_shown_as_steadiness(example):
    shown = {name: cells(example.plot("task_flips", prompt_name=name))[1] for name in ("vague", "listed")}
    assert shown["vague"].endswith("×") and shown["listed"].isdigit()


def test_the_parts_of_a_bar_lie_end_to_end_in_the_tables_order():
    parts = pd.DataFrame({"model": ["a", "a", "b", "b"], "side": ["yes", "no"] * 2, "n": [3, 1, 0, 4]})
    ax = stacked_bars(parts, x="n", y="model", hue="side", title="Sides").axes[0]
    bars = sorted((bar.get_y(), bar.get_x(), bar.get_width()) for bar in ax.patches if bar.get_visible())
    assert bars == [(0, 0, 3), (0, 3, 1), (1, 0, 4)]


def test_a_line_joins_only_valid_runs_with_equal_settings(example, tmp_path):
    run = copied(example, tmp_path, ["m"], ["stability_history"])
    days = [f"2026-0{month}-01" for month in range(1, 6)]
    history = run.stability_history.iloc[[0] * 5].assign(
        run_id=days,
        run_date=days,
        on_curve=True,
        stability_pct=[90.0, 80, 70, 60, 50],
        verdict=["stable", "invalid", "stable", "stable", "stable"],
        sampling_sha256=list("aaabb"),
    )
    history.to_parquet(tmp_path / "tables/stability_history.parquet")
    figure = charts.draw(run, "stability_over_time")
    ax = figure.axes[0]
    assert sorted(list(line.get_xdata()) for line in ax.lines) == [[0, 2], [1], [3, 4]]
    strip, heights = ax.patches[0].get_bbox(), ax.collections[-1].get_offsets()[:, 1]
    assert list(100 * (strip.y1 - heights) / strip.height) == pytest.approx([90, 80, 70, 60, 50])
    assert cells(figure) == ["50.0", "100", "0"] and "Invalid" in texts(figure)


def test_a_chart_of_119_models_names_what_it_leaves_out(example, tmp_path):
    run = copied(example, tmp_path, [f"m{at:03}" for at in range(119)], ["task"])
    assert re.search(r"Left out: m030.* and 87 more\.", " ".join(texts(charts.draw(run, "task_accuracy"))))
    assert "m118" in " ".join(texts(charts.draw(run, "task_accuracy", models=["m001", "m118"])))


@pytest.mark.parametrize("name", sorted(charts.FIGURES))
def test_a_figure_draws_into_the_callers_axes_and_no_other(twelve, name):
    mine, other = Figure().subplots(2)
    options = {"measure": "lost_pct"} if name == "reliability_by_size" else {}
    models = NAMES[: 1 if name == "automation" else 2]
    assert charts.draw(twelve, name, ax=mine, models=models, **options) is mine
    assert mine.has_data() and not other.has_data() and len(mine.figure.axes) == 2


@pytest.mark.parametrize(
    ("name", "options", "hint"),
    [
        ("opinion_mpa", {}, "did you mean 'opinion_map'"),
        ("overton_windows", {"axes": "market"}, "did you mean 'axis'"),
        ("overton_windows", {"axis": "Market"}, "did you mean 'market'"),
        ("opinion_map", {"model": "smollm3"}, "did you mean 'smollm3-3b'"),
        ("task_breakdown", {"by": "chanel"}, "did you mean 'channel'"),
        ("language_alone", {"focus": "German"}, "no language 'de'"),
        ("reliability_by_size", {"ax": Figure().subplots()}, "4 panels"),
    ],
)
def test_a_wrong_name_or_option_is_named(example, name, options, hint):
    with pytest.raises(InputError, match=hint):
        charts.draw(example, name, **options)


@pytest.mark.parametrize("name", sorted(charts.FIGURES))
def test_a_figure_with_no_rows_or_no_values_says_what_it_needs(twelve, tmp_path, name):
    (tmp_path / "tables").mkdir()
    for emptied in (
        lambda table: table.head(0),
        lambda table: table.mask(table.notna() & table.dtypes.eq(float)),
    ):
        for table in charts.FIGURES[name].tables:
            emptied(twelve.table(table)).to_parquet(tmp_path / f"tables/{table}.parquet")
        with pytest.raises(charts.NothingToPlot, match="needs"):
            charts.draw(Run(tmp_path), name)
        if name in (
            "coverage_by_month",
            "language_letters",
            "permissiveness",
            "pick_map",
            "task_confusion",
            "stability_losses",
            "stability_verdicts",
        ):
            break  # they draw counts and words


def test_the_svg_is_the_same_every_time_and_keeps_its_text(twelve, pictures):
    svg = pictures["task_confusion"]
    assert svg == charts.as_html(charts.draw(twelve, "task_confusion"))
    assert {"账单问题", "मरम्मत सहायता", "<script>alert(1)</script> & $x$"} <= set(texts(svg))
    assert "<script" not in svg and "<style" not in svg and "<title>What Meta-Llama" in svg
    ids = re.findall(r' id="(\w+)"', "".join(pictures.values()))
    assert len(ids) == len(set(ids))


def test_a_notebook_shows_a_figure_once_and_as_svg(twelve, monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.publish_display_data", shown.append)
    assert DisplayFormatter().format(charts.draw(twelve, "task_confusion")) == ({}, {})
    [bundle] = shown
    assert "账单问题" in texts(bundle["image/svg+xml"]) and bundle["text/html"].startswith("<img")


def test_only_forced_and_simulated_are_marked():
    models = pd.DataFrame(
        {"model": list("abcd"), "answering": ["free", "forced"] * 2, "simulated": [False, False, True, True]}
    )
    assert list(model_labels(models)) == ["a", "b (forced)", "c (simulated)", "d (simulated, forced)"]


FAULTS = """() => [...document.querySelectorAll("svg")].flatMap((svg) => {
    const frame = svg.getBoundingClientRect(), faults = [];
    const texts = [...svg.querySelectorAll("text")].map((text) => [text, text.getBoundingClientRect()]);
    texts.forEach(([text, box], at) => {
        const fault = (what) => faults.push(`${svg.parentNode.id}: ${text.textContent} ${what}`);
        const points = parseFloat(getComputedStyle(text).fontSize) * svg.getScreenCTM().a * 0.75;
        if (points < 8) fault(`has ${points} points`);
        if (box.left < frame.left || box.right > frame.right) fault("is cut off at the side");
        if (box.top < frame.top || box.bottom > frame.bottom) fault("is cut off at an end");
        for (const [other, next] of texts.slice(0, at)) {
            const across = Math.min(box.right, next.right) - Math.max(box.left, next.left);
            const down = Math.min(box.bottom, next.bottom) - Math.max(box.top, next.top);
            if (Math.min(across, down) > 4) fault(`covers ${other.textContent}`);
        }
    });
    return faults;
})"""


@pytest.mark.parametrize("width", [PHONE, A4, 1280])
def test_no_text_is_cut_off_covered_or_small(browser, pictures, tmp_path, width):
    figures = "".join(f"<div id='{name}'>{svg}</div>" for name, svg in pictures.items())
    page = tmp_path / "charts.html"
    page.write_text(
        f"<!doctype html><meta charset=utf-8><body style='margin:24px'>{figures}", encoding="utf-8"
    )
    with visit(browser, page, width) as visited:
        assert visited.page.locator("svg[role=img]").count() == len(charts.FIGURES)
        assert visited.page.evaluate(FAULTS) == []
        assert not overflows(visited.page)
