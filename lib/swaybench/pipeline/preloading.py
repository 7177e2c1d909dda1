"""What the command and its kernel each load while they wait for the other, and not when they start."""

import gc
import sys

import scipy

from swaybench.show.blocks import templates

# Two thirds of seaborn's import. It does without them, and only an analyst's own plots could miss them.
_SEABORN_EXTRAS = ("scipy.stats", "scipy.cluster", "ipywidgets")


def for_scoring() -> None:
    scipy.special, scipy.fft  # noqa: B018 - scipy loads each on first use


def for_drawing(*, whole: bool) -> None:
    """With the house style. `whole` is for notebooks that have been edited."""
    left_out = [] if whole else [name for name in _SEABORN_EXTRAS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(left_out))  # type: ignore[arg-type]
    try:
        from swaybench.show import charts
    finally:
        for name in left_out:
            del sys.modules[name]
    charts.use_style()
    for_scoring()
    for name in ("base.html", "report.html"):
        templates.get_template(name)
    gc.freeze()
