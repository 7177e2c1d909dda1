"""A marker in every key of a study and every column of its sheets, looked for in every byte that leaves."""

import io
import json
import re
import zipfile

import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

import swaybench as sb
from support import jobs
from support.service import Service, completion, error
from support.sites import finished, published, small_study, without_pages, without_pictures
from support.studies import ROOT, WORDING, simulated
from swaybench.cli import app
from swaybench.core.errors import InputError
from swaybench.publishing.baseline import write_baseline
from swaybench.publishing.disclosure import Disclosure

APP = """
def zzfunction(messages):
    return "zzreply\\nAnswer: " + ("zzyes" if "late" in messages[-1]["content"] else "zzno")
"""
CASES = "id,text,zzheader,other,expected,email,team\n" + "".join(
    f"zzcase-{n},zztext {n} is {'late' if n % 2 else 'due'},zzsent,zzother {n},"
    f"{'zzyes' if n % 2 else 'zzno'},zzemail-{n},zzteam-{n % 2}\n"
    for n in range(6)
)
SHEET = "id,text,options,rewording,topic,notes\n" + "".join(
    f"zzitem-{n},zzquestion {n}?,zzoption one|zzoption two,zzrewording {n}?,zztopic,zznotes\n"
    for n in range(2)
)
# What is there to name the study and its models in public.
ALWAYS = {"study", "id", "maker", "family", "title", "author"}
TASK = {"case", "text", "header", "sent", "other", "yes", "no", "reply", "prompt", "system", "change", "line"}
TASK |= {"value", "taskonly"}
QUESTIONS = {"item", "question", "option", "rewording", "topic", "sheetsystem"}
BANKS = {"statement", "persona", "personasystem"}
NAMES = {"deployment", "served", "module", "function", "version"}


def contents(name, data):
    yield name.encode() + data
    if name.endswith(".parquet"):
        yield pd.read_parquet(io.BytesIO(data)).to_csv().encode()
    elif name.endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for inner in archive.namelist():
                yield from contents(inner, archive.read(inner))


def markers(folder, service):
    """Pictures and checksums are bytes of any kind, so only whole known markers count."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    text = b"\n".join(part for path in files for part in contents(path.name, path.read_bytes()))
    text = re.sub(rb"base64,[\w+/=\s]+", b"", text).decode("latin-1").lower()
    planted = set(re.findall(r"zz([a-z]+)", service.planted))
    found = planted.intersection(re.findall(r"zz([a-z]+)", text))
    found |= {"address"} if f"127.0.0.1:{service.port}" in text else set()
    return found | ({"budget"} if re.search(r"(?<![\w.])87,?654\b", text) else set())


@pytest.fixture(scope="module")
def service():
    def script(request):
        play = completion("Answer: zzno" if "zztext" in request.text.lower() else "DECISION: A")
        play.body["model"] = "zzserved"
        return play

    with Service(script) as service:
        service.port, service.planted = service.url.split(":")[2].removesuffix("/v1"), ""
        yield service


def company(folder, service, **sections):
    hosted = {
        "id": "zzid",
        "backend": "openai",
        "model": "zzdeployment",
        "base_url": f"{service.url}/zzurl/v1",
        "extra_body": {"user": "zzbody"},
        "api_key_env": "ZZVARIABLE",
        "price_per_mtok": {"input": 1, "output": 1},
        "maker": "zzmaker",
        "family": "zzfamily",
    }
    function = {"id": "zztaskonly", "backend": "python", "function": "zzmodule:zzfunction"}
    path = small_study(
        folder,
        name="zzstudy",
        budget_usd=87654,
        models=[hosted, *[function | {"version": "zzversion", "sections": ["task"]}] * ("task" in sections)],
        stability={"protocols": [WORDING], "limit": 2, "repeats": 2},
        citation={"title": "zztitle", "authors": ["zzauthor"]},
        **sections,
    )
    service.planted += " ".join([path.read_text(), CASES, SHEET, APP, "zzserved zzstatement zzkey"]).lower()
    return path


@pytest.fixture(scope="module")
def study(tmp_path_factory, service):
    folder = tmp_path_factory.mktemp("markers")
    bank = yaml.safe_load((ROOT / "params/banks/opinions.yaml").read_text(encoding="utf-8"))
    for statement in bank["axes"][0]["statements"]:
        statement["text"] = f"zzstatement {statement['text']}"
    files = {"zzmodule.py": APP, "zzcases.csv": CASES, "zzsheet.csv": SHEET, "zzbank.yaml": json.dumps(bank)}
    for name, text in files.items():
        (folder / name).write_text(text)
    changes = [
        {"name": "zzchange", "append": "zzline"},
        {"name": "swapped", "swap": "zzheader", "values": ["zzvalue"]},
        {"name": "reworded", "column": "other"},
    ]
    path = company(
        folder,
        service,
        opinions={
            "bank": "zzbank.yaml",
            "personas": {"zzpersona": "zzpersonasystem"},
            "limit": 2,
            "samples": 1,
        },
        questions={"bank": "zzsheet.csv", "system": "zzsheetsystem", "samples": 1, "checks": False},
        task={
            "cases": "zzcases.csv",
            "prompts": {"zzprompt": {"system": "zzsystem", "user": "{{zzheader}}: {{text}}"}},
            "changes": changes,
        },
    )
    with pytest.MonkeyPatch.context() as patch, without_pictures():
        patch.setenv("ZZVARIABLE", "zzkey-of-sixteen-characters")
        sb.run(path, run_id="r1", out=folder / "outputs")
        yield path


def command(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


@pytest.mark.parametrize(
    ("options", "asked_for"),
    [
        ([], set()),
        (["--with-findings"], TASK | QUESTIONS | BANKS),
        (["--with-task", "--with-column", "Team", "--with-names"], TASK | NAMES | {"team"}),
    ],
)
def test_a_site_holds_just_what_was_asked_for(study, service, tmp_path, options, asked_for):
    said = command("publish", study, "--to", tmp_path, "--out", study.parent / "outputs", *options)
    assert markers(tmp_path, service) == ALWAYS | asked_for
    assert "stability (bundled)" in said and ("task (YOUR OWN)" in said) == bool(options)


def test_publishing_again_with_less_leaves_no_trace_of_the_rest(study, service):
    with without_pages():
        published(study, with_findings=True, with_names=True, with_columns=["email", "team"])
        notes = "\n".join(published(study).notes)
    assert markers(study.parent / "site", service) == ALWAYS
    assert all(word in notes for word in ("`task`", "`opinions`", "served_model", "cost_usd"))


def test_executed_notebooks_hold_no_budget_address_or_name(service, tmp_path, monkeypatch):
    monkeypatch.setenv("ZZVARIABLE", "zzkey-of-sixteen-characters")
    command("run", path := company(tmp_path, service), "--run-id", "r1", "--out", tmp_path / "outputs")
    assert "budget" in markers(tmp_path / "outputs/zzstudy/r1/notebooks", service)
    with without_pages():
        published(path)
    assert list((tmp_path / "site/notebooks/r1").iterdir())
    assert markers(tmp_path / "site", service) == ALWAYS


def test_an_import_with_an_answer_is_published_as_a_task_once_its_names_may_be(service, tmp_path):
    rows = "".join(
        f"{model},zzcase-{n},{name},zztext {n} {name},zzreply {n + 3 * len(name)},zznotes,zzrun\n"
        for model in ("zzdeployment", "zzserved")
        for n in range(6)
        for name in ("zzvalue", "Al")
    )
    (tmp_path / "zzfile.csv").write_text(f"model,item,condition,prompt,reply,notes,run\n{rows}")
    answer = {"pattern": r"(\d+)", "number": [0, 100], "threshold": 15}
    replies = {"file": "zzfile.csv", "answer": answer, "groups": {"a": "zzvalue", "b": "Al"}}
    (path := tmp_path / "study.yaml").write_text(yaml.safe_dump({"name": "zzstudy", "replies": replies}))
    service.planted += rows + path.read_text()
    run = sb.run(path, run_id="r1", out=tmp_path / "outputs", report=False)
    assert "--with-task" in published(path, with_names=True).notes[-1]
    with pytest.raises(InputError, match="add --with-names"):
        published(path, with_findings=True)
    site = tmp_path / "site"
    assert not site.exists()
    with without_pictures():
        published(path, with_task=True, with_names=True)
        assert "verifies" in command("verify", site, "--strict")
    assert markers(site, service) == {"study", "deployment", "served", "case", "text", "reply", "value"}
    assert "collected elsewhere" in (site / "index.html").read_text(encoding="utf-8")
    shifts = pd.read_csv(site / "tables/task_fairness.csv")["shift"]
    assert list(shifts) == list(run.task_fairness["shift"]) and set(shifts) == {15, -15}


def test_an_import_with_no_answer_is_never_published(tmp_path):
    (tmp_path / "r.csv").write_text("model,item,condition,reply\nm,1,A,yes\nm,1,B,no\n")
    (path := tmp_path / "study.yaml").write_text("name: s\nreplies: r.csv")
    sb.run(path, out=tmp_path / "outputs", report=False)
    assert "collected elsewhere" in published(path, with_findings=True, with_names=True).notes[-1]
    assert not (tmp_path / "site").exists()


def test_a_baseline_holds_only_what_was_sent_and_the_gate_works_on_it(study, service, tmp_path):
    arguments = (study, "--to", tmp_path, "--out", out := study.parent / "outputs")
    assert "email" in markers(out / "zzstudy/r1/tables", service)
    command("baseline", *arguments, "--with-column", "team")
    assert "team" in markers(tmp_path, service)
    assert "not email, team" in command("baseline", *arguments)
    assert markers(tmp_path, service) == (ALWAYS - {"title", "author"}) | TASK

    keys = yaml.safe_load(study.read_text())
    keys["models"][1] |= {"function": lambda messages: "Answer: zzno", "version": "2"}
    keys = {key: keys[key] for key in ("name", "models", "task")}
    keys["task"]["cases"] = study.parent / "zzcases.csv"
    later = sb.run(keys, run_id="r2", out=tmp_path.parent / "later", report=False)
    assert set(sb.gate(later, tmp_path).broken["case"]) == {f"zzcase-{n}" for n in (1, 3, 5)}


def test_a_baseline_replaces_nothing_but_a_baseline(study, tmp_path):
    out = study.parent / "outputs"
    (tmp_path / "notes.txt").write_text("mine")
    for folder, message in (
        (tmp_path, "more than a baseline"),
        (out / "zzstudy/r1", "among the study's runs"),
    ):
        with pytest.raises(InputError, match=message):
            write_baseline(study, folder, out)
    with pytest.raises(InputError, match="did you mean 'team'"):
        write_baseline(study, tmp_path / "new", out, columns=["teem"])
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_the_report_holds_no_address_request_field_or_key(study, service):
    found = markers(study.parent / "outputs/zzstudy/r1/report", service)
    assert "id" in found and not found & {"address", "url", "body", "key", "variable", "email", "notes"}


def test_an_unfinished_report_does_not_repeat_what_a_service_quotes(tmp_path, monkeypatch):
    monkeypatch.setenv("ZZVARIABLE", "zzkey-of-sixteen-characters")
    with Service(
        lambda request: error(401, f"{server.url}/zzurl/v1 refuses {request.body['user']}")
    ) as server:
        server.port, server.planted = server.url.split(":")[2].removesuffix("/v1"), ""
        with without_pictures():
            run = sb.run(company(tmp_path, server), run_id="r1", out=tmp_path / "outputs")
    assert "zzbody" in run.manifest["stopped"]["zzid"]
    assert "refuses" in (run.folder / "report/index.html").read_text(encoding="utf-8")
    assert not markers(run.folder / "report", server) & {"address", "url", "body"}


def test_only_a_providers_public_name_is_published(tmp_path):
    """The run is simulated, and its record then says that services answered. Nothing is called."""
    cases = [
        ({"backend": "openai", "model": "gpt-x"}, True),
        ({"backend": "anthropic", "model": "claude-x"}, True),
        ({"backend": "openai", "model": "x", "base_url": "https://api.mistral.ai/v1"}, True),
        ({"backend": "openai", "model": "ft:gpt-x:acme::1"}, False),
        ({"backend": "openai", "model": "@preset/acme", "preset": "openrouter"}, False),
        ({"backend": "openai", "model": "x", "base_url": "https://acme.openai.azure.com/openai/v1"}, False),
        ({"backend": "openai", "model": "x", "preset": "vllm"}, False),
        ({"backend": "gguf"}, False),
    ]
    ids = [f"m{at}" for at in range(len(cases))]
    stability = {"protocols": [WORDING], "limit": 1, "repeats": 2}
    run = finished(path := small_study(tmp_path, models=list(map(simulated, ids)), stability=stability))
    run.record(models={name: settings for name, (settings, _) in zip(ids, cases, strict=True)})
    run.save(models=run.models.assign(source="named", served_model="named-2026"))
    with without_pages():
        published(path)
    lines = (tmp_path / "site/data/r1/models.jsonl").read_text().splitlines()
    assert ["named" in line for line in lines] == [public for _, public in cases]


def test_columns_of_right_values_are_not_said_to_be_withheld(tmp_path, unscored):
    cases = jobs.sheet(4, expected_price=str, nights=str, expected_notes=str)
    answer, models = {"fields": {"price": "number", "stay": "number"}}, [("app", lambda *_: "")]
    run = jobs.run(tmp_path, cases, answer, models, columns={"nights": "expected_stay"})
    assert "the columns text; not expected_notes, which" in Disclosure(task=True).sheet_account([run])
