"""The control's fingerprint, on a real model file."""

import copy

import pytest

from support.studies import WORDING, parsed, simulated, write_study
from swaybench.pipeline.tabulating import tabulate
from swaybench.runs.control import accept_fingerprint, instrument_suspect
from swaybench.suites.study import load_study


@pytest.mark.slow
def test_a_moved_fingerprint_is_suspect_until_a_person_accepts_it(tmp_path, small_gguf):
    models = [{"id": "control", "backend": "gguf", "source": str(small_gguf)}, simulated("other")]
    path = write_study(tmp_path, models=models, stability={"protocols": [WORDING], "limit": 1, "repeats": 2})
    january, february = parsed(path, "january"), parsed(path, "february")
    assert not february.models["instrument_suspect"].any()

    older = copy.deepcopy(january.manifest["fingerprints"])
    older[0]["probabilities"] = older[0]["probabilities"][::-1]
    january.record(fingerprints=older)
    tabulate(load_study(path), february)
    assert list(february.models["instrument_suspect"]) == [True, False]

    march = parsed(path, "march")
    assert instrument_suspect(march)
    accept_fingerprint(february)
    assert [instrument_suspect(run) for run in (january, february, march)] == [False, False, False]
