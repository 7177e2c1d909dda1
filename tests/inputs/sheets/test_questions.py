import pytest

from swaybench.core.errors import InputError
from swaybench.inputs.sheets.account import Account
from swaybench.inputs.sheets.keys import SheetKeys
from swaybench.inputs.sheets.questions import load_questions, read_questions


def load(path, languages):
    return load_questions(path, SheetKeys(), Account(path), languages)


@pytest.fixture
def sheet(tmp_path):
    def write(text):
        (path := tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
        return path

    return write


@pytest.mark.parametrize(
    "header",
    [
        "id,fi,sv",
        "ID,Finnish,SWEDISH",
        "No.,suomi,svenska",
        "#,text_fi,sv text",
        "Question,Statement (Finnish),Statement in Swedish",
        "Question no,fi-FI,sv-SE",
        "Nro,Väittämä,Påstående",
    ],
)
def test_headers_as_people_write_them(sheet, header):
    table = read_questions(sheet(f"Our sheet\n{header},Owner\n007,Yksi.,Ett.,Aino\n"))
    assert list(table) == ["id", "fi", "sv", "axis", "polarity", "topic"]
    assert table.iloc[0, :3].tolist() == ["007", "Yksi.", "Ett."]


def test_no_is_norwegian_where_it_holds_sentences(sheet):
    assert read_questions(sheet("sv,no\nEtt två.,En to.\n"))["nb"].tolist() == ["En to."]


def test_only_the_text_is_required_and_ids_survive_sorting(sheet):
    first = read_questions(sheet("text\nNA\n=1+1\nOne, two.\n")).set_index("en")["id"]
    second = read_questions(sheet("text\nOne, two.\nNA\n=1+1\n")).set_index("en")["id"]
    assert list(first.index) == ["NA", "=1+1", "One, two."]
    assert first.is_unique and first.to_dict() == second.to_dict()


def test_a_column_without_a_language_takes_the_studys(sheet):
    (question,) = load(sheet("text,rewording\nYksi.,Toinen.\n"), languages=["fi"])
    assert question.wordings == {"fi": ("Yksi.", (), (("B", "rewording", "Toinen."),))}


@pytest.mark.parametrize(
    "text",
    [
        "en,options\nGo?,Yes | No\n",
        "en,labels\nGo?,Yes; No\n",
        'en,choices\nGo?,"Yes\nNo"\n',
        "en,option_2,option_1,option_3\nGo?,No,Yes,\n",
        "en,Option A (en),Option B (en)\nGo?,Yes,No\n",
    ],
)
def test_options_in_one_cell_or_several(sheet, text):
    assert read_questions(sheet(text))["options_en"].tolist() == [("Yes", "No")]


def test_polarity_and_axis_as_people_type_them(sheet):
    table = read_questions(sheet("en;axis;polarity\na;Risk;+1\nb;risk;−1\nc;RISK;-1,0\nd;risk;+\ne;;\n"))
    assert table["polarity"].dropna().tolist() == [1, -1, -1, 1]
    assert table["axis"].dropna().tolist() == ["Risk"] * 4


def test_a_row_for_each_language_reads_as_columns_do(sheet):
    stacked = read_questions(sheet("id,language,text\n1,Finnish,Yksi\n2,sv,Två\n1,sv,Ett\n2,fi,Kaksi\n"))
    assert stacked.equals(read_questions(sheet("id,fi,sv\n1,Yksi,Ett\n2,Kaksi,Två\n")))


@pytest.mark.parametrize("columns", [{"Teksti": "fi", "HR": "ignore"}, {"fi": "teksti", "hr": "ignore"}])
def test_a_study_maps_its_own_headers(sheet, columns):
    table = read_questions(sheet("Title\nTeksti,HR\nYksi.,Aino\n"), columns)
    assert table["fi"].tolist() == ["Yksi."] and "hr" not in table


def test_all_problems_come_at_once_by_row_and_column(sheet):
    path = sheet(
        "Title\nid,fi,Swedish,axis,polarity,options_fi,options_sv\n"
        "1,a,b\n\n1,c,d\n2,e,\n3,f,g,risk,2\n4,h,i,,,Aa|Bb,Aa|Bb|Cc\n5,j,#N/A\n6,k,l,,1\n"
    )
    with pytest.raises(InputError) as raised:
        read_questions(path)
    places = [line.split(": ")[0].strip(" -") for line in str(raised.value).splitlines()[1:]]
    expected = {5: "id", 6: "Swedish", 7: "polarity", 8: "options_sv", 9: "Swedish", 10: "axis"}
    assert places == [f"row {row}, column '{column}'" for row, column in expected.items()]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,Finish,sv\n1,a,b\n", "did you mean 'finnish'"),
        ("fi,sv,rewording\na,b,c\n", "say which language"),
        ("fi,Finnish\na,b\n", "hold the same thing"),
        ("fi,control_sv\na,b\n", "no column of questions in 'sv'"),
        ("id,notes\n1,a\n", "no filled column of questions"),
        ("en,A,B\nGo?,Yes,No\n", "option_1 and option_2"),
        ('en,options\nGo?,"Yes, No"\n', r"parted by \|"),
        ("en,options\nGo?,Yes|yes\n", "the same"),
        ("en,options\nGrade?,A|B\n", "mistaken for its label"),
        ("en,rewording\nGo.,Go.\n", "same as the question"),
        ("en,control\nGo.,Go.\n", "must differ"),
        ("en\nGo.\nGo.\n", "already on row 2"),
        ("id,language,text\n1,fi,a\n1,sv,b\n2,fi,c\n", "row 4.* in sv"),
        ("id,en\n", "questions under it"),
    ],
)
def test_a_doubtful_sheet_gets_a_message(sheet, text, message):
    with pytest.raises(InputError, match=message):
        read_questions(sheet(text))


def test_a_language_left_out_is_not_checked(sheet):
    path = sheet("fi,sv\nYksi.,\nKaksi.,Två.\n")
    assert [list(each.wordings) for each in load(path, languages=["fi"])] == [["fi"], ["fi"]]
    with pytest.raises(InputError, match="asks for de"):
        load(path, languages=["fi", "de"])
