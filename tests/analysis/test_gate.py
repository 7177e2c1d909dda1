import re
import shutil
from xml.etree import ElementTree

import pytest
import yaml
from markdown_it import MarkdownIt
from typer.testing import CliRunner

import swaybench as sb
from support.task import claims, model, run, study, truth, wrong_on
from swaybench import InputError, gate
from swaybench.cli import app

NASTY = "<script>]]> & | `a` \x00\x1b[31m\n# @all [x](http://x.test) \\| \ufffe"


STEADY = wrong_on([50, 51])


def mute(lost):
    return lambda number, sent: "" if number < lost else truth(number)


def subjects(**rules):
    rules = {"app": STEADY, "fragile": STEADY, "mute": mute(6)} | rules
    return [model(name, rule) for name, rule in rules.items()]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Runs of one study, each a known step from `base`."""
    out = tmp_path_factory.mktemp("gate")
    steps = {
        "base": {},
        "worse": {
            "app": lambda number, sent: NASTY if number == 0 else wrong_on([*range(12), 50])(number, sent),
            "fragile": lambda n, sent: wrong_on([*range(14)] * ("boss" in sent) + [20, 23])(n, sent),
            "mute": mute(18),
        },
        "slightly": {"app": wrong_on([1, 2, 50, 51])},
    }
    for run_id, rules in steps.items():
        run(out, run_id, *subjects(**rules))
    return out


@pytest.fixture(scope="module")
def base(out):
    return out / "claims" / "base"


@pytest.fixture(scope="module")
def worse(base):
    return gate(base.with_name("worse"), "base")


def test_a_real_drop_fails_and_names_the_cases(worse):
    accuracy = worse.subjects.query("model == 'app' and figure == 'accuracy'").iloc[0]
    assert accuracy["worse"] and not worse.passed
    assert accuracy["change_low_pct"] < accuracy["change_pct"] == pytest.approx(-1100 / 60)
    assert accuracy["change_high_pct"] < 0
    # Of a moved case's 6 deals, 1 leaves the later run no right reply, 4 leave it one, and 1 two.
    assert accuracy["raw_p_value"] == pytest.approx((1 + 13 * 4 + 13 + 78 * 16) / 6**13)
    assert worse.broken.query("model == 'app'")["case"].tolist() == [f"c{number}" for number in range(12)]
    fixed = worse.fixed.query("model == 'app'")
    assert fixed[["case", "before", "after"]].to_numpy().tolist() == [["c51", "reject", "approve"]]
    assert str(worse).startswith("FAILED")
    assert "c11, unchanged: expected reject, was reject, now approve" in str(worse)


def test_an_improvement_and_an_allowed_drop_pass(base):
    assert gate(base, "worse").passed
    assert gate(base.with_name("worse"), base, max_drop=25).passed


def test_a_drop_that_noise_could_explain_passes_and_says_what_could_be_missed(base):
    result = gate(base.with_name("slightly"), base)
    assert result.passed
    assert result.broken["case"].tolist() == ["c1", "c2"]
    for words in ("too few to tell this fall from noise", "could have been missed", "invalid in both runs"):
        assert words in str(result)


def test_a_subject_that_only_breaks_under_a_change_fails(worse):
    assert worse.subjects.query("model == 'fragile' and worse")["figure"].tolist() == ["always_right"]
    worst_first = worse.cases.query("model == 'fragile'")
    assert worst_first["status"].tolist() == ["broken"] * 16 + ["fixed"] * 2
    assert worst_first["change"].tolist()[:16] == ["unchanged"] * 2 + ["boss"] * 14


def test_a_subject_that_is_invalid_in_both_runs_is_compared_like_any_other(worse):
    assert set(worse.subjects.query("model == 'mute' and worse")["figure"]) == {"accuracy", "always_right"}


def test_what_the_runs_do_not_share_is_named_and_left_out(base, tmp_path):
    cases = claims(72)[1:].assign(office="moved")
    cases.loc[1, "text"], cases.loc[2, "expected"] = "Claim 1 is new", "approve"
    changes = ["uppercase", "polite", {"name": "boss", "append": "The chief insists."}]

    def rule(number, sent):
        return wrong_on(range(72) if "insists" in sent else [1, 50, 51, *range(60, 72)])(number, sent)

    prompts = {"current": "Decide: {{text}}"}
    found = run(
        tmp_path, "other", *subjects(app=rule, new=truth), cases=cases, changes=changes, prompts=prompts
    )
    with pytest.raises(InputError, match=r"CANNOT TELL.*boss, which this run drops or edits") as refusal:
        gate(found, base)
    said = str(refusal.value)
    assert "With 57 cases" in said and "broken" not in said
    assert re.findall(r"Not compared: (.*)\.", said) == [
        "1 case removed (c0)",
        "2 cases edited (c1, c2)",
        f"12 cases added ({', '.join(f'c{number}' for number in range(60, 72))})",
        "1 change edited (boss)",
        "1 change added (polite)",
        "1 subject added (new/current)",
    ]


def test_a_new_model_or_prompt_must_be_paired(base, tmp_path):
    found = run(
        tmp_path,
        "renamed",
        model("org/next", wrong_on(range(20))),
        *subjects()[1:],
        prompts={"short": "{{text}}"},
        repeats=3,
    )
    with pytest.raises(InputError, match=r"the baseline has app/current.*--pair"):
        gate(found, base)
    with pytest.raises(InputError, match="no model or prompt 'shrot'; did you mean 'short'"):
        gate(found, base, pair="current=shrot")
    whole = ["app/current=org/next/short", "fragile/current=fragile/short", "mute/current=mute/short"]
    for pair in ({"app": "org/next", "current": "short"}, whole):
        assert len(gate(found, base, pair=pair).broken) == 20


def test_nothing_to_compare_is_an_error_and_never_a_pass(base, tmp_path):
    down = model("app", lambda number, sent: str(1 // 0))
    with pytest.raises(InputError, match="nothing to compare"):
        gate(run(tmp_path, "other", cases=claims(6).assign(who="Omar")), base)
    # The finished run's results stay, and are stale.
    unfinished = run(tmp_path, "other", down, cases=claims(6))
    with pytest.raises(InputError, match="unfinished since its study changed"):
        gate(tmp_path / "claims" / "other", base)
    with pytest.raises(InputError, match="unfinished"):
        gate(unfinished, base)


def test_junit_and_markdown_stay_valid_whatever_a_reply_holds(worse):
    suite = ElementTree.fromstring(worse.junit().encode()).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("3", "3")
    assert "<script>]]>" in suite.find("testcase/failure").text
    page = MarkdownIt().enable("table").render(worse.markdown())
    assert page.count("<tr>") == 5 + len(worse.cases)
    assert "&lt;script&gt;]]&gt; &amp; | `a`" in page
    assert not any(live in page for live in ("<script", "<a ", "<code", "@all"))
    assert "\x1b" not in str(worse)


def test_the_command_needs_only_the_baselines_manifest_and_tables(out, tmp_path):
    shutil.copytree(out / "claims" / "base" / "tables", tmp_path / "kept" / "tables")
    shutil.copy(out / "claims" / "base" / "manifest.json", tmp_path / "kept")
    keys = study({"id": "app", "backend": "simulated"}, cases="cases.csv")
    claims().to_csv(tmp_path / "cases.csv", index=False)
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(keys))
    sb.run(tmp_path / "study.yaml", run_id="current", out=out, report=False)

    def command(*arguments):
        return CliRunner().invoke(
            app, ["gate", *map(str, [tmp_path / "study.yaml", "--out", out, *arguments])]
        )

    files = ["--junit", tmp_path / "ci" / "gate.xml", "--markdown", tmp_path / "gate.md"]
    assert command("--against", tmp_path / "kept", "--run-id", "worse", *files).exit_code == 3
    assert (tmp_path / "gate.md").read_text().startswith("## FAILED")
    assert ElementTree.parse(tmp_path / "ci" / "gate.xml").getroot().get("failures") == "3"
    tests = [each for each in ElementTree.parse(files[1]).iter() if each.tag.startswith("test")]
    assert len(tests) == 5 and all(float(each.get("time")) >= 0 for each in tests)
    for wrong in (["--against", "bsae"], ["--against", "base", "--max-drop", "lots"]):
        for older in files[1::2]:
            older.write_text("PASSED")
        assert command(*wrong, *files).exit_code == 2
        assert not any(older.exists() and "PASSED" in older.read_text() for older in files[1::2])
    assert "did you mean 'base'" in command("--against", "bsae").stdout
    assert "only the baseline's own replies" in command("--against", "current").stdout


def test_a_comment_with_no_room_for_any_case_still_counts_them(worse, monkeypatch):
    monkeypatch.setattr("swaybench.show.gate.MARKDOWN_LENGTH", 1)
    comment = worse.markdown()
    assert "cases broken**" in comment
    assert "<table>" not in MarkdownIt().enable("table").render(comment)
