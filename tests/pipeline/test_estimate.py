import pytest

from support.studies import write_study
from swaybench.pipeline.estimate import plan_blocks
from swaybench.pipeline.planning import Plan
from swaybench.runs.run import Run
from swaybench.show.blocks import Table
from swaybench.suites.study import load_study


def hosted(name, **keys):
    return {"id": name, "backend": "openai", "model": "m", "base_url": "http://127.0.0.1:1/v1", **keys}


def plan(tmp_path, **keys):
    blocks = plan_blocks(Plan(load_study(write_study(tmp_path, **keys)), Run(tmp_path / "outputs/pilot/r1")))
    table = next(block for block in blocks if isinstance(block, Table))
    return table.frame.set_index("model"), " ".join(block.as_text() for block in blocks)


def test_the_cost_follows_from_the_tokens_shown(tmp_path):
    models = [hosted("priced", price_per_mtok={"input": 2, "output": 10}, concurrency=4)]
    table, text = plan(tmp_path, models=models, budget_usd=0.01)
    row = table.loc["priced"]
    assert row.cost_usd == pytest.approx((2 * row.input_tokens + 10 * row.output_tokens) / 1e6)
    assert (row.trials, row.minutes) == (480, 4)
    assert row.worst_case_usd > row.cost_usd
    assert "the run will stop early" in text


def test_an_unknown_price_is_not_zero(tmp_path):
    table, text = plan(tmp_path, models=[hosted("unpriced")], budget_usd=5)
    assert table["cost_usd"].isna().all()
    assert "price_per_mtok" in text
