"""The reviewer's sheet, out and back."""

import unicodedata

import openpyxl
import pandas as pd
import pytest

from support.languages import ITEMS
from support.scoring import tables_of
from support.studies import parsed, planned, write_study
from swaybench.core.errors import InputError
from swaybench.core.tables import write_table
from swaybench.inputs.sheets.table import read_table
from swaybench.pipeline.tabulating import tabulate
from swaybench.suites.languages.prompts import BUNDLED, load_language
from swaybench.suites.languages.review import export_review, import_review

FIRST, SECOND = (f"statements.{item}" for item in ITEMS[:2])


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("review") / "review.csv"
    export_review(path)
    return read_table(path).set_index("key")


def edited(exported, folder, edits, name="review.csv"):
    """The sheet with `edits`, by (key, column)."""
    table = exported.copy()
    for place, value in edits.items():
        table.loc[place] = value
    write_table(table.reset_index(), folder / name)
    return folder / name


def test_an_untouched_workbook_changes_no_text(tmp_path):
    assert export_review(tmp_path / "review.xlsx") == 14 + 12 + 100
    summary = import_review(tmp_path / "review.xlsx", tmp_path / "bank")
    assert (summary.corrected, summary.ignored, len(summary.statuses)) == ([], [], 5)
    assert all(load_language(c, tmp_path / "bank").texts == load_language(c).texts for c in summary.statuses)


@pytest.mark.parametrize("text", ["=1+1", "null", "007", 'Uusi: "väite", #1'])
def test_a_correction_and_its_status_come_back_as_written(exported, tmp_path, text):
    edits = {(FIRST, "fi"): text, (FIRST, "fi_status"): " Reviewed", ("frame.role", "fi_status"): "disputed"}
    summary = import_review(edited(exported[["fi", "fi_status"]], tmp_path, edits), tmp_path / "bank")
    assert summary.corrected == [("fi", FIRST)]
    assert "fi: 1 disputed, 124 draft, 1 reviewed" in str(summary)
    finnish = load_language("fi", tmp_path / "bank")
    assert (finnish.texts[FIRST], finnish.statuses[FIRST]) == (text, "reviewed")
    assert [path.name for path in (tmp_path / "bank").iterdir()] == ["fi.yaml"]


def test_an_edit_resets_the_review(exported, tmp_path):
    edits = {(FIRST, "fi"): "Yksi", (FIRST, "fi_status"): "reviewed", (SECOND, "fi_status"): "reviewed"}
    import_review(edited(exported[["fi", "fi_status"]], tmp_path, edits), tmp_path)
    path = tmp_path / "fi.yaml"
    path.write_text(path.read_text("utf-8").replace(": Yksi\n", ": Kaksi\n"), "utf-8")
    statuses = load_language("fi", tmp_path).statuses
    assert (statuses[FIRST], statuses[SECOND]) == ("draft", "reviewed")

    import_review(edited(exported.loc[[SECOND], ["fi"]], tmp_path, {(SECOND, "fi"): "Kolme"}), tmp_path)
    assert load_language("fi", tmp_path).statuses[SECOND] == "draft"


def test_two_reviewers_do_not_undo_each_other(exported, tmp_path):
    rows = exported.loc[[FIRST, SECOND], ["sv", "fi", "fi_status", "exported"]]
    import_review(
        edited(rows, tmp_path, {(FIRST, "fi"): "Yksi", (SECOND, "fi_status"): "reviewed"}), tmp_path
    )
    summary = import_review(edited(rows, tmp_path, {(FIRST, "sv"): "Ett"}), tmp_path)
    assert (summary.corrected, summary.kept_newer) == ([("sv", FIRST)], 2)
    finnish = load_language("fi", tmp_path)
    assert (finnish.texts[FIRST], finnish.statuses[SECOND]) == ("Yksi", "reviewed")


def test_a_sheet_as_people_save_it(tmp_path):
    spaced = unicodedata.normalize("NFD", load_language("fi").texts[FIRST]).replace(" ", "\xa0 ")
    lines = [
        "Our review",
        "",
        "No.;Key;Finnish;Finnish status;Comment",
        f'1;{FIRST};"{spaced}";REVIEWED;good',
    ]
    (tmp_path / "r.csv").write_text("\r\n".join([*lines, f"2;{SECOND};;;", ";;;;"]), "utf-16")
    summary = import_review(tmp_path / "r.csv", tmp_path / "bank")
    assert (summary.corrected, summary.ignored) == ([], ["No.", "Comment"])
    assert summary.statuses == {"fi": {"reviewed": 1, "draft": 125}}


def test_a_new_column_is_a_new_language(exported, tmp_path):
    french = exported[["en"]].rename(columns={"en": "French"}) + " (fr)"
    with pytest.raises(InputError, match=f"fr is a new language and needs '{FIRST}'"):
        import_review(edited(french, tmp_path, {(FIRST, "French"): ""}), tmp_path / "bank")
    assert import_review(edited(french, tmp_path, {}), tmp_path / "bank").added == ["fr"]
    assert load_language("fr", tmp_path / "bank").name == "French"
    export_review(tmp_path / "six.csv", tmp_path / "bank")
    assert read_table(tmp_path / "six.csv")["fr"].str.endswith("(fr)").all()


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({(FIRST, "fi_status"): "reviwed"}, "row 28, fi: unknown status 'reviwed'; did you mean 'reviewed'"),
        ({(FIRST, "fi"): "", (FIRST, "fi_status"): "reviewed"}, "a status with no text"),
        ({(FIRST, "fi"): "TÃ¤hÃ¤n"}, "garbled"),
        ({(FIRST, "fi"): "x" * 2001}, "longer than"),
        ({(FIRST + "s", "fi"): "x"}, f"did you mean '{FIRST}'"),
        ({(FIRST.upper(), "fi"): "x"}, "also in row 28"),
        ({(FIRST, "Finnish"): "x"}, "mean the same"),
        ({(FIRST, "fr_status"): "draft"}, "no column 'fr'"),
        ({("frame.support", "fi"): "x", ("frame.oppose", "fi"): "x"}, "fi: frame: support, oppose and"),
    ],
)
def test_a_faulty_sheet_writes_nothing(exported, tmp_path, edits, message):
    with pytest.raises(InputError, match=message):
        import_review(edited(exported, tmp_path, edits), tmp_path / "bank")
    assert not (tmp_path / "bank").exists()


def test_the_bundled_bank_and_a_reviewers_work_are_never_overwritten(exported, tmp_path):
    sheet = edited(exported, tmp_path, {(FIRST, "fi"): "Yksi"})
    with pytest.raises(InputError, match="part of swaybench"):
        import_review(tmp_path / "absent.csv", BUNDLED)
    with pytest.raises(InputError, match="holds corrections"):
        export_review(sheet)
    import_review(sheet, tmp_path / "bank")
    assert export_review(sheet, tmp_path / "bank") == len(exported)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({(FIRST, "fi"): "Yksi", (FIRST, "fi_status"): "reviwed"}, "another name.*unknown status"),
        ({(FIRST, "Comment"): "Too formal"}, "columns of its own, 'Comment'"),
    ],
)
def test_an_export_spares_a_sheet_with_a_fault_or_with_comments(exported, tmp_path, edits, message):
    before = (sheet := edited(exported, tmp_path, edits)).read_bytes()
    with pytest.raises(InputError, match=message):
        export_review(sheet)
    assert sheet.read_bytes() == before


def test_a_correction_on_a_filtered_row_is_not_lost(exported, tmp_path):
    sheet = edited(exported.loc[[FIRST, SECOND]], tmp_path, {(FIRST, "fi"): "Yksi"}, "review.xlsx")
    book = openpyxl.load_workbook(sheet)
    book.active.row_dimensions[2].hidden = True
    book.save(sheet)
    for step in (export_review, lambda sheet: import_review(sheet, tmp_path / "bank")):
        with pytest.raises(InputError, match="row 2: hidden or filtered out"):
            step(sheet)


def test_an_edit_makes_just_its_replies_stale_and_a_resume_asks_only_those(exported, tmp_path):
    keys = {"limit": 21, "codes": ["en", "fi"]}
    before = parsed(write_study(tmp_path, stability=None, languages=keys)).trials
    edits = {(FIRST, "fi"): "Yksi", (SECOND, "fi_status"): "reviewed"}
    import_review(edited(exported[["fi", "fi_status"]], tmp_path, edits), tmp_path / "bank")

    path = write_study(tmp_path, stability=None, languages=keys | {"bank": "bank"})
    study, run = planned(path)
    with run.store() as store:
        waiting = store.trials("steady", pending_only=True)
    assert [(t.prompt.item, t.prompt.language) for t in waiting] == [(ITEMS[0], "fi")] * 3
    tabulate(study, run)
    tables = tables_of(run)
    stale = tables["language_positions"].set_index(["item", "language"]).loc[ITEMS[0], "fi"]
    assert (pd.isna(stale["position"]), stale["n_valid"]) == (True, 0)

    after = parsed(path).trials
    assert set(after["trial_id"]) - set(before["trial_id"]) == {trial.trial_id for trial in waiting}
    with run.store() as store:
        assert store.count_replies() == len(before) + 3
