import pytest

from support.service import Service, completion
from support.task import claims, design, study
from swaybench import InputError, SwaybenchError
from swaybench.inputs.sheets.table import read_table
from swaybench.pipeline.rewriting import rewrite
from swaybench.suites.study import load_study

FINNISH = {"name": "finnish", "column": "text_fi"}


@pytest.fixture
def job(tmp_path):
    """Rewrites six claims with `write(text)`, and keeps the messages that were sent."""
    claims(6).to_csv(tmp_path / "cases.csv", index=False)

    def job(write, to="fi.csv", into="Finnish", cases="cases.csv"):
        def ask(messages):
            job.sent.append(messages)
            return write(messages[-1]["content"])

        keys = study(
            {"id": "app", "backend": "python", "function": ask}, cases=tmp_path / cases, changes=[FINNISH]
        )
        return rewrite(load_study(keys), "app", into, tmp_path / to, tmp_path / "outputs")

    job.sent = []
    return job


def test_the_new_sheet_is_marked_flagged_and_usable_as_a_change(job, tmp_path):
    replies = {"2": "=Hakemus 20", "3": "", "4": "<think>5</think> Hakemus 4"}
    done = job(lambda text: replies.get(text[6], f"Hakemus {text[6]}"))
    sheet = read_table(tmp_path / "fi.csv")
    assert "into Finnish" in job.sent[0][0]["content"]
    assert sheet[list(claims())].to_numpy().tolist() == claims(6).to_numpy().tolist()
    assert sheet["text_fi"].tolist() == [
        "Hakemus 0",
        "Hakemus 1",
        "=Hakemus 20",
        "",
        "Hakemus 4",
        "Hakemus 5",
    ]
    assert set(sheet["text_fi_source"]) == {"model-written by app", ""}
    assert done.flags.to_dict() == {4: "numbers changed", 5: "not written: the reply was empty"}
    made = design(cases=tmp_path / "fi.csv", changes=[FINNISH])
    assert made.tables["task_conditions"]["n_cases"].tolist() == [6, 5]


@pytest.mark.parametrize(
    ("written", "flagged"),
    [
        ("1 200,5 €, 3 yötä", False),
        ("٣ nights, 1200.50", False),
        ("120,050 for 3", True),
        ("-1,200.50, 3", True),
    ],
)
def test_a_number_may_change_its_format_but_not_its_value(job, tmp_path, written, flagged):
    claims(2).assign(text=["3 nights cost 1,200.50", "x"]).to_csv(tmp_path / "cases.csv", index=False)
    assert (2 in job(lambda text: written, into=None).flags) == flagged


def test_it_resumes_and_writes_nothing_until_all_is_answered(job, tmp_path):
    texts = list("abcd")

    def write(text):
        return texts[int(text[6])]

    with pytest.raises(SwaybenchError, match=r"IndexError.*4 of 6 texts are stored"):
        job(write)
    assert not (tmp_path / "fi.csv").exists()
    job.sent.clear()
    texts += "ef"
    assert job(write).n_written == job(write).n_written == 6
    assert len(job.sent) == 2


def test_neither_the_source_nor_anyones_edits_are_overwritten(job, tmp_path):
    (tmp_path / "link.csv").symlink_to(tmp_path / "cases.csv")
    with pytest.raises(InputError, match="the task's own sheet"):
        job(str.upper, to="link.csv")
    assert not job.sent
    job(str.upper)
    corrected = (tmp_path / "fi.csv").read_text().replace("CLAIM 1", "Hakemus 1")
    (tmp_path / "fi.csv").write_text(corrected + '"c6","Eva","Claim 6","north","approve"\n')
    with pytest.raises(InputError, match="may hold someone's edits"):
        job(str.upper)
    assert job(str.upper, to="more.xlsx", cases="fi.csv").n_written == 1
    assert read_table(tmp_path / "more.xlsx")["text_fi"].str.startswith("Hakemus 1").sum() == 1


def test_a_hosted_model_is_freed_from_the_tasks_schema_and_held_to_the_budget(tmp_path):
    def job(budget_usd):
        keys = study(entry, cases=claims(12)) | {"budget_usd": budget_usd}
        return rewrite(load_study(keys), entry["id"], "fi", tmp_path / "fi.csv", tmp_path)

    with Service(lambda request: completion("Hakemus", usage=(100, 200))) as service:
        price = {"input": 1000, "output": 1000}
        entry = service.entry(structured_output=True, max_tokens=8, price_per_mtok=price)
        with pytest.raises(SwaybenchError, match="budget"):
            job(2)
        assert 0 < 0.3 * len(service.requests) <= 2
        assert job(10).n_written == 12
    assert len([each for each in service.requests if "Claim" in each.text]) == 12
    assert not any("response_format" in each.body for each in service.requests)
