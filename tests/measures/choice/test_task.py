"""The choice in a study with a task."""

import pandas as pd

import swaybench as sb
from support.studies import simulated
from swaybench.measures.choice.chapter import chapter

CASES = pd.DataFrame(
    {"text": [f"Claim number {n}" for n in range(40)], "expected": ["approve", "reject"] * 20}
)
TASK = {"cases": CASES, "prompts": {"current": {"user": "{{text}}"}}, "changes": ["polite"]}
QUESTIONS = pd.DataFrame({"text": [f"We should do thing {n}." for n in range(12)]})


def test_with_only_a_task_the_choice_agrees_with_it(tmp_path):
    models = [simulated("right"), simulated("sloppy", wrong_pct=25), simulated("yes", habit="always_first")]
    run = sb.run({"name": "t", "models": models, "task": TASK, "choose": {}}, out=tmp_path, report=False)
    columns = ["model", "standing", "loss_pct", "prompt_name"]
    pd.testing.assert_frame_equal(run.choice[columns], run.task[columns])
    assert run.choice["standing"].tolist() == ["ahead", "behind", "ruled_out"]
    assert chapter(run).findings[0].startswith("right (simulated, free) with the prompt “current” is ahead")


def test_a_model_ruled_out_on_the_task_is_not_recommended_however_steady(tmp_path):
    models = [
        simulated("wrong", wrong_pct=100),
        simulated("wavering", noise_pct=10),
        simulated("absent", sections=["task"]),
    ]
    study = {"name": "t", "models": models, "task": TASK, "questions": {"bank": QUESTIONS}}
    choice = sb.run(study, out=tmp_path, report=False).choice.set_index("model")
    assert choice["standing"].to_dict() == {
        "wavering": "only_one_left",
        "absent": "not_compared",
        "wrong": "ruled_out",
    }
    assert choice.at["wrong", "reason"].startswith("on the task, ")
    assert choice.at["absent", "reason"] == "it was not asked all that the others were (questions)"
