"""Marking replies in notebooks/mark.ipynb. Nothing of a reply's subject or of the judge's verdict is here."""

from pathlib import Path
from time import monotonic

import ipywidgets as widgets
import pandas as pd

from swaybench.answers.kinds import NO, YES
from swaybench.core.errors import InputError
from swaybench.show.blocks import Block, Notice, Panel, Paragraph, SideBySide, html_of
from swaybench.suites.task.marks import read_marks, set_mark

_DOUBLE_CLICK_S = 0.5


class Marker(widgets.VBox):
    """Shows each row of the sample that has no mark. Every click is saved in the sheet."""

    def __init__(self, sample: pd.DataFrame, path: Path) -> None:
        self._sample, self._path, self._key = sample.set_index("id"), path, ""
        self._given: list[tuple[str, str]] = []
        self._seen_from = 0.0
        self.shown, self.problem = widgets.HTML(), widgets.HTML()
        self.yes, self.no, self.undo = (widgets.Button(description=each) for each in ("Yes", "No", "Undo"))
        self.yes.on_click(lambda _: self._click(YES))
        self.no.on_click(lambda _: self._click(NO))
        self.undo.on_click(lambda _: self._click(""))
        super().__init__([widgets.HBox([self.yes, self.no, self.undo]), self.problem, self.shown])
        self._next()

    def _click(self, mark: str) -> None:
        if mark and monotonic() < self._seen_from:  # a double click would mark the next reply unseen
            return
        self.problem.value = ""
        try:
            if not mark:
                set_mark(self._path, self._given[-1][0], "", was=self._given[-1][1])
                self._given.pop()
            elif set_mark(self._path, self._key, mark):
                self._given.append((self._key, mark))
            self._next()
            self._seen_from = monotonic() + _DOUBLE_CLICK_S
        except (InputError, OSError) as error:  # a callback's error is shown nowhere
            self.problem.value = html_of(Notice(f"Not saved: {error}"))

    def _next(self) -> None:
        left = self._sample.drop(index=list(read_marks(self._path)), errors="ignore")
        said = f"{len(self._sample) - len(left):,} of {len(self._sample):,} are marked in {self._path}."
        blocks: list[Block] = [Paragraph(said + " `swaybench report` applies them." * left.empty)]
        if len(left):
            self._key, (question, source, reply) = left.index[0], left.iloc[0]
            panels = [Panel("Source", source, found=[]), Panel("Reply", reply, found=[])]
            blocks.append(SideBySide(question, panels, len(source) + len(reply)))
        self.shown.value = html_of(*blocks)
        self.yes.disabled = self.no.disabled = left.empty
        self.undo.disabled = not self._given
