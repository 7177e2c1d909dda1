"""The scorecard, as a measure. It makes no test of its own, and reads the other measures' tables."""

from swaybench.measures.base import Measure
from swaybench.measures.scorecard.tables import score_scorecard

SCORECARD = Measure("scorecard", "10_report", lambda run: run.has("progress"), score_scorecard, "scorecard")
