"""What notebooks 01 and 02 do, without a kernel, in a process that a test can kill."""

import multiprocessing
import resource
import sys
import time

from swaybench.core.errors import SwaybenchError
from swaybench.pipeline.asking import run_trials
from swaybench.pipeline.planning import Plan
from swaybench.runs.run import Run
from swaybench.suites.study import load_study

UNFINISHED, DISK_FULL = 3, 4
PATIENCE_S = 300


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def _sit(study_path, folder, file_limit):
    study, run = load_study(study_path), Run(folder, working=True)
    Plan(study, run).write()
    if file_limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    try:
        sys.exit(UNFINISHED if run_trials(study, run) else 0)
    except SwaybenchError as error:
        if "disk is full" not in str(error):
            raise
        sys.exit(DISK_FULL)


def start_sitting(study_path, folder, file_limit=None):
    # Forking from a process that has done the imports saves seconds a start.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["swaybench.pipeline.planning", "swaybench.pipeline.asking", "openai"])
    process = context.Process(target=_sit, args=(study_path, folder, file_limit), daemon=True)
    process.start()
    return process
