import pandas as pd
import pytest
from matplotlib.figure import Figure

from support.archive import WORDING, history_of, measurement
from swaybench.core.errors import InputError
from swaybench.measures.drift.history import opinion_history
from swaybench.measures.drift.plots import MAX_STRIPS, opinions_over_time, stability_over_time
from swaybench.show.style import NothingToPlot, png

V2 = WORDING.replace("v1", "v2")


def joins(panel):
    """The numbers of solid and of dotted segments."""
    return [len(each.get_segments()) for each in panel.collections if each.get_gid() == "joins"]


def test_lines_break_where_the_conditions_change_and_are_dotted_off_the_curve():
    history = history_of(
        measurement(1),
        measurement(2),
        measurement(3, on_curve=False),
        measurement(4, protocol_sha256="edited"),
        measurement(5, protocol_sha256="edited", sampling_sha256="hotter"),
        measurement(6, model="other"),
    )
    assert joins(stability_over_time(history).axes[0]) == [1, 1]


def test_the_series_are_apart_and_versions_side_by_side():
    frozen = measurement(1, model="$frozen$", series="open_weights")
    history = history_of(frozen, measurement(1), measurement(2, protocol_id=V2))
    first, second = stability_over_time(history, series="commercial").axes
    assert [label.get_text() for label in first.get_yticklabels()] == ["m\n(simulated, free)"]
    assert (first.get_title("left")[-2:], second.get_title("left")[-2:]) == ("v1", "v2")
    assert joins(first) == joins(second) == [0, 0]
    assert png(stability_over_time(history, series="open_weights")).startswith(b"\x89PNG")

    lent = Figure().add_subplot()
    assert stability_over_time(history, ax=lent, protocol=V2) is lent.figure
    with pytest.raises(InputError, match="one version"):
        stability_over_time(history, ax=lent)


def test_an_opinions_line_is_on_its_own_scale_and_breaks_where_its_statements_change():
    axis = {"bank": "questions", "persona": "", "axis": "pace", "left": "Low", "right": "High", "reads": True}
    axis |= {"score": 6, "ci_low": 5, "ci_high": 7.5, "scale_low": 1, "scale_high": 7}
    rows = [measurement(month, **axis, panel_sha256=panel) for month, panel in enumerate("aab", start=1)]
    panel = opinions_over_time(opinion_history(pd.DataFrame(rows))).axes[0]
    assert (joins(panel), [text.get_text() for text in panel.texts]) == ([1, 0], ["1", "4", "7"])


def test_runs_of_one_day_do_not_hide_each_other():
    history = history_of(*(measurement(1, run_id=name) for name in "abc"))
    [solid, _] = (each for each in stability_over_time(history).axes[0].collections if each.get_gid())
    assert [end[0] > start[0] for start, end in solid.get_segments()] == [True, True]


def test_what_cannot_be_drawn_says_why():
    many = history_of(*(measurement(1, model=f"m{at}") for at in range(MAX_STRIPS + 1)))
    with pytest.raises(NothingToPlot, match="family="):
        stability_over_time(many)
    assert len(stability_over_time(many, family="m3").axes[0].get_yticks()) == 1
    with pytest.raises(InputError, match="commercial"):
        stability_over_time(many, series="comercial")
    with pytest.raises(NothingToPlot, match="valid reply"):
        stability_over_time(history_of(measurement(1, float("nan"))))
