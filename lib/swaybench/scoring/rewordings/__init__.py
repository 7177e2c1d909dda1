"""The analyst's own questions under rewording: a sheet, or replies collected elsewhere."""

from swaybench.scoring.rewordings.tables import rewording_banks, score_rewordings

__all__ = ["rewording_banks", "score_rewordings"]
