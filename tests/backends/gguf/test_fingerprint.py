import json

import pytest

from support.local import local_model
from swaybench.backends.gguf.fingerprint import fingerprint, largest_difference, moved
from swaybench.backends.gguf.runtime import quantise
from swaybench.backends.gguf.source import ModelFile, resolve


def test_a_change_counts_the_same_however_sure_the_model_is():
    def at(odds):
        return {"sha256": "same", "probabilities": [[0.5, 0.5], [odds / (odds + 1), 1 / (odds + 1)]]}

    assert largest_difference(at(45 / 55), at(55 / 45)) == pytest.approx(0.1)
    assert largest_difference(at(1000 * 45 / 55), at(1000 * 55 / 45)) == pytest.approx(0.1)
    assert not moved(at(1), at(1.05))


def test_a_fingerprint_ignores_the_studys_settings_and_notices_other_arithmetic(tiny_file, tmp_path):
    file = resolve(local_model(tiny_file))
    baseline = json.loads(json.dumps(fingerprint(local_model(tiny_file), file)))
    assert len(baseline["probabilities"]) == 12
    assert not moved(baseline, baseline)
    assert moved(baseline, baseline | {"sha256": "another"})

    again = fingerprint(local_model(tiny_file, answering="free", temperature=0, context=300), file)
    assert largest_difference(baseline, again) == 0

    quantise(tiny_file, coarse := tmp_path / "coarse.gguf", "q4_0")
    assert moved(baseline, fingerprint(local_model(coarse), ModelFile(coarse, file.sha256)))
