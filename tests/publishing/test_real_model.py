import re

import pytest

from support.sites import SMALL, all_text, forge, small_study
from support.studies import parsed, swaybench
from swaybench.publishing.checksums import faults, top_hash


@pytest.mark.slow
def test_three_runs_of_a_real_model_publish_to_a_site_that_verifies(tmp_path, small_gguf):
    model = {"id": "small", "backend": "gguf", "source": str(small_gguf), "answering": "forced"}
    path, site = small_study(tmp_path, models=[model], stability=SMALL | {"limit": 1}), tmp_path / "site"
    for run_id in ("r1", "r2"):  # the notebooks' first three stages, without the cost of a kernel
        parsed(path, run_id).record(status="finished")
    assert swaybench("run", path.name, "--run-id", "r3", cwd=tmp_path).returncode == 0

    done = swaybench("publish", path.name, "--to", "site", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "3 runs" in done.stdout and top_hash(site) in done.stdout
    assert set(re.findall(r"left out: it holds (.*)\.", done.stdout)) == {"the choice of model"}
    assert (site / "notebooks/r3/04_score_stability.html").is_file()
    assert str(small_gguf.parent) not in (text := all_text(site)) and str(tmp_path) not in text

    checked = swaybench("verify", "site", cwd=tmp_path)
    assert checked.returncode == 0, checked.stderr
    assert "pages and pictures" in checked.stdout and top_hash(site) in checked.stdout

    [lane] = site.glob("open-lane/*.jsonl")
    forge(
        site,
        f"open-lane/{lane.name}",
        lambda rows: rows[0].update(response_text=rows[0]["response_text"] + "."),
    )
    assert faults(site) == []
    caught = swaybench("verify", "site", cwd=tmp_path)
    assert caught.returncode == 1 and "a reply was changed" in caught.stderr
