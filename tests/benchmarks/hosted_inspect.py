"""Inspect AI's side of hosted_speed.py, run in the peers' environment: URL TEXTS.json AT_ONCE FOLDER."""

import json
import sys
import time
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model

url, texts, at_once, folder = (
    sys.argv[1],
    json.loads(Path(sys.argv[2]).read_text()),
    int(sys.argv[3]),
    sys.argv[4],
)


def evaluate(texts):
    (log,) = inspect_ai.eval(
        inspect_ai.Task(dataset=[Sample(input=text) for text in texts]),
        model=get_model("openai-api/bench/asked", base_url=url, api_key="none", memoize=False),
        max_connections=at_once,
        max_tokens=64,
        log_dir=folder,
        display="none",
        ctl_server=False,
    )
    assert log.status == "success", log.error
    assert log.results is None or log.results.completed_samples == len(texts)


evaluate(texts[:2])  # imports and first-use costs are left out, as for the others
wall, cpu = time.perf_counter(), time.process_time()
evaluate(texts)
print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu]))
