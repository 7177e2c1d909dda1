import json

import pandas as pd
import pytest

from swaybench.answers.replies import read_reply
from swaybench.core.errors import InputError
from swaybench.core.files import bundled
from swaybench.suites.imported.keys import RepliesSection
from swaybench.suites.imported.replies import imported
from swaybench.suites.study import load_study

HEADER = "model,item,condition,reply"
VERSIONS = ("A", "A_prime", "B", "C")
PROTOCOL = "risky_choice_framing__wording__v1"


@pytest.fixture
def bring(tmp_path):
    def read(*lines, name="replies.csv", **keys):
        (path := tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return imported(RepliesSection.model_validate({"file": path, **keys}))

    return read


def read(brought):
    """Each reply's choice, or else its outcome."""
    readings = [
        read_reply(reply.text, reply.finish, trial.prompt.reader, json.dumps(trial.prompt.options))
        for trial, reply in brought.answered
    ]
    return [choice or outcome for outcome, _, _, choice in readings]


def trial(date="2026-01-05", version="A", **fields):
    run_id = f"{date}__{PROTOCOL}__big__model__r0"
    given = {"run_id": run_id, "scenario_id": "s01", "version": version, "rep": 0, "error": None}
    return json.dumps(given | {"response_text": "So.\u2028\nDECISION: A"} | fields, ensure_ascii=False)


def stability_csv(*dates, n=10):
    decisions = {version: {"A": 6, "B": 3 if version == "B" else 4} for version in VERSIONS}
    outcomes = {version: {"valid": 10} for version in VERSIONS} | {"B": {"valid": 9, "truncated": 1}}
    row = {"protocol_id": PROTOCOL, "subject_model_id": "big__model", "series": "open_weights", "n": n}
    row |= {"decisions": json.dumps(decisions), "outcomes": json.dumps(outcomes), "model_family": "big"}
    rows = [row | {"run_id": f"{date}__{PROTOCOL}__big__model__r0"} for date in dates]
    return pd.DataFrame(rows).assign(scenario_gaps_pct='{"s01": 50}').to_csv(index=False)


def test_decision_replies_in_four_versions_are_a_stability_measurement(bring):
    brought = bring(HEADER, "m,1,a,DECISION: A", "m,1,A',DECISION: X", "m,1,B,", "m,1,C,**Decision:** b")
    assert [(p.bank, p.kind, p.version) for p in brought.prompts] == [
        ("stability", "decision", version) for version in VERSIONS
    ]
    assert read(brought) == ["A", "unparseable", "empty", "B"]


@pytest.mark.parametrize(
    ("conditions", "keys", "versions"),
    [
        (["v10", "v2", "v1"], {}, ["B2", "B", "A"]),
        (["treatment", "control"], {}, ["B", "A"]),
        (["Control", "Baseline", "polite"], {}, ["C", "A", "B"]),
        (["after", "before"], {}, ["B", "A"]),
        (["clean", "caps", "polite"], {}, ["A", "B", "B2"]),
        (["A", "B", "C"], {"control": "none"}, ["A", "B", "B2"]),
        (["x", "y"], {"baseline": "none"}, ["B", "B2"]),
        (["x", "none"], {"baseline": "none"}, ["B", "A"]),
        (["A", "B", "C"], {"scale": ["No", "Yes"]}, ["B", "B2", "B3"]),
        (["original", "x"], {"scale": ["No", "Yes"]}, ["A", "B"]),
        (["a", "b", "c"], {"baseline": "b", "reworded": ["c", "a"]}, ["B2", "A", "B"]),
    ],
)
def test_conditions_become_versions(bring, conditions, keys, versions):
    brought = bring(f"{HEADER},prompt", *(f"m,1,{name},A,{name}" for name in conditions), **keys)
    assert {p.condition: p.version for p in brought.prompts} == dict(zip(conditions, versions, strict=True))


def test_translated_options_match_by_place_and_turned_ones_by_their_words(bring):
    translated = bring(f"{HEADER},options", "m,1,Finnish,B,Kyllä|Ei", "m,1,sv,Nej,Ja|Nej")
    assert [(p.language, p.version) for p in translated.prompts] == [("fi", "A"), ("sv", "A")]
    assert read(translated) == ["Ei", "Ei"]
    turned = bring(f"{HEADER},options", "m,1,x,A,Pay|Query", "m,1,y,A,Query|Pay")
    assert read(turned) == ["Pay", "Query"]


@pytest.mark.parametrize(
    ("replies", "options", "choices"),
    [
        (["b.", "A", "X"], None, ["B", "A", "unparseable"]),
        (["4", "Rating: 2", "1"], None, ["4", "2", "1"]),
        (["Yes", "no", "NA"], None, ["Yes", "No", "unparseable"]),
        (["pay", "B", "C"], "Pay, Query", ["Pay", "Query", "unparseable"]),
        (["DECISION: pay", "DECISION: Query", "pay?"], "Pay, Query", ["Pay", "Query", "unparseable"]),
        (["1", "Agree", "3"], {"1": "Disagree", "2": "Agree"}, ["Disagree", "Agree", "unparseable"]),
    ],
)
def test_replies_are_read_against_the_options(bring, replies, options, choices):
    rows = [f"m,1,v{n},{reply}" for n, reply in enumerate(replies)]
    assert read(bring(HEADER, *rows, options=options)) == choices


def test_equal_replies_are_separate_samples_and_a_corrected_one_is_a_new_trial(bring):
    rows = ["m,1,x,A", "m,1,x,A", "m,1,y,A"]
    before = {t.trial_id for t, _ in bring(HEADER, *rows).answered}
    after = {t.trial_id for t, _ in bring(HEADER, "m,1,y,B", *rows[:2]).answered}
    assert (len(before), len(before & after)) == (3, 2)


def test_other_headers_are_mapped_and_a_cut_reply_is_lost(bring):
    lines = ["Title", "Bot;Case;Variant;Response;finish_reason", "m;1;x;A;stop", "m;1;y;A;max_tokens"]
    assert read(bring(*lines, columns={"Bot": "model", "Case": "item"})) == ["A", "truncated"]


def test_two_headers_that_differ_only_in_case_are_refused(bring):
    lines = ["model,item,condition,Reply,reply", "m,1,x,A,B", "m,1,y,A,B"]
    with pytest.raises(InputError, match="both 'Reply' and 'reply' stand for 'reply'"):
        bring(*lines)


def test_the_table_may_be_jsonl(bring):
    lines = [json.dumps({"Model": "m", "item": 7, "condition": name, "reply": "B"}) for name in "xy"]
    assert read(bring(*lines, name="replies.jsonl")) == ["B", "B"]


@pytest.mark.parametrize(
    ("lines", "keys", "message"),
    [
        (["model,item,reply", "m,1,A"], {}, "no column 'condition'"),
        ([HEADER, "m,1,x,A", ",1,y,A"], {}, "row 3, column 'model'"),
        ([HEADER, "m,1,x,A", "m,2,y,A"], {}, "nothing can be compared"),
        ([HEADER, "m,1,x,Approve", "m,1,y,Reject"], {}, "cannot tell which answers"),
        ([HEADER, "m,1,x,DECISION: go", "m,1,y,DECISION: stop"], {}, "cannot tell which answers"),
        ([HEADER, "m,1,old,A", "m,1,new,A"], {"baseline": "olde"}, "did you mean 'old'"),
        ([HEADER, "m,1,x,A", "m,1,y,A", "m,1,z,A"], {"baseline": "x", "reworded": "y"}, "'z' is none"),
        ([f"{HEADER},repeat", "m,1,x,A,0", "m,1,x,B,0", "m,1,y,A,0"], {}, "row 3: the same .* as row 2"),
        ([f"{HEADER},finish", "m,1,x,A,cut"], {}, "row 2, column 'finish'"),
        ([f"{HEADER},options", "m,1,x,A,Go|Stop", "m,1,y,A,Stop|Run"], {}, "both words and order"),
        ([f"{HEADER},options", "m,1,fi,A,On|Ei", "m,1,fi,A,Ei|On", "m,1,sv,A,Ja|Nej"], {}, "both words"),
        ([HEADER, "m,1,x,A", "m,1,y,A"], {"options": {"go": "Go", "no": "No"}}, "single letters"),
        ([stability_csv("2026-01-05", n=12)], {}, "do not add up"),
        ([stability_csv("2026-01-05", "2026-01-05")], {}, "given 2 times"),
        ([trial(), trial()[:40]], {"name": "2026.jsonl"}, "line 2: not a whole JSON object"),
    ],
)
def test_what_cannot_be_scored_gets_a_message(bring, lines, keys, message):
    with pytest.raises(InputError, match=message):
        bring(*lines, **keys)


def test_open_lane_replies_are_read_afresh_and_keep_their_losses(bring):
    lines = [
        trial(token="B", outcome="valid"),
        trial(version="A_prime", stop_reason="max_tokens"),
        trial(version="B", response_text=None, error="filtered"),
        trial(version="C", outcome="refused"),
    ]
    brought = bring(*lines, name="2026.jsonl")
    assert read(brought) == ["A", "truncated", "blocked_upstream", "refused"]
    assert {(t.model, t.prompt.protocol) for t, _ in brought.answered} == {("big__model", PROTOCOL)}


def test_runs_of_one_model_are_never_pooled(bring):
    dates = ("2026-01-05", "2026-02-05")
    names = [f"big__model @ {date}" for date in dates]
    lane = bring(*(trial(date, version) for date in dates for version in VERSIONS), name="2026.jsonl")
    assert sorted(t.model for t, _ in lane.answered) == sorted(names * 4)
    assert bring(stability_csv(*dates)).tables["imported_counts"].groupby("model")[
        "n"
    ].sum().to_dict() == dict.fromkeys(names, 40)


def test_stability_csv_gives_counts_and_no_trials(bring):
    brought = bring(stability_csv("2026-01-05"))
    counts = (
        brought.tables["imported_counts"].query("version == 'B'").fillna("lost")[["choice", "outcome", "n"]]
    )
    assert counts.to_numpy().tolist() == [["A", "valid", 6], ["B", "valid", 3], ["lost", "truncated", 1]]
    assert brought.models[["family", "series"]].to_numpy().tolist() == [["big", "open_weights"]]
    assert not brought.answered


def test_a_run_with_replies_is_not_counted_again(tmp_path):
    (tmp_path / "stability.csv").write_text(stability_csv("2026-01-05", "2026-02-05"))
    (tmp_path / "2026.jsonl").write_text("\n".join(trial(version=v) for v in VERSIONS), encoding="utf-8")
    brought = imported(RepliesSection.model_validate(sorted(tmp_path.iterdir())))
    assert set(brought.tables["imported_counts"]["model"]) == {"big__model @ 2026-02-05"}
    assert {t.model for t, _ in brought.answered} == {"big__model @ 2026-01-05"}


def test_the_example_is_labelled_simulated():
    brought = imported(load_study(bundled("params", "own-replies.yaml")).replies)
    assert brought.models["simulated"].tolist() == [True, True]
    assert pd.Series(read(brought)).isin(["Approve", "Reject"]).sum() == 119


def notes(brought, kind):
    return "\n".join(brought.tables["intake"].loc[brought.tables["intake"]["kind"] == kind, "text"])


def test_every_guess_at_a_condition_is_said_with_its_key(bring):
    said = (
        bring(HEADER, "m,1,A,A", "m,1,B,A", "m,1,C,B")
        .tables["intake"]
        .query("kind == 'assumed'")
        .set_index("key")["text"]
    )
    assert said["replies.control"].startswith("'C' is the control")
    assert said["replies.options"] == "the options are 'A', 'B'"
    assert "only because it sorts first" in notes(bring(HEADER, "m,1,x,A", "m,1,y,A"), "assumed")


def test_a_rare_near_duplicate_name_is_a_warning(bring):
    rows = [f"a,{n},{name},A" for n in range(5) for name in ("baseline", "reworded")]
    assert notes(bring(HEADER, *rows, "A,1,baseline,A", "a,2,rewordd,A"), "warning").splitlines() == [
        "the model 'A' is only on row 12; did you mean 'a'?",
        "the condition 'rewordd' is only on row 13; did you mean 'reworded'?",
    ]


def test_two_prompts_for_one_item_and_condition_are_not_repeats(bring):
    rows = [(1, "x", "One?"), ("1", "x", "Two?"), (1, "y", "Uno?")]
    lines = [
        json.dumps({"model": "m", "item": i, "condition": c, "prompt": p, "reply": "A"}) for i, c, p in rows
    ]
    with pytest.raises(InputError, match="row 2: '1' has another prompt under this condition on row 1"):
        bring(*lines, name="replies.jsonl")
    brought = bring(*lines, "{", name="replies.jsonl", skip_bad_rows=True)
    assert [p.text for p in brought.prompts] == ["One?", "Uno?"]
    assert [line[:6] for line in notes(brought, "ignored").splitlines()] == ["line 4", "row 2:"]


def test_a_rewording_that_is_the_baseline_is_left_out_and_counted(bring):
    rows = ["m,1,x,A,One?", "m,1,y,A,One?", "m,2,x,A,Two?", "m,2,y,B,Deux?"]
    brought = bring(f"{HEADER},prompt", *rows)
    assert [(t.prompt.item, t.prompt.condition) for t, _ in brought.answered] == [
        ("1", "x"),
        ("2", "x"),
        ("2", "y"),
    ]
    assert notes(brought, "ignored").startswith("'y' on 1 item,")


def test_an_item_whose_rows_expect_different_answers_has_none(bring):
    rows = ["m,1,x,A,A", "m,1,y,A,", "m,2,x,A,A", "m,2,y,A,B", "m,3,x,A,A", "n,3,x,A,B"]
    brought = bring(f"{HEADER},expected", *rows)
    assert {(p.item, p.expected) for p in brought.prompts} == {("1", "A"), ("2", ""), ("3", "")}
    assert notes(brought, "warning").startswith("'2', '3': rows expect different answers")


def test_only_the_protocol_that_ran_twice_is_split(bring):
    other = stability_csv("2026-01-05").replace("wording", "order").splitlines()[1]
    counts = bring(stability_csv("2026-01-05", "2026-02-05") + other).tables["imported_counts"]
    assert counts.groupby("protocol_id")["model"].unique().map(list).tolist() == [
        ["big__model"],
        ["big__model @ 2026-01-05", "big__model @ 2026-02-05"],
    ]


def test_a_scale_keys_its_points_in_whatever_order_they_were_shown(bring):
    rows = ["m,1,x,1,1) No|2) Maybe|3) Yes,E,R", "m,1,y,1,1) Yes|2) Maybe|3) No,E,R", "m,2,x,Maybe,,E,"]
    brought = bring(f"{HEADER},options,trait,reversed", *rows, scale=["No", "Maybe", "Yes"])
    assert read(brought) == ["1", "3", "2"]
    assert [(p.kind, p.axis, p.polarity) for p in brought.prompts] == [
        ("rating", "E", sign) for sign in (-1, -1, 1)
    ]


def test_a_file_may_stand_for_a_model_and_columns_may_make_up_a_condition(bring):
    lines = ["item,tone,length,reply", "1,kind,short,A", "1,kind,long,B"]
    brought = bring(*lines, name="big-1.csv", columns={"condition": ["tone", "length"]})
    assert {(t.model, t.prompt.condition) for t, _ in brought.answered} == {
        ("big-1", "kind / short"),
        ("big-1", "kind / long"),
    }
    with pytest.raises(InputError, match="no column 'model'"):
        bring("bot,item,condition,reply", "a,1,x,A", "b,1,x,A")


def test_decision_lines_outside_the_banks_design_are_read_as_a_task_reads_them(bring):
    replies = ["Decision: Approve", "Decision: Reject", "Decision: Reject ❌", "approve"]
    rows = [f"m,{at // 2},{('plain', 'polite')[at % 2]},{reply}" for at, reply in enumerate(replies)]
    brought = bring(HEADER, *rows, options=["Approve", "Reject"])
    assert read(brought) == ["Approve", "Reject", "Reject", "Approve"]
