"""What `plan` and notebook 01 say of a task: what was understood, what is sent, and what can be found."""

from collections.abc import Sequence

import pandas as pd

from swaybench.core.prompt import Prompt
from swaybench.measures.task.cases import Task
from swaybench.report.blocks import Block


def account(task: Task, prompts: Sequence[Prompt], conditions: pd.DataFrame) -> list[Block]:
    return []
