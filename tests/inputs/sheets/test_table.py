import csv
import datetime
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swaybench.core.errors import InputError
from swaybench.core.languages import language_code
from swaybench.core.tables import write_table
from swaybench.inputs.sheets import workbook
from swaybench.inputs.sheets.account import Account, near_duplicates
from swaybench.inputs.sheets.keys import FileKeys
from swaybench.inputs.sheets.table import read_table

KNOWN = ["id", "fi"]
ROWS = [["007", "Hyvä, ettei; vai?"], ["NA", "Työ"]]
CLEAN = 'id,fi\n007,"Hyvä, ettei; vai?"\nNA,Työ\n'


def saved(folder, text, encoding="utf-8"):
    (path := folder / "sheet.csv").write_bytes(text.encode(encoding))
    return path


def book(folder, **sheets):
    made = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = made.create_sheet(title)
        for row in rows:
            sheet.append(row)
    made.save(folder / "book.xlsx")
    return folder / "book.xlsx"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        f"```csv\n{CLEAN}```\n",
        'id;fi;;\n007;"Hyvä, ettei; vai?";;\n;;;\nNA;Työ;;\n',
        "id\tfi\n007\tHyvä, ettei; vai?\nNA\tTyö",
        "sep=|\nid|fi\n007|Hyvä, ettei; vai?\nNA|Työ\n",
        'id, fi\n007, "Hyvä, ettei; vai?"\nid,fi\nNA , Työ\n',
        f"Our questions, draft 2\nLanguage,fi\n\n{CLEAN}# the end\n",
    ],
)
def test_files_as_people_save_them_read_the_same(tmp_path, text, encoding):
    table = read_table(saved(tmp_path, text, encoding), KNOWN)
    assert (list(table), table.to_numpy().tolist()) == (KNOWN, ROWS)


def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path):
    path = saved(tmp_path, '# a,"title\n\nid,fi\n1,"two\n# lines"\n\n# a "comment\n#2,x\n')
    assert read_table(path, KNOWN, comments=True)["fi"].to_dict() == {4: "two\n# lines", 7: "x"}


def test_one_column_keeps_its_commas_and_quotes(tmp_path):
    path = saved(tmp_path, 'fi\nYksi, kaksi; kolme\n"Vihreä" vero\n#MeToo\n')
    assert read_table(path, KNOWN)["fi"].tolist() == ["Yksi, kaksi; kolme", '"Vihreä" vero', "#MeToo"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("id,fi\n1,a, b\n", "row 2: 3 cells under 2 headers"),
        ('id,fi\n1,a\n2,"open\n3,c\n', "row 3: a quotation mark"),
        ("id,fi,fi\n1,a,b\n", "2 columns are headed 'fi'"),
        ("id,fi\n" + "1,a\n" * 4, "limit of 3 rows"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(tmp_path, text), KNOWN, max_rows=3)


def test_cells_of_a_workbook_read_as_they_are_shown(tmp_path):
    rows = [["Title"], [], KNOWN, [7, 0.5], [8.0, datetime.datetime(2026, 1, 2)]]
    made = openpyxl.load_workbook(path := book(tmp_path, notes=[["Read", "me"]], data=rows))
    made["data"]["A4"].number_format, made["data"]["B4"].number_format = "000", "0%"
    made.save(path)
    table = read_table(path, KNOWN)
    assert table.to_dict("index") == {4: {"id": "007", "fi": "50%"}, 5: {"id": "8", "fi": "2026-01-02"}}


def test_two_likely_worksheets_need_a_name(tmp_path):
    path = book(tmp_path, old=[KNOWN, ["1", "a"]], new=[KNOWN, ["1", "b"]])
    with pytest.raises(InputError, match="old, new could each be meant"):
        read_table(path, KNOWN)
    assert read_table(path, KNOWN, FileKeys(sheet="NEW"))["fi"].tolist() == ["b"]


def test_a_workbook_past_the_row_limit_is_refused(tmp_path):
    path = book(tmp_path, data=[KNOWN, *[["1", "a"]] * 500])
    with pytest.raises(InputError, match="limit of 100 rows"):
        read_table(path, KNOWN, max_rows=100)


def test_a_damaged_old_or_inflating_workbook_is_refused(tmp_path, monkeypatch):
    path = book(tmp_path, data=[KNOWN])
    for content, message in [(path.read_bytes()[:900], "not a readable"), (b"\xd0\xcf\x11\xe0", "old or")]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            read_table(path)
    monkeypatch.setattr(workbook, "MAX_UNPACKED_MB", 1)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2_000_000)
    with pytest.raises(InputError, match="unpacks to more"):
        read_table(path)


def test_no_written_cell_is_a_live_formula(tmp_path):
    frame = pd.DataFrame({"=id": ["=1+1", "@x", "-a", "+b"]})
    write_table(frame, tmp_path / "t.csv")
    write_table(frame, tmp_path / "t.xlsx")
    assert {row[0][0] for row in csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").split())} == {"'"}
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]} == {"s"}


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.text('aä7 ,;\t\n"=+-@|#\x1b').map(str.strip), max_size=5))
def test_a_written_table_reads_back(tmp_path_factory, suffix, texts):
    texts = [*texts, "=1+1", "NA", "007", "-1"]
    frame = pd.DataFrame({"id": [f"q{n}" for n in range(len(texts))], "fi": texts})
    write_table(frame, path := tmp_path_factory.getbasetemp() / f"round.{suffix}")
    assert read_table(path).to_dict("list") == frame.to_dict("list")


def test_languages_by_name_or_code():
    assert {language_code(name) for name in ("Finnish", "suomi", " FI", "fi-FI", "Finnish (fi)")} == {"fi"}
    assert {language_code(name) for name in ("no", "Norsk", "Norwegian Bokmål", "nb_NO")} == {"nb"}
    assert {language_code(name) for name in ("id", "nr", "", "fi notes", "English comment")} == {None}


def notes_on(source, kind, **keys):
    table = read_table(source, KNOWN, account=(account := Account(source, "questions")), **keys)
    return table, [note.text for note in account.notes if note.kind == kind]


def test_a_row_that_opens_with_a_hash_is_data_or_is_named(tmp_path):
    path = saved(tmp_path, 'Title\nid,fi\n#1,a\n"# of staff",b\n# of sites,c\n# the end\n#2,\n')
    table, ignored = notes_on(path, "ignored", comments=True)
    assert table["id"].tolist() == ["#1", "# of staff", "# of sites"]
    assert [text.split(":")[0] for text in ignored] == ["row 1, above the header", "rows 6, 7"]


@pytest.mark.parametrize(
    ("text", "warned"),
    [
        ('id,fi\n1,a\n2,"b\n3,c\n4,d"\n', True),
        ('id,fi,sv\n1,a,b\n2,"b,c\n3,c,d\n4,d",e\n', True),
        ('fi\na\n"b\nc\nd"\n', True),
        ('id,fi\n1,a\n2,"Hello,\nThanks, Bob"\n', False),
        ('id,fi,sv\n1,a,b\n2,"One, two\nthree\nfour",c\n', False),
    ],
)
def test_stray_quotes_that_join_rows_are_a_warning(tmp_path, text, warned):
    _, warnings = notes_on(saved(tmp_path, text), "warning")
    assert [each.split(":")[0] for each in warnings] == ["row 3"] * warned


def test_a_formula_with_no_saved_value_is_named_where_it_would_be_read(tmp_path):
    with pytest.raises(InputError, match="no saved value, in B3; open the workbook"):
        read_table(book(tmp_path, data=[KNOWN, [1, "a"], [2, '=B2&"!"']]), KNOWN)
    path = book(tmp_path, data=[[*KNOWN, "length"], [1, True, "=LEN(B2)"]])
    assert read_table(path, KNOWN).to_numpy().tolist() == [["1", "TRUE", ""]]


def test_a_dataframe_reads_as_it_is_shown():
    frame = pd.DataFrame(
        {
            "id": ["007", "N/A"],
            "n": [7, None],
            "day": pd.to_datetime(["2026-01-02", None]),
            "ok": [True, False],
            3: ["{{a}}\nb", ("x", "y")],
        }
    )
    assert read_table(frame.set_index("id")).to_dict("index") == {
        0: {"id": "007", "n": "7", "day": "2026-01-02", "ok": "True", "3": "{{a}}\nb"},
        1: {"id": "N/A", "n": "", "day": "", "ok": "False", "3": "x | y"},
    }


def test_bad_rows_can_be_left_out_and_listed(tmp_path):
    table, ignored = notes_on(
        saved(tmp_path, "id,fi\n1,a, b\n2,c\n"), "ignored", keys=FileKeys(skip_bad_rows=True)
    )
    assert table["id"].tolist() == ["2"] and ignored[0].startswith("row 2: 3 cells")


def test_only_a_rare_name_is_a_near_duplicate():
    counts = {"a": 50, "A": 1, "b": 1, "reworded": 50, "rewordd": 2, "templ-08": 50, "templ-09": 1}
    assert near_duplicates(counts | {"formal": 50, "informal": 50}) == {"A": "a", "rewordd": "reworded"}
