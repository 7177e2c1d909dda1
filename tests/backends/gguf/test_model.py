import subprocess
import sys

import pytest

from swaybench.backends.gguf.model import GGUFModel
from swaybench.core.errors import InputError
from swaybench.inputs.yamlfile import load_yaml


def read(folder, text):
    path = folder / "model.yaml"
    path.write_text(f"id: m\nbackend: gguf\n{text}")
    return load_yaml(path, GGUFModel)


def key(model):
    return model.given(model.SUBJECT + model.SAMPLING)


def test_a_path_is_read_from_the_study_folder_and_stays_out_of_the_key(tmp_path):
    model = read(tmp_path, "source: models/Mine.GGUF")
    assert model.path == tmp_path.resolve() / "models/Mine.GGUF"
    assert model.source_name == "Mine.GGUF"
    assert key(model) == {"answering": "forced", "temperature": 1}


def test_only_settings_that_can_change_a_reply_are_in_the_key(tmp_path):
    def key_with(text):
        return key(read(tmp_path, f"source: a/b\n{text}"))

    assert key_with("threads: 7\ncontext: 999\nmax_tokens: 9") == key_with("")
    assert key_with("answering: Free\nmax_tokens: 9") != key_with("answering: free")
    assert key_with("top_p: 0.9") != key_with("")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source: SmolLM2", "owner/name"),
        ("source: https://example.org/a/b.gguf", "owner/name"),
        ("source: a/b\nfile: x.gguf\nrevision: main", "both `revision` and `sha256`"),
        ("source: a/b\nfile: x.bin", "must name a .gguf file"),
        ("source: x-00001-of-00002.gguf", "split model"),
        ("source: a/b\nsha256: abc", "sha256"),
        ("source: x.gguf\nrevision: main", "local file"),
        ("source: x.gguf\nweights: q8_0", "used as it is"),
        ("source: a/b\nanswering: free\ncontext: 128", "must hold the prompt"),
        ("source: a/b\ntemprature: 0", "did you mean 'temperature'"),
        ("source: a/b\ntop_p: 0", "top_p"),
    ],
)
def test_a_wrong_key_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_threads_come_from_the_study_and_then_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "37")
    assert read(tmp_path, "source: a/b").thread_count == 37
    assert read(tmp_path, "source: a/b\nthreads: 3").thread_count == 3


def test_planning_loads_neither_llama_cpp_nor_dask():
    loaded = "{'llama_cpp', 'distributed'} & set(sys.modules)"
    code = f"import sys, swaybench.backends.gguf.backend; sys.exit(bool({loaded}))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
