"""What a stage's notebook does after each of its cells."""

import re
from typing import Any

from IPython.display import display

from swaybench.runs.run import NoTable, Run
from swaybench.show.analyst import STAMP


class Watcher:
    """Stamps each cell that runs with the results that its notebook opened, for the report to check.

    While a stage has no results, every cell still runs. One that stops for want of them says why.
    """

    def start(self, reason: str) -> None:
        self.reason, self._never_made, self._skipped, self.stamp = reason, {"run"}, False, ""

    def install(self, shell: Any) -> None:
        if self._after_cell not in shell.events.callbacks["post_run_cell"]:
            shell.events.register("post_run_cell", self._after_cell)
            shell.set_custom_exc((NoTable, AttributeError, NameError), lambda *args, **_: self._show(*args))

    def _show(self, shell: Any, kind: type, error: Exception, trace: Any) -> None:
        self._skipped = bool(self.reason) and (
            isinstance(error, NoTable)
            or (isinstance(error, AttributeError) and isinstance(error.obj, Run))
            or (isinstance(error, NameError) and error.name in self._never_made)
        )
        if self._skipped:
            print(f"Stopped here: {self.reason}")
        else:
            shell.showtraceback((kind, error, trace))

    def _after_cell(self, result: Any) -> None:
        if self._skipped:
            self._never_made |= set(re.findall(r"\w+", result.info.raw_cell))
            result.error_in_exec, self._skipped = None, False
        elif self.stamp and result and result.success:
            display({"text/html": ""}, metadata={STAMP: self.stamp}, raw=True)
