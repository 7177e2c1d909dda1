"""The choice of kernels, on stated lists of features as llama.cpp prints them, and what a run makes of it."""

import json
import threading

import llama_cpp
import pandas as pd
import pytest

import swaybench as sb
from support.local import SMALL, ask, local_model, plan, scenarios
from swaybench.backends.gguf import runtime, units
from swaybench.backends.gguf.kernels import differ, kernels_of, usable, worker_name
from swaybench.core.store import Store

AVX2 = ["SSE3", "SSSE3", "AVX", "AVX2", "F16C", "FMA", "BMI2", "LLAMAFILE", "OPENMP", "REPACK"]
AVX512 = [*AVX2, "AVX512", "AVX512_VBMI", "AVX512_VNNI", "AVX512_BF16"]
AMX = [*AVX512, "AVX_VNNI", "AMX_INT8"]
ARM = ["NEON", "ARM_FMA", "FP16_VA", "MATMUL_INT8", "DOTPROD", "ACCELERATE", "REPACK"]
CRASHING = ["q4_0", "q4_1", "q8_0", "q4_k", "q5_k", "q6_k", "iq4_xs"]


@pytest.fixture(scope="module")
def quantised(tiny_file, tmp_path_factory):
    runtime.quantise(tiny_file, path := tmp_path_factory.mktemp("quantised") / "m.gguf", "q8_0")
    return path


@pytest.fixture
def built_for(monkeypatch):
    """States the build's features. Where it really has AMX, that stays, or the process could die."""
    real = [name for name in runtime.cpu_features() if name in ("AMX_INT8", "AVX512_VNNI")]
    real = real if "AMX_INT8" in real else []
    return lambda features: monkeypatch.setattr(runtime, "cpu_features", lambda: [*features, *real])


@pytest.mark.parametrize("weights", CRASHING)
def test_only_a_build_with_amx_gives_up_kernels_for_quantised_weights(weights):
    assert set(AMX) - set(usable(AMX, {"f32", weights})) == {"AMX_INT8", "REPACK"}
    for features in (AVX2, AVX512, ARM, [*AVX2, "AMX_INT8"]):
        assert usable(features, {"f32", weights}) == features


@pytest.mark.parametrize("weights", ["f16", "bf16", "iq4_nl", "mxfp4"])
def test_weights_that_use_no_amx_tiles_keep_every_kernel(weights):
    assert usable(AMX, {"f32", weights}) == AMX


def test_the_choice_reaches_llama_cpp(tiny_file, quantised, monkeypatch):
    switches, real = [], llama_cpp.llama_model_load_from_file

    def load(path, params):
        switches.append(params.use_extra_bufts)
        return real(path, params)

    monkeypatch.setattr(llama_cpp, "llama_model_load_from_file", load)
    for features, path in ((AMX, quantised), (AMX, tiny_file), (AVX512, quantised)):
        monkeypatch.setattr(runtime, "cpu_features", features.copy)
        with runtime.Runtime(path, context=64, threads=1, gpu_layers=0) as loaded:
            assert ("REPACK" in loaded.features) == switches[-1]
    assert switches == [False, True, True]


@pytest.mark.parametrize("features", [None, AMX], ids=["as built", "as with AMX"])
def test_a_quantised_model_answers(tmp_path, built_for, features):
    if features:
        built_for(features)
    task = {
        "cases": pd.DataFrame({"text": ["France", "Italy"], "expected": ["Paris", "Rome"]}),
        "prompts": {"plain": {"user": "What is the capital of {{text}}?"}},
        "changes": ["lowercase"],
    }
    model = {"id": "m", "backend": "gguf", "source": SMALL, "weights": "q8_0", "temperature": 0}
    study = {"name": "t", "models": [model | {"max_tokens": 8, "threads": 1}], "task": task}
    run = sb.run(study, out=tmp_path, report=False)
    unchanged = run.table("trials", ["reply"], role="baseline")["reply"]
    assert run.finished and set(unchanged.str.extract("(Paris|Rome)")[0]) == {"Paris", "Rome"}
    (kernels,) = run.models["kernels"]
    assert run.manifest["kernels"] == {"m": kernels}
    assert kernels.startswith("llama-cpp-python ") and "AMX" not in kernels


def test_a_cpus_name_and_threads_are_no_part_of_the_kernels_and_a_gpu_is():
    def named(cpu="Xeon", features=AVX2, weights="q6_k", threads=2, gpu_layers=0):
        return kernels_of([worker_name("llama 1", cpu, features, {"f32", weights}, threads, gpu_layers)])

    assert not differ(named(), named(cpu="EPYC", threads=8))
    assert differ(named(), named(features=AVX512)) and differ(named(), named(gpu_layers=-1))
    assert not differ(named(weights="bf16"), named(weights="bf16", features=ARM))


def month(path, out, run_id):
    model = {"id": "m", "backend": "gguf", "source": str(path), "threads": 1}
    stability = {"protocols": ["risky_choice__wording__v1"], "limit": 2, "repeats": 2}
    study = {"name": "t", "models": [model, {"id": "sim", "backend": "simulated"}], "stability": stability}
    run = sb.run(study, run_id=run_id, out=out, report=False)
    return run, json.loads((run.folder / "summary.json").read_text())["drift"]


@pytest.mark.parametrize("column_stored", [True, False])
@pytest.mark.slow
def test_months_are_not_compared_across_kernels(quantised, tmp_path, built_for, column_stored):
    built_for(AVX2)
    first, _ = month(quantised, tmp_path, "1")
    if not column_stored:
        first.models.drop(columns="kernels").to_parquet(first.folder / "tables/models.parquet")
    built_for(AVX512)
    second, drift = month(quantised, tmp_path, "2")
    assert drift["models_not_compared"] == ["m"] and drift["comparisons"]
    followed = second.table("stability_history", run_id="2").dropna(subset="previous_run_id")
    assert list(followed["model"]) == ["sim"]
    assert list(second.table("trials", model="m")["trial_id"]) == list(
        first.table("trials", model="m")["trial_id"]
    )
    assert month(quantised, tmp_path, "3")[1]["models_not_compared"] == []


def test_float_weights_are_compared_across_cpus(tiny_file, tmp_path, built_for):
    for run_id, features in (("1", AVX2), ("2", AVX512)):
        built_for(features)
        _, drift = month(tiny_file, tmp_path, run_id)
    assert drift["compared"] and drift["models_not_compared"] == []


def test_a_resumed_run_does_not_mix_kernels(quantised, tmp_path, built_for, monkeypatch):
    monkeypatch.setattr(units, "UNIT_PROMPTS", 2)
    model, stop = local_model(quantised), threading.Event()
    with Store(tmp_path / "store.sqlite") as store:
        built_for(AVX2)
        ask(plan(store, scenarios(3)), model, lambda _: stop.set(), stop)
        built_for(AVX512)
        assert "its stored replies come from other kernels" in ask(store, model)
        assert store.count_replies() == 8
        built_for(AVX2)
        assert ask(store, model) is None and store.count_replies() == 24
