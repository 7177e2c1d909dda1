"""Finding, downloading and converting. The hub is a loopback server, reached through the real client."""

import errno
import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import huggingface_hub
import pytest
from safetensors.numpy import load, save

from support.local import SMALL, decision, local_model, trials_of
from swaybench.backends.gguf import convert, source
from swaybench.backends.gguf.disk import check_room
from swaybench.backends.gguf.engine import Engine
from swaybench.backends.gguf.source import resolve
from swaybench.core.errors import InputError, SwaybenchError

COMMIT = "c" * 40


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        state = self.server.state
        state.requests += 1
        data = state.files.get(self.path.rpartition("/")[2])
        status, code = state.failure or ((404, "") if data is None else (200, ""))
        data = data if status == 200 else b""
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(data).hexdigest())
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(data)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def tiny(tiny_file):
    """A repository's files, by name."""
    return {path.name: path.read_bytes() for path in tiny_file.parent.iterdir()}


@pytest.fixture(scope="module")
def pinned(tiny):
    return local_model(
        "acme/m", file="m.gguf", revision=COMMIT, sha256=hashlib.sha256(tiny["m.gguf"]).hexdigest()
    )


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SWAYBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def served(tiny, cache, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.state = SimpleNamespace(files=dict(tiny), failure=None, requests=0)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        download = partial(huggingface_hub.hf_hub_download, endpoint=endpoint, token=False)
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
        yield server.state
        server.shutdown()


def edit(served, name, **changes):
    served.files[name] = json.dumps(json.loads(served.files[name]) | changes).encode()


def test_the_default_conversion_has_the_same_bytes_everywhere(small_gguf):
    """Archives pin this hash. A change to the converter that alters it makes every control another model."""
    assert resolve(local_model(SMALL)) == (
        small_gguf,
        "ca4339f81a2c10899329288b067f8bb2050c30ccdb66fbcb9411ce0decdafd07",
    )


def test_a_file_is_hashed_once_until_it_changes(tiny, pinned, cache, tmp_path, monkeypatch):
    path, hashed, real = tmp_path / "m.gguf", [], source.file_sha256
    monkeypatch.setattr(source, "file_sha256", lambda path: hashed.append(path) or real(path))
    path.write_bytes(tiny["m.gguf"])
    model = local_model(path, sha256=pinned.sha256.upper())
    assert resolve(model) == resolve(model) == (path, pinned.sha256)
    assert len(hashed) == 1
    path.write_bytes(tiny["m.gguf"][:-64] + bytes(64))
    with pytest.raises(InputError, match=f"the study pins {pinned.sha256}"):
        resolve(model)


@pytest.mark.parametrize(
    ("data", "message"), [(None, "no such"), (b"", "not a GGUF"), (b"<html>", "not a GGUF")]
)
def test_a_missing_or_foreign_file_is_named(cache, tmp_path, data, message):
    if data is not None:
        (tmp_path / "m.gguf").write_bytes(data)
    with pytest.raises(InputError, match=f"m.gguf: {message}"):
        resolve(local_model(tmp_path / "m.gguf"))


def test_a_file_that_was_cut_short_is_refused_before_a_run_starts(tiny, cache, tmp_path):
    for size in (4, 100_000, -100):
        (tmp_path / "m.gguf").write_bytes(tiny["m.gguf"][:size])
        with pytest.raises(InputError, match="damaged or cut short"):
            resolve(local_model(tmp_path / "m.gguf"))


def test_a_hub_file_is_downloaded_once(tiny, pinned, served, capsys):
    file = resolve(pinned)
    assert (file.path.read_bytes(), file.sha256) == (tiny["m.gguf"], pinned.sha256)
    assert "Downloading m.gguf from acme/m" in capsys.readouterr().err
    served.requests = 0
    assert resolve(pinned) == file
    assert served.requests == 0


def test_a_hub_file_with_another_hash_is_refused(pinned, served):
    served.files["m.gguf"] += b"!"
    with pytest.raises(InputError, match="the study pins"):
        resolve(pinned)


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ((404, "RepoNotFound"), "no repository acme/m"),
        ((404, "RevisionNotFound"), "no revision"),
        ((404, "EntryNotFound"), "no file 'm.gguf'"),
        ((403, "GatedRepo"), "is gated"),
        ((403, ""), r"cannot download m.gguf from acme/m \(HTTP 403\)"),
    ],
)
def test_a_failed_download_names_its_cause(pinned, served, failure, message):
    served.failure = failure
    with pytest.raises(SwaybenchError, match=message):
        resolve(pinned)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "the disk is full"),
        (ConnectionError("reset by http://127.0.0.1/x?signature=abc\nmore"), r"\(reset by the hub\)"),
    ],
)
def test_a_download_that_breaks_off(pinned, served, monkeypatch, error, message):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail)
    with pytest.raises(SwaybenchError, match=message):
        resolve(pinned)


@pytest.mark.parametrize("weights", [None, "q8_0"])
def test_safetensors_are_converted_once_even_by_two_runs(served, cache, capsys, weights):
    model = local_model("acme/m", weights=weights)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(resolve, [model, model])
    served.requests = 0
    assert first == second == resolve(model)
    assert served.requests == 0
    assert capsys.readouterr().err.count("Converting acme/m") == 1
    assert list((cache / "models").glob("*gguf*")) == [first.path]
    with Engine(model, first) as engine:
        assert sum(engine.answer(trials_of([decision()]))[0].probabilities.values()) == pytest.approx(1)

    with first.path.open("ab") as file:
        file.write(b"!")
    with pytest.raises(InputError, match="has changed since it was converted"):
        resolve(model)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda s: edit(s, "config.json", architectures=["Qwen2ForCausalLM"]), "convert_hf_to_gguf.py"),
        (lambda s: edit(s, "config.json", rope_scaling={"factor": 8}), "convert_hf_to_gguf.py"),
        (lambda s: edit(s, "tokenizer.json", normalizer={"type": "Lowercase"}), "differently from its own"),
        (lambda s: s.files.pop("config.json"), "name its .gguf `file`"),
        (lambda s: s.files.update({"model.safetensors": s.files["model.safetensors"][:9999]}), "is damaged"),
        (lambda s: s.files.update({"tokenizer.json": b"{"}), "is damaged"),
    ],
)
def test_what_cannot_be_converted_leaves_no_file(served, cache, spoil, message):
    spoil(served)
    with pytest.raises(InputError, match=message):
        resolve(local_model("acme/m"))
    assert not list(cache.rglob("*gguf*"))


def test_sharded_safetensors_give_the_file_that_whole_ones_do(served, tiny):
    tensors = load(served.files.pop("model.safetensors"))
    places = {name: f"part-{at % 2}.safetensors" for at, name in enumerate(tensors)}
    served.files[convert.INDEX] = json.dumps({"weight_map": places}).encode()
    for shard in set(places.values()):
        served.files[shard] = save({name: tensors[name] for name in places if places[name] == shard})
    assert resolve(local_model("acme/m", weights="f16")).path.read_bytes() == tiny["m.gguf"]


def test_the_download_is_announced_and_the_disk_checked_for_the_whole_study(
    served, pinned, monkeypatch, capsys
):
    large = local_model("HuggingFaceTB/SmolLM3-3B", weights="q6_k")
    models = [large, large.model_copy(update={"answering": "free"}), local_model(SMALL)]
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=15e9))
    with pytest.raises(
        InputError, match=r"need 15.4 GB of disk .* 15.0 GB is free.*HF_HOME and SWAYBENCH_CACHE"
    ):
        check_room(models)
    assert "6.4 GB to download" in capsys.readouterr().err
    assert served.requests == 0
    check_room(models[2:])

    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=len(served.files["m.gguf"]) - 1))
    with pytest.raises(InputError, match="point HF_HOME at another disk"):
        check_room([pinned])
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1e9))
    resolve(pinned)
    capsys.readouterr()
    check_room([pinned])
    assert not capsys.readouterr().err


def test_a_full_disk_during_conversion_leaves_no_file(served, cache, monkeypatch):
    def fill(folder, family, target, weights):
        target.write_bytes(b"GGUF")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(convert, "convert", fill)
    with pytest.raises(SwaybenchError, match=r"No space left on device.*SWAYBENCH_CACHE"):
        resolve(local_model("acme/m"))
    assert not list(cache.rglob("*gguf*"))
