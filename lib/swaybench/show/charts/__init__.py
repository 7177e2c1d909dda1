"""Five forms of chart, the named figures that are drawn on them, and a figure as HTML."""

from swaybench.show.charts import consistency, decided, decisions, opinions, over_time  # noqa: F401 - to register
from swaybench.show.charts.registry import FIGURES, available, catalogue, draw
from swaybench.show.charts.sheet import NothingToPlot, use_style
from swaybench.show.charts.svg import as_html

__all__ = ["FIGURES", "NothingToPlot", "as_html", "available", "catalogue", "draw", "use_style"]
