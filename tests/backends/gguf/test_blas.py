"""The BLAS module, where `make` has built it, and the wait of llama.cpp's threads."""

import os
import subprocess
import sys

import pytest

from support.local import decision, local_model, trials_of
from swaybench.backends.gguf import blas
from swaybench.backends.gguf.engine import Engine
from swaybench.backends.gguf.kernels import gains_by_blas
from swaybench.backends.gguf.runtime import cpu_features
from swaybench.backends.gguf.source import resolve


def test_only_bf16_weights_on_avx2_use_it():
    assert gains_by_blas(["AVX2"], {"bf16", "f32"})
    assert not gains_by_blas(["AVX2"], {"q6_k", "f32"})
    assert not gains_by_blas(["AVX2", "AVX512"], {"bf16"})


@pytest.mark.skipif(
    not (blas.module() and gains_by_blas(cpu_features(), {"bf16"})),
    reason="this build or CPU does not use it",
)
def test_it_agrees_with_llama_cpps_own_kernels_on_any_number_of_threads(small_gguf, monkeypatch):
    def reply(threads):
        model = local_model(small_gguf, threads=threads, context=512)
        with Engine(model, resolve(model)) as engine:
            return engine.answer(trials_of([decision(system="Advise the owner of a small farm. " * 4)]))[0]

    one, two = reply(1), reply(2)
    monkeypatch.setattr(blas, "module", lambda: None)
    own = reply(1)
    assert " BLAS;" in one.worker and "BLAS" not in own.worker
    assert one.probabilities == two.probabilities != own.probabilities
    assert one.probabilities == pytest.approx(own.probabilities, abs=0.02)


@pytest.mark.parametrize(
    ("given", "spins"),
    [({}, "1000"), ({"GOMP_SPINCOUNT": "7"}, "7"), ({"OMP_WAIT_POLICY": "active"}, "None")],
)
def test_waiting_threads_soon_sleep_unless_the_user_has_chosen(given, spins):
    others = {key: value for key, value in os.environ.items() if "OMP_" not in key}
    code = "import os, swaybench.backends.gguf; print(os.environ.get('GOMP_SPINCOUNT'))"
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=others | given, text=True).strip() == spins
    )
